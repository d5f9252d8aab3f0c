"""An answer as HTML: the same for the notebook, the page and a saved file."""

from collections.abc import Sequence

from hopcite.core.types import Answer, Hop, Skipped, Status
from hopcite.render import wording
from hopcite.render.markup import Content, Html, bullets, join, tag
from hopcite.render.quotes import citation_link, quote_cards
from hopcite.render.trail import trail

MAX_LISTED = 200


def answer_html(answer: Answer) -> Html:
    status = answer.status
    picture = trail(answer)
    return join(
        tag("h2.hc-question", answer.question, dir="auto"),
        tag("p.hc-status", badge(status), " ", tag("span.hc-quiet", wording.STATUS_NOTES[status])),
        None if wording.only_quotes(answer) else _claims(answer),
        notice("Still missing", answer.missing),
        notice("Warnings", wording.further_warnings(answer)),
        [tag("h3", "How the documents connect"), picture] if picture else None,
        [tag("h3", "Quotes"), quote_cards(answer)] if answer.citations else None,
        _searches(answer),
        unread_list(answer.coverage.unread),
        tag("p.hc-quiet.hc-foot", wording.effort(answer)),
    )


def badge(status: Status) -> Html:
    return tag(f"span.hc-badge.hc-{status}", wording.STATUS_LABELS[status])


def notice(title: str, lines: Sequence[str]) -> Html | None:
    return tag("div.hc-notice", tag("b", title), bullets(_capped(lines))) if lines else None


def unread_list(unread: Sequence[Skipped]) -> Html | None:
    if not unread:
        return None
    return tag(
        "details",
        tag("summary", f"{wording.counted(len(unread), 'file')} unread, in whole or in part"),
        bullets(_capped([f"{file.source}: {file.reason}" for file in unread])),
        open="" if len(unread) <= 3 else None,
    )


def hop_item(hop: Hop) -> Html:
    return tag("li", tag("div", hop.question, dir="auto"), tag("small", wording.hop_outcome(hop)))


def _claims(answer: Answer) -> Content:
    return [
        tag("p.hc-claim", text, [citation_link(answer, n) for n in numbers], dir="auto")
        for text, numbers in wording.numbered_claims(answer)
    ]


def _searches(answer: Answer) -> Html | None:
    if not answer.hops:
        return None
    return tag(
        "details",
        tag("summary", f"Hops: {len(answer.hops)}"),
        tag("ol.hc-hops", map(hop_item, answer.hops)),
        open="" if answer.status == "not_found" else None,
    )


def _capped(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MAX_LISTED
    return [*lines[:MAX_LISTED], *([f"and {more:,} more"] if more > 0 else [])]
