"""A table as every format hands it over: rows of text, with merged cells spread out."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from hopcite.ingest.readers.decoding import one_line
from hopcite.ingest.readers.limits import CellBudget

CellKind = Literal["empty", "placeholder", "year", "date", "number", "text"]

_PLACEHOLDER = re.compile(r"[-–—.?*]+|n/?\.?[am]\.?|nil|null|none|nan|tb[acd]|#.+", re.IGNORECASE)
_DATE = re.compile(
    r"(19|20)\d\d[-/]\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?([ T][\d:.+Z-]+)?"
    r"|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})( [\d: APM]+)?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}|[A-Za-z]{3,9}\.? \d\d?, \d{4}"
)
_NUMBER = re.compile(
    r"[-+−(<>~≈$€£¥₹ ]*([A-Z]{3} )?[.,]?\d[\d.,'’ :]*([eE][-+]?\d+)?"
    r"(%|[kKmMxB]|bn|[$€£]|[A-Z]{3}|k[gmr]|kWh|days|pcs)?[-)*]*( ?[-–] ?\d[\d.,]*)?"
)


class Merged(str):
    """The text of a merged cell. The same object stands in every position that it covers."""

    __slots__ = ()


@dataclass(slots=True)
class Row:
    cells: list[str]
    number: int = 0  # in its sheet, from 1
    declared: bool = False  # the file says that it is a header row
    bold: bool = False

    def filled(self) -> list[int]:
        """The columns in which a cell with text starts."""
        cells = self.cells
        return [i for i, cell in enumerate(cells) if cell and not continues(cells, i)]


class SpanningCell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def continues(cells: Sequence[str], column: int) -> bool:
    """Whether this position belongs to a merged cell that starts further left."""
    return column > 0 and type(cells[column]) is Merged and cells[column] is cells[column - 1]


def lay_out(rows: Sequence[list[SpanningCell]], budget: CellBudget) -> list[list[str]]:
    """Places cells as HTML does: each in the first position that no cell from above covers."""
    placed: list[dict[int, str]] = [{} for _ in rows]
    width = 0
    for index, row in enumerate(rows):
        column = 0
        for cell in _with_signs_joined(row):
            while column in placed[index]:
                column += 1
            budget.spend(max(column + cell.columns - width, 0) * len(rows))
            width = max(width, column + cell.columns)
            text = Merged(cell.text) if cell.columns * cell.rows > 1 else cell.text
            for covered in placed[index : index + cell.rows]:
                covered.update(dict.fromkeys(range(column, column + cell.columns), text))
            column += cell.columns
    return [[row.get(column, "") for column in range(width)] for row in placed]


def _with_signs_joined(cells: list[SpanningCell]) -> list[SpanningCell]:
    """Accounts set the "$" and ")" of "$(1,234)" in cells of their own, to align the digits."""
    for index, cell in enumerate(cells):
        if cell.text in ("$", "€", "£", "(", "$("):
            other, before, after = index + 1, cell.text, ""
        elif cell.text in (")", "%", ")%", "%)"):
            other, before, after = index - 1, "", cell.text
        else:
            continue
        if 0 <= other < len(cells) and kind_of(cells[other].text) not in ("text", "empty"):
            cells[other] = cells[other]._replace(text=before + cells[other].text + after)
            cells[index] = cell._replace(text="")
    return cells


def merge(rows: Sequence[Row], areas: Iterable[tuple[int, int, int, int]]) -> None:
    """Spreads each area's first cell over it. Areas are top, left, bottom, right, inclusive."""
    for top, left, bottom, right in areas:
        if top < len(rows) and left < len(rows[top].cells):
            first = rows[top].cells[left]
            if first and type(first) is not Merged:
                text = Merged(first)
                for row in rows[top : bottom + 1]:
                    row.cells[left : right + 1] = [text] * len(row.cells[left : right + 1])


def kind_of(cell: str) -> CellKind:
    if not cell:
        return "empty"
    if len(cell) > 40:
        return "text"
    if _PLACEHOLDER.fullmatch(cell):
        return "placeholder"
    if len(cell) == 4 and cell.isdigit() and "1900" <= cell <= "2100":
        return "year"
    if _DATE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def spell(value: object, number_format: str = "") -> str:
    """A typed value as text: dates as ISO 8601, numbers unrounded but for binary noise."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return _spell_number(value, number_format)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return one_line(str(value))


def _spell_number(value: float, number_format: str) -> str:
    if number_format in ("", "General"):
        return f"{value:.15g}"
    scale, digits, before, after = _meaning(number_format)
    if digits and value.is_integer():
        return f"{int(value):0{digits}d}"
    figure = f"{abs(value):.15g}" if scale == 1 else f"{abs(value) * scale:.14g}"
    return f"{'-' if value < 0 else ''}{before}{figure}{after}"


@lru_cache(maxsize=1024)
def _meaning(number_format: str) -> tuple[float, int, str, str]:
    """What a format adds to a number: its scale, fixed length, and signs before and after."""
    positive = re.sub(r"[_*].|\[(?!\$)[^\]]*\]", "", number_format.partition(";")[0])
    if re.fullmatch("00+", positive):  # a postcode or an account number
        return 1, len(positive), "", ""
    codes = re.sub(r'"[^"]*"|\\.|\[[^\]]*\]', "", positive)
    if "%" in codes:
        return 100, 0, "", "%"
    # "#,##0," shows thousands, and the sheet's caption then says "in thousands".
    commas = re.search(r"[0#](,+)(?![,0#])", codes)
    scale = 1000.0 ** -len(commas[1]) if commas else 1
    literals = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r'"\1"', positive)
    parts = re.fullmatch(r'((?:"[^"]*"|\\.|[^0#?])*+)[0#?,.]+((?:"[^"]*"|\\.|[^0#?])*+)', literals)
    before, after = (
        (re.sub(r'["\\()+-]', "", side) for side in parts.groups()) if parts else ("", "")
    )
    before, after = before.strip(), after.rstrip()
    if len(before) > 1 and before[-1].isalpha():
        before += " "
    return scale, 0, before, after


def column_name(index: int) -> str:
    """A for 0, AA for 26."""
    return (column_name(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
