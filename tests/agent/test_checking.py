import json
import os

import pytest
from typer.testing import CliRunner

from hopcite.agent.checking import check
from hopcite.core.errors import HopciteError
from hopcite.core.records import EVERYTHING
from hopcite.core.types import Answer, Citation
from hopcite.interfaces.cli.app import app
from hopcite.render.export import save
from tests.support.results import pdf_of


def citing(*citations):
    return Answer(id="a", question="q", status="evidence", text="", citations=list(citations))


def quote_in(path, quote, page=None):
    path = str(path)
    return Citation(id="p:0-1", source=path, path=path, page=page, location="", quote=quote)


def verdicts(report):
    return [quote.verdict for quote in report.quotes]


def test_every_sentence_that_can_be_quoted_stands(researcher, write):
    write("a.md", "# Fees\n\nOne. Two\nlines.\n\n```\nx = 1\ny = 2\n```\n\n|a|b|\n|-|-|\n|1|2|\n")
    write("long.txt", ", ".join(f"item {n}" for n in range(400)) + "\n\n" + "日本語" * 700)
    write("rows.csv", "name,fee\nAda,18\nBo,20\n")
    folder = write("b.jsonl", json.dumps({"id": "r1", "title": "T", "text": "A record."})).parent
    researcher.ingest(folder)
    keys = [document.key for document in researcher.store.documents(EVERYTHING)]
    chunks = [chunk for _, chunks in researcher.store.revisions(keys) for chunk in chunks]
    report = check(citing(*(Citation.of(c, s) for c in chunks for s in c.sentences)))
    assert len(keys) == 4
    assert [quote for quote in report.quotes if quote.verdict != "stands"] == []


@pytest.mark.parametrize(
    ("now", "verdict"),
    [
        ("Intro.\r\n\r\nThe fee  is 18", "stands"),
        ("The fee is 180", "changed"),
        ("The fee is 18 million", "changed"),
        ("Not so: The fee is 18", "changed"),
        ("and so on, " * 30 + "The fee is 18,000", "changed"),
    ],
)
def test_a_quote_must_stand_whole(write, now, verdict):
    assert verdicts(check(citing(quote_in(write("a.txt", now), "The fee is 18")))) == [verdict]


def test_a_quote_on_another_page_has_moved(write):
    path = write("a.pdf", pdf_of("A new cover.", "The fee is due."))
    (quote,) = check(citing(quote_in(path, "The fee is due.", page=1))).quotes
    assert (quote.verdict, quote.page, quote.note) == ("moved", 2, "It is now at page 2.")


def test_files_are_found_in_another_folder(write):
    write("clientB/notes.txt", "Other words.")
    folder = write("clientA/notes.txt", "The fee is due.").parent.parent
    answer = citing(quote_in("C:\\Users\\ada\\clientA\\notes.txt", "The fee is due."))
    assert verdicts(check(answer)) == ["missing"]
    assert check(answer, folder).ok
    assert verdicts(check(citing(quote_in("/x/notes.txt", "Other words.")), folder)) == [
        "unchecked"
    ]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_saved_answer_is_not_trusted(write, tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    paths = [tmp_path / "pipe.txt", "a\0b", "x" * 5000, f"/{write('a.txt', 'Words.')}", ""]
    report = check(citing(*(quote_in(p, "Words.") for p in paths), quote_in(paths[3][1:], " ")))
    assert verdicts(report) == [*["missing"] * 3, "unchecked", "unchecked", "changed"]


@pytest.mark.parametrize("content", ["", "{}", "[" * 100_000, b"\xff\xfe\xfd"], ids=len)
def test_other_files_are_refused(write, content):
    with pytest.raises(HopciteError, match="not an answer"):
        check(write("a.json", content))


def test_the_command_names_what_changed(write, tmp_path):
    path = write("a.txt", "The fee is due.")
    standing = quote_in(path, "The fee is due.")
    saved = write("utf16.json", citing(standing).model_dump_json().encode("utf-16"))
    assert CliRunner().invoke(app, ["check", str(saved)]).exit_code == 0
    saved = save(citing(standing, quote_in(path, "Gone\x1b[2J.")), tmp_path / "a.json")
    result = CliRunner().invoke(app, ["check", str(saved)], color=True)
    assert result.exit_code == 1
    assert "[2] changed" in result.stdout
    assert "1 of 2 quotes" in result.stdout
    assert "\x1b" not in result.stdout
