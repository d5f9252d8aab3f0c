"""Reading order. A page is nearly always drawn in it, so that order stands unless it is wrong."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hopcite.ingest.readers.pdf.lines import FIGURE, Cell, Line, by_baseline, is_value, overlap
from hopcite.ingest.readers.pdf.spelling import is_right_to_left

MAX_RUNS = 300  # a page in more pieces is a map or a chart, and is read from the top down
MIN_COLUMN_LINES = 4
MIN_STRAYS = 2

_LATE_MARK = re.compile(r"(?:\([a-z]\)[, ]*)+")


@dataclass(slots=True, eq=False)
class _Run:
    """Lines that were drawn one under the other."""

    lines: list[Line]
    left: float
    right: float
    top: float
    bottom: float
    is_prose: bool


def in_reading_order(lines: list[Line]) -> list[Line]:
    runs = _runs(list(_unwoven(lines)))
    if len(runs) > MAX_RUNS:
        return by_baseline(line for run in runs for line in run.lines)
    runs, marks = _with_late_lines_placed(_with_rows_gathered(runs))
    return [line for run in _sorted(runs) for line in run.lines] + marks


def is_prose(cells: Sequence[Cell]) -> bool:
    """Whether cells, one under the other, are the lines of running text."""
    if len(cells) < MIN_COLUMN_LINES:
        return False
    width = max(cell.right - cell.left for cell in cells)
    full = sum(cell.right - cell.left > 0.75 * width and len(cell.text) > 22 for cell in cells)
    run_on = sum(not (cell.text[0].isupper() or cell.text[0].isdigit()) for cell in cells)
    return full > 0.5 * len(cells) and run_on > 0.3 * len(cells)


def _unwoven(lines: list[Line]) -> Iterator[Line]:
    """Parts columns of prose that were drawn, or scanned, straight across the page."""
    start = 0
    while start < len(lines):
        end, gutters = _gutters(lines, start) if lines[start].is_split else (start + 1, [])
        yield from _in_columns(lines[start:end], gutters) if gutters else lines[start:end]
        start = end


def _in_columns(lines: list[Line], gutters: list[float]) -> list[Line]:
    columns: list[list[tuple[Line, Cell]]] = [[] for _ in range(len(gutters) + 1)]
    for line in lines:
        for cell in line.cells:
            columns[bisect_left(gutters, cell.right)].append((line, cell))
    if all(is_prose([cell for _, cell in column]) for column in columns):
        return [line.only([cell]) for column in columns for line, cell in column]
    return lines


def _gutters(lines: list[Line], start: int) -> tuple[int, list[float]]:
    """How far down the gaps of a line stay open, and where they are."""
    cells = lines[start].cells
    if len(cells) > 4 or any(FIGURE.fullmatch(cell.text) for cell in cells):
        return start + 1, []
    across = sorted(cells, key=lambda cell: cell.left)
    gaps = [(before.right, after.left) for before, after in pairwise(across)]
    end = start + 1
    while end < len(lines) and -1 < (lines[end].top - lines[end - 1].top) / lines[end].size < 4:
        for cell in lines[end].cells:
            gaps_left = [_narrowed(gap, cell) for gap in gaps]
            if any(right - left < lines[end].size / 2 for left, right in gaps_left):
                return end, [(left + right) / 2 for left, right in gaps]
            gaps = gaps_left
        end += 1
    return end, [(left + right) / 2 for left, right in gaps]


def _narrowed(gap: tuple[float, float], cell: Cell) -> tuple[float, float]:
    left, right = gap
    if cell.left <= left:
        return max(left, cell.right), right
    return left, min(right, cell.left)


def _runs(lines: list[Line]) -> list[_Run]:
    groups: list[list[Line]] = []
    for line in lines:
        if groups and 0 < line.bottom - groups[-1][-1].bottom < 3.5 * line.size:
            groups[-1].append(line)
        else:
            groups.append([line])
    return [_run(group) for group in groups]


def _run(lines: list[Line]) -> _Run:
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    whole = [line.cells[0] for line in lines if not line.is_split]
    prose = len(whole) > 0.7 * len(lines) and is_prose(whole)
    return _Run(lines, left, right, lines[0].top, lines[-1].bottom, prose)


def _with_rows_gathered(runs: list[_Run]) -> list[_Run]:
    """Rebuilds the rows of a table whose cells were drawn column by column, or in no order."""
    strays = list(_stray_figures([line for run in runs for line in run.lines]))
    if len(strays) < MIN_STRAYS:
        return runs
    numbering = next((run for run in runs if _is_line_numbers(run)), None)
    if numbering and len(strays) < len(numbering.lines) + MIN_STRAYS:
        return [run for run in runs if run is not numbering]
    top, bottom = min(line.top for line in strays), max(line.bottom for line in strays)
    reach = 2 * strays[0].size
    lines: list[Line] = []
    others = runs
    while touching := [
        run
        for run in others
        if run.top < bottom + reach and top - reach < run.bottom and not run.is_prose
    ]:
        others = [run for run in others if run not in touching]
        lines += (line for run in touching for line in run.lines)
        top, bottom = min(line.top for line in lines), max(line.bottom for line in lines)
    levels = Counter(round(line.bottom) + slack for line in lines for slack in (-1, 0, 1))
    if sum(levels[round(line.bottom)] > 1 for line in strays) < 0.8 * len(strays):
        return runs
    rows = by_baseline(line.only([cell]) for line in lines for cell in line.cells)
    return [*others, _run(rows)]


def _with_late_lines_placed(runs: list[_Run]) -> tuple[list[_Run], list[Line]]:
    """Puts headers that were drawn after their table into it.

    Browsers draw footnote marks last. Those are set aside, so as not to cut a table in two.
    """
    tables: list[_Run] = []
    kept, marks = [], []
    for run in runs:
        if len(runs) > 1 and all(_LATE_MARK.fullmatch(line.text) for line in run.lines):
            marks += run.lines
        elif table := next((table for table in tables if _lies_within(run, table)), None):
            for line in run.lines:
                below = (i for i, row in enumerate(table.lines) if row.bottom > line.bottom - 1)
                table.lines.insert(next(below, len(table.lines)), line)
        else:
            kept.append(run)
            if sum(line.is_split for line in run.lines) > max(2, len(run.lines) / 2):
                tables.append(run)
    return kept, marks


def _lies_within(run: _Run, table: _Run) -> bool:
    if len(run.lines) > 2 or not table.top < run.top < run.bottom < table.bottom:
        return False
    return table.left < run.left < run.right < table.right + 1 and not any(
        is_value(cell) for line in run.lines for cell in line.cells
    )


def _stray_figures(lines: list[Line]) -> Iterator[Line]:
    """Lines of figures alone, but for those drawn next to a wrapped cell of their own row."""
    label_top = math.inf
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if line.cells[0].text[-1].isalpha() or not all(map(is_value, line.cells)):
            is_valued = line.is_split and is_value(line.cells[-1])
            label_top = math.inf if is_valued else min(label_top, line.top)
            continue
        opens_row = (
            following
            and following.left > line.right
            and abs(following.bottom - line.bottom) < 2.5 * line.size
        )
        if line.bottom < label_top and not opens_row:
            yield line
        label_top = math.inf


def _is_line_numbers(run: _Run) -> bool:
    return len(run.lines) >= 20 and all(
        line.text == str(number) for number, line in enumerate(run.lines, 1)
    )


def _sorted(runs: list[_Run]) -> list[_Run]:
    """The order of drawing, except that no run comes before one that must precede it."""
    waiting = dict(enumerate(runs))
    ordered = []

    def place(index: int) -> None:
        run = waiting.pop(index)
        for earlier in [key for key, other in waiting.items() if _precedes(other, run)]:
            if earlier in waiting:
                place(earlier)
        ordered.append(run)

    while waiting:
        place(next(iter(waiting)))
    return ordered


def _precedes(run: _Run, other: _Run) -> bool:
    if run.bottom <= other.top + 1:
        return overlap(run, other)
    return _is_next_column(run, other) and run.top < other.bottom


def _is_next_column(run: _Run, other: _Run) -> bool:
    if not (run.is_prose and other.is_prose):
        return False
    if is_right_to_left(run.lines[0].text):
        return other.right <= run.left
    return run.right <= other.left
