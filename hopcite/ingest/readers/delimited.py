"""CSV and TSV, with whichever separator they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice

from hopcite.core.blocks import ParsedDocument
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.decoding import one_line
from hopcite.ingest.readers.grid import Row
from hopcite.ingest.readers.limits import MAX_TEXT_BYTES, CellBudget
from hopcite.ingest.readers.sheets import sheet_blocks

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also occur within values
SAMPLE_LENGTH = 200_000

_ONE_COLUMN = re.compile(r"[^\t;|,\n]+(?:\n+-?\d[\d.]*+(?:,\d+)?+)+,?\s*")
_PADDING = re.compile(r'(?<=[^"]") +(?=[\t;|,\n])')  # after a closing quote
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how exports stop Excel from dropping leading zeros

csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))


def parse_delimited(text: str) -> ParsedDocument:
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's hint
        separator, text = declared[1], text[declared.end() :]
    elif _ONE_COLUMN.fullmatch(text[:SAMPLE_LENGTH]):
        separator = "\t"  # its commas are within numbers
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text[:SAMPLE_LENGTH], candidate))
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    warnings = []
    try:
        rows = _rows(split(io.StringIO(_PADDING.sub("", text)), strict=True))
    except csv.Error:
        # An unclosed quote would swallow the rows after it, so each line stands for itself.
        rows = _rows(next(split([line])) for line in text.split("\n"))
        warnings.append("its quotation marks do not pair up, so each line was read as one row")
    warnings += _overlong_warning(rows)
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells += [""] * (width - len(row.cells))
    blocks = sheet_blocks(rows)
    return ParsedDocument(blocks, date=find_date(blocks), warnings=warnings)


def _fit(sample: str, separator: str) -> float:
    """The share of rows that this separator cuts into the same number of cells, two or more."""
    records = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    widths = [len(cells) for cells in islice(records, 200) if any(map(str.strip, cells))]
    common = Counter(width for width in widths if width > 1).most_common(1)
    return common[0][1] / len(widths) if common else 0


def _rows(records: Iterable[list[str]]) -> list[Row]:
    rows: list[Row] = []
    budget, width = CellBudget(), 0
    for number, cells in enumerate(records, 1):
        if any(cells):
            budget.spend(max(len(cells) - width, 0) * len(rows) + max(width, len(cells)))
            width = max(width, len(cells))
            rows.append(Row(list(map(_cell, cells)), number))
    return rows


def _cell(text: str) -> str:
    formula = text.startswith('="') and _KEPT_AS_TEXT.fullmatch(text)
    return one_line(formula[1] if formula else text)


def _overlong_warning(rows: list[Row]) -> list[str]:
    """Names the rows that an unquoted separator has made longer than both their neighbours."""
    numbers = [
        str(row.number)
        for above, row, below in zip(rows, rows[1:], rows[2:] + rows[-2:-1], strict=False)
        if len(above.cells) == len(below.cells) > 2 and any(row.cells[len(above.cells) :])
    ]
    return [
        f"row {', '.join(numbers[:5])} has more cells than the rows around it, so its values may "
        "stand under the wrong columns"
    ] * bool(numbers)
