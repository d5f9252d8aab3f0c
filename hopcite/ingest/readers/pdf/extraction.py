"""Makes lines of a page's characters. A call to pdfium costs time, so most lines are measured
at their ends only."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby

import pypdfium2 as pdfium

from hopcite.ingest.readers.pdf.glyphs import Glyphs, upright
from hopcite.ingest.readers.pdf.lines import (
    BREAK_HYPHEN,
    CELL_GAP,
    FIGURE_GAP,
    LEADERS,
    Cell,
    Line,
    Page,
    after_figure,
    merge,
    to_cells,
)
from hopcite.ingest.readers.pdf.spelling import is_garbled, is_right_to_left, tidy

SPARSE_PITCH = 0.52  # ems a character; prose is denser, so a sparser line may hold gaps
WIDE_PITCH = 0.65  # a word that is sparser may be two cells, between which pdfium put no space
PROBE_EVERY = 8  # dense columns show in no line's pitch, so some lines are measured regardless
RAISED = 0.2  # ems above the line, for a superscript

_LINE = re.compile(rf"\S(?:[^\r\n{BREAK_HYPHEN}]*[^\s{BREAK_HYPHEN}])?{BREAK_HYPHEN}?")
_WORD = re.compile(r"\S+")
_NUMBER = re.compile(r"[0-9][0-9.,]*[0-9]")
_SCRIPT_RUN = re.compile(r"[!-~]+|[^\s!-~]+")

_Row = tuple[float, list[Cell]]  # the bottom of a line, with y running up, and its cells


def extract(page: pdfium.PdfPage, number: int, may_turn: bool = True) -> Page:
    text_page = page.get_textpage()
    glyphs = Glyphs(text_page)
    garbled = is_garbled(glyphs.text)
    by_turn = {} if garbled else _Ruler(glyphs).lines()
    text_page.close()
    turns = list(by_turn)
    if len(turns) > 1:
        turns.sort(key=lambda turn: -sum(len(line.text) for line in by_turn[turn]))
    left, bottom, right, top = page.get_bbox()
    if not turns:
        return Page(number, top - bottom, [], [], is_garbled=garbled)
    if (90 * turns[0] - page.get_rotation()) % 360 == 180 and may_turn:
        page.set_rotation(90 * turns[0])  # pdfium orders the words of a line as they are shown
        return extract(page, number, may_turn=False)
    _, top, _, bottom = upright((left, top, right, bottom), turns[0])
    for line in by_turn[turns[0]]:
        line.top += top
        line.bottom += top
    return Page(number, top - bottom, by_turn[turns[0]], [by_turn[turn] for turn in turns[1:]])


def _goes_on(line: Line, part: Line) -> bool:
    """pdfium breaks a line wherever its baseline shifts, as it does at a superscript."""
    gap = part.left - line.right
    if gap < -line.size:
        return False
    is_raised = gap < line.size and 0 <= line.bottom - part.bottom < 0.8 * line.size
    return part.is_level_with(line) or (is_raised and part.size < 0.9 * line.size)


def _joined(line: Line, part: Line) -> Line:
    if line.bottom - part.bottom > RAISED * line.size > part.left - line.right:
        part.cells[0].text = after_figure(line.text, part.cells[0].text)
    return merge([line, part])


class _Ruler:
    def __init__(self, glyphs: Glyphs) -> None:
        self._glyphs = glyphs
        self._text = glyphs.text
        self._has_right_to_left = is_right_to_left(glyphs.text)
        self._size = self._height = 0.0  # of the last line's type, and of its boxes

    def lines(self) -> dict[int, list[Line]]:
        """The lines of each direction of writing, in the order in which they were drawn."""
        spans = [match.span() for match in _LINE.finditer(self._text)]
        measured: list[tuple[int, list[Line]]] = []
        has_gaps = False
        for index, (start, end) in enumerate(spans):
            had_gaps = has_gaps
            parts = self._measure(start, end, had_gaps or index % PROBE_EVERY == 3)
            has_gaps = parts[0].is_split
            measured.append((self._glyphs.turn, parts))
            if has_gaps and not had_gaps:
                for earlier in range(index - 1, -1, -1):
                    if measured[earlier][1][0].is_split:
                        break
                    parts = self._measure(*spans[earlier], closely=True)
                    measured[earlier] = self._glyphs.turn, parts
                    if not parts[0].is_split:
                        break
        by_turn: dict[int, list[Line]] = defaultdict(list)
        for turn, parts in measured:
            lines = by_turn[turn]
            for part in parts:
                while lines and _goes_on(lines[-1], part):
                    part = _joined(lines.pop(), part)
                lines.append(part)
        return by_turn

    def _measure(self, start: int, end: int, closely: bool) -> list[Line]:
        glyphs, text = self._glyphs, self._text[start:end]
        length = end - start
        middle = self._letter_near(start + length // 2)
        left, top, _, bottom = glyphs.box(start)
        _, last_top, right, last_bottom = glyphs.box(end - 1)
        is_even = bottom == last_bottom and top == last_top and left < right and length > 1
        is_two_lines = False
        if not (is_even and abs(top - bottom - self._height) < 0.001):  # else, the same type
            middle = self._measure_type(start, length, middle)
            left, top, _, first_bottom = glyphs.box(start)
            _, _, right, last_bottom = glyphs.box(end - 1)
            bottom = glyphs.box(middle)[3]
            self._height = top - first_bottom if is_even and bottom == first_bottom else 0
            is_two_lines = abs(first_bottom - last_bottom) > 0.7 * self._size
        size = self._size
        bold, italic = glyphs.style(middle)
        if bold or italic:
            ending = text.rstrip(".:®™*" + BREAK_HYPHEN).rstrip()
            first, last = glyphs.style(start), glyphs.style(start + max(len(ending) - 1, 0))
            bold, italic = bold and first[0] and last[0], italic and first[1] and last[1]
        if self._has_right_to_left and is_right_to_left(text):
            rows = [(bottom, self._cells_of_any_direction(start, end))]
        elif (
            closely
            or is_two_lines
            or (bold and length < 100)
            or LEADERS[0] in text
            or LEADERS[1] in text
            or not 0 < right - left < SPARSE_PITCH * size * length
            or (text[-1] in "0123456789)%—" and text[-2:-1] in "0123456789) ")
            or self._has_raised_digit(start, end, bottom)
        ):
            rows = self._rows(start, end)
        else:
            cells = [Cell(tidy(text), left, right)]
            return [Line(cells, left, right, -bottom - size, -bottom, size, bold, italic)]
        needs_tidying = tidy(text) is not text
        lines = []
        for level, cells in rows:
            for cell in cells if needs_tidying else ():
                cell.text = tidy(cell.text)
            level = bottom if len(rows) == 1 else level
            left, right = min(cells[0].left, cells[-1].left), max(cells[0].right, cells[-1].right)
            lines.append(Line(cells, left, right, -level - size, -level, size, bold, italic))
        return lines

    def _measure_type(self, start: int, length: int, middle: int) -> int:
        """Notes a line's size and direction, and returns a letter that has them."""
        size_of = self._glyphs.size
        size = size_of(middle)
        if size != self._size and length > 3:  # perhaps that letter was a superscript
            samples = [self._letter_near(start + length * fifth // 5) for fifth in (1, 4)]
            _, middle = sorted([(size, middle), *((size_of(at), at) for at in samples)])[1]
            size = size_of(middle)
        self._size = size
        return middle

    def _has_raised_digit(self, start: int, end: int, bottom: float) -> bool:
        for number in _NUMBER.finditer(self._text, start, end):
            if self._glyphs.box(number.end() - 1)[3] - bottom > RAISED * self._size:
                return True
        return False

    def _rows(self, start: int, end: int) -> list[_Row]:
        """pdfium at times runs two lines together, so there may be several."""
        size = self._size
        drop, reach, touch = 0.7 * size, FIGURE_GAP * size, 0.03 * size
        rows: list[_Row] = []
        cell, level = Cell("", 0, 0), math.inf
        for word, first, left, right, bottom in self._words(start, end):
            gap = abs(left - cell.right)
            if not -drop <= bottom - level <= drop:
                cell, level = Cell(word, left, right), bottom
                rows.append((level, [cell]))
            elif gap > reach or word[0] == "$" or (cell.text.endswith(LEADERS) and word != "."):
                cell = Cell(word, left, right)
                rows[-1][1].append(cell)
            else:
                touches = gap < touch and self._glyphs.is_added(first - 1)
                cell.text += word if touches else f" {word}"
                cell.right = right
        return [(level, to_cells(cells, size)) for level, cells in rows]

    def _words(self, start: int, end: int) -> Iterator[tuple[str, int, float, float, float]]:
        """Each word with its index, left, right and bottom."""
        box, wide, raised = self._glyphs.box, WIDE_PITCH * self._size, RAISED * self._size
        for match in _WORD.finditer(self._text, start, end):
            word, first = match[0], match.start()
            left, _, right, bottom = box(first)
            if (count := len(word)) > 1:
                _, _, right, last_bottom = box(first + count - 1)
                if word[-1] in ".,;" and word[-2].isdigit():
                    last_bottom = box(first + count - 2)[3]
                if right - left > wide * (count + 1) or last_bottom - bottom > raised:
                    yield from self._parted(first, first + count)
                    continue
            yield word, first, left, right, bottom

    def _parted(self, start: int, end: int) -> Iterator[tuple[str, int, float, float, float]]:
        """A word letter by letter: cut at its gaps, and with a raised number marked."""
        word, first = self._text[start], start
        left, _, right, bottom = self._glyphs.box(start)
        level = bottom
        for index in range(start + 1, end):
            letter = self._text[index]
            next_left, _, next_right, next_bottom = self._glyphs.box(index)
            if next_left - right > CELL_GAP * self._size:
                yield word, first, left, right, bottom
                word, first, left, bottom = "", index, next_left, next_bottom
            elif next_bottom - level > RAISED * self._size:
                letter = after_figure(word, letter)
            word, right, level = word + letter, next_right, next_bottom
        yield word, first, left, right, bottom

    def _cells_of_any_direction(self, start: int, end: int) -> list[Cell]:
        """Neighbours in the text need not be neighbours on the page, so gaps are found first."""
        words = []
        for word in _SCRIPT_RUN.finditer(self._text, start, end):
            first, last = self._glyphs.box(word.start()), self._glyphs.box(word.end() - 1)
            words.append((min(first[0], last[0]), max(first[2], last[2]), *word.span()))
        lefts, rights, _, _ = zip(*sorted(words), strict=True)
        reaches = zip(accumulate(rights, max), lefts[1:], strict=False)
        gaps = [left for reach, left in reaches if left - reach > 2 * self._size]
        cells = []
        for _, group in groupby(words, lambda word: bisect_right(gaps, word[0])):
            lefts, rights, starts, ends = zip(*group, strict=True)
            cells.append(Cell(self._text[starts[0] : ends[-1]], min(lefts), max(rights)))
        return cells

    def _letter_near(self, index: int) -> int:
        """The spaces that pdfium adds have no font."""
        while self._text[index].isspace():
            index += 1
        return index
