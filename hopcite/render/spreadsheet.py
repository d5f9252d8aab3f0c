"""Tables as CSV and XLSX. No text becomes a formula or a link."""

import csv
import io
from collections.abc import Mapping

from hopcite.render.tables import Table
from hopcite.render.wording import printable

MAX_COLUMN_WIDTH = 60
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def to_csv(table: Table) -> str:
    """CSV has no types, so text that a spreadsheet would run gets an apostrophe in front."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_inert, row) for row in table.with_header())
    return out.getvalue()


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    return printable(f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value)


def to_xlsx(sheets: Mapping[str, Table]) -> bytes:
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"in_memory": True}) as book:
        plain = book.add_format({"text_wrap": True, "valign": "top"})
        bold = book.add_format({"text_wrap": True, "valign": "top", "bold": True, "bottom": 1})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for top, row in enumerate(table.with_header()):
                for left, value in enumerate(row):
                    if isinstance(value, int):
                        sheet.write_number(top, left, value, plain)
                    elif value:
                        sheet.write_string(top, left, printable(str(value)), plain if top else bold)
            for left, cells in enumerate(zip(*table.with_header(), strict=True)):
                longest = max(len(str(cell)) for cell in cells)
                sheet.set_column(left, left, min(longest + 4, MAX_COLUMN_WIDTH))
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    return out.getvalue()
