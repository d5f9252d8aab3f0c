import pandas as pd
import pytest

from hopcite import Researcher
from hopcite.core.errors import UsageError

QUESTION = "What rent does the tenant pay?"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/lease.md").write_text("The tenant pays a rent of $184,000 a year.")
    return tmp_path / "docs"


@pytest.fixture
def researcher(tmp_path, folder):
    with Researcher(tmp_path / "index", model="none") as researcher:
        researcher.ingest(folder)
        yield researcher


def test_saving_never_overwrites_a_source(researcher, folder):
    with pytest.raises(UsageError, match="an indexed document"):
        researcher.save(researcher.ask(QUESTION), folder / "lease.md")
    assert (folder / "lease.md").read_text().startswith("The tenant")


def test_saved_results_do_not_become_evidence(researcher, folder):
    answer, review = researcher.ask(QUESTION), researcher.review(QUESTION)
    names = {"a.md": answer, "a.html": answer, "a.csv": answer, "a.json": answer, "r.json": review}
    for name, result in names.items():
        researcher.save(result, folder / name)
    report = researcher.ingest(folder)
    assert (report.added, len(report.skipped)) == (0, len(names))
    assert researcher.save(answer, folder / "a.md").exists()


def test_a_quote_from_a_file_that_has_changed_is_flagged(researcher, folder):
    assert researcher.ask(QUESTION).warnings == []
    (folder / "lease.md").write_text("The tenant pays a rent of $99,000 a year.")
    assert "lease.md has changed" in researcher.ask(QUESTION).warnings[0]


@pytest.mark.parametrize("limit", [{"after": "2020-01-01"}, {"where": {"client": "x"}}])
def test_an_empty_scope_is_no_miss(researcher, limit):
    with pytest.raises(UsageError, match="No document has those"):
        researcher.ask(QUESTION, **limit)


def test_a_date_limit_says_what_it_left_out(researcher):
    researcher.add("The tenant pays a rent of $5.", "note", date="2024-05-01")
    answer = researcher.ask(QUESTION, after="2024-01-01")
    assert answer.warnings == ["Undated documents were left out: 1."]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda r: r.search(QUESTION, "docs"),
        lambda r: r.ask([QUESTION]),
        lambda r: r.ask(QUESTION, pd.DataFrame({"a": [1]})),
        lambda r: r.read(1.5),
    ],
)
def test_a_wrong_kind_of_argument_is_named(researcher, mistake):
    with pytest.raises(UsageError):
        mistake(researcher)
