"""Any result as HTML."""

from functools import cache
from importlib.resources import files

from hopcite.core.reports import CheckReport, Excerpt, Review, ReviewRow
from hopcite.core.saved import MARK
from hopcite.core.types import Answer, Documents, IndexStatus, IngestReport, Passage, Passages
from hopcite.render import wording
from hopcite.render.answer import answer_html, badge, notice, unread_list
from hopcite.render.markup import Content, Html, table, tag
from hopcite.render.quotes import heading, source_name
from hopcite.render.sources import with_short_sources

NOTEBOOK_ROWS = 100
# MathJax 2 and 3 leave these classes alone, so "$5 and $6" is not set as a formula.
ROOT = "div.hopcite.tex2jax_ignore.mathjax_ignore"


@cache
def style_sheet() -> str:
    return files("hopcite.render").joinpath("style.css").read_text(encoding="utf-8")


def to_html(result: object) -> str:
    """With its style sheet, for a notebook."""
    return styled(_body(result, NOTEBOOK_ROWS))


def styled(*content: Content) -> Html:
    return tag(ROOT, tag("style", Html(style_sheet())), content)


def to_fragment(result: object) -> str:
    """For a page that has the style sheet."""
    return tag(ROOT, _body(result))


def to_document(result: Answer | Review) -> str:
    """A file that stands alone, runs nothing and loads nothing."""
    title = result.question if isinstance(result, Answer) else "Review"
    width = "50rem" if isinstance(result, Answer) else "none"
    page_style = f":root{{color-scheme:light dark;max-width:{width};margin:auto;padding:1em}}"
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )
    return f"<!doctype html>\n{MARK}\n" + tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Html(page_style + style_sheet()))),
        tag("body", tag("main", tag(ROOT, _body(result)))),
        lang="en",
    )


def _body(result: object, max_rows: int | None = None) -> Content:
    result = with_short_sources(result)
    match result:
        case Answer():
            return answer_html(result)
        case Passage():
            return _passage(result)
        case Passages():
            return _passages(result, max_rows)
        case Documents():
            return _documents(result, max_rows)
        case Excerpt():
            return _excerpt(result)
        case IngestReport():
            counts = {name: getattr(result, name) for name in ("added", "updated", "removed")}
            figures = _figures(**counts, unchanged=result.unchanged, skipped=len(result.skipped))
            return [figures, unread_list(result.skipped), notice("Warnings", result.warnings)]
        case IndexStatus():
            return [
                _figures(
                    documents=result.documents,
                    passages=result.passages,
                    unembedded=result.unembedded,
                ),
                unread_list(result.unread),
                tag(
                    "p.hc-quiet.hc-foot", " · ".join(filter(None, [result.index, result.embedder]))
                ),
            ]
        case Review():
            return _review(result, max_rows)
        case CheckReport():
            return _check(result)
    raise TypeError(f"Cannot render {type(result).__name__} as HTML.")


def _passage(passage: Passage, rank: int | None = None) -> Html:
    link = [" through ", tag("bdi.hc-entity", passage.link)] if passage.link else None
    how = f"{f'{rank}. ' if rank else ''}Found by {', '.join(passage.tools) or 'search'}"
    return tag(
        "div.hc-card",
        heading(passage),
        tag("div.hc-text", passage.text, dir="auto"),
        tag("small", how, link),
    )


def _passages(passages: list[Passage], max_rows: int | None) -> Content:
    if not passages:
        return tag("p.hc-quiet", "No passages found.")
    cards = [_passage(passage, rank) for rank, passage in enumerate(passages[:max_rows], 1)]
    return [cards, _left_out(len(passages) - len(cards))]


def _documents(documents: Documents, max_rows: int | None) -> Content:
    rows: list[list[Content]] = [
        [source_name(d.source), d.title, str(d.date or ""), str(d.pages or ""), str(d.passages)]
        for d in documents[:max_rows]
    ]
    columns = ["Document", "Title", "Date", "Pages", "Passages"]
    return [table(columns, rows), _left_out(len(documents) - len(rows))]


def _excerpt(excerpt: Excerpt) -> Content:
    note = tag("p.hc-notice", excerpt.note) if excerpt.note else None
    if excerpt.state == "unknown":
        return note
    text = tag("div.hc-text", excerpt.before, tag("mark", excerpt.quote), excerpt.after, dir="auto")
    return [heading(excerpt), note, text]


def _figures(**counts: int) -> Html:
    figures = (tag("div", tag("b", f"{count:,}"), " ", name) for name, count in counts.items())
    return tag("div.hc-figures", figures)


def _review(review: Review, max_rows: int | None) -> Content:
    rows: list[list[Content]] = [
        [
            [source_name(row.source), _aside(wording.row_note(row))],
            *([_cell(row, each), _aside(wording.cell_note(each))] for each in row.answers),
        ]
        for row in review.rows[:max_rows]
    ]
    return [
        notice("Unfinished", [review.stopped] if review.stopped else []),
        table(["Document", *review.questions], rows),
        _left_out(len(review.rows) - len(rows)),
    ]


def _aside(text: str) -> Html | None:
    return tag("div.hc-quiet", text) if text else None


def _cell(row: ReviewRow, answer: Answer | None) -> Content:
    if not answer or not answer.claims:
        return tag("span.hc-quiet", wording.cell_status(row, answer))
    quotes = [
        tag("div", tag("mark", citation.quote), " ", tag("small", wording.place(citation)))
        for citation in answer.citations
    ]
    label = None if answer.status in wording.SETTLED else [badge(answer.status), " "]
    if wording.only_quotes(answer):
        return [label, quotes]
    text = " ".join(claim.text for claim in answer.claims)
    return [label, text, tag("details", tag("summary", "Quotes"), quotes)]


def _check(report: CheckReport) -> Content:
    rows = [
        [
            str(quote.number),
            [tag(f"span.hc-badge.hc-{quote.verdict}", quote.verdict), tag("div", quote.note)],
            wording.reference(quote.citation),
            quote.citation.quote,
        ]
        for quote in report.quotes
    ]
    return [
        tag("p", wording.check_summary(report)),
        table(["#", "Verdict", "Source", "Quote"], rows) if rows else None,
    ]


def _left_out(count: int) -> Html | None:
    return tag("p.hc-quiet", f"And {count:,} more: see to_dataframe().") if count else None
