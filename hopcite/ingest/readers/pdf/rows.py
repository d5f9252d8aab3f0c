"""Gathers the lines of a table row whose cells wrap."""

import re
from itertools import pairwise

from hopcite.ingest.readers.pdf.lines import (
    BREAK_HYPHEN,
    FIGURE,
    NOTE_MARK,
    Cell,
    Line,
    join,
    overlap,
    with_marker_attached,
)
from hopcite.ingest.readers.pdf.order import is_prose

MAX_CELL_LINES = 10
PROSE_CHARS = 45

_UNFINISHED = re.compile(
    rf"(?:[,&/–—{BREAK_HYPHEN}-]|\b(?:and|or|of|to|for|in|on|by|from|with|the|at|per))$"
)


def gather_rows(lines: list[Line]) -> list[Line]:
    rows: list[Line] = []
    last: Line | None = None
    pitch = _row_pitch(lines)
    for line in map(with_marker_attached, lines):
        if last and (count := _lines_beside(rows, last, line)):
            rows[-count:] = [_row([*rows[-count:], line])]
            if NOTE_MARK.fullmatch(line.text):
                continue  # it is raised, so the next cell is not level with it
        elif last and rows[-1].is_split and _continues_last_cell(rows[-1], last, line):
            rows[-1] = _row([rows[-1], line])
        else:
            rows.append(line)
            while line.is_split and len(rows) > 1 and _wraps_into(rows[-2], rows[-1], pitch):
                rows[-2:] = [_row(rows[-2:])]
        last = line
    return rows


def _row_pitch(lines: list[Line]) -> float:
    """The step from row to row in the page's tighter tables."""
    steps = sorted(
        below.bottom - above.bottom
        for above, below in pairwise(lines)
        if above.is_split and below.is_split and below.top > above.top + 0.8 * above.size
    )
    return steps[len(steps) // 5] if len(steps) > 4 else 0


def _lines_beside(rows: list[Line], last: Line, line: Line) -> int:
    """A wrapped cell is drawn whole; then the pen moves up, to the right, for the next cell."""
    if line.top > last.bottom - 0.25 * line.size or line.left < last.cells[-1].right - 1:
        return 0
    count = 1
    while count < len(rows) and _is_beside(rows[-count - 1], rows[-count], line):
        count += 1
        if count > MAX_CELL_LINES:
            return 0
    if line.bottom < rows[-count].top - 4 * line.size:
        return 0
    beside = rows[-count:]
    if not line.is_split and not any(row.is_split for row in beside):
        is_wide = count > 2 and min(len(line.text), len(beside[0].text)) > PROSE_CHARS
        if is_wide or (len(line.text) > 22 and is_prose([row.cells[0] for row in beside])):
            return 0  # the next column of running text
    return 0 if sum(row.is_split for row in beside) > 2 else count


def _is_beside(above: Line, below: Line, line: Line) -> bool:
    return above.bottom > line.top + 0.25 * line.size and above.top < below.bottom


def _continues_last_cell(row: Line, last: Line, line: Line) -> bool:
    cell, start = row.cells[-1], line.cells[0]
    is_flush = not line.is_split and abs(start.left - cell.left) < 1 and len(cell.text) > 15
    if not 0.5 < (line.bottom - last.bottom) / line.size < (1.8 if is_flush else 1.45):
        return False
    if not overlap(cell, start) or start.left < row.cells[-2].right:
        return False
    return not (FIGURE.fullmatch(cell.text) and FIGURE.fullmatch(start.text))


def _wraps_into(above: Line, row: Line, pitch: float) -> bool:
    """Whether the line above is the start of the row's label."""
    if not row.is_split or above.is_split or not -0.5 < (row.top - above.bottom) / row.size < 0.6:
        return False
    label, text = row.cells[0], above.text
    if above.right > row.cells[1].right or not -1 < (label.left - above.left) / row.size < 3:
        return False
    if text.endswith((":", ".")) or FIGURE.fullmatch(label.text):
        return False
    fills_column = above.right > row.cells[1].left - 6 * row.size and len(text) > PROSE_CHARS
    share = (above.right - above.left) / max(row.cells[1].left - above.left, 1)
    is_tight = row.top - above.top < 0.88 * pitch and 0.5 < share < 1
    return (
        label.text[0].islower()
        or bool(_UNFINISHED.search(text[-8:]))
        or text.count("(") > text.count(")")
        or ((fills_column or is_tight) and above.bold == row.bold)
    )


def _row(lines: list[Line]) -> Line:
    """The order of drawing is kept, so that the row can be found in the page's own text."""
    cells = list(lines[0].cells)
    for line in lines[1:]:
        end, start = cells[-1], line.cells[0]
        if overlap(end, start) or (not line.is_split and NOTE_MARK.fullmatch(start.text)):
            left, right = min(end.left, start.left), max(end.right, start.right)
            cells[-1:] = [Cell(join([end.text, start.text]), left, right), *line.cells[1:]]
        else:
            cells += line.cells
    row = lines[-1].only(cells)
    row.top, row.bottom = min(line.top for line in lines), max(line.bottom for line in lines)
    row.bold = all(line.bold for line in lines)
    return row
