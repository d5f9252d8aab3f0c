import datetime

import docx
import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.reading import read_one, rows, texts, unzipped, zipped

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
BOX = (0, 0, 2_000_000, 500_000)


def word_file(body, **parts):
    def links(kinds):
        entries = (f'<Relationship Id="{k}" Type="x/{k}" Target="/word/{k}.xml"/>' for k in kinds)
        return f"<Relationships>{''.join(entries)}</Relationships>"

    members = {
        f"word/{kind}.xml": f"<w:root {NAMESPACES}>{xml}</w:root>"
        for kind, xml in {"officeDocument": f"<w:body>{body}</w:body>", **parts}.items()
    }
    members["_rels/.rels"] = links(["officeDocument"])
    members["word/_rels/officeDocument.xml.rels"] = links(parts)
    return read_one("a.docx", zipped(members))


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def test_headings_lists_and_date():
    document = docx.Document()
    document.add_heading("Lease", 0)
    document.add_paragraph("Date: 15 March 2024")
    document.add_heading("Rent", 1)
    document.add_paragraph("Pay monthly.", "List Number")
    document.add_paragraph("Pay in euros.", "List Number")
    document.add_heading("The tenant shall pay the rent on the first day of each month.", 2)
    parsed = read_one("a.DOCX", document)
    assert (parsed.title, parsed.date) == ("Lease", datetime.date(2024, 3, 15))
    assert [(b.text, b.level) for b in parsed.blocks if b.level] == [("Lease", 1), ("Rent", 2)]
    assert texts(parsed, "paragraph")[1:3] == ["1. Pay monthly.", "2. Pay in euros."]


def test_template_properties_are_no_title_or_date():
    document = docx.Document()
    document.add_paragraph("Words.")
    parsed = read_one("a.docx", document)
    assert (parsed.title, parsed.date) == ("", None)
    document.core_properties.title = "Harbour survey"
    document.core_properties.created = datetime.datetime(2024, 3, 15)
    parsed = read_one("a.docx", document)
    assert (parsed.title, parsed.date) == ("Harbour survey", datetime.date(2024, 3, 15))


def test_merged_cells_and_caption():
    document = docx.Document()
    document.add_paragraph("Table 2. Sales in EUR")
    table = document.add_table(4, 3)
    lines = [["Shop", "2023", ""], ["", "H1", "H2"], ["A", "1", "2"], ["", "3", "4"]]
    for first, last in (((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0))):
        table.cell(*first).merge(table.cell(*last))
    for row, line in enumerate(lines):
        for column, text in enumerate(line):
            if text:
                table.cell(row, column).text = text
    parsed = read_one("a.docx", document)
    assert texts(parsed, "table_head")[0] == "Table 2. Sales in EUR"
    assert texts(parsed, "table_row") == [
        "Shop: A | 2023 H1: 1 | 2023 H2: 2",
        "Shop: A | 2023 H1: 3 | 2023 H2: 4",
    ]


def test_tracked_changes_are_accepted():
    parsed = word_file(
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Within ')}</w:p>"
        f"<w:p><w:del><w:r><w:delText>180</w:delText></w:r></w:del><w:ins>{run('270')}</w:ins>"
        f"<w:moveFrom>{run('moved')}</w:moveFrom>{run('hidden', '<w:vanish/>')}{run(' days')}</w:p>"
    )
    assert texts(parsed) == ["Within 270 days"]


def test_footnotes_and_text_boxes_follow_their_paragraph_once():
    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    raised = run("2", '<w:vertAlign w:val="superscript"/>')
    parsed = word_file(
        f'<w:p>{run("It is 10")}{raised}<w:r><w:footnoteReference w:id="7"/><mc:AlternateContent>'
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
        f"</w:p><w:sdt><w:sdtContent><w:p>{run('Next.')}</w:p></w:sdtContent></w:sdt>",
        footnotes=f'<w:footnote w:id="7"><w:p>{run("Unaudited.")}</w:p></w:footnote>',
    )
    assert texts(parsed) == ["It is 10^2[1]", "[1] Unaudited.", "Boxed.", "Next."]


def test_clause_numbers():
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for level, (start, style, pattern) in enumerate(
            [(4, "decimal", "%1."), (1, "lowerLetter", "%1(%2)"), (4, "lowerRoman", "(%3)")]
        )
    )
    parsed = word_file(
        "".join(
            f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
            f"{run('x')}</w:p>"
            for level in (0, 1, 1, 2, 0, 1)
        ),
        numbering=f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    )
    assert texts(parsed) == ["4. x", "4(a) x", "4(b) x", "(iv) x", "5. x", "5(a) x"]


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "Results"
    return presentation, slide


def test_slides_read_from_the_top_with_groups_and_notes():
    presentation, slide = deck()
    slide.shapes.add_textbox(0, 4_000_000, 10, 10).text = "Last"
    inner = slide.shapes.add_group_shape().shapes.add_group_shape()
    inner.shapes.add_textbox(*BOX).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Say this."
    parsed = read_one("a.pptx", presentation)
    assert [(block.text, block.part) for block in parsed.blocks] == [
        *(("Results", "Slide 1"), ("Grouped", "Slide 1"), ("Last", "Slide 1")),
        ("Say this.", "Slide 1 notes"),
    ]
    assert (parsed.title, parsed.date) == ("Results", None)


def test_slide_tables_and_charts():
    presentation, slide = deck()
    table = slide.shapes.add_table(3, 2, *BOX).table
    for cell, text in zip(
        table.iter_cells(), ["Bird", "Nest", "Gull", "Cliff", "", "Roof"], strict=True
    ):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData(number_format="0%")
    data.categories = ["North", "South"]
    data.add_series("Share", [0.25, 0.75])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 3_000_000, 10, 10, data)
    assert rows("a.pptx", zipped(unzipped(presentation))) == [
        *("Bird: Gull | Nest: Cliff", "Bird: Gull | Nest: Roof"),
        *("North | Share: 25%", "South | Share: 75%"),
    ]


def test_a_bold_line_is_a_heading_unless_it_states_something():
    document = docx.Document()
    for text in ("Supply Agreement", "Payment terms", "Total: $5m", "Late payment voids it."):
        document.add_paragraph().add_run(text).bold = True
    parsed = read_one("a.docx", document)
    assert texts(parsed, "heading") == ["Supply Agreement", "Payment terms"]
    assert parsed.title == "Supply Agreement"


def test_figures_lined_up_with_tabs_stay_apart():
    document = docx.Document()
    document.add_paragraph("Tea\t1 200\t\t300")
    assert texts(read_one("a.docx", document)) == ["Tea\t1 200\t\t300"]


def test_currency_signs_in_cells_of_their_own():
    document = docx.Document()
    table = document.add_table(2, 5)
    for cell, text in zip(table.rows[1].cells, ["Sales", "$", "1,200", "$", "(900)"], strict=True):
        cell.text = text
    for column, year in ((1, "2023"), (3, "2022")):
        table.cell(0, column).merge(table.cell(0, column + 1)).text = year
    assert texts(read_one("a.docx", document), "table_row") == [
        "Sales | 2023: $1,200 | 2022: $(900)"
    ]
