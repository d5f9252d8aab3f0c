import datetime
import io

import openpyxl
import pytest
import xlsxwriter
import xlwt

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.grid import spell
from tests.support.reading import read_one, rows, texts, zipped

DAY = datetime.date(2024, 3, 15)
TYPED_ROW = "Shop: A | Opened: 2024-03-15 | Margin: 7.5% | Sales: 1200"


def workbook(*lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    return book


def with_sum(**saved):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet("Costs")
        sheet.write_column("A1", ["Item", "Tea", "Cake", "Total"])
        sheet.write_column("B1", ["Cost", 10, 20])
        sheet.write_formula("B4", "=SUM(B2:B3)", **saved)
    return buffer.getvalue()


def ods(*lines):
    table = "".join(
        line if line.startswith("<t:table-row") else f"<t:table-row>{line}</t:table-row>"
        for line in lines
    )
    content = (
        '<o:document-content xmlns:o="urn:office" xmlns:t="urn:table" xmlns:x="urn:text"><o:body>'
        f'<o:spreadsheet><t:table t:name="S">{table}</t:table></o:spreadsheet></o:body>'
        "</o:document-content>"
    )
    return zipped({"content.xml": content})


def ods_cell(text="", attributes=""):
    return f"<t:table-cell {attributes}>{text and f'<x:p>{text}</x:p>'}</t:table-cell>"


@pytest.mark.parametrize("name", ["a.xlsx", "a.XLSM", "mislabelled.xls"])
def test_xlsx_types(name):
    book = workbook(["Shop", "Opened", "Margin", "Sales"], ["A", DAY, 0.075, 1200])
    book.active["C2"].number_format = "0.0%"
    assert rows(name, book) == [TYPED_ROW]


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (-5, '"$"#,##0.00', "-$5"),
        (5, "#,##0 [$CHF-807]", "5 CHF"),
        (5, '0"%"', "5%"),
        (5, "[$-409]0.0_%", "5"),
        (501, "00000", "00501"),
        (1234.5678, "0.0", "1234.5678"),
        ("#DIV/0!", "General", "#DIV/0!"),
    ],
)
def test_number_formats(value, number_format, expected):
    book = workbook(["Name", "Value"], ["a", value], ["b", 1])
    book.active["B2"].number_format = number_format
    assert rows("a.xlsx", book)[0] == f"Name: a | Value: {expected}"


def test_a_formula_gives_its_saved_value_and_cell():
    document = read_one("a.xlsx", with_sum(value=30))
    last = document.blocks[-1]
    assert (last.text, last.part, last.cells) == ("Item: Total | Cost: 30", "Costs", "A4:B4")
    assert not document.warnings


@pytest.mark.parametrize(
    "content",
    [with_sum(), workbook(["Item", "Cost"], ["Tea", 10], ["Cake", 20], ["Total", "=SUM(B2:B3)"])],
    ids=["placeholder zero", "nothing"],
)
def test_a_formula_without_a_saved_value_is_reported(content):
    document = read_one("a.xlsx", content)
    assert texts(document)[-1] == "Item: Total | Cost: #no saved value"
    assert "no value was saved for the formula in B4" in document.warnings[0]


def test_merged_headers_and_row_labels():
    book = workbook(
        ["Sales"], ["Region", "Shop", "2023"], [None, None, "H1", "H2"], ["N", "A", 1, 2],
        [None, "B", 3, 4],
    )  # fmt: skip
    for area in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5"):
        book.active.merge_cells(area)
    assert rows("a.xlsx", book)[1] == "Region: N | Shop: B | 2023 H1: 3 | 2023 H2: 4"


def test_bold_marks_a_header_of_words():
    book = workbook(["Bird", "Nest"], ["Gull", "Cliff"], ["Wren", "Hedge"])
    assert rows("a.xlsx", book)[0] == "Bird | Nest"
    for cell in book.active[1]:
        cell.font = openpyxl.styles.Font(bold=True)
    assert rows("a.xlsx", book)[0] == "Bird: Gull | Nest: Cliff"


def test_a_reused_file_does_not_give_its_old_date():
    book = workbook(["a", "b"])
    book.properties.created = datetime.datetime(2011, 1, 12)
    assert read_one("a.xlsx", book).date is None


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out():
    book = workbook(["a"])
    book.active["XFD1048576"] = 1
    with pytest.raises(UnreadableError, match="10,000,000 cells"):
        read_one("a.xlsx", book)


def test_a_far_cell_with_only_a_format_is_harmless():
    book = workbook(["Shop", "Q1"], ["A", 1])
    book.active["XFD1048576"].number_format = "0%"
    assert rows("a.xlsx", book) == ["Shop: A | Q1: 1"]


def test_xls_types():
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write_merge(0, 0, 0, 3, "Shops")
    cells = [
        ("Shop", "A", ""),
        ("Opened", DAY, "d/m/yy"),
        ("Margin", 0.075, "0%"),
        ("Sales", 1200, ""),
    ]
    for column, (label, value, number_format) in enumerate(cells):
        sheet.write(1, column, label)
        sheet.write(2, column, value, xlwt.easyxf(num_format_str=number_format or "General"))
    assert texts(read_one("a.xls", book))[::2] == ["Shops", TYPED_ROW]


@pytest.mark.parametrize("content", ["Shop\tQ1\nA\t1", "<table><tr><th>Shop<th>Q1<tr><td>A<td>1"])
def test_exports_that_only_call_themselves_xls(content):
    assert rows("a.xls", content) == ["Shop: A | Q1: 1"]


def test_ods_types_and_padding():
    padding = ods_cell(attributes='t:number-columns-repeated="16000"')
    document = read_one(
        "a.ods",
        ods(
            "".join(map(ods_cell, ["Shop", "Opened", "Margin", "Sales"])) + padding,
            ods_cell("A")
            + ods_cell("15.03.24", 'o:value-type="date" o:date-value="2024-03-15"')
            + ods_cell("8 %", 'o:value-type="percentage" o:value="0.075"')
            + ods_cell("1.200", 'o:value-type="float" o:value="1200"'),
            ods_cell("B") + ods_cell(attributes='t:formula="of:=1"'),
            f'<t:table-row t:number-rows-repeated="1048000">{padding}</t:table-row>',
        ),
    )
    assert texts(document, "table_row")[0] == TYPED_ROW
    assert "formula in B3" in document.warnings[0]


def test_ods_repeats_count_against_the_limit():
    cell = ods_cell("x", 't:number-columns-repeated="16000"')
    with pytest.raises(UnreadableError, match="cells"):
        read_one(
            "a.ods", ods(f'<t:table-row t:number-rows-repeated="1000000">{cell}</t:table-row>')
        )


@pytest.mark.parametrize(
    ("number_format", "expected"),
    [
        ("#,##0,", "1250"),
        ('0.0,,"m"', "1.25m"),
        ('#,##0" kg"', "1250000 kg"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1250000"),
        ("[Blue]#,##0\\ [$€-407];[Red]-#,##0", "1250000 €"),
        ("0.00E+00", "1250000"),
        ("000\\-0000", "1250000"),
    ],
)
def test_a_number_keeps_the_scale_and_unit_that_it_is_shown_with(number_format, expected):
    assert spell(1_250_000.0, number_format) == expected


@pytest.mark.parametrize("mark", ["filter", "table"])
def test_a_filter_or_an_excel_table_marks_the_header(mark):
    book = openpyxl.Workbook()
    for row in (["Vessel", "Harbour"], ["Tern", "Oslo"], ["Skua", "Bergen"]):
        book.active.append(row)
    if mark == "filter":
        book.active.auto_filter.ref = "A1:B3"
    else:
        book.active.add_table(openpyxl.worksheet.table.Table(displayName="Ships", ref="A1:B3"))
    assert texts(read_one("a.xlsx", book), "table_row")[0] == "Vessel: Tern | Harbour: Oslo"
