"""Cuts blocks into chunks along headings, paragraphs, sentences and table rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from hopcite.core.blocks import Block
from hopcite.core.records import Sentence
from hopcite.core.text import sentence_spans, trimmed

MAX_CHARS = 1200
MAX_OVERLAP_SHARE = 0.15
MAX_HEAD_SHARE = 0.6  # a table head longer than this leaves its rows too little room
SMALL_SHARE = 0.45  # on a page, a section smaller than this shares its chunk with the next
FULL_SHARE = 0.75  # a chunk this full ends with its paragraph
SEPARATOR = "\n\n"

CountTokens = Callable[[Sequence[str]], list[int]]


@dataclass(slots=True)
class _Unit:
    """A sentence, row or line."""

    block: Block
    start: int
    end: int
    size: float = 0.0  # as a share of a chunk
    headings: tuple[str, ...] = ()
    repeated: bool = False

    @property
    def text(self) -> str:
        return self.block.text[self.start : self.end]


@dataclass(slots=True)
class Cut:
    """A chunk's text and position. The stored text is the cuts laid at their `start`."""

    start: int
    text: str
    page: int | None = None
    location: str = ""
    headings: tuple[str, ...] = ()
    sentences: list[Sentence] = field(default_factory=list)


def cut_blocks(blocks: Sequence[Block], count_tokens: CountTokens, budget: int) -> list[Cut]:
    """No cut crosses a page or part, or holds more than `budget` tokens."""
    units = _fitted(list(_units(blocks)), count_tokens, budget)
    cuts: list[Cut] = []
    end = -len(SEPARATOR)
    for _, run in groupby(units, lambda unit: (unit.block.page, unit.block.part)):
        for group in _pack(list(run)):
            overlaps = group[0].repeated and group[0].block.kind == "paragraph"
            cuts.append(_cut(group, end - len(group[0].text) if overlaps else end + len(SEPARATOR)))
            end = cuts[-1].start + len(cuts[-1].text)
    return cuts


def _units(blocks: Sequence[Block]) -> Iterator[_Unit]:
    outline: list[Block] = []
    headings: tuple[str, ...] = ()
    part = ""
    for block in blocks:
        if block.part != part:
            part, outline, headings = block.part, [], ()
        if block.kind == "heading":  # a blank one only closes those of its level and below
            outline = [above for above in outline if above.level < block.level]
            outline += [block] if block.text.strip() else []
            headings = tuple(" ".join(above.text[:200].split()) for above in outline)
        if block.kind == "paragraph":
            spans = sentence_spans(block.text)
        elif block.kind == "code":
            spans = [trimmed(block.text, *line.span()) for line in re.finditer(".+", block.text)]
        else:
            spans = [trimmed(block.text, 0, len(block.text))]
        yield from (_Unit(block, *span, headings=headings) for span in spans if span[0] < span[1])


def _fitted(units: list[_Unit], count_tokens: CountTokens, budget: int) -> list[_Unit]:
    """Measures the units, and divides those that are too long for a chunk."""
    fitted = []
    for unit, tokens in zip(units, count_tokens([unit.text for unit in units]), strict=True):
        length = unit.end - unit.start
        unit.size = max(tokens / budget, (length + len(SEPARATOR)) / MAX_CHARS)
        if unit.size <= 1 or length == 1:
            fitted.append(unit)
        else:
            fitted += _fitted(_divided(unit), count_tokens, budget)
    return fitted


def _divided(unit: _Unit) -> list[_Unit]:
    text, start, pieces = unit.block.text, unit.start, []
    step = max(1, int((unit.end - unit.start) / (2 * unit.size)))
    while start < unit.end:
        end = min(start + step, unit.end)
        if end < unit.end:
            breaks = (text.rfind(mark, start + step // 2, end) for mark in ("\n", "|", "; ", " "))
            end = next((at + 1 for at in breaks if at > start), end)
        span = trimmed(text, start, end)
        if span[0] < span[1]:
            pieces.append(_Unit(unit.block, *span, headings=unit.headings))
        start = end
    return pieces


def _pack(units: list[_Unit]) -> Iterator[list[_Unit]]:
    group: list[_Unit] = []
    head: list[_Unit] = []
    size, has_body, previous = 0.0, False, None
    for unit in units:
        kind = unit.block.kind
        if kind != "table_row" and not (kind == previous == "table_head"):
            head = []
        if size + unit.size > 1 or (has_body and _starts_afresh(unit, group[-1], size)):
            yield group
            group = _carried(group[-1], unit, head)
            size, has_body = sum(carried.size for carried in group), False
        if kind == "table_head":
            head.append(unit)
        group.append(unit)
        size += unit.size
        has_body = has_body or kind not in ("heading", "table_head")
        previous = kind
    if group:
        yield group


def _starts_afresh(unit: _Unit, last: _Unit, size: float) -> bool:
    if unit.block is last.block:
        return False
    if unit.block.kind == "heading":
        return unit.block.page is None or size > SMALL_SHARE
    if unit.block.kind == "table_head":
        return last.block.kind != "table_head" and size > SMALL_SHARE
    spills = size + unit.size * len(unit.block.text) / (unit.end - unit.start) > 1
    return spills and size > FULL_SHARE


def _carried(last: _Unit, unit: _Unit, head: list[_Unit]) -> list[_Unit]:
    """What a new chunk repeats: its table's head, or the sentence before it."""
    carried = []
    if unit.block.kind == "table_row":
        carried = list(head)
        while carried and sum(line.size for line in carried) > min(MAX_HEAD_SHARE, 1 - unit.size):
            del carried[0]
    elif unit.block is last.block and unit.block.kind == "paragraph":
        carried = [last] if last.size <= min(MAX_OVERLAP_SHARE, 1 - unit.size) else []
    return [_Unit(u.block, u.start, u.end, u.size, u.headings, repeated=True) for u in carried]


def _cut(group: list[_Unit], start: int) -> Cut:
    body = [unit for unit in group if unit.block.kind not in ("heading", "table_head")] or group
    first = body[0]
    cells = [unit.block.cells for unit in body if unit.block.cells]
    span = f"{cells[0].partition(':')[0]}:{cells[-1].rpartition(':')[2]}" if cells else ""
    cut = Cut(start, "", first.block.page, _location(first, span), first.headings)
    text = ""
    for last, unit in zip([None, *group], group, strict=False):
        if last:
            text += _gap(last, unit)
        same = not span and not unit.block.cells and unit.headings is first.headings
        location = cut.location if same else _location(unit, unit.block.cells)
        exact = location if location != cut.location else ""
        at = len(text)
        text += unit.text
        cut.sentences.append(Sentence(at, len(text), unit.block.kind, exact))
    cut.text = text
    return cut


def _gap(last: _Unit, unit: _Unit) -> str:
    if last.block is unit.block:
        return unit.block.text[last.end : unit.start]
    in_table = last.block.kind.startswith("table") and unit.block.kind.startswith("table")
    return "\n" if in_table else SEPARATOR


def _location(unit: _Unit, cells: str) -> str:
    if cells:
        return "!".join(filter(None, [unit.block.part, cells]))
    return " > ".join(filter(None, dict.fromkeys([unit.block.part, *unit.headings])))
