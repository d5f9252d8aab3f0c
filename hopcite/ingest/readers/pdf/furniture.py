"""Removes running headers, footers and page numbers."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from hopcite.ingest.readers.labels import UNITS
from hopcite.ingest.readers.pdf.headings import STATEMENT
from hopcite.ingest.readers.pdf.lines import FIGURE, Line, Page

DEPTH = 4  # lines from the top and from the bottom of a page that may be furniture
MARGIN = 0.12  # of the page's height
MAX_NUMBERS = 12  # in a line, that are tried as its page number
NEARBY = 4  # pages either way on which a running line recurs

_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[ ]*(?:page |p\. ?)?(?:(?:[A-Z]-)?\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–—\] ]*"
)
_NUMBER = re.compile(r"(?<![\w.,])\d{1,6}(?![\d,]|\.\d)")
_NUMBERED = re.compile(r"(?i)(?:note|item|exhibit|table|figure|section|article|invoice|no\.?|#) ?$")

_Key = tuple[bool, str, int | None]  # at the top; the words; the page number less the page's index


def drop_furniture(pages: Sequence[Page], body_size: float) -> None:
    edges = [(page, at_top, _edge(page, at_top)) for page in pages for at_top in (True, False)]
    seen: dict[_Key, list[int]] = defaultdict(list)
    for page, at_top, lines in edges:
        for key in {key for line in lines[:DEPTH] for key in _keys(line, page, at_top, body_size)}:
            seen[key].append(page.number)
    needed = 2 if len(pages) <= 4 else 3

    def is_running(line: Line, page: Page, at_top: bool) -> bool:
        if sum(bool(FIGURE.fullmatch(cell.text)) for cell in line.cells) > 1:
            return False
        if at_top and (STATEMENT.match(line.text) or UNITS.search(line.text)):
            return False
        inset = line.top / page.height if at_top else 1 - line.bottom / page.height
        in_margin = inset < MARGIN
        if in_margin and line.size < 1.3 * body_size and _PAGE_NUMBER.fullmatch(line.text):
            return len(line.text) != 4 or not line.text.isdigit() or len(pages) > 999
        for key in _keys(line, page, at_top, body_size):
            numbers, is_counted = seen[key], key[2] is not None
            first = bisect_left(numbers, page.number - NEARBY)
            if bisect_right(numbers, page.number + NEARBY) - first < needed:
                continue
            if is_counted:
                return in_margin or not at_top
            is_title = at_top and numbers[first] == page.number
            if is_title and (line.bold or line.size > 1.1 * body_size):
                return False
            if in_margin or (inset < 2 * MARGIN and len(numbers) > max(4, len(pages) / 2)):
                return True
        return False

    for page, at_top, lines in edges:
        count = 0
        for index, line in enumerate(lines[:DEPTH]):
            if not is_running(line, page, at_top):
                break
            if index + 1 == len(lines) or _stands_apart(line, lines[index + 1]):
                count = index + 1
        dropped = {id(line) for line in lines[:count]}
        if at_top and count == len(lines) and page.number == 1:
            continue
        page.lines = [line for line in page.lines if id(line) not in dropped]
    _drop_stamps(pages, needed)


def _edge(page: Page, at_top: bool) -> list[Line]:
    """The outermost lines, outermost first. A page's first line is never its footer."""
    lines = sorted(page.lines, key=lambda line: line.bottom)
    return lines[: DEPTH + 1] if at_top else lines[:0:-1][: DEPTH + 1]


def _stands_apart(line: Line, inner: Line) -> bool:
    gap = max(inner.top - line.bottom, line.top - inner.bottom)
    return gap > 0.8 * min(line.size, inner.size) or bool(_PAGE_NUMBER.fullmatch(line.text))


def _keys(line: Line, page: Page, at_top: bool, body_size: float) -> list[_Key]:
    text = line.text
    keys: list[_Key] = [(at_top, text, None)]
    if line.size < 1.3 * body_size:
        for number in islice(_NUMBER.finditer(text), MAX_NUMBERS):
            if _NUMBERED.search(text[max(number.start() - 9, 0) : number.start()]):
                continue
            rest = (text[: number.start()] + text[number.end() :]).strip(" |")
            keys.insert(0, (at_top, rest, int(number[0]) - page.number))
    return keys


def _drop_stamps(pages: Sequence[Page], needed: int) -> None:
    """Drops a lone sideways line that many pages share, such as a printer's mark."""
    seen: dict[str, int] = defaultdict(int)
    for page in pages:
        for lines in page.sideways:
            seen[lines[0].text] += len(lines) == 1
    for page in pages:
        page.sideways = [
            lines for lines in page.sideways if len(lines) > 1 or seen[lines[0].text] < needed
        ]
