import datetime
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.ingest.readers.dates import parse_date
from hopcite.ingest.readers.markdown import parse_markdown
from hopcite.ingest.readers.memory import read_text
from hopcite.ingest.readers.text import parse_code, parse_text
from tests.support.reading import read_one, texts

MARCH_15 = datetime.date(2024, 3, 15)
NOTE = "Field report\n\nDate: 15 March 2024\n\nIngrid lives in Tromsø. She paid £5 at the café.\n"
LINES = st.lists(
    st.sampled_from(["", " ", "One two.", "and more", "- item", "Name: x", "a\tb", "    deep", "Z"])
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ends_do_not_matter(encoding, line_end):
    document = read_one("NOTE.TXT", NOTE.replace("\n", line_end).encode(encoding))
    assert texts(document) == NOTE.strip().split("\n\n")
    assert (document.title, document.date) == ("Field report", MARCH_15)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Price 5°C ±2", "utf-8"),
        ("The rent is £1,200 a month.", "cp1252"),
        ("Şirketin geliri geçen yıl yüzde on arttı.", "cp1254"),
        ("Выручка выросла на десять процентов.", "cp1251"),
        ("売上高は前年比で増加しました。", "cp932"),
    ],
)
def test_short_files_keep_their_characters(text, encoding):
    assert texts(read_one("a.txt", text.encode(encoding))) == [text]


@pytest.mark.parametrize("width", range(40, 101, 6))
def test_a_wrapped_paragraph_stays_whole(width):
    prose = "Ingrid Solheim met Anna Berg in Oslo. The limit rose to 180. Both Women agreed. " * 4
    wrapped = textwrap.fill(prose, width)
    assert texts(parse_text(wrapped)) == [wrapped]


def test_items_fields_and_log_lines_stand_alone():
    lines = [
        "From: Ann",
        "To: Bob",
        "- one",
        "- two",
        "2024-03-15 10:00 up",
        "2024-03-15 10:01 down",
    ]
    assert texts(parse_text("\n".join(lines))) == lines


@pytest.mark.parametrize("parse", [parse_text, parse_code, parse_markdown])
@given(lines=LINES)
def test_blocks_are_exact_stretches_and_lose_nothing(parse, lines):
    text = "\n".join(lines)
    found = texts(parse(text))
    assert all(block in text for block in found)
    assert " ".join(found).split() == text.split()


def test_code_keeps_a_definition_together():
    source = "import os\n\ndef f():\n    a = 1\n\n    return a\n"
    assert texts(read_one("m.py", source), "code") == source.strip().split("\n\n", 1)


def test_markdown():
    document = read_one(
        "a.md",
        "---\ntitle: 'Plan: 2024'\ndate: 2024-03-15\nclient: Acme\ntags: [a, b]\n---\n"
        "# Costs\n\nSee the\nnote.[^1]\n\nTable 1: costs in EUR\n\n| Item | Cost |\n|--|--|\n"
        "| Tea | 5 |\n\n```sh\n# no heading\n```\n\n<!-- draft -->\n\n[^1]: Unaudited\n",
    )
    assert [(block.kind, block.text) for block in document.blocks] == [
        ("heading", "Costs"),
        ("paragraph", "See the\nnote.[^1]"),
        ("table_head", "Table 1: costs in EUR"),
        ("table_head", "| Item | Cost |"),
        ("table_row", "| Tea | 5 |"),
        ("code", "# no heading"),
        ("paragraph", "[^1]: Unaudited"),
    ]
    assert (document.title, document.date) == ("Plan: 2024", MARCH_15)
    assert document.metadata == {"date": "2024-03-15", "client": "Acme", "tags": "a, b"}


def test_prose_between_two_rules_is_no_front_matter():
    assert "Just words" in texts(read_text("---\nJust words\n\n---\nMore"))


def test_text_from_python_can_be_stored():
    assert texts(read_text("# A\r\n\r\nb\ud800c")) == ["A", "bc"]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-15", "2024/3/15", "20240315", "2024-03-15T23:30:00-08:00", "15.03.2024"),
        *("15/03/2024", "3/15/2024", "3/15/24", "March 15, 2024", "15th of March 2024"),
        *("Friday, 15 Mar 2024 10:00 +0100", "15-Mar-24", "15. März 2024", "2024年3月15日"),
        *("15 de marzo de 2024", "Fri Mar 15 10:00:00 2024", "March 15, 2024 at 3:00 PM"),
        "15 March 2024 (revised)",
    ],
)
def test_date_spellings(spelling):
    assert parse_text(f"Memo\nDate: {spelling}\n\nText.").date == MARCH_15


@pytest.mark.parametrize(
    "top",
    [
        *("Date: 01/02/2024", "Date: March 2024", "Date: 2024", "Date: 2024-13-45", "Date: 5 May"),
        *("Date of birth: 15 March 1970", "Due date: 15 March 2024", "It sank on 15 March 2024."),
        "2024-03-15\n\nRain.\n\n2024-03-16",
    ],
)
def test_no_date_is_guessed(top):
    assert parse_text(f"{top}\n\nText.").date is None


@pytest.mark.parametrize("line", ["**Date:** 2024-03-15", "By Ann | Published: 15 March 2024"])
def test_date_lines_in_markdown(line):
    assert parse_markdown(f"# Memo\n\n{line}\n").date == MARCH_15


@given(st.dates(datetime.date(1900, 1, 1), datetime.date(2099, 1, 1)))
def test_a_numeric_date_is_right_or_absent(day):
    expected = day if day.day > 12 or day.day == day.month else None
    assert parse_date(f"{day:%d/%m/%Y}") == parse_date(f"{day:%m/%d/%Y}") == expected
    assert parse_date(f"{day:%d %B %Y}") == day


PROSE = "The hose split while the tug was taking on fuel, and the crew had a boom round it at once."


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_short_lines_between_prose_are_headings(gap):
    text = f"Minutes\n\n1. Diesel spill, 30 April{gap}{PROSE}\n\nOther business{gap}{PROSE}"
    blocks = read_one("minutes.txt", text.encode()).blocks
    headings = [block.text for block in blocks if block.kind == "heading"]
    assert headings == ["1. Diesel spill, 30 April", "Other business"]


@pytest.mark.parametrize(
    "stretch", ["Dear Ann,", "Owner: Ann Lee", "15 March 2024", "Ann Lee\n\nQuay Road", "It sank."]
)
def test_greetings_fields_dates_and_addresses_are_no_headings(stretch):
    text = "\n\n".join([PROSE, stretch, PROSE, stretch, PROSE])
    assert {block.kind for block in read_one("a.txt", text.encode()).blocks} == {"paragraph"}
