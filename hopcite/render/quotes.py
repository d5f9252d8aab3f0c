"""Quotes, highlighted in the passages that they were cut from."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from hopcite.core.reports import Excerpt
from hopcite.core.types import Answer, Citation, Passage
from hopcite.render.markup import Content, Html, tag
from hopcite.render.wording import place

CONTEXT_CHARS = 90


class _Marked(NamedTuple):
    start: int
    end: int
    number: int
    citation: Citation


def anchor(answer: Answer, number: int) -> str:
    """Unique among the answers on one page."""
    return f"hc-{hashlib.sha256(answer.id.encode(errors='replace')).hexdigest()[:8]}-{number}"


def citation_link(answer: Answer, number: int) -> Html:
    citation = answer.citations[number - 1]
    return tag(
        "a.hc-cite",
        str(number),
        href=f"#{anchor(answer, number)}",
        title=citation.quote,
        aria_label=f"Quote {number}, from {citation.source}",
        data_citation=citation.id,
    )


def heading(item: Citation | Passage | Excerpt, where: str | None = None) -> Html:
    details = [place(item) if where is None else where, str(item.date or "")]
    if not re.search(r"[/\\]", item.source) and item.title not in (item.source, item.location):
        details.insert(0, item.title)  # a record's id says little
    quiet = tag("span.hc-quiet", " · ".join(filter(None, details)))
    return tag("div.hc-from", source_name(item.source), " ", quiet)


def source_name(source: str) -> Html:
    """A link for a web page; for a file, its name set off from its folder."""
    if source.startswith(("https://", "http://")):
        return tag("a", source, href=source, rel="noopener noreferrer", target="_blank")
    name = re.split(r"[/\\]", source)[-1]
    return tag("bdi", tag("span.hc-folder", source.removesuffix(name)), tag("b", name))


def quote_cards(answer: Answer) -> Iterator[Html]:
    """A card for each cited passage, in the order first cited."""
    for text, marks in _by_passage(answer):
        places = dict.fromkeys(place(mark.citation) for mark in marks)
        brief = list(_highlighted(answer, text, marks, brief=True))
        whole = list(_highlighted(answer, text, marks, brief=False))
        shortened = brief[::2] != whole[::2]
        yield tag(
            "div.hc-card",
            heading(marks[0].citation, "; ".join(filter(None, places))),
            tag("div.hc-text", brief, dir="auto"),
            tag("details", tag("summary", "Whole passage"), tag("div.hc-text", whole, dir="auto"))
            if shortened
            else None,
        )


def _by_passage(answer: Answer) -> Iterator[tuple[str, list[_Marked]]]:
    """A quote that has no place of its own in a passage is its own passage."""
    texts = {passage.id: passage.text for passage in answer.passages}
    groups: dict[object, tuple[str, list[_Marked]]] = {}
    for number, citation in enumerate(answer.citations, 1):
        key: object = citation.passage_id
        text, marks = groups.get(key, (texts.get(citation.passage_id, ""), []))
        offset = citation.id.rpartition(":")[2].partition("-")[0]
        start = text.find(citation.quote, int(offset) if offset.isdecimal() else 0)
        end = start + len(citation.quote)
        if start < 0 or any(start < mark.end and mark.start < end for mark in marks):
            key, text, marks, start, end = number, citation.quote, [], 0, len(citation.quote)
        groups[key] = text, sorted([*marks, _Marked(start, end, number, citation)])
    yield from groups.values()


def _highlighted(answer: Answer, text: str, marks: list[_Marked], brief: bool) -> Iterator[Content]:
    """Unquoted text and quotes by turns, beginning and ending with unquoted text."""
    position = 0
    for index, mark in enumerate(marks):
        gap = text[position : mark.start]
        yield _shortened(gap, keep_start=index > 0, keep_end=True) if brief else gap
        quote = tag("mark", text[mark.start : mark.end], data_citation=mark.citation.id)
        if brief:
            link = citation_link(answer, mark.number)
            quote = tag("span.hc-quote", link, quote, id=anchor(answer, mark.number))
        yield quote
        position = mark.end
    rest = text[position:]
    yield _shortened(rest, keep_start=True, keep_end=False) if brief else rest


def _shortened(text: str, keep_start: bool, keep_end: bool) -> str:
    """The words next to a quote on each side, as far as the edge of its paragraph."""
    paragraphs = text.split("\n\n")
    if len(paragraphs) == 1 and len(text) <= CONTEXT_CHARS * (1 + keep_start + keep_end):
        return text
    first, last = paragraphs[0], paragraphs[-1]
    if len(first) > CONTEXT_CHARS:
        first = first[:CONTEXT_CHARS].rsplit(" ", 1)[0] + " …"
    if len(last) > CONTEXT_CHARS:
        last = "… " + last[-CONTEXT_CHARS:].split(" ", 1)[-1]
    return "\n".join([first] * keep_start + [last] * keep_end)
