"""Finds tables among a page's rows, with their column headers, and lines their cells up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hopcite.ingest.readers.labels import UNITS
from hopcite.ingest.readers.pdf.lines import Cell, Line, is_value, join, overlap

MAX_HEADER_ROWS = 8
MAX_HEADER_CELL_CHARS = 120
MAX_LABEL_LINES = 7  # lines without values, such as "Current assets:", between two rows
MAX_COLUMNS = 100

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_DAY = re.compile(r"\d+/\d+/\d+")
_PRICE = re.compile(r"[$€£] ?[1-9][\d,.]*[\d. ]*$")


@dataclass(slots=True)
class Table:
    header: list[Line]
    rows: list[Line]
    columns: list[Cell]

    def text_of(self, row: Line) -> str:
        """A field for each column, parted by tabs; plain words if the row fits no columns."""
        fields = [""] * len(self.columns)
        is_header = any(row is line for line in self.header)
        at = 0
        if len(row.cells) == len(fields) and all(map(overlap, row.cells, self.columns)):
            return "\t".join([cell.text for cell in row.cells])
        for cell in row.cells:
            under = _columns_under(cell, self.columns) or [_nearest(cell, self.columns)]
            spans = len(under) > 1 and under[0] > 0
            if under[-1] < at or (is_header and spans):
                return row.text
            at = next((index for index in under if index >= at and not fields[index]), under[-1])
            fields[at] = join([fields[at], cell.text]) if fields[at] else cell.text
        return "\t".join(fields).rstrip("\t")

    def goes_on_from(self, earlier: "Table", surely: bool = False) -> bool:
        """Whether it repeats the header or, having none, keeps to the columns of `earlier`."""
        if self.header:
            return [row.text for row in self.header] == [row.text for row in earlier.header]
        if surely and not len(self.columns) == len(earlier.columns) >= 4:
            return False
        widest = max(self.rows, key=lambda row: len(row.cells))
        places = [_columns_under(cell, earlier.columns) for cell in widest.cells]
        return (
            len(self.columns) > 0.7 * len(earlier.columns)
            and all(places)
            and len({place[0] for place in places}) == len(places)
        )


def find_tables(lines: list[Line]) -> list[Line | Table]:
    items: list[Line | Table] = []
    done = 0
    for start, end in _regions(lines):
        rows = lines[start:end]
        if len(rows) == 1 and not _has_values(rows[0]):
            continue  # one line with a wide gap in it
        count = _header_length(rows)
        table = Table(rows[:count], rows[count:], _columns(rows[count:]))
        while start > done and _is_over_values(lines[start - 1], lines[start], table):
            start -= 1
            table.header.insert(0, lines[start])
        items += [*lines[done:start], table]
        done = end
    return [*items, *lines[done:]]


def _regions(lines: list[Line]) -> Iterator[tuple[int, int]]:
    start = last = -1
    has_values = False
    for index, line in enumerate(lines):
        if not line.is_split:
            continue
        is_values = _has_values(line)
        span = lines[last : index + 1]
        if start >= 0 and (_interrupts(span) or (has_values and not is_values and _heads(span))):
            yield start, last + 1
            start = -1
        if start < 0:
            start, has_values = index, False
        last, has_values = index, has_values or is_values
    if start >= 0:
        yield start, last + 1


def _interrupts(lines: list[Line]) -> bool:
    """Whether what stands between two rows, the first and last of `lines`, parts their tables."""
    if len(lines) - 2 > MAX_LABEL_LINES:
        return True
    for above, below in pairwise(lines):
        if not -6 < (below.top - above.bottom) / below.size < 3.5:
            return True
    values_left = min(lines[0].cells[-1].left, lines[-1].cells[-1].left)
    return any(
        line.size > 1.15 * max(lines[0].size, lines[-1].size)
        or (
            line.left < lines[0].cells[0].right and line.right > values_left and len(line.text) > 60
        )
        or (line.text.endswith(".") and len(line.text) > 60)
        or "following table" in line.text
        for line in lines[1:-1]
    )


def _has_values(row: Line) -> bool:
    stub = row.cells[0].text
    is_dates = "/" in row.cells[-1].text and all(_DAY.fullmatch(c.text) for c in row.cells[1:])
    if is_dates and (_DAY.fullmatch(stub) or UNITS.search(stub)):
        return False  # dates with no label head the columns
    return any(is_value(cell) or _PRICE.search(cell.text) for cell in row.cells[:0:-1])


def _names_periods(row: Line) -> bool:
    return any(_YEAR.search(cell.text) for cell in row.cells[1:])


def _heads(lines: list[Line]) -> bool:
    """Whether the last of `lines`, a row without values, heads a new table under the first."""
    row = lines[-1]
    is_apart = lines[1].top - lines[0].bottom > row.size and len(row.cells) > 2
    return (
        row.bold
        or (is_apart and all(map(is_value, lines[0].cells[1:])))
        or (len(row.cells) > 2 and all(_YEAR.search(cell.text) for cell in row.cells[1:]))
        or bool(UNITS.search(row.cells[0].text))
    )


def _header_length(rows: list[Line]) -> int:
    """How many rows at the top name the columns; none, unless something shows that they do."""
    first = next((index for index, row in enumerate(rows) if _has_values(row)), 0)
    header = rows[:first] if first <= MAX_HEADER_ROWS else []
    while header and not header[-1].is_split and not UNITS.search(header[-1].text):
        if header[-1].left > rows[first].cells[0].right:
            break
        header.pop()
    if any(map(_is_content, header)):
        return 0
    if header:
        body = rows[first:]
        if header[0].bold and not all(row.bold for row in header if row.is_split):
            plain = next(index for index, row in enumerate(header) if row.is_split and not row.bold)
            if not _names_periods(header[plain]) and header[plain].left < body[0].cells[0].right:
                return plain if not UNITS.search(header[plain].text) else len(header)
        if any(row.bold or _names_periods(row) or UNITS.search(row.text) for row in header):
            return len(header)
        has_no_stub = header[0].left > body[0].cells[0].right
        widest = max(len(row.cells) for row in header)
        values = sum(map(_has_values, body))
        is_regular = values > 0.7 * len(body) and values * (widest - 1) > 2
        is_staggered = all(len(row.cells) < len(body[0].cells) for row in header)
        if has_no_stub or (is_regular and (len(header) <= 3 or is_staggered)):
            return len(header)
    if _has_values(rows[0]):
        return 0
    bold = next((index for index, row in enumerate(rows) if not row.bold), 0)
    while bold and not rows[bold - 1].is_split:
        bold -= 1
    return bold if bold <= MAX_HEADER_ROWS else 0


def _is_content(row: Line) -> bool:
    """Whether a row, though it has no values, cannot be a header."""
    stub = row.cells[0]
    return row.is_split and (
        (is_value(stub) and stub.text[-1].isdigit() and "/" not in stub.text)
        or any(len(cell.text) > MAX_HEADER_CELL_CHARS for cell in row.cells[1:])
    )


def _is_over_values(line: Line, below: Line, table: Table) -> bool:
    """Whether a line above the table is a header that spans its columns of values."""
    if len(table.header) >= MAX_HEADER_ROWS or not -3 < (below.top - line.bottom) / line.size < 1.5:
        return False
    middle = (table.columns[0].left + table.columns[-1].right) / 2
    is_centred = abs((line.left + line.right) / 2 - middle) < 2 * line.size
    return (
        line.left > table.columns[0].right
        and line.size < 1.15 * table.rows[0].size
        and not is_centred
        and not line.text.endswith(".")
    )


def _columns(rows: Sequence[Line]) -> list[Cell]:
    """The stretches that cells occupy, taken from the fullest rows first."""
    columns: list[Cell] = []
    for row in sorted(rows, key=lambda row: -len(row.cells)):
        if not row.is_split and columns:
            break
        for cell in row.cells:
            under = _columns_under(cell, columns)
            if len(under) == 1:
                column = columns[under[0]]
                column.left, column.right = (
                    min(column.left, cell.left),
                    max(column.right, cell.right),
                )
            elif not under and len(columns) < MAX_COLUMNS:
                columns.append(Cell("", cell.left, cell.right))
    first = next((row for row in rows if row.is_split), rows[0])
    runs_leftwards = first.cells[0].left > first.cells[-1].left
    return sorted(columns, key=lambda column: column.left, reverse=runs_leftwards)


def _columns_under(cell: Cell, columns: Sequence[Cell]) -> list[int]:
    left, right = cell.left, cell.right
    return [
        index for index, column in enumerate(columns) if left < column.right and column.left < right
    ]


def _nearest(cell: Cell, columns: Sequence[Cell]) -> int:
    gaps = [max(column.left - cell.right, cell.left - column.right) for column in columns]
    return gaps.index(min(gaps))
