"""XLSX and XLSM. calamine reads the values; a survey of the XML adds what it leaves out."""

import io
import re
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from hopcite.core.blocks import ParsedDocument
from hopcite.ingest.readers.archive import Archive, is_on
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.grid import Row, column_name, merge, spell
from hopcite.ingest.readers.limits import CellBudget
from hopcite.ingest.readers.sheets import NO_SAVED_VALUE, sheet_blocks, unsaved_warning

_PLACE = re.compile(r"([A-Za-z]{1,3})(\d+)")
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}  # the others do not change what a number means


@dataclass(frozen=True, slots=True)
class _Style:
    number_format: str = ""
    bold: bool = False


@dataclass(slots=True)
class _Survey:
    """A sheet's extent, formats and unsaved formulas. Positions are (row, column), from 0."""

    height: int = 0
    width: int = 0
    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    plain_rows: set[int] = field(default_factory=set)  # with a cell that is not bold
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)  # saved as nothing, or 0
    header_rows: set[int] = field(default_factory=set)  # of a filter, or of an Excel table
    computed: bool = False  # some formula has another result


def parse_xlsx(data: bytes) -> ParsedDocument:
    archive = Archive(data)
    main = archive.main_part()
    book, links, styles = archive.xml(main), archive.links(main), _styles(archive, main)
    for kind, target in links.values():
        if kind == "sharedStrings" and target in archive:
            archive.open(target).close()  # calamine will unpack it, so it counts
    budget = CellBudget()
    surveys = {
        sheet.attrib["name"]: _survey(archive, link.target, styles, budget)
        for sheet in book.iterfind("sheets/sheet")
        if (link := links.get(sheet.get("r:id", ""))) and link.kind == "worksheet"
    }
    # Libraries that cannot calculate save 0 for every formula, and ask for a recalculation.
    recalculate = book.find("calcPr[@fullCalcOnLoad]") is not None
    zeros_are_real = not recalculate or any(survey.computed for survey in surveys.values())
    title, created = archive.properties()
    document = ParsedDocument([], title)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for name, survey in surveys.items():
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            rows = _rows(sheet, survey)
            for index in survey.header_rows.intersection(range(len(rows))):
                rows[index].declared = True
            unsaved = [
                at for at, saved in survey.formulas.items() if not (saved and zeros_are_real)
            ]
            for row, column in unsaved:
                rows[row].cells[column] = NO_SAVED_VALUE
            merge(rows, ((*start, *end) for start, end in sheet.merged_cell_ranges))
            document.blocks += sheet_blocks(rows, name)
            references = [f"{column_name(column)}{row + 1}" for row, column in unsaved]
            document.warnings += unsaved_warning(name, references)
    document.date = find_date(document.blocks) or created
    return document


def _rows(sheet: CalamineSheet, survey: _Survey) -> list[Row]:
    rows = [
        Row([""] * survey.width, index + 1, bold=index not in survey.plain_rows)
        for index in range(survey.height)
    ]
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for index, row in enumerate(rows[: len(values)]):
        for column, value in enumerate(values[index][: survey.width]):
            if isinstance(value, CellError):
                row.cells[column] = value.value
            elif value != "":
                row.cells[column] = spell(value, survey.formats.get((index, column), ""))
    return rows


def _styles(archive: Archive, main: str) -> dict[str, _Style]:
    root = archive.linked(main, "styles")
    formats = _BUILT_IN_FORMATS | {
        entry.attrib["numFmtId"]: entry.get("formatCode", "")
        for entry in root.iterfind("numFmts/numFmt")
    }
    bold = {str(i) for i, font in enumerate(root.iterfind("fonts/font")) if is_on(font, "b")}
    return {
        str(index): _Style(formats.get(style.get("numFmtId", ""), ""), style.get("fontId") in bold)
        for index, style in enumerate(root.iterfind("cellXfs/xf"))
    }


def _survey(archive: Archive, sheet: str, styles: dict[str, _Style], budget: CellBudget) -> _Survey:
    """Streams through a sheet, and refuses it before calamine allocates its whole extent."""
    survey, plain = _Survey(), _Style()
    parser = expat.ParserCreate()
    row = column = -1
    cell: dict[str, str] = {}
    tag, awaits_result = "", False

    def on_result(text: str) -> None:
        if not awaits_result:
            return
        if text == "0":
            survey.formulas[row, column] = text
        elif text.strip():
            survey.formulas.pop((row, column), None)
            survey.computed = True

    def on_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, cell, tag, awaits_result
        awaits_result = False
        previous, tag = tag, name.rpartition(":")[2]
        if tag == "c":
            cell = attributes
            if place := _PLACE.fullmatch(cell.get("r", "")):
                row, column = int(place[2]) - 1, _column_index(place[1])
            else:
                column += 1
        elif tag == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
        elif tag == "autoFilter":
            survey.header_rows |= _top_row(attributes.get("ref", ""))
        elif tag in ("v", "is", "f") and previous in ("c", "f"):  # extensions have an <f> too
            if row >= survey.height or column >= survey.width:
                height, width = max(survey.height, row + 1), max(survey.width, column + 1)
                budget.spend(height * width - survey.height * survey.width)
                survey.height, survey.width = height, width
            style = styles.get(cell.get("s", "0"), plain)
            if style.number_format:
                survey.formats[row, column] = style.number_format
            if not style.bold:
                survey.plain_rows.add(row)
            if tag == "f":
                survey.formulas[row, column] = ""
            elif (row, column) in survey.formulas:
                if cell.get("t") in ("str", "inlineStr"):  # an empty string is a result too
                    del survey.formulas[row, column]
                else:
                    awaits_result = True

    parser.buffer_text = True
    parser.StartElementHandler = on_element
    parser.CharacterDataHandler = on_result
    parser.ParseFile(archive.open(sheet))
    for kind, target in archive.links(sheet).values():
        if kind == "table" and (table := archive.xml(target)).get("headerRowCount") != "0":
            survey.header_rows |= _top_row(table.get("ref", ""))
    return survey


def _top_row(area: str) -> set[int]:
    corner = _PLACE.match(area)
    return {int(corner[2]) - 1} if corner else set()


@cache
def _column_index(letters: str) -> int:
    index = 0
    for letter in letters.upper():
        index = index * 26 + ord(letter) - ord("A") + 1
    return index - 1
