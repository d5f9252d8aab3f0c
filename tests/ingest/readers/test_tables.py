import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.ingest.readers.delimited import parse_delimited
from hopcite.ingest.readers.memory import read_dataframe
from tests.support.reading import read_one, rows, texts

WORDS = st.sampled_from(["North", "Lee, Ann", 'a "b"', "x;y", "Tromsø"])
NUMBERS = st.sampled_from(["5", "1234.5", "1,234", "12%", "-3", "(40)", "2024", "0,5"])


def as_csv(lines, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(lines)
    return buffer.getvalue()


@given(
    body=st.lists(st.tuples(WORDS, NUMBERS, NUMBERS), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    titles=st.lists(st.sampled_from([["Sales, by shop"], [], ["Account", "Acme"]]), max_size=3),
    gaps=st.sets(st.integers(0, 8)),
    indent=st.integers(0, 1),
)
def test_layout_does_not_change_the_rows(body, separator, titles, gaps, indent):
    lines = [*titles, ["Shop", "Q1", "Q2"]]
    for index, row in enumerate(body):
        lines += [[], row] if index in gaps else [row]
    padded = [[""] * indent + [*line, "", "", ""][:3] for line in lines]
    found = texts(parse_delimited(as_csv(padded, separator)), "table_row")
    assert [row for row in found if row != "Account | Acme"] == [
        f"Shop: {shop} | Q1: {first} | Q2: {second}" for shop, first, second in body
    ]


@given(st.lists(st.lists(WORDS | NUMBERS | st.just(""), min_size=4, max_size=4), max_size=8))
def test_no_cell_is_lost_whatever_the_shape(lines):
    found = " ".join(texts(parse_delimited("sep=,\n" + as_csv(lines))))
    assert all(cell in found for line in lines for cell in line)


@pytest.mark.parametrize(
    "content",
    [
        "North,10,20\nSouth,30,40",
        "Ann,Oslo\nBob,Bergen\nCy,Paris",
        "Ann,1990\nBob,1985",
        "Rent,2000\nFood,350\nFuel,90",
        "Name,Ann\nCity,Oslo\nRole,Nurse",
        "2024-03-15,rain\n2024-03-16,sun",
        "North,n/a\nSouth,4\nWest,5",
        "Ann,ann@example.com\nBob,bob@example.com",
    ],
)
def test_no_header_is_guessed(content):
    document = read_one("a.csv", content)
    assert texts(document) == content.replace(",", " | ").split("\n")
    assert not texts(document, "table_head")


@pytest.mark.parametrize(
    ("content", "first_row"),
    [
        ("Name,City\nAnn,Oslo", "Name: Ann | City: Oslo"),
        ("Item,2022,2023\nRent,10,20", "Item: Rent | 2022: 10 | 2023: 20"),
        (",2023-12-31,2022-12-31\nCash,1,2", "Cash | 2023-12-31: 1 | 2022-12-31: 2"),
        ("Bar,Mass,Length\n,kg,m\nA,1,2", "Bar: A | Mass kg: 1 | Length m: 2"),
        (
            ",2022,,2023,,\nShop,H1,H2,H1,H2,Sum\nA,1,2,3,4,10",
            "Shop: A | 2022 H1: 1 | 2022 H2: 2 | 2023 H1: 3 | 2023 H2: 4 | Sum: 10",
        ),
        (
            "In millions of EUR,,2022,,2023\n,H1,H2,H1,H2\nA,1,2,3,4",
            "A | 2022 H1: 1 | 2022 H2: 2 | 2023 H1: 3 | 2023 H2: 4",
        ),
        ("Shop,Opened,Sales\nA,,1234.5\nB,2024-03-15,9", "Shop: A | Sales: 1234.5"),
        ("Shop,Q1,Q2\nA,closed,closed\nB,1,2", None),
        ("sep=;\nShop;Q1\nA;1,5", "Shop: A | Q1: 1,5"),
        ("amount\n1\n2", "amount: 1"),
    ],
)
def test_headers(content, first_row):
    found = rows("a.csv", content)
    assert found[0] == first_row if first_row else not any("closed:" in row for row in found)


def test_titles_head_the_table_and_notes_follow_it():
    document = read_one(
        "a.csv", "Sales\nIn thousands\n\nShop,Q1\nA,1\n\nSource: the firm's own books"
    )
    assert [(block.kind, block.text, block.cells) for block in document.blocks] == [
        ("table_head", "Sales", "A1"),
        ("table_head", "In thousands", "A2"),
        ("table_head", "Shop | Q1", "A4:B4"),
        ("table_row", "Shop: A | Q1: 1", "A5:B5"),
        ("paragraph", "Source: the firm's own books", "A7"),
    ]


def test_each_table_keeps_its_own_header():
    content = (
        "Shop,Q1,Q2,,Product,Price\nA,1,2,,Tea,5\nB,3,4,,Cake,6\nC,5,6\n\n"
        "Staff\nTeam,Heads,Open\nX,7,8\n\nAssumptions\nTax,25%\nGrowth,3%"
    )
    assert [text for text in texts(read_one("a.csv", content)) if any(map(str.isdigit, text))] == [
        "Shop | Q1 | Q2",
        *("Shop: A | Q1: 1 | Q2: 2", "Shop: B | Q1: 3 | Q2: 4", "Shop: C | Q1: 5 | Q2: 6"),
        *("Team: X | Heads: 7 | Open: 8", "Tax | 25%", "Growth | 3%"),
        *("Product: Tea | Price: 5", "Product: Cake | Price: 6"),
    ]


def test_a_repeated_row_label_names_its_section():
    found = rows("a.csv", "Item,Q1,Q2\nNorway\nSales,1,2\nSweden\nSales,3,4")
    assert found[-1] == "Sweden | Item: Sales | Q1: 3 | Q2: 4"


def test_a_row_date_is_not_the_file_date():
    assert read_one("a.csv", "Date,Sales\n2024-03-15,1\n2024-03-16,2").date is None


def test_an_unclosed_quote_costs_no_other_row():
    document = read_one("a.csv", 'Shop,Q1\nA,1\n"B,2\nC,3\n')
    assert texts(document)[-1] == "Shop: C | Q1: 3"
    assert "quotation marks" in document.warnings[0]


def test_a_row_with_a_stray_separator_is_reported():
    document = read_one("a.csv", "Shop,Q1,Q2\nA,1,2\nB,1,200,3\nC,4,5\n")
    assert document.warnings[0].startswith("row 3 has more cells")


def test_dataframe():
    frame = pd.DataFrame(
        {"Sales": [0.1 + 0.2, None], "Day": pd.to_datetime(["2024-03-15", None]), 2023: [1, 2]},
        index=pd.Index(["North", "South"], name="Region"),
    )
    assert texts(read_dataframe(frame)) == [
        "Region | Sales | Day | 2023",
        "Region: North | Sales: 0.3 | Day: 2024-03-15 | 2023: 1",
        "Region: South | 2023: 2",
    ]


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (pd.DataFrame([["a", 1]]), ["a | 1"]),
        (pd.DataFrame({"x": ["a", "b"], "y": [1, 2]})[1:], ["x | y", "x: b | y: 2"]),
        (pd.DataFrame({"x": [5]}, index=[2023]), ["x", "2023 | x: 5"]),
        (pd.DataFrame({("2023", "Q1"): [5]}), ["2023 Q1", "2023 Q1: 5"]),
        (pd.DataFrame(), []),
    ],
)
def test_dataframe_shapes(frame, expected):
    assert texts(read_dataframe(frame)) == expected


@pytest.mark.parametrize(
    ("name", "content", "last_row"),
    [
        ("a.txt", "Shop\tQ1\tQ2\nA\t1\t2\nB\t\t4\n".encode("utf-16"), "Shop: B | Q2: 4"),
        ("a.csv", "Amount\n1,5\n2,5\n", "Amount: 2,5"),
        ("a.csv", 'Code,Count\n="00123",4\n', "Code: 00123 | Count: 4"),
        ("a.csv", 'Note,Count\n"a ""b"" , c" ,4\n', 'Note: a "b" , c | Count: 4'),
    ],
)
def test_exports_as_spreadsheets_write_them(name, content, last_row):
    assert rows(name, content)[-1] == last_row
