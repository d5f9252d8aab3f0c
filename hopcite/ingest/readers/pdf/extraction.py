"""Takes a page's lines from pdfium. A call costs time, so most lines are measured at their ends."""

import ctypes
import math
import re
import struct
from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hopcite.ingest.readers.pdf.lines import (
    BREAK_HYPHEN,
    FIGURE_GAP,
    LEADER,
    Cell,
    Line,
    Page,
    merge,
    to_cells,
)
from hopcite.ingest.readers.pdf.spelling import RIGHT_TO_LEFT, tidy

SPARSE_PITCH = 0.52  # ems a character; prose is denser, so a sparser line may hold gaps
PROBE_EVERY = 8  # dense columns show in no line's pitch, so some lines are measured regardless

_LINE = re.compile(rf"\S(?:[^\r\n{BREAK_HYPHEN}]*[^\s{BREAK_HYPHEN}])?{BREAK_HYPHEN}?")
_WORD = re.compile(r"\S+")
_SCRIPT_RUN = re.compile(r"[!-~]+|[^\s!-~]+")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
# The codes of ff, fi, ffi and ffl in TeX's fonts, which often come with no map to Unicode.
_TEX_LIGATURES = {
    "\x0b": "\ufb00",
    "↵": "\ufb00",
    "\x0c": "\ufb01",
    "\x0e": "\ufb03",
    "\x0f": "\ufb04",
}
_TEX_LIGATURE = re.compile(f"[{''.join(_TEX_LIGATURES)}]")
_TEX_TEXT_FONT = re.compile(rb"(?i)(?:^|\+)cm(?:r|bx|ti|sl|ss)\d")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|[-,]bd")
_ITALIC = re.compile(rb"(?i)ital|obli|cmti|-it$")

Box = tuple[float, float, float, float]  # left, right, top, bottom


def _unchecked(function: Any) -> Any:
    """The same C function without ctypes' checks of its arguments, which double its cost."""
    address = ctypes.cast(function, ctypes.c_void_p)
    bare = ctypes.cast(address, ctypes.CFUNCTYPE(function.restype))
    bare.argtypes = None  # type: ignore[assignment]
    return bare


_four_floats = struct.Struct("4f").unpack_from
_get_box = _unchecked(raw.FPDFText_GetLooseCharBox)
_get_matrix = _unchecked(raw.FPDFText_GetMatrix)
_get_font_size = _unchecked(raw.FPDFText_GetFontSize)
_get_font_weight = _unchecked(raw.FPDFText_GetFontWeight)


def extract(page: pdfium.PdfPage, number: int, may_turn: bool = True) -> Page:
    text_page = page.get_textpage()
    by_turn = _Text(text_page).lines()
    text_page.close()
    turns = sorted(by_turn, key=lambda turn: -sum(len(line.text) for line in by_turn[turn]))
    left, bottom, right, top = page.get_bbox()
    if not turns:
        return Page(number, top - bottom, [], [])
    if (90 * turns[0] - page.get_rotation()) % 360 == 180 and may_turn:
        page.set_rotation(90 * turns[0])  # pdfium orders the words of a line as they are shown
        return extract(page, number, may_turn=False)
    _, _, upper, lower = _upright(left, bottom, right, top, turns[0])
    for line in by_turn[turns[0]]:
        line.top -= upper
        line.bottom -= upper
    return Page(number, lower - upper, by_turn[turns[0]], [by_turn[turn] for turn in turns[1:]])


def _upright(left: float, bottom: float, right: float, top: float, turn: int) -> Box:
    """A box as seen by one who reads text that is turned `turn` quarters anticlockwise."""
    if turn == 0:
        return left, right, -top, -bottom
    if turn == 1:
        return bottom, top, left, right
    if turn == 2:
        return -right, -left, bottom, top
    return -top, -bottom, -right, -left


def _goes_on(line: Line, part: Line) -> bool:
    """pdfium breaks a line wherever its baseline shifts, as it does at a superscript."""
    gap = part.left - line.right
    if gap < -line.size:
        return False
    is_raised = gap < line.size and 0 <= line.bottom - part.bottom < 0.8 * line.size
    return part.is_level_with(line) or (is_raised and part.size < 0.9 * line.size)


@lru_cache(maxsize=256)
def _face(font_name: bytes) -> tuple[bool, bool]:
    return bool(_BOLD.search(font_name)), bool(_ITALIC.search(font_name))


class _Text:
    def __init__(self, text_page: pdfium.PdfTextPage) -> None:
        self._handle = text_page.raw
        self._floats = (ctypes.c_float * 6)()  # room for a box or a matrix
        self._out = ctypes.byref(self._floats)
        self._font_name = ctypes.create_string_buffer(128)
        self._turn = 0
        self._last_size = 0.0
        self._text: str = text_page.get_text_range()
        count = text_page.count_chars()
        if len(self._text) != count:  # rare: offsets into the text are not character numbers
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            self._text = "".join(
                BREAK_HYPHEN if code == 2 else chr(code) if 8 < code < 0x110000 else " "
                for code in codes
            )
        self._text = _TEX_LIGATURE.sub(self._ligature, self._text)
        self._has_right_to_left = bool(RIGHT_TO_LEFT.search(self._text))
        if self._has_right_to_left:
            self._text = _ALEF_LAM.sub(self._lam_first, self._text)

    def lines(self) -> dict[int, list[Line]]:
        """The lines of each direction of writing, in the order in which they were drawn."""
        by_turn: dict[int, list[Line]] = defaultdict(list)
        spans = [match.span() for match in _LINE.finditer(self._text)]
        measured: list[tuple[int, list[Line]]] = []
        has_gaps = False
        for index, span in enumerate(spans):
            had_gaps = has_gaps
            parts = self._measure(*span, closely=had_gaps or index % PROBE_EVERY == 3)
            has_gaps = parts[0].is_split
            measured.append((self._turn, parts))
            if has_gaps and not had_gaps:
                for earlier in range(index - 1, -1, -1):
                    if measured[earlier][1][0].is_split:
                        break
                    parts = self._measure(*spans[earlier], closely=True)
                    measured[earlier] = self._turn, parts
                    if not parts[0].is_split:
                        break
        for turn, parts in measured:
            lines = by_turn[turn]
            for part in parts:
                for cell in part.cells:
                    cell.text = tidy(cell.text)
                while lines and _goes_on(lines[-1], part):
                    part = merge([lines.pop(), part])
                lines.append(part)
        return by_turn

    def _measure(self, start: int, end: int, closely: bool) -> list[Line]:
        text = self._text[start:end]
        middle = self._letter_near((start + end) // 2)
        size = self._size(middle)
        if size != self._last_size and len(text) > 3:  # perhaps that letter was a superscript
            samples = [self._letter_near(start + len(text) * fifth // 5) for fifth in (1, 4)]
            _, middle = sorted([(size, middle), *((self._size(at), at) for at in samples)])[1]
            size = self._last_size = self._size(middle)
        bold, italic = self._style(middle)
        if bold or italic:
            ending = text.rstrip(".:®™*" + BREAK_HYPHEN).rstrip()
            first, last = self._style(start), self._style(start + max(len(ending) - 1, 0))
            bold, italic = bold and first[0] and last[0], italic and first[1] and last[1]
        left, _, _, first_bottom = self._box(start)
        _, right, _, last_bottom = self._box(end - 1)
        bottom = self._box(middle)[3]
        if self._has_right_to_left and RIGHT_TO_LEFT.search(text):
            pieces = self._words_of_any_direction(start, end, size)
        elif (
            closely
            or (bold and len(text) < 100)
            or LEADER in text
            or not 0 < right - left < SPARSE_PITCH * size * len(text)
            or abs(first_bottom - last_bottom) > 0.7 * size
            or (text[-1] in "0123456789)%—" and text[-2:-1] in "0123456789) ")
        ):
            pieces = self._words(start, end, size)
        else:
            pieces = [(bottom, [Cell(text, left, right)])]
        lines = []
        for level, cells in pieces:
            level = bottom if len(pieces) == 1 else level
            left, right = min(cells[0].left, cells[-1].left), max(cells[0].right, cells[-1].right)
            lines.append(Line(cells, left, right, level - size, level, size, bold, italic))
        return lines

    def _words(self, start: int, end: int, size: float) -> list[tuple[float, list[Cell]]]:
        """Cells by the bottom of their line: pdfium at times runs two lines together."""
        box, text = self._box, self._text
        rows: list[tuple[float, list[Cell]]] = []
        cell, level = Cell("", 0, 0), math.inf
        for word in _WORD.finditer(text, start, end):
            first, after = word.span()
            left, right, _, bottom = box(first)
            if after - first > 1:
                right = box(after - 1)[1]
            gap = left - cell.right
            if abs(bottom - level) > 0.7 * size:
                cell, level = Cell(word[0], left, right), bottom
                rows.append((level, [cell]))
            elif abs(gap) > FIGURE_GAP * size or text[first] == "$" or cell.text.endswith(LEADER):
                cell = Cell(word[0], left, right)
                rows[-1][1].append(cell)
            else:
                touches = abs(gap) < 0.03 * size and raw.FPDFText_IsGenerated(
                    self._handle, first - 1
                )
                cell.text += word[0] if touches else f" {word[0]}"
                cell.right = right
        return [(level, to_cells(cells, size)) for level, cells in rows]

    def _words_of_any_direction(
        self, start: int, end: int, size: float
    ) -> list[tuple[float, list[Cell]]]:
        """Neighbours in the text need not be neighbours on the page, so gaps are found first."""
        words = []
        for word in _SCRIPT_RUN.finditer(self._text, start, end):
            first, last = self._box(word.start()), self._box(word.end() - 1)
            words.append((min(first[0], last[0]), max(first[1], last[1]), *word.span()))
        lefts, rights, _, _ = zip(*sorted(words), strict=True)
        reaches = zip(accumulate(rights, max), lefts[1:], strict=False)
        gaps = [left for reach, left in reaches if left - reach > 2 * size]
        cells = []
        for _, group in groupby(words, lambda word: bisect_right(gaps, word[0])):
            lefts, rights, starts, ends = zip(*group, strict=True)
            cells.append(Cell(self._text[starts[0] : ends[-1]], min(lefts), max(rights)))
        return [(0, cells)]

    def _letter_near(self, index: int) -> int:
        """The spaces that pdfium adds have no font."""
        while self._text[index].isspace():
            index += 1
        return index

    def _ligature(self, code: re.Match[str]) -> str:
        is_tex = _TEX_TEXT_FONT.search(self._font(code.start()))
        return _TEX_LIGATURES[code[0]] if is_tex else code[0]

    def _lam_first(self, pair: re.Match[str]) -> str:
        """pdfium spells the Arabic ligature lam-alef backwards; its letters share one box."""
        return pair[0][::-1] if self._box(pair.start()) == self._box(pair.end() - 1) else pair[0]

    def _box(self, index: int) -> Box:
        _get_box(self._handle, index, self._out)
        left, top, right, bottom = _four_floats(self._floats)
        if self._turn:
            return _upright(left, bottom, right, top, self._turn)
        return left, right, -top, -bottom

    def _size(self, index: int) -> float:
        """The font size as printed. Also notes the direction of writing."""
        _get_matrix(self._handle, index, self._out)
        a, b, c, d = _four_floats(self._floats)
        self._turn = (0 if a >= 0 else 2) if abs(a) >= abs(b) else (1 if b > 0 else 3)
        size = abs(_get_font_size(self._handle, index)) * math.hypot(c, d)
        if size < 2:  # bitmap fonts state no true size
            _, _, top, bottom = self._box(index)
            size = max(bottom - top, 1)
        return int(size * 10 + 0.5) / 10

    def _font(self, index: int) -> bytes:
        name = self._font_name
        found = raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return name.value if found else b""

    def _style(self, index: int) -> tuple[bool, bool]:
        bold, italic = _face(self._font(index))
        weight = _get_font_weight(self._handle, index)
        return bold or (weight == 700 and not italic), italic
