import csv
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from openpyxl import load_workbook

from hopcite.core.errors import HopciteError, MissingExtraError, UsageError
from hopcite.core.reports import Review, ReviewRow
from hopcite.core.types import Answer, Passages
from hopcite.render.export import save
from hopcite.render.markdown import escape, to_markdown
from tests.support.results import HOSTILE, answer_saying

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "{=1+1}", "https://a.example/", " =1"]


@pytest.fixture
def review():
    rows = [ReviewRow(source=text, answers=[answer_saying(text, text)]) for text in FORMULAS]
    rows.append(ReviewRow(source="scan.pdf", unread="it is locked", answers=[None]))
    return Review(questions=["=cmd()"], rows=rows)


@given(st.text("\\`*_[]()<>&#|~$!-+=.:/1a \n").filter(str.strip))
@example("1. <b>x</b> ![a](http://a.example/b) &amp;")
def test_escaped_text_is_one_plain_paragraph(text):
    opening, inline, _ = MarkdownIt().enable(["table", "strikethrough"]).parse(escape(text))
    assert opening.type == "paragraph_open"
    assert [(t.type, t.content) for t in inline.children] == [("text", " ".join(text.split()))]


def test_markdown_holds_the_claims_and_their_quotes():
    text = to_markdown(answer_saying("The fee is 5", claim="It costs five"))
    assert "It costs five \\[1\\]" in text
    assert "page 2" in text
    assert "> The fee is 5" in text
    assert "\x1b" not in to_markdown(answer_saying(HOSTILE))


def test_json_round_trips(tmp_path):
    answer = answer_saying(HOSTILE)
    assert Answer.model_validate_json(save(answer, tmp_path / "a.JSON").read_bytes()) == answer


def test_xlsx_cells_are_text(review, tmp_path):
    book = load_workbook(save(review, tmp_path / "r.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert [cell.value for cell in book["Review"]["B"]] == ["=cmd()", *FORMULAS, "unread"]
    assert book["Review"]["E9"].value == "Unread: it is locked"
    assert [cell.value for cell in book["Quotes"][2]][2:5] == [2, "=1+1", "=1+1"]


def test_csv_cells_cannot_run(review, tmp_path):
    with save(review, tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[1][:3] == ["'=1+1", "'=1+1", "answered"]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)


def test_bad_destinations_are_named_and_leave_nothing_behind(tmp_path):
    answer = answer_saying("x")
    with pytest.raises(UsageError, match=r"\.md, \.html, \.json"):
        save(answer, tmp_path / "a.doc")
    with pytest.raises(UsageError, match="folder does not exist"):
        save(answer, tmp_path / "no" / "a.md")
    (tmp_path / "a.md").mkdir()
    with pytest.raises(HopciteError, match="Cannot save"):
        save(answer, tmp_path / "a.md")
    assert [path.name for path in tmp_path.iterdir()] == ["a.md"]


def test_dataframes(review):
    answer = answer_saying("Words", "A claim")
    (row,) = answer.to_dataframe().to_dict("records")
    assert (row["claim"], row["quote"], row["page"]) == ("A claim", "Words", 2)
    assert list(Passages(answer.passages).to_dataframe()["text"]) == ["Before Words after"]
    assert "text" in Passages().to_dataframe()
    assert list(review.to_dataframe()["=cmd()"]) == [*FORMULAS, "unread"]


def test_a_missing_pandas_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(MissingExtraError, match=r"\[notebook\]"):
        answer_saying("x").to_dataframe()
