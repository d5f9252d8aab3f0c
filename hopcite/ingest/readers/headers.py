"""Which rows of a table are its header, and the label that they give each column."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from hopcite.ingest.readers.grid import Merged, Row, kind_of
from hopcite.ingest.readers.labels import UNITS

MAX_HEADER_ROWS = 4
SAMPLE_ROWS = 30
VALUE_KINDS = ("number", "year", "date")

_UNIT_CELL = re.compile(
    r"[(\[].{1,20}[)\]]|[%$€£°].{0,8}|\w{1,4}/\w{1,4}.{0,3}|[kmc]?[gmWl]|[A-Z]{3}"
)
_COLUMN_WORD = re.compile(
    r"(?:\w+[ _])?(?:id|name|title|type|category|status|description|date|year|month|quarter|period"
    r"|city|country|region|location|address|e-?mail|phone|url|company|customer|client|supplier"
    r"|vendor|department|role|owner|author|product|item|code|notes?|comments?|question|answer|term"
    r"|definition|key|value|label|text|amount|price|metric|segment|task|action|person|employee"
    r"|nom|ville|pays|nombre|ciudad|país|stadt|ort|land|datum|beschreibung)|col(umn)?[ _-]?\d+",
    re.IGNORECASE,
)


def count_header_rows(rows: Sequence[Row]) -> int:
    """How many leading rows are the header: none, unless something shows that they are."""
    declared = len(list(takewhile(lambda row: row.declared, rows[: MAX_HEADER_ROWS + 1])))
    if 0 < declared < min(len(rows), MAX_HEADER_ROWS + 1):
        return declared
    if len(rows) < 2 or not _may_label(rows[0], rows[1:SAMPLE_ROWS]):
        return 0
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(rows, count):
        count += 1
    body = rows[count:SAMPLE_ROWS]
    return count if any(_stands_out(row, body) for row in rows[:count]) else 0


def column_labels(header: Sequence[Row]) -> list[str]:
    """For each column, the header cells above it from the top down: "2023 Q1"."""
    levels = [_spread(row.cells, header[-1].cells) for row in header[:-1]] + [header[-1].cells]
    stacks = (dict.fromkeys(cells) for cells in zip(*levels, strict=True))
    return [" ".join(cell for cell in stack if cell.strip("-–—")) for stack in stacks]


def holds_values(rows: Sequence[Row], column: int) -> bool:
    """Whether a column holds numbers or dates, give or take a remark."""
    kinds = [kind_of(row.cells[column]) for row in rows[:SAMPLE_ROWS] if len(row.filled()) > 1]
    kinds = kinds or [kind_of(row.cells[column]) for row in rows[:SAMPLE_ROWS]]
    return sum(kind in VALUE_KINDS for kind in kinds) > 3 * kinds.count("text")


def names_columns(row: Row) -> bool:
    """Whether at least half of the cells are words that columns are commonly called."""
    cells = [row.cells[column] for column in row.filled()]
    named = sum(bool(_COLUMN_WORD.fullmatch(cell)) for cell in cells)
    return named >= min(2, len(cells)) and 2 * named >= len(cells)


def _may_label(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row holds only words and periods, where a data row would hold figures."""
    filled = row.filled()
    cells = [row.cells[column] for column in filled]
    kinds = [kind_of(cell) for cell in cells]
    if not cells or max(map(len, cells)) > 200 or (len(cells) == 2 and cells[0].endswith(":")):
        return False
    if set(kinds[1:]) == {"placeholder"} or any("@" in cell or "://" in cell for cell in cells):
        return False
    if "number" in kinds:  # such as the months 1 to 12
        numbers = [cell for cell, kind in zip(cells, kinds, strict=True) if kind != "text"]
        counts_up = len(numbers) > 2 and numbers == [str(n + 1) for n in range(len(numbers))]
        return counts_up and kinds[0] == "text" and bool(_COLUMN_WORD.fullmatch(cells[0]))
    periods = [column for column, kind in zip(filled, kinds, strict=True) if kind in VALUE_KINDS]
    if not periods:
        return True
    below = [
        kind_of(other.cells[column]) == kind_of(row.cells[column])
        for column in periods
        for other in body
        if other.cells[column]
    ]
    if periods[0] == 0 or 2 * sum(below) > len(below):
        return False
    years = sorted(int(cell) for cell, kind in zip(cells, kinds, strict=True) if kind == "year")
    if len(periods) > 1:
        return all(later - earlier <= 10 for earlier, later in pairwise(years))
    corner = row.cells[0]  # one "2000" may as well be an amount
    spans = row.cells[periods[0] + 1 :][:1] == [row.cells[periods[0]]]
    if spans and type(row.cells[periods[0]]) is Merged:
        return True
    return row.bold or not corner or bool(_COLUMN_WORD.fullmatch(corner) or UNITS.search(corner))


def _continues_header(rows: Sequence[Row], index: int) -> bool:
    above, row, body = rows[index - 1], rows[index], rows[index + 1 : SAMPLE_ROWS]
    columns = [column for column in row.filled() if column > 0]
    if not columns or not _may_label(row, body):
        return False
    hangs = type(row.cells[0]) is Merged and row.cells[0] is above.cells[0]
    spanning = len(above.filled()) < sum(map(bool, above.cells))
    if spanning and (hangs or not row.cells[0] or (index == 1 and not above.cells[0])):
        return True
    if not any(holds_values(body, column) for column in columns):
        return False
    gaps = any(not above.cells[column] for column in columns)
    no_row_label = hangs or kind_of(row.cells[0]) in ("empty", "placeholder")
    units = all(_UNIT_CELL.fullmatch(row.cells[column]) for column in columns)
    return spanning or gaps or no_row_label or units


def _stands_out(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row of words differs from the rows below it as a header does."""
    columns = row.filled()
    if any(holds_values(body, column) for column, cell in enumerate(row.cells) if cell):
        return True
    under = {column: [r.cells[column] for r in body if r.cells[column]] for column in columns}
    if any(row.cells[column] in cells for column, cells in under.items()):
        return False
    if (row.bold and not all(other.bold for other in body)) or names_columns(row):
        return True
    if not row.cells[0] and len(columns) == len(row.cells) - 1 > 1:
        return all(other.cells[0] for other in body)  # an empty corner above row labels
    if len(row.cells) == 2 and _COLUMN_WORD.fullmatch(body[0].cells[0]):
        return False  # a list of properties: "Name | Ann", "City | Oslo"
    differing = sum(_differs(row.cells[column], cells) for column, cells in under.items())
    return 2 * differing >= len(columns) > 1 and differing >= min(2, len(body))


def _differs(label: str, cells: Sequence[str]) -> bool:
    """Whether every cell of a column has a trait that its first cell lacks."""
    if _COLUMN_WORD.fullmatch(label):
        return True
    if len(cells) < 2:
        return False
    return (
        (len(cells) > 5 and 3 * len(set(cells)) <= len(cells))
        or all(len(cell) > 2 * len(label) + 10 for cell in cells)
        or (label.islower() and not any(cell.islower() for cell in cells))
        or (label.isupper() and not any(cell.isupper() for cell in cells))
        or any(
            not re.search(trait, label) and all(re.search(trait, cell) for cell in cells)
            for trait in (r"\d", "@", "://")
        )
    )


def _spread(upper: list[str], lowest: list[str]) -> list[str]:
    """Extends group labels that were typed into one cell, not merged, over their groups."""
    columns = [column for column in range(1, len(upper)) if lowest[column]]
    labelled = [column for column in columns if upper[column]]
    if not labelled or any(type(upper[column]) is Merged for column in labelled):
        return upper
    starts = [column for column in columns if lowest[column] == lowest[labelled[0]]]
    repeats = [column for column in columns if lowest[column] == lowest[columns[0]]]
    if len(repeats) == len(labelled) > 1:  # Q1 Q2 Q1 Q2, with a label anywhere above each run
        starts = repeats
    elif len(labelled) == 1 and _has_year(upper[labelled[0]]) and not any(map(_has_year, lowest)):
        starts = columns[:1] if labelled[0] in (columns[0], columns[-1]) else []
    elif starts != labelled or len(starts) == 1:
        starts = labelled if labelled[0] == columns[0] and len(labelled) > 1 else []
    if not starts:
        return upper
    spread = list(upper)
    # The last group is no wider than the others: a "Total" after it belongs to none.
    widest = max((end - start for start, end in pairwise(starts)), default=len(upper))
    for source, (start, end) in zip(
        labelled, pairwise([*starts, starts[-1] + widest]), strict=True
    ):
        for column in range(start, min(end, len(upper))):
            spread[column] = upper[column] or upper[source]
    return spread


def _has_year(cell: str) -> bool:
    return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", cell))
