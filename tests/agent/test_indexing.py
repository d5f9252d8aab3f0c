import datetime
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopcite import HopciteError, Researcher
from hopcite.agent import indexing
from hopcite.core.errors import StoreError, UsageError
from hopcite.core.events import Progress
from hopcite.core.records import Scope
from hopcite.core.types import Citation
from hopcite.ingest.revision import stored_text
from tests.support.embedders import HashEmbedder
from tests.support.indexes import contents

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def filled(researcher, write):
    write("a/notes.txt", "Apples are red."), write("b/notes.txt", "Bees hum.")
    write("b/memo.md", "Cows moo."), write("b/photo.xyz", "?")
    records = [{"id": "r1", "text": "Dogs bark."}, {"id": "r2", "text": "Eels swim."}]
    log = write("log.jsonl", "\n".join(map(json.dumps, records)))
    researcher.ingest(log.parent)
    return log.parent


def sources(researcher, folder):
    return [document.source.removeprefix(f"{folder}/") for document in researcher.documents()]


def test_status_counts_and_lists_the_unread(researcher, filled):
    status = researcher.status()
    assert (status.documents, status.passages, status.unembedded) == (5, 5, 0)
    assert status.embedder == "hash"
    assert [Path(item.source).name for item in status.unread] == ["photo.xyz"]
    coverage = researcher.coverage(Scope(within=(str(filled / "a"),)))
    assert (coverage.documents, coverage.unread) == (1, [])


@pytest.mark.parametrize(
    ("target", "gone"),
    [
        ("{}/b", {"b/notes.txt", "b/memo.md"}),
        ("{}/a/notes.txt", {"a/notes.txt"}),
        ("memo.md", {"b/memo.md"}),
        ("*.txt", {"a/notes.txt", "b/notes.txt"}),
        ("r1", {"r1"}),
        ("log.jsonl", {"r1", "r2"}),
    ],
)
def test_remove_takes_paths_globs_and_sources(researcher, filled, target, gone):
    before = sources(researcher, filled)
    assert researcher.remove(target.format(filled)).removed == len(gone)
    assert set(before) - set(sources(researcher, filled)) == gone
    assert researcher.ingest(filled).added == len(gone)


@pytest.mark.parametrize("targets", [["notes.txt"], ["memo.md", "typo.md"], [""], []])
def test_a_doubtful_removal_removes_nothing(researcher, filled, targets):
    with pytest.raises(UsageError):
        researcher.remove(targets)
    assert researcher.status().documents == 5


def test_a_saved_answer_goes_with_its_file(researcher, filled):
    answer = researcher.ask("Which bees hum?")
    researcher.ask("And cows?", follow_up=answer.id)
    (filled / "b/notes.txt").unlink()
    researcher.ingest(filled)
    with pytest.raises(UsageError, match=answer.id):
        researcher.ask("And cows?", follow_up=answer.id)


def test_added_text_is_replaced_by_name_and_filtered_by_metadata(researcher):
    def add(text):
        report = researcher.add(text, "call", date="2026-03-02", metadata={"client": "acme"})
        return report.added, report.updated, report.unchanged

    assert [add("Fee 180."), add("Fee 180."), add("Fee 270.")] == [(1, 0, 0), (0, 0, 1), (0, 1, 0)]
    researcher.add("Fee 300.", "other")
    [passage] = researcher.search("fee", where={"client": "acme"})
    assert (passage.source, passage.text) == ("call", "Fee 270.")
    assert passage.date == datetime.date(2026, 3, 2)
    assert researcher.remove("call").removed == 1


def test_a_dataframe_can_be_added(researcher):
    import pandas

    researcher.add(pandas.DataFrame({"Port": ["Sorrel"], "Tonnes": [412]}), "cargo")
    assert {"Tonnes", "412"} <= set(researcher.search("Sorrel")[0].text.split())


@pytest.mark.parametrize(
    "arguments",
    [
        {"content": " "},
        {"content": b"bytes"},
        {"name": ""},
        {"date": "last May"},
        {"metadata": {"tags": ["a"]}},
        {"metadata": {"a=b": 1}},
        {"metadata": {"size": float("nan")}},
    ],
)
def test_add_refuses_bad_input(researcher, arguments):
    with pytest.raises(UsageError):
        researcher.add(**{"content": "Text.", "name": "note", **arguments})
    assert researcher.status().documents == 0


@pytest.mark.parametrize("dimensions", [384, 16])
def test_another_embedder_is_refused_until_reembedding(researcher, filled, dimensions):
    with Researcher(researcher.index, embedder=HashEmbedder("other", dimensions)) as other:
        with pytest.raises(StoreError, match="hopcite reembed"):
            other.ingest(filled)
        assert other.reembed().embedder == "other"
        assert other.search("bees")[0].text == "Bees hum."


def test_reembedding_carries_on_where_it_stopped(researcher, filled, monkeypatch):
    monkeypatch.setattr("hopcite.ingest.vectors.FIRST_BATCH", 2)
    other = HashEmbedder("other", 16)

    def stop(event):
        if event.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        researcher.reembed(other, listener=stop)
    assert researcher.status().unembedded == 3
    assert researcher.reembed(other).unembedded == 0
    assert len(other.embedded) == 5


def test_an_embedder_that_cannot_load_costs_no_vectors(researcher, filled, tmp_path):
    with pytest.raises(HopciteError):
        researcher.reembed(tmp_path)
    assert (researcher.status().embedder, researcher.status().unembedded) == ("hash", 0)


def test_a_copy_holds_the_same(researcher, filled, tmp_path, embedder):
    assert researcher.copy(tmp_path / "copy").documents == 5
    with Researcher(tmp_path / "copy", embedder=embedder) as copy:
        assert contents(copy.store) == contents(researcher.store)
        assert copy.ingest(filled).unchanged == 5
    with pytest.raises(UsageError, match="itself"):
        researcher.copy(researcher.index)


def test_a_question_sees_its_paths_alone(researcher, filled):
    assert researcher.sync_text(filled / "a")[0] == Scope(within=(str(filled / "a"),))
    answer = researcher.ask("Are apples red, and do bees hum?", filled / "a")
    assert "Bees" not in answer.model_dump_json() and answer.coverage.documents == 1
    assert researcher.status().documents == 5
    with pytest.raises(HopciteError, match=r"No document in .* can be read.*no reader"):
        researcher.sync_text(filled / "b/photo.xyz")


def test_a_question_embeds_the_likeliest_first(researcher, write, embedder, monkeypatch):
    monkeypatch.setattr(indexing, "EMBED_BEFORE_ANSWERING", 20)
    monkeypatch.setattr(indexing, "FEWEST_LIKELIEST", 5)
    records = [
        {"id": n, "text": f"Entry {n}: {'walrus' if n == 99 else 'seal'}"} for n in range(150)
    ]
    path = write("log.jsonl", "\n".join(map(json.dumps, records)))
    waiting, events = [150], []
    while waiting[-1]:
        scope, _ = researcher.sync_text(path, events.append)
        researcher.embed_for("walrus", scope, events.append)
        waiting.append(researcher.coverage(scope).unembedded)
        assert waiting[-1] < waiting[-2]
    assert waiting[1] >= 140 and any("walrus" in text for text in embedder.embedded[:10])
    assert {event.stage for event in events if isinstance(event, Progress)} == {
        "reading",
        "embedding",
    }


def test_a_question_embeds_nothing_that_it_cannot_see(researcher, write, embedder):
    write("a.txt", "Apples are red.")
    answer = researcher.ask("Do bees hum?", write("b.txt", "Bees hum.").parent, only="b.txt")
    assert answer.coverage.unembedded == 0
    assert not any("Apples" in text for text in embedder.embedded)


PIECES = ["Dr. Ada Lindgren", " sent 3.5 tonnes", ". ", "? ", "\n", "\n\n", "\r\n", "\t", "東京。"]
PIECES += ["é", "\n# Part\n", "\n- item ", "\n| a | b |\n|---|---|\n| 1 | 2 |\n", " and more" * 150]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30))
def test_every_quote_is_an_exact_stretch_of_the_stored_text(researcher, pieces):
    researcher.add("Ada Lindgren sent cargo. " + "".join(pieces), "note")
    [(_, chunks)] = researcher.store.revisions(["memory:note"])
    text = stored_text(chunks)
    citations = [Citation.of(chunk, sentence) for chunk in chunks for sentence in chunk.sentences]
    citations += researcher.ask("What did Ada Lindgren send?").citations
    by_id = {chunk.id: chunk for chunk in chunks}
    for citation in citations:
        start, end = map(int, citation.id.partition(":")[2].split("-"))
        offset = by_id[citation.passage_id].start
        assert citation.quote.strip() and citation.quote == text[offset + start : offset + end]


def test_the_examples_are_read_and_hold_their_gold_quotes(researcher):
    report = researcher.ingest(EXAMPLES / "corpus")
    assert (report.added, report.skipped, report.warnings) == (12, [], [])
    texts = {
        Path(key).name: " ".join(" ".join(chunk[1] for chunk in chunks).split())
        for key, (_, chunks) in contents(researcher.store).items()
    }
    for line in (EXAMPLES / "questions.jsonl").read_text().splitlines():
        for gold in json.loads(line)["gold"]:
            assert gold["quote"] in texts[gold["doc"]]
