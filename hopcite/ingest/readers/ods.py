"""OpenDocument spreadsheets."""

import datetime
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.archive import LOCKED, Archive
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.decoding import one_line
from hopcite.ingest.readers.grid import Row, column_name, merge, spell
from hopcite.ingest.readers.limits import CellBudget
from hopcite.ingest.readers.sheets import NO_SAVED_VALUE, sheet_blocks, unsaved_warning

_MANIFEST = "META-INF/manifest.xml"


def parse_ods(data: bytes) -> ParsedDocument:
    archive = Archive(data)
    if _MANIFEST in archive and archive.xml(_MANIFEST).find(".//encryption-data") is not None:
        raise UnreadableError(LOCKED)
    title, created = archive.properties()
    document, budget = ParsedDocument([], title), CellBudget()
    for table in archive.xml("content.xml").iterfind("body/spreadsheet/table"):
        name, rows = table.get("name", ""), _rows(table, budget)
        document.blocks += sheet_blocks(rows, name)
        unsaved = [
            f"{column_name(column)}{row.number}"
            for row in rows
            for column, text in enumerate(row.cells)
            if text == NO_SAVED_VALUE
        ]
        document.warnings += unsaved_warning(name, unsaved)
    document.date = find_date(document.blocks) or created
    return document


def _rows(table: Element, budget: CellBudget) -> list[Row]:
    filled, height, width = [], 0, 0
    for rows, columns, cell in _placed(table):
        if text := _text(cell):
            taller, wider = max(height, rows.stop), max(width, columns.stop)
            budget.spend(taller * wider - height * width)
            height, width = taller, wider
            filled.append((rows, columns, cell, text))
    grid = [Row([""] * width, index + 1) for index in range(height)]
    areas = []
    for rows, columns, cell, text in filled:
        for index in rows:
            grid[index].cells[columns.start : columns.stop] = [text] * len(columns)
        down, across = (
            int(cell.get(f"number-{way}-spanned", 1)) - 1 for way in ("rows", "columns")
        )
        if down or across:
            areas.append((rows.start, columns.start, rows.start + down, columns.start + across))
    merge(grid, areas)
    return grid


def _placed(table: Element) -> Iterator[tuple[range, range, Element]]:
    """Each cell with the rows and columns over which it is repeated."""
    rows = range(0)
    for row in table.iter("table-row"):
        rows = range(rows.stop, rows.stop + int(row.get("number-rows-repeated", 1)))
        columns = range(0)
        for cell in row:
            repeats = int(cell.get("number-columns-repeated", 1))
            columns = range(columns.stop, columns.stop + repeats)
            if cell.tag == "table-cell":
                yield rows, columns, cell


def _text(cell: Element) -> str:
    kind = cell.get("value-type")
    if kind in ("float", "percentage", "currency") and (value := cell.get("value")):
        currency = f"[${cell.get('currency', '')}]" if kind == "currency" else ""
        return spell(float(value), "0%" if kind == "percentage" else currency)
    if kind == "date" and (value := cell.get("date-value")):
        return spell(datetime.datetime.fromisoformat(value))
    if kind == "boolean":
        return spell(cell.get("boolean-value") == "true")
    paragraphs = cell.findall("p")
    if cell.get("formula") and not paragraphs and not kind:
        return NO_SAVED_VALUE
    for space in cell.iter():
        if space.tag in ("s", "tab", "line-break"):
            space.text = " "
    return one_line(" ".join("".join(paragraph.itertext()) for paragraph in paragraphs))
