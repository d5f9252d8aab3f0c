"""Finds the tables of a sheet, which may lie above and beside each other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from hopcite.core.blocks import Block
from hopcite.ingest.readers.grid import Row, kind_of
from hopcite.ingest.readers.headers import (
    SAMPLE_ROWS,
    count_header_rows,
    holds_values,
    names_columns,
)
from hopcite.ingest.readers.tables import add_table

CELLS_NAMED = 5
NO_SAVED_VALUE = "#no saved value"


def sheet_blocks(rows: Sequence[Row], name: str = "") -> list[Block]:
    """The blocks of equally long, numbered rows that start in column A."""
    blocks: list[Block] = []
    for outer, strip in _side_by_side([row for row in rows if any(row.cells)]):
        for band in _stacked(strip):
            for inner, narrower in _side_by_side(band):
                for table in _stacked(narrower) if narrower is not band else [band]:
                    add_table(blocks, table, part=name, first_column=outer + inner)
    return blocks


def unsaved_warning(sheet: str, cells: Sequence[str]) -> list[str]:
    """The warning, if any is due, for formulas whose results the file does not hold."""
    if not cells:
        return []
    more = f" and {len(cells) - CELLS_NAMED:,} more" if len(cells) > CELLS_NAMED else ""
    return [
        f"sheet {sheet!r}: no value was saved for the formula in {', '.join(cells[:CELLS_NAMED])}"
        f"{more}; recalculate and save the file in a spreadsheet program"
    ]


def _side_by_side(rows: list[Row]) -> Iterator[tuple[int, list[Row]]]:
    """Cuts at the empty columns that part two tables, and not at those that are just spacing."""
    if not rows:
        return
    width = len(rows[0].cells)
    runs = []
    for is_used, run in groupby(range(width), lambda c: any(row.cells[c] for row in rows)):
        if is_used:
            columns = list(run)
            runs.append(range(columns[0], columns[-1] + 1))
    cuts = [right.start for left, right in pairwise(runs) if _are_apart(rows, left, right)]
    if not cuts:
        yield 0, rows
        return
    for start, end in pairwise([0, *cuts, width]):
        yield start, _columns(rows, range(start, end))


def _columns(rows: Sequence[Row], columns: range) -> list[Row]:
    start, stop = columns.start, columns.stop
    return [replace(r, cells=r.cells[start:stop]) for r in rows if any(r.cells[start:stop])]


def _are_apart(rows: Sequence[Row], left_columns: range, right_columns: range) -> bool:
    left, right = (
        [row for row in _columns(rows, columns) if len(row.filled()) > 1]
        for columns in (left_columns, right_columns)
    )
    if len(left) < 2 or len(right) < 2:
        return False
    beside = next((row for row in left if row.number == right[0].number), None)
    if not count_header_rows(right[:SAMPLE_ROWS]):
        return beside is None and right[0].number > left[0].number
    if beside is None:
        return all(row.number != right[1].number for row in left[:1])
    if "number" in map(kind_of, beside.cells):
        return True  # the right one's header is level with the left one's data
    has_row_labels = not holds_values(right[1:], 0) and any(
        holds_values(right[1:], column) for column in range(1, len(right_columns))
    )
    return has_row_labels and (
        right[-1].number != left[-1].number
        or right[0].cells[0] == left[0].cells[0]
        or right_columns.start - left_columns.stop > 1
    )


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """Cuts where a new table starts. Empty rows alone do not start one."""
    start = 0  # of the current table
    last = -1  # its latest row of several cells
    data_rows = 0
    columns: set[int] = set()
    for index, row in enumerate(rows):
        filled = row.filled()
        if len(filled) < 2:
            continue
        if data_rows > 1 and row.number > rows[last].number + 1:
            above = rows[max(start, last - SAMPLE_ROWS) : last + 1]
            titled = index > last + 1
            if _starts_table(rows[index : index + SAMPLE_ROWS], above, columns, titled):
                cut = last + 1  # notes that touch the table above stay with it
                while cut < index - 1 and rows[cut].number == rows[cut - 1].number + 1:
                    cut += 1
                yield rows[start:cut]
                start, data_rows, columns = cut, 0, set()
        last = index
        data_rows += 1
        columns.update(filled)
    yield rows[start:]


def _starts_table(rows: list[Row], above: list[Row], columns: set[int], titled: bool) -> bool:
    """Whether the rows after a gap are a table of their own."""
    first, filled = rows[0], rows[0].filled()
    is_data = any("number" in map(kind_of, row.cells) for row in above)
    if not is_data and len(above) < 3 and "number" in map(kind_of, first.cells):
        return False  # a header of two rows, set off from its data
    if not columns.issuperset(filled):
        return True
    if "number" not in map(kind_of, first.cells):
        words_under_values = any(
            kind_of(first.cells[column]) != "placeholder"
            and holds_values(above[-len(above) // 2 :], column)
            and kind_of(first.cells[column]) != kind_of(above[-1].cells[column])
            for column in filled
        )
        is_bold = first.bold and not above[-1].bold
        if (words_under_values or is_bold or names_columns(first)) and count_header_rows(
            _until_gap(rows)
        ):
            return True
    used = {column for row in _until_gap(rows) for column in row.filled()}
    return titled and 2 * len(used) <= len(columns) + 1 and len(used) < len(columns)


def _until_gap(rows: list[Row]) -> list[Row]:
    """The rows up to the first empty one that comes after some data."""
    gaps = (i for i in range(3, len(rows)) if rows[i].number > rows[i - 1].number + 1)
    return rows[: next(gaps, len(rows))]
