"""XLS, the format of Excel 97-2003, and the other things that are exported under its suffix."""

import io

import xlrd

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.archive import COMPOUND_FILE, LOCKED, is_encrypted
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.decoding import decode
from hopcite.ingest.readers.delimited import parse_delimited
from hopcite.ingest.readers.grid import Row, merge, spell
from hopcite.ingest.readers.html import parse_html
from hopcite.ingest.readers.limits import CellBudget
from hopcite.ingest.readers.sheets import sheet_blocks
from hopcite.ingest.readers.xlsx import parse_xlsx


def parse_xls(data: bytes) -> ParsedDocument:
    if data.startswith(b"PK") or is_encrypted(data):
        return parse_xlsx(data)
    if data.startswith(COMPOUND_FILE):
        return _parse_workbook(data)
    text = decode(data)
    if "urn:schemas-microsoft-com:office:spreadsheet" in text[:2000] and "<Workbook" in text[:2000]:
        raise UnreadableError("it is an XML Spreadsheet 2003 file; save it as .xlsx")
    return parse_html(text) if text.lstrip().startswith("<") else parse_delimited(text)


def _parse_workbook(data: bytes) -> ParsedDocument:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except xlrd.biffh.XLRDError as error:
        if "encrypted" in str(error):
            raise UnreadableError(LOCKED) from error
        raise
    blocks, budget = [], CellBudget()
    for sheet in map(book.sheet_by_index, range(book.nsheets)):
        budget.spend(sheet.nrows * sheet.ncols)
        rows = []
        for index in range(sheet.nrows):
            cells = sheet.row(index)
            texts = [_text(book, cell) for cell in cells] + [""] * (sheet.ncols - len(cells))
            fonts = (_style(book, cell).font_index for cell in cells if cell.value != "")
            rows.append(Row(texts, index + 1, bold=all(book.font_list[f].bold for f in fonts)))
        areas = sheet.merged_cells
        merge(rows, ((top, left, bottom - 1, right - 1) for top, bottom, left, right in areas))
        blocks += sheet_blocks(rows, sheet.name)
    return ParsedDocument(blocks, date=find_date(blocks))


def _style(book: xlrd.Book, cell: xlrd.sheet.Cell) -> xlrd.formatting.XF:
    return book.xf_list[cell.xf_index or 0]


def _text(book: xlrd.Book, cell: xlrd.sheet.Cell) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(float(cell.value), book.datemode)
            return spell(moment.time() if float(cell.value) < 1 else moment)
        case xlrd.XL_CELL_BOOLEAN:
            return spell(bool(cell.value))
        case xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[int(cell.value)]
    number_format = book.format_map.get(_style(book, cell).format_key)
    return spell(cell.value, (number_format and number_format.format_str) or "")
