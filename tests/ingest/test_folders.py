"""An analyst's folder, from the files to what a search or an answer shows."""

import re
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from hopcite.core.records import EVERYTHING
from tests.support.pdfs import PROSE, Sheet, picture_page, scanned
from tests.support.reading import unzipped, zipped


def pdf(password=""):
    sheet = Sheet()
    sheet.prose(100)
    if password:
        sheet.set_encryption("owner", password)
    return sheet.data()


def test_each_bad_pdf_has_its_reason_and_answers_say_so(researcher, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    monkeypatch.setattr("hopcite.ingest.pool.needs_isolation", lambda path: False)
    picture = Sheet()
    picture_page(picture, scanned(Sheet().data()))
    files = {
        "locked": pdf("secret"),
        "truncated": pdf()[:400],
        "empty": b"",
        "images": picture.data(),
    }
    for name, content in {"good": pdf(), **files}.items():
        folder = write(f"{name}.pdf", content).parent
    report = researcher.ingest(folder)
    assert report.added == 1
    assert sorted(Path(item.source).stem for item in report.skipped) == sorted(files)
    assert all(Path(item.source).stem in item.reason for item in report.skipped)
    answer = researcher.ask("When should the northern pier be rebuilt?")
    assert answer.coverage.unread == report.skipped
    assert [(citation.quote, citation.page) for citation in answer.citations] == [(PROSE, 1)]


def test_a_sentence_across_a_page_break_is_cited_where_it_stands(researcher, write):
    halves = {1: "The harbour dues for the northern pier will rise to", 2: "270 crowns a tonne."}
    sheet = Sheet()
    sheet.put(72, 600, halves[1])
    sheet.add_page()
    sheet.put(72, 150, halves[2])
    answer = researcher.ask("What will the harbour dues rise to?", write("a.pdf", sheet.data()))
    assert answer.citations and all(c.quote == halves[c.page] for c in answer.citations)


def test_a_formula_gives_its_saved_value_or_a_warning(researcher, write):
    book = Workbook()
    for row in [["Item", "Cost"], ["Rope", 10], ["Tar", 20], ["Total", "=SUM(B2:B3)"]]:
        book.active.append(row)
    parts = unzipped(book)
    assert "B4" in researcher.ingest(write("costs.xlsx", zipped(parts))).warnings[0]
    name = "xl/worksheets/sheet1.xml"
    parts[name] = re.sub(rb"</f>.*?</c>", b"</f><v>30</v></c>", parts[name])
    answer = researcher.ask("What is the total cost?", write("costs.xlsx", zipped(parts)))
    [total] = [citation for citation in answer.citations if "Total" in citation.quote]
    assert "30" in total.quote and total.location == "Sheet!A4:B4" and not answer.coverage.unread


CLAIMS = "Holder,Town,Amount\nÅse Lindgren,Tromsø,412\nRené Müller,Zürich,97\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLAIMS.encode("utf-8-sig"),
        CLAIMS.replace(",", "\t").encode("utf-16"),
        CLAIMS.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLAIMS.replace("\n", "\n,,\n\n").encode(),
        f"Claims of 2025,,\n\n{CLAIMS}".encode(),
    ],
    ids=["mark", "utf-16 tabs", "windows", "empty rows", "title"],
)
def test_a_table_saved_another_way_gives_the_same_evidence(researcher, write, saved):
    researcher.ingest([write("clean.csv", CLAIMS), write("saved.csv", saved)])
    [clean], [other] = (researcher.search("Tromsø", only=n) for n in ("clean.csv", "saved.csv"))
    assert other.text.endswith(clean.text)


def test_copies_count_as_one_piece_of_evidence(researcher, write):
    for name in ["memo.txt", "memo (1).txt", "old/final.txt"]:
        write(name, "The northern pier reopens in June.")
    researcher.ingest(write("other.txt", "The southern pier is closed.").parent)
    assert len(researcher.search("pier")) == 2
    citations = researcher.ask("When does the northern pier reopen?").citations
    assert sum("June" in citation.quote for citation in citations) == 1
    for name in ["memo.txt", "final.txt"]:
        assert Path(researcher.search("pier", only=name)[0].source).name == name


@pytest.mark.parametrize("tool", ["keyword", "graph"])
def test_words_and_names_are_found_in_any_script(researcher, tool):
    texts = {
        "Tromso": "She moved to Tromsø last year.",
        "Петрова": "Договор подписала Анна Петрова.",
        "トヨタ": "来年トヨタの本社は移転する。",
        "大阪": "新しい工場は大阪にあると発表されました。",
        "القاهرة": "يقع المكتب في القاهرة",
    }
    for query, text in texts.items():
        researcher.add(text, f"note {ord(query[0])}")
    for query, text in texts.items():
        hits = researcher.retriever.search(query, EVERYTHING, 1, tools=[tool])
        assert [hit.chunk.text for hit in hits] == [text]


def test_a_deleted_file_leaves_no_trace_in_the_index_or_saved_runs(researcher, write):
    write("a.txt", "Apples are red.")
    secret = write("b.txt", "Zanzibar Quokka owes 9,731 crowns.")
    assert researcher.ask("What does Zanzibar Quokka owe?", secret.parent).citations
    secret.unlink()
    researcher.ingest(secret.parent)
    assert all("Quokka" not in passage.text for passage in researcher.search("Zanzibar Quokka"))
    researcher.close()
    for folder in (researcher.index, researcher.settings.state_dir):
        for file in filter(Path.is_file, Path(folder).rglob("*")):
            assert b"quokka" not in file.read_bytes().lower(), file
