import asyncio
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopcite import HopciteError
from hopcite.agent.indexing import Indexing
from hopcite.core.events import Progress
from hopcite.core.records import EVERYTHING
from hopcite.ingest import changes, parsing, writer
from tests.support.embedders import HashEmbedder
from tests.support.indexes import contents, findable, fresh_contents, passages


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that get parsed."""
    names, read = [], parsing.read
    monkeypatch.setattr(parsing, "read", lambda path: names.append(path.name) or read(path))
    return names


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def names(researcher):
    return sorted(Path(document.source).name for document in researcher.documents())


def texts(researcher):
    return sorted(text for _, text in passages(contents(researcher.store)))


def lines(**records):
    return "".join(json.dumps({"id": k, "text": v}) + "\n" for k, v in records.items())


def sections(*topics):
    return "# Guide\n\n" + "".join(f"## {t}\n\n{f'all about {t} here. ' * 50}\n\n" for t in topics)


def test_adds_edits_and_deletions_are_counted_and_applied(researcher, write, docs):
    write("a.txt", "Apples are red."), write("b.txt", "Bees hum."), write("c.txt", "Cows moo.")
    assert counts(researcher.ingest(docs)) == (3, 0, 0, 0)
    write("a.txt", "Apples are green."), write("d.txt", "Dogs bark."), (docs / "b.txt").unlink()
    assert counts(researcher.ingest(docs)) == (1, 1, 1, 1)
    assert texts(researcher) == ["Apples are green.", "Cows moo.", "Dogs bark."]
    assert all("Bees" not in passage.text for passage in researcher.search("Bees hum"))


def test_an_unchanged_folder_is_not_opened_or_written(researcher, write, docs, monkeypatch):
    monkeypatch.setattr(changes, "SETTLING_NS", -1)
    write("a.txt", "Apples are red."), write("b.pdf", b"%PDF-1.4 broken"), write("c.xyz", b"\0")
    first = researcher.ingest(docs)
    for owner, name in [
        (changes, "_content_digest"),
        (subprocess, "Popen"),
        (researcher.store, "writing"),
        (researcher.embedder, "count_tokens"),
        (researcher.embedder, "embed_queries"),
    ]:
        monkeypatch.setattr(owner, name, None)
    again = researcher.ingest(docs)
    assert counts(again) == (0, 0, 0, 1)
    assert again.skipped == first.skipped and len(again.skipped) == 2


def test_a_touched_file_is_not_parsed_again(researcher, write, reads):
    path = write("a.txt", "Apples are red.")
    researcher.ingest(path)
    os.utime(path, (1, 1))
    assert counts(researcher.ingest(path)) == (0, 0, 0, 1)
    assert reads == ["a.txt"]


def test_an_edit_that_keeps_size_and_time_is_seen(researcher, write):
    path = write("a.txt", "The fee is 180.")
    before = path.stat()
    researcher.ingest(path)
    write("a.txt", "The fee is 270.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert researcher.ingest(path).updated == 1
    assert texts(researcher) == ["The fee is 270."]


def test_only_changed_records_are_written(researcher, write, embedder):
    path = write("log.jsonl", lines(a="Ants dig.", b="Bees hum.", c="Cows moo."))
    researcher.ingest(path)
    embedder.embedded.clear()
    write("log.jsonl", lines(d="Dogs bark.", b="Bees sting.", a="Ants dig."))
    assert counts(researcher.ingest(path)) == (1, 1, 1, 1)
    assert len(embedder.embedded) == 2
    assert names(researcher) == ["a", "b", "d"]


def test_edits_renames_and_copies_reuse_vectors(researcher, write, docs, embedder, tmp_path):
    path = write("guide.md", sections("bees", "cows", "dogs"))
    researcher.ingest(docs)
    embedder.embedded.clear()
    write("guide.md", sections("bees", "eels", "dogs"))
    researcher.ingest(docs)
    assert embedder.embedded and all("eels" in text for text in embedder.embedded)
    embedder.embedded.clear()
    shutil.copy(path.rename(docs / "renamed.md"), docs / "copy.md")
    assert counts(researcher.ingest(docs)) == (2, 0, 1, 0)
    assert contents(researcher.store) == fresh_contents(docs)
    assert researcher.ingest(shutil.copytree(docs, tmp_path / "elsewhere")).added == 2
    assert embedder.embedded == []


def test_many_files_share_a_commit(researcher, write, docs, monkeypatch):
    for number in range(60):
        write(f"{number}.txt", f"Note number {number}.")
    sizes, put = [], researcher.store.put
    monkeypatch.setattr(writer, "BATCH_CHUNKS", 50)
    monkeypatch.setattr(writer, "BATCH_SECONDS", 3600)
    monkeypatch.setattr(researcher.store, "put", lambda r, f: sizes.append(len(r)) or put(r, f))
    researcher.ingest(docs)
    assert [size for size in sizes if size] == [25, 25, 10]


def test_text_is_searchable_before_any_vector_exists(researcher, write, docs):
    write("a.txt", "Apples are red.")
    seen = []

    def look(event):
        if event == Progress(stage="embedding", done=0, total=1):
            with Indexing(researcher.index, embedder=HashEmbedder()) as reader:
                seen.append((reader.status().unembedded, reader.search("apples")[0].text))

    researcher.ingest(docs, listener=look)
    assert seen == [(1, "Apples are red.")]
    assert researcher.status().unembedded == 0


def test_a_file_that_turns_unreadable_keeps_its_last_version(researcher, write, docs):
    write("a.txt", "Apples are red.")
    researcher.ingest(docs)
    write("a.txt", bytes(range(256)) * 4)
    for _ in range(2):
        report = researcher.ingest(docs)
        assert "stale" in report.skipped[0].reason and researcher.documents()[0].stale
        assert texts(researcher) == ["Apples are red."]
    assert researcher.coverage().unread == report.skipped
    write("a.txt", "Apples are red.")
    assert researcher.ingest(docs).skipped == [] and not researcher.documents()[0].stale


def test_a_passing_fault_is_retried(researcher, write, docs, monkeypatch):
    write("a.txt", "Apples are red.")

    def fail(path):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(parsing, "read", fail)
        assert "Input/output error" in researcher.ingest(docs).skipped[0].reason
    assert researcher.ingest(docs).added == 1


def test_installing_ocr_retries_only_what_went_unread(researcher, write, docs, reads, monkeypatch):
    write("good.txt", "Apples are red."), write("bad.txt", bytes(range(256)))
    for installed in (False, False, True, True):
        monkeypatch.setattr(changes, "has_ocr", lambda installed=installed: installed)
        researcher.ingest(docs)
    assert reads == ["bad.txt", "good.txt", "bad.txt"]


@pytest.mark.parametrize("left", [None, 0, 1], ids=["missing", "empty", "mostly gone"])
def test_a_folder_that_looks_unmounted_needs_a_yes(researcher, write, docs, left):
    paths = [write(f"{number}.txt", f"Note {number}.") for number in range(5)]
    researcher.ingest(docs)
    for path in paths[left:]:
        path.unlink()
    if left is None:
        docs.rmdir()
    questions = []
    for confirm in (None, questions.append):
        report = researcher.ingest(docs, confirm=confirm)
        assert report.removed == 0 and "nothing was deleted" in report.warnings[0]
    assert len(questions) == 1 and str(docs) in questions[0]
    assert len(researcher.documents()) == 5
    assert researcher.ingest(docs, confirm=lambda _: True).removed == 5 - (left or 0)


def test_an_emptied_subfolder_needs_a_yes(researcher, write, docs):
    for number in range(30):
        write(f"{'share' if number < 10 else 'own'}/{number}.txt", f"Note {number}.")
    researcher.ingest(docs)
    for path in [*(docs / "share").iterdir(), docs / "own/20.txt"]:
        path.unlink()
    report = researcher.ingest(docs)
    assert report.removed == 1 and "share is empty" in report.warnings[0]


def test_moving_every_file_needs_no_yes(researcher, write, docs):
    for number in range(5):
        write(f"old/{number}.txt", f"Note {number}.")
    researcher.ingest(docs)
    (docs / "old").rename(docs / "new")
    assert counts(researcher.ingest(docs)) == (5, 0, 5, 0)


def test_a_folder_that_cannot_be_listed_loses_nothing(researcher, write, docs, monkeypatch):
    write("a.txt", "Apples are red."), write("locked/b.txt", "Bees hum.")
    researcher.ingest(docs)
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    report = researcher.ingest(docs, confirm=lambda _: True)
    assert report.removed == 0 and "cannot be listed" in report.skipped[0].reason


def test_what_is_not_a_document_is_passed_over(write, docs, tmp_path, embedder):
    for name in ["a.txt", ".hidden.txt", ".git/b.txt", "~$lock.docx", "Thumbs.db", "../out/c.txt"]:
        write(name, "Some words.")
    (docs / "out.txt").symlink_to(tmp_path / "out/c.txt")
    (docs / "out").symlink_to(tmp_path / "out")
    (docs / "alias.txt").symlink_to(docs / "a.txt")
    (docs / "loop").symlink_to(docs)
    os.mkfifo(docs / "pipe.txt")
    with Indexing(docs / "index", embedder=embedder) as researcher:
        researcher.ingest(docs)
        report = researcher.ingest(docs)
        assert names(researcher) == ["a.txt"] and report.skipped == []
        assert "out and 1 more" in report.warnings[0]
        for path in (docs / "pipe.txt", docs / "index"):
            with pytest.raises(HopciteError, match=path.name):
                researcher.ingest(path)


def test_a_hidden_file_named_outright_stays_in_sync(researcher, write, docs):
    write("a.txt", "Apples are red.")
    researcher.ingest(write(".notes/b.txt", "Bees hum."))
    hidden = write(".notes/b.txt", "Bees sting.")
    assert counts(researcher.ingest(docs)) == (1, 1, 0, 0)
    hidden.unlink()
    assert researcher.ingest(docs).removed == 1


@pytest.mark.parametrize("name", [b"caf\xe9.txt", b"50%_[x]*.txt", b"a\nb.txt", b"C# notes.txt"])
def test_odd_file_names_are_indexed(researcher, write, docs, name):
    path = write(os.fsdecode(name), "Apples are red.")
    assert researcher.ingest(docs).added == 1
    assert researcher.ingest(docs).unchanged == 1
    assert researcher.search("apples")[0].model_dump_json()
    assert researcher.remove(path).removed == 1


def test_namesakes_and_neighbouring_folders_stay_apart(researcher, write, docs, monkeypatch):
    write("client/notes.txt", "Apples are red."), write("client2/notes.txt", "Bees hum.")
    researcher.ingest(docs / "client2")
    monkeypatch.chdir(docs / "client")
    assert counts(researcher.ingest([".", "notes.txt"])) == (1, 0, 0, 0)
    assert counts(researcher.ingest(docs)) == (0, 0, 0, 2)


def test_metadata_survives_later_syncs(researcher, write, docs, embedder):
    write("a.txt", "Apples are red."), write("deal/b.txt", "Bees hum.")
    researcher.ingest(docs, metadata={"client": "acme", "year": 2025})
    embedder.embedded.clear()
    researcher.ingest(docs / "deal", metadata={"year": 2026})
    assert embedder.embedded == []
    write("deal/b.txt", "Bees sting."), write("deal/c.txt", "Cows moo.")
    researcher.ingest(docs)
    assert [(d.metadata["client"], d.metadata["year"]) for d in researcher.documents()] == [
        ("acme", 2025),
        ("acme", 2026),
        ("acme", 2026),
    ]
    researcher.ingest(docs, metadata={})
    assert researcher.documents(only="a.txt")[0].metadata == {}
    researcher.remove(docs)
    researcher.ingest(docs)
    assert not any(document.metadata for document in researcher.documents())


def test_a_missing_path_changes_nothing(researcher, write, docs):
    with pytest.raises(HopciteError, match=r"no file or folder at .*typo"):
        researcher.ingest([write("a.txt", "Apples are red."), docs / "typo"])
    assert not Path(researcher.index).exists()


def test_ingest_works_inside_an_event_loop(researcher):
    async def main():
        return researcher.ingest(Path(__file__).parents[2] / "examples/corpus/recall_notice.pdf")

    assert asyncio.run(main()).added == 1


FILES = st.sampled_from(["a.txt", "b.txt", "sub/a.txt", "sub/c.md", "log.jsonl", "sub/log.jsonl"])
FACTS = st.dictionaries(
    st.sampled_from("pqrs"),
    st.sampled_from(["Ada Lindgren sent cargo.", "Port Sorrel took cargo. " * 70, "No cargo."]),
    min_size=1,
)
STEPS = st.one_of(
    st.tuples(st.just("write"), FILES, FACTS),
    st.tuples(st.just("write"), FILES, FACTS),
    st.tuples(st.sampled_from(["move", "copy"]), FILES, FILES),
    st.tuples(st.sampled_from(["delete", "remove", "ingest"]), FILES, st.none()),
)


@settings(max_examples=20)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=5), min_size=2, max_size=4))
def test_any_history_ends_like_a_fresh_index(rounds):
    with (
        tempfile.TemporaryDirectory() as home,
        Indexing(Path(home, "index"), embedder=HashEmbedder()) as researcher,
    ):
        docs = Path(home, "docs")
        (docs / "sub").mkdir(parents=True)
        for steps in rounds:
            for action, name, detail in steps:
                take(researcher, action, docs / name, detail, docs)
            researcher.ingest(docs, confirm=lambda _: True)
        held = contents(researcher.store)
        assert held == fresh_contents(docs)
        assert findable(researcher.store, ["cargo"]) == [passages(held)] * 2
        assert researcher.store.counts(EVERYTHING) == (len(held), len(passages(held)), 0)


def take(researcher, action, path, detail, docs):
    if action == "write":
        as_records = path.suffix == ".jsonl"
        path.write_text(lines(**detail) if as_records else "\n\n".join(detail.values()))
    elif not path.exists():
        return
    elif action == "delete":
        path.unlink()
    elif action in ("ingest", "remove"):
        researcher.ingest(path)
        if action == "remove":
            researcher.remove(researcher.documents(only=str(path))[0].path)
    elif path != docs / detail and detail.endswith(path.suffix):
        (shutil.move if action == "move" else shutil.copy)(path, docs / detail)
