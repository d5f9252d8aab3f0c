"""Lines and cells: a page's text with its position, in points, upright, with y running down."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from hopcite.ingest.readers.decoding import superscript

CELL_GAP = 0.9  # in ems; the space between words is about a quarter of one
FIGURE_GAP = 0.4  # between two figures a smaller gap parts cells
LEADERS = ("....", ". . . . .")  # dots that lead the eye to the next cell
BREAK_HYPHEN = "\ufffe"  # pdfium's mark for a hyphen at the end of a line

_CURRENCIES = "$€£¥₹₩"
_AMOUNT = rf"[-+−–(<>~{_CURRENCIES} ]*(?:\d[\d,.' ]*|\.\d+|[-–—−]+|N/?[AM]|n/?[am])"
FIGURE = re.compile(rf"{_AMOUNT}(?:[ )%x*€]|pts?|bps?|\([a-z]\))*(?: ?\(\d\))?|\d+/\d+/\d+")
MARKER = re.compile(r"[^\w\s(\"“‘'$]|o|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})[.)]|\[\d+\]")
NOTE_MARK = re.compile(r"(?:\([a-z]\))+")
_LABEL = re.compile(rf"{MARKER.pattern}|(?i:item|note|section|article) \S+|\d+(?:\.\d+)+\.?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)|\*)*|(?:19|20)\d\d ?[-–] ?(?:19|20)?\d\d")
_SUFFIXES = frozenset(["%", ")", ")%", "%)", "pts", "bps"])


class Extent(Protocol):
    left: float
    right: float


@dataclass(slots=True)
class Cell:
    text: str
    left: float
    right: float


@dataclass(slots=True)
class Line:
    """Text on one baseline or, once wrapped cells are gathered, one row of a table."""

    cells: list[Cell]
    left: float
    right: float
    top: float
    bottom: float
    size: float
    bold: bool = False
    italic: bool = False
    text: str = field(init=False)
    is_split: bool = field(init=False)

    def __post_init__(self) -> None:
        cells = self.cells
        self.is_split = len(cells) > 1
        self.text = join([cell.text for cell in cells]) if self.is_split else cells[0].text

    def is_level_with(self, other: "Line") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.6 * min(self.bottom - self.top, other.bottom - other.top)

    def only(self, cells: list[Cell]) -> "Line":
        left, right = min(cell.left for cell in cells), max(cell.right for cell in cells)
        return Line(cells, left, right, self.top, self.bottom, self.size, self.bold, self.italic)


@dataclass(slots=True)
class Page:
    number: int
    height: float
    lines: list[Line]
    sideways: list[list[Line]]  # text that runs in other directions, each turned upright
    is_scanned: bool = False
    is_garbled: bool = False  # its fonts do not say which letters they draw


def join(texts: Iterable[str]) -> str:
    return " ".join(texts).replace(BREAK_HYPHEN + " ", BREAK_HYPHEN)


def overlap(one: Extent, other: Extent) -> bool:
    return one.left < other.right and other.left < one.right


def is_value(cell: Cell) -> bool:
    """Whether a cell holds a figure other than a year, which may well head a column."""
    return bool(FIGURE.fullmatch(cell.text)) and not _PERIOD.fullmatch(cell.text)


def after_figure(before: str, raised: str) -> str:
    """Marks a raised number, so that 10 with footnote 2 does not read as 102."""
    return superscript(raised) if before.rstrip(".,")[-1:].isdigit() else raised


def to_cells(pieces: Sequence[Cell], size: float) -> list[Cell]:
    """Joins neighbouring pieces of one line, so that only the gaps between cells are left."""
    cells = [pieces[0]]
    for piece in pieces[1:]:
        last = cells[-1]
        gap = max(piece.left - last.right, last.left - piece.right) / size
        if _parts_cells(last.text, piece.text, gap):
            cells.append(piece)
        else:
            last.text += f" {piece.text}" if gap > 0.08 or piece.left < last.left else piece.text
            last.left, last.right = min(last.left, piece.left), max(last.right, piece.right)
    return cells


def _parts_cells(before: str, after: str, gap: float) -> bool:
    if before in _CURRENCIES:
        return False
    if before.endswith(LEADERS):
        return True
    if after in _CURRENCIES:
        return gap > FIGURE_GAP or bool(FIGURE.fullmatch(before))
    if gap < FIGURE_GAP or (after in _SUFFIXES and gap < 2 and FIGURE.fullmatch(before)):
        return False
    if gap > CELL_GAP:
        return not (gap < 3 and NOTE_MARK.fullmatch(after) and FIGURE.fullmatch(before))
    return bool(FIGURE.fullmatch(before) and FIGURE.fullmatch(after)) and after != "-"


def merge(parts: Sequence[Line]) -> Line:
    """One line from pieces that stand side by side."""
    main = max(parts, key=lambda part: len(part.text))
    line = main.only(to_cells([cell for part in parts for cell in part.cells], main.size))
    line.bold = all(part.bold for part in parts if len(part.text) > 3) and main.bold
    return line


def by_baseline(pieces: Iterable[Line]) -> list[Line]:
    """Lines from the top down, out of pieces in any order."""
    rows: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: piece.top + piece.bottom):
        if rows and piece.is_level_with(rows[-1][0]):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [merge(sorted(row, key=lambda piece: piece.left)) for row in rows]


def with_marker_attached(line: Line) -> Line:
    """A bullet or section number and its text are one cell, however far apart they stand."""
    if len(line.cells) == 2:
        marker, rest = line.cells
        if _LABEL.fullmatch(marker.text) and not FIGURE.fullmatch(rest.text):
            return line.only([Cell(line.text, line.left, line.right)])
    return line
