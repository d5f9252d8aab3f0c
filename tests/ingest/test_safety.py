"""Kills, a full disk and other processes at work."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from benchmarks.kills import OPERATIONS, Trials, lay_out
from hopcite.agent.indexing import Indexing
from hopcite.core.errors import StoreError
from hopcite.ingest import writer
from tests.support.embedders import HashEmbedder
from tests.support.indexes import contents, fresh_contents

FULL_DISK = """
import resource, sys
from hopcite import HopciteError
from hopcite.agent.indexing import Indexing
from hopcite.ingest import writer
from tests.support.embedders import HashEmbedder

writer.BATCH_CHUNKS = 30
for room in (0, 20_000, 100_000, 200_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        with Indexing(sys.argv[2], embedder=HashEmbedder()) as researcher:
            researcher.ingest(sys.argv[1])
    except HopciteError as error:
        print(error)
"""


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("kills"), seed=7)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_kill_loses_nothing(trials, operation):
    trials.kill(operation)
    assert trials.check(operation)


def test_a_full_disk_is_reported_and_loses_nothing(trials):
    trials.prepare("update")
    command = [sys.executable, "-c", FULL_DISK, trials.folder, trials.index]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(result.stdout.splitlines()) == 4
    assert trials.check("update")


@pytest.mark.parametrize("commits", [2, 4, 6])
def test_a_stop_between_commits_loses_nothing(trials, monkeypatch, commits):
    trials.prepare("update")
    monkeypatch.setattr(writer, "BATCH_CHUNKS", 15)
    with Indexing(trials.index, embedder=HashEmbedder()) as researcher:
        put, left = researcher.store.put, iter(range(commits))

        def stop_in_time(*arguments):
            if next(left, None) is None:
                raise KeyboardInterrupt
            put(*arguments)

        monkeypatch.setattr(researcher.store, "put", stop_in_time)
        with pytest.raises(KeyboardInterrupt):
            researcher.ingest(trials.folder)
        assert any("not been read to its end" in s.reason for s in researcher.status().unread)
    monkeypatch.undo()
    assert trials.check("update")


def test_readers_see_whole_documents_during_a_write(trials, monkeypatch):
    trials.prepare("update")
    monkeypatch.setattr(writer, "BATCH_CHUNKS", 30)
    old, new = trials.text
    looks = 0
    with (
        Indexing(trials.index, embedder=HashEmbedder()) as writing,
        Indexing(trials.index, embedder=HashEmbedder()) as reading,
    ):
        thread = threading.Thread(target=writing.ingest, args=[trials.folder])
        thread.start()
        while thread.is_alive() or not looks:
            looks += 1
            assert reading.search("Ada Lindgren cargo", k=2)
            for key, document in contents(reading.store, vectors=False).items():
                assert document in (old.get(key), new.get(key))
            thread.join(0.02)
        assert contents(reading.store) == trials.whole[1]


def test_two_writers_end_like_one(tmp_path):
    lay_out(tmp_path / "docs", 0)
    reports = []

    def ingest():
        with Indexing(tmp_path / "index", embedder=HashEmbedder()) as researcher:
            reports.append(researcher.ingest(tmp_path / "docs"))

    threads = [threading.Thread(target=ingest) for _ in range(2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    with Indexing(tmp_path / "index") as researcher:
        assert contents(researcher.store) == fresh_contents(tmp_path / "docs")
    assert sorted(report.added for report in reports) == [0, 96]


def test_a_second_writer_is_told_and_a_question_gets_through(researcher, write, monkeypatch):
    monkeypatch.setattr("hopcite.store.embedded.folder.WRITER_WAIT_SECONDS", 0.05)
    first = write("a.txt", "Apples are red.")
    researcher.ingest(first)
    researcher.store.reset_vectors(researcher.store.embedding())
    with researcher.store.writing(), Indexing(researcher.index, embedder=HashEmbedder()) as second:
        with pytest.raises(StoreError, match="Another process"):
            second.ingest(write("b.txt", "Bees hum."))
        scope, _ = second.sync_text(first)
        second.embed_for("apples", scope)
        assert second.coverage(scope).unembedded == 1
