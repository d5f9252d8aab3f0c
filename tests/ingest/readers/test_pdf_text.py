import datetime
import textwrap

import pypdfium2 as pdfium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopcite.ingest.chunking import cut_blocks
from hopcite.ingest.readers.pdf.reader import read_pdf
from tests.support.pdfs import PROSE, Sheet, by_hand, in_any_script, stream

COLUMNS = [
    PROSE,
    "Fishing crews objected to the plan because the work would close the only sheltered berth "
    "during the season in which they earn most of what they live on for the rest of the year.",
    "A compromise was reached in which the builders work by night and leave the channel open "
    "by day, at a cost that the authority and the insurers have agreed to share between them.",
]


def texts(sheet):
    return [block.text for block in read_pdf(sheet.data()).blocks]


def heading_paths(sheet):
    cuts = cut_blocks(read_pdf(sheet.data()).blocks, lambda parts: [1] * len(parts), 256)
    return {cut.page: cut.headings for cut in cuts}


def test_lines_join_into_paragraphs():
    sheet = Sheet()
    sheet.prose(100, COLUMNS[0])
    sheet.prose(140, COLUMNS[1])
    assert texts(sheet) == COLUMNS[:2]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("drawn", ["by column", "backwards", "straight across"])
def test_columns_are_read_one_after_the_other(count, drawn):
    placed = [
        (column, row, line)
        for column, text in enumerate(COLUMNS[:count])
        for row, line in enumerate(textwrap.wrap(text, 34))
    ]
    order = {
        "by column": lambda at: at[0],
        "backwards": lambda at: -at[0],
        "straight across": lambda at: at[1],
    }
    sheet = Sheet()
    for column, row, line in sorted(placed, key=order[drawn]):
        sheet.put(40 + 180 * column, 200 + 12 * row, line)
    assert texts(sheet) == COLUMNS[:count]


def test_a_footnote_drawn_first_is_read_last():
    sheet = Sheet()
    sheet.put(72, 650, "1 Minutes of the meeting.", size=8)
    sheet.prose(100)
    assert texts(sheet) == [PROSE, "1 Minutes of the meeting."]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_text_reads_as_upright_text_does(degrees):
    sheet = Sheet()
    with sheet.rotation(degrees, 306, 396):
        sheet.prose(300)
        sheet.rows(360, [["Pier", "2023", "2024"], ["North", "10", "20"], ["South", "30", "40"]])
    assert texts(sheet) == [PROSE, "Pier\t2023\t2024", "North\t10\t20", "South\t30\t40"]


def test_other_scripts_and_ligatures():
    arabic = [*reversed([*"حل المشك", "لا", "ت"])]
    lines = [[*"포인트 적립."], arabic, [*"the o", "\ufb03", *"ce 𝑥 plan."]]
    found = " ".join(block.text for block in read_pdf(in_any_script(lines)).blocks)
    assert found == "포인트 적립. حل المشكلات the office 𝑥 plan."


def test_a_hyphen_at_a_line_end_stays_only_in_a_compound():
    sheet = Sheet()
    lines = [
        "The authority took a long-term view and raised the most ef-",
        "ficient kind of loan that it could find, which was a long-",
        "term bond. It was efficient.",
    ]
    sheet.lines(72, 200, lines)
    assert texts(sheet) == [
        "The authority took a long-term view and raised the most efficient kind of loan that it "
        "could find, which was a long-term bond. It was efficient."
    ]


def test_running_lines_go_and_each_block_keeps_the_page_it_stands_on():
    sheet = Sheet()
    for number, text in enumerate(COLUMNS):
        if number:
            sheet.add_page()
        sheet.put(72, 40, "Harbour Authority annual review", size=8)
        sheet.prose(100, text)
        sheet.put(72, 760, f"Confidential | Page {number + 41} of 90", size=8)
    blocks = read_pdf(sheet.data()).blocks
    assert [(block.page, block.text) for block in blocks] == list(enumerate(COLUMNS, 1))


def test_content_that_pages_share_is_not_taken_for_a_running_line():
    sheet = Sheet()
    for number in range(1, 6):
        if number > 1:
            sheet.add_page()
        sheet.put(72, 50, f"Invoice {number}")
        sheet.prose(70)
    assert texts(sheet) == [text for n in range(1, 6) for text in (f"Invoice {n}", PROSE)]


@pytest.mark.parametrize(
    "top", ["Q{} sales", "(dollars in millions)", "Condensed Consolidated Statement of Earnings"]
)
def test_a_title_or_units_atop_several_pages_stay(top):
    sheet = Sheet()
    for number in (1, 2, 3):
        if number > 1:
            sheet.add_page()
        sheet.put(72, 50, top.format(number))
        sheet.prose(120)
    assert [text for text in texts(sheet) if text not in ("", PROSE)] == [
        top.format(number) for number in (1, 2, 3)
    ]


def test_headings_nest_by_their_type():
    sheet = Sheet()
    for y, text, size in [(100, "Works", 16), (180, "North pier", 10), (260, "Finance", 16)]:
        sheet.put(72, y, text, size, "B")
        sheet.prose(y + 12)
    sheet.put(72, 340, "Nobody may moor at the northern pier until the work is done.", style="B")
    blocks = read_pdf(sheet.data()).blocks
    headings = [(block.level, block.text) for block in blocks if block.kind == "heading"]
    assert headings == [(1, "Works"), (2, "North pier"), (1, "Finance")]


def test_a_bookmark_makes_a_heading_of_plain_type():
    sheet = Sheet()
    sheet.start_section("Dredging")
    sheet.put(72, 100, "Dredging")
    sheet.prose(120)
    assert heading_paths(sheet) == {1: ("Dredging",)}


@pytest.mark.parametrize("style", ["B", ""])
def test_a_statement_title_ends_with_its_statement(style):
    sheet = Sheet()
    sheet.put(72, 100, "Item 8. Financial Statements", style="B")
    sheet.put(72, 130, "Consolidated Balance Sheet", style=style)
    sheet.rows(160, [["", "2023", "2024"], ["Cash", "10", "20"]])
    sheet.add_page()
    sheet.rows(160, [["Debt", "30", "40"], ["Equity", "50", "60"]])
    sheet.add_page()
    sheet.prose(100)
    statement = ("Item 8. Financial Statements", "Consolidated Balance Sheet")
    assert heading_paths(sheet) == {1: statement, 2: statement, 3: statement[:1]}


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ("Harbour review", "Harbour review"),
        ("Microsoft Word - draft3.doc", "The Northern Pier"),
        ("0001018724-18-000005", "The Northern Pier"),
        ("Untitled", "The Northern Pier"),
    ],
)
def test_title(stated, title):
    sheet = Sheet()
    sheet.set_title(stated)
    sheet.put(72, 100, "The Northern Pier", 20)
    sheet.prose(130)
    assert read_pdf(sheet.data()).title == title


@pytest.mark.parametrize(
    ("line", "is_dated"),
    [
        ("Date: 4 March 2021", True),
        ("March 4, 2021", True),
        ("OSLO, Norway, Mar. 4, 2021 - The pier is open.", True),
        ("The lease runs out on March 4, 2021 unless it is renewed.", False),
        ("Date: February 31, 2021", False),
    ],
)
def test_only_a_date_that_the_document_gives_itself_counts(line, is_dated):
    sheet = Sheet()
    sheet.put(72, 100, line)
    parsed = read_pdf(sheet.data())
    assert (parsed.title, parsed.date) == ("", datetime.date(2021, 3, 4) if is_dated else None)


def test_a_filing_is_named_and_dated_by_its_cover():
    sheet = Sheet()
    sheet.set_title("CORP Q1 draft")
    cover = ["FORM 10-Q", "For the quarterly period ended", "March 31, 2021", "Acme Piers, Inc."]
    sheet.lines(72, 100, [*cover, "(Exact name of registrant as specified in its charter)"])
    parsed = read_pdf(sheet.data())
    assert (parsed.title, parsed.date) == ("Acme Piers, Inc. FORM 10-Q", datetime.date(2021, 3, 31))


@pytest.mark.parametrize("rise", [2.5, 4])
@pytest.mark.parametrize("rest", ["", " in all, and more were expected", ", as before"])
def test_a_footnote_number_does_not_join_the_figure_before_it(rise, rest):
    content = (
        f"BT /F 10 Tf 72 600 Td (The ships numbered 10) Tj /F 6 Tf {rise} Ts (2) Tj "
        f"/F 10 Tf 0 Ts ({rest}) Tj ET"
    )
    assert read_pdf(by_hand(content)).blocks[0].text == f"The ships numbered 10^2{rest}"


def test_a_value_typed_into_a_form_stands_beside_its_label():
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(Tern)/Rect[120 598 220 612]/AP<</N 7 0 R>>>>"
    look = "/Subtype/Form/BBox[0 0 100 14]/Resources<</Font<</F 4 0 R>>>>"
    data = by_hand(
        "BT /F 10 Tf 72 600 Td (Vessel:) Tj 0 -60 Td (Sign below.) Tj ET",
        catalog="/AcroForm<</Fields[6 0 R]>>",
        page="/Annots[6 0 R]",
        more=[field, stream("BT /F 10 Tf 2 2 Td (Tern) Tj ET", look)],
    )
    assert [block.text for block in read_pdf(data).blocks] == ["Vessel: Tern", "Sign below."]


WORDS = st.sampled_from(
    ["pier", "Total", "Cash and", "1,200", "(35)", "$", "2024", "%", "(a)", "."]
)
PIECES = st.tuples(
    st.integers(0, 8), st.integers(0, 25), st.lists(WORDS, min_size=1, max_size=6),
    st.sampled_from([6, 10, 16]), st.sampled_from(["", "B", "I"]),
)  # fmt: skip


@settings(max_examples=120, deadline=None)
@given(st.lists(PIECES, min_size=1, max_size=30))
def test_no_layout_loses_or_invents_a_character(pieces):
    sheet = Sheet()
    for column, row, words, size, style in pieces:
        sheet.put(40 + 50 * column, 200 + 9 * row, " ".join(words), size, style)
    data = sheet.data()
    with pdfium.PdfDocument(data) as document:
        printed = document[0].get_textpage().get_text_range()
    blocks = read_pdf(data).blocks
    read = "".join(block.text for block in blocks)
    assert set("".join(read.split())) == set("".join(printed.split()))
    # A table's head may be repeated.
    once = "".join(block.text for block in blocks if block.kind != "table_head")
    for character in set(printed) - set(" \r\n"):
        assert once.count(character) <= printed.count(character) <= read.count(character)
