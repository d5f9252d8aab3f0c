from hypothesis import given, settings
from hypothesis import strategies as st

from hopcite.ingest.readers.pdf.reader import read_pdf
from tests.support.pdfs import PROSE, Sheet, by_hand

YEARS = ["", "2023", "2024"]
BODY = [["North", "10", "20"], ["South", "30", "40"], ["East", "50", "60"], ["West", "70", "80"]]


def of_kind(sheet, kind, page=1):
    blocks = read_pdf(sheet.data()).blocks
    return [block.text for block in blocks if block.kind == kind and block.page == page]


def tabbed(rows):
    return ["\t".join(row).rstrip("\t") for row in rows]


def test_the_head_holds_the_caption_units_and_headers():
    sheet = Sheet()
    sheet.prose(100, f"{PROSE} Dues were as follows:")
    sheet.put(72, 150, "(in thousands)")
    sheet.rows(166, [YEARS, ["Berths:"], ["North", "$ 1,200", "(35)"], ["South", "", "4.5 %"]])
    assert of_kind(sheet, "paragraph") == [PROSE]
    assert of_kind(sheet, "table_head") == [
        "Dues were as follows:",
        "(in thousands)",
        "\t2023\t2024",
    ]
    assert of_kind(sheet, "table_row") == ["Berths:", "North\t$ 1,200\t(35)", "South\t\t4.5 %"]


def test_a_caption_under_the_table_joins_its_head():
    sheet = Sheet()
    sheet.rows(100, [YEARS, *BODY])
    sheet.put(72, 180, "Table 2: Ships by pier. Ferries are left out.")
    assert of_kind(sheet, "table_head") == ["Table 2: Ships by pier.", "\t2023\t2024"]


def test_wrapped_labels_and_headers_stay_whole():
    sheet = Sheet()
    sheet.lines(285, 100, ["Ships", "berthed"])
    sheet.lines(355, 100, ["Cargo", "landed"])
    sheet.rows(128, [["Piers leased to ferry and"], ["fishing firms", "10", "20"], BODY[1]])
    assert of_kind(sheet, "table_head") == ["\tShips berthed\tCargo landed"]
    assert of_kind(sheet, "table_row")[0] == "Piers leased to ferry and fishing firms\t10\t20"


def test_a_continuation_page_gets_the_head_and_another_table_does_not():
    sheet = Sheet()
    sheet.rows(600, [YEARS, *BODY[:2]])
    sheet.add_page()
    sheet.rows(100, BODY[2:])
    sheet.add_page()
    sheet.prose(100)
    sheet.rows(150, BODY)
    assert of_kind(sheet, "table_head", page=2) == ["\t2023\t2024"]
    assert of_kind(sheet, "table_head", page=3) == []
    assert of_kind(sheet, "table_row", page=3) == tabbed(BODY)


def test_no_header_is_guessed():
    sheet = Sheet()
    rows = [["Master", "Ada Voss"], ["Flag", "Norway"], ["Crew", "12"]]
    sheet.rows(100, rows)
    assert of_kind(sheet, "table_head") == []
    assert of_kind(sheet, "table_row") == tabbed(rows)


def test_a_bold_first_row_heads_a_table_of_words():
    sheet = Sheet()
    sheet.rows(100, [["Ship", "Flag"]], style="B")
    sheet.rows(114, [["Tern", "Norway"], ["Skua", "Malta"]])
    assert of_kind(sheet, "table_head") == ["Ship\tFlag"]


def test_a_table_drawn_column_by_column_is_read_by_rows():
    sheet = Sheet()
    for column in range(3):
        for row, cells in enumerate([YEARS, *BODY]):
            sheet.put(72 + 120 * column, 100 + 14 * row, cells[column])
    assert of_kind(sheet, "table_head") == ["\t2023\t2024"]
    assert of_kind(sheet, "table_row") == tabbed(BODY)


def test_a_table_with_ruled_and_wrapped_cells():
    sheet = Sheet()
    sheet.set_font("helvetica", size=10)
    sheet.set_y(100)
    rows = [
        ["Ship", "Remarks", "Dues"],
        ["Tern", "Arrived late after a storm and left again on the following tide", "120"],
        ["Skua", "None", "85"],
    ]
    with sheet.table(rows, width=400, text_align="LEFT", line_height=12):
        pass
    assert of_kind(sheet, "table_head") + of_kind(sheet, "table_row") == tabbed(rows)


VALUES = st.sampled_from(["", "7", "1,200", "(35)", "4.5%", "$ 90", "-", "-12.25"])


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(VALUES, min_size=3, max_size=3).filter(any), max_size=12))
def test_every_value_stays_with_its_label_and_under_its_header(values):
    rows = [[f"Pier {name}", *row] for name, row in zip("ABCDEFGHIJKL", values, strict=False)]
    rows.append(["Total", "1", "2", "3"])
    sheet = Sheet()
    sheet.rows(150, [[*YEARS, "2025"], *rows])
    assert of_kind(sheet, "table_head") == ["\t2023\t2024\t2025"]
    assert of_kind(sheet, "table_row") == tabbed(rows)


def test_digits_that_stand_apart_in_one_string_are_two_cells():
    content = "BT /F 10 Tf 72 600 Td (North) Tj 100 0 Td 60 Tc (30) Tj ET"
    assert [block.text for block in read_pdf(by_hand(content)).blocks] == ["North\t3\t0"]


def test_dates_head_the_columns():
    sheet = Sheet()
    sheet.rows(100, [["", "3/25/2023", "3/19/2022"], *BODY])
    assert of_kind(sheet, "table_head") == ["\t3/25/2023\t3/19/2022"]


def test_a_header_drawn_after_its_table_rejoins_it():
    sheet = Sheet()
    sheet.rows(100, [["(in thousands)"], ["", "", ""], ["", "Ships", "Ships"], *BODY])
    sheet.prose(300)
    sheet.rows(114, [YEARS])
    assert of_kind(sheet, "table_head") == ["(in thousands)", "\t2023\t2024", "\tShips\tShips"]
    assert of_kind(sheet, "table_row") == tabbed(BODY)


def test_a_footnote_mark_makes_no_column_and_cuts_no_row():
    sheet = Sheet()
    sheet.rows(100, [YEARS, *BODY[:2], BODY[2][:2]])
    sheet.put(332, 136, "(a)", size=6)
    sheet.put(379, 142, "60")
    assert of_kind(sheet, "table_row") == [*tabbed(BODY[:2]), "East\t50 (a)\t60"]


def test_a_label_set_tighter_than_the_rows_is_one_label():
    sheet = Sheet()
    sheet.rows(100, [YEARS, *BODY, *BODY])
    sheet.put(72, 226, "Inner Harbour Passenger Ferry Landing")
    sheet.rows(237, [["Stage", "1", "2"]])
    assert of_kind(sheet, "table_row")[-1] == "Inner Harbour Passenger Ferry Landing Stage\t1\t2"
