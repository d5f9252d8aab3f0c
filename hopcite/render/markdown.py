"""An answer as Markdown, in which the documents' text stays text."""

import re
from collections.abc import Iterable

from hopcite.core.saved import MARK
from hopcite.core.types import Answer
from hopcite.render import wording
from hopcite.render.sources import with_short_sources

# Markup anywhere in a line; then what would start a list or rule, or become a link unasked.
_SPECIAL = re.compile(r"[\\`*_\[\]<>&#|~$@]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    """One line that a Markdown viewer shows as written."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(wording.printable(text).split()))


def to_markdown(answer: Answer) -> str:
    answer = with_short_sources(answer)
    blocks = [
        MARK,
        f"# {escape(answer.question)}",
        f"**{wording.STATUS_LABELS[answer.status]}.** {wording.STATUS_NOTES[answer.status]}",
    ]
    if not wording.only_quotes(answer):
        for text, numbers in wording.numbered_claims(answer):
            blocks.append(" ".join([escape(text), *(rf"\[{number}\]" for number in numbers)]))
    blocks += _section("Still missing", answer.missing)
    blocks += _section("Warnings", wording.further_warnings(answer))
    if answer.citations:
        blocks.append("## Quotes")
    for number, citation in enumerate(answer.citations, 1):
        blocks.append(rf"**\[{number}\]** {escape(wording.reference(citation))}")
        blocks.append(f"> {escape(citation.quote)}")
    searches = (f"{hop.question} ({wording.hop_outcome(hop)})" for hop in answer.hops)
    blocks += _section("Searches", searches)
    blocks += _section("Unread", (f"{f.source}: {f.reason}" for f in answer.coverage.unread))
    blocks.append(escape(wording.effort(answer)))
    return "\n\n".join(blocks) + "\n"


def _section(title: str, lines: Iterable[str]) -> list[str]:
    items = "\n".join(f"- {escape(line)}" for line in lines)
    return [f"## {title}", items] if items else []
