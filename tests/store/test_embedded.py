"""What only the embedded store has to cope with: its folder, its files and other processes."""

import os
import resource
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from hopcite.core.errors import StoreError
from hopcite.core.records import EVERYTHING
from hopcite.store.copying import copy_index
from hopcite.store.embedded import folder, keywords, reader, snapshot, writer
from hopcite.store.protocol import BusyError
from tests.support.revisions import STAMP, found, nearest, revision

KILLED = """
import itertools, os, signal, sys
from pathlib import Path
from types import SimpleNamespace
from hopcite.store.embedded import arrays, keywords, store, writer
from tests.support.revisions import revision

def dying(call):
    def step(*args, **kwargs):
        if next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*args, **kwargs)
    return step

for owner, name in [
    (writer.Writer, "_transaction"), (writer.Writer, "_count"), (keywords, "_writing"),
    (keywords.tantivy, "Document"), (arrays.os, "fsync"),
]:
    setattr(owner, name, dying(getattr(owner, name)))
for last in itertools.count():
    steps = itertools.count()
    input()
    if not os.fork():
        store.EmbeddedStore(Path(sys.argv[1])).put([revision("/a", "word new 1", "word new 2")])
        os._exit(0)
    print(os.wait()[1], flush=True)
"""


@pytest.fixture
def index(tmp_path):
    return str(tmp_path / "index #1?")


def fill(store, *revisions):
    with store.writing():
        store.reset_vectors(STAMP)
        store.put(revisions)
    return store


def test_reading_creates_nothing(index, connect):
    assert found(connect(), "word") == []
    assert not Path(index).exists()


@pytest.mark.parametrize("exists", [False, True])
def test_the_folder_is_its_owners_and_ignores_itself_in_git(index, connect, tmp_path, exists):
    if exists:
        Path(index).mkdir(mode=0o755)
    fill(connect(), revision("/a", "word"))
    assert stat.S_IMODE(Path(index).stat().st_mode) == 0o700
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_a_folder_of_other_files_is_left_alone(index, connect):
    Path(index).mkdir()
    (own := Path(index, ".gitignore")).write_text("mine")
    with pytest.raises(StoreError, match="holds other files"):
        fill(connect())
    assert (list(Path(index).iterdir()), own.read_text()) == ([own], "mine")


def test_a_newer_format_is_neither_read_nor_written(index, connect):
    fill(connect())
    with closing(sqlite3.connect(Path(index, folder.DATABASE))) as db:
        db.execute("PRAGMA user_version = 99")
    for use in (lambda store: found(store, "word"), fill):
        with pytest.raises(StoreError, match="format 99"):
            use(connect())


def test_a_second_writer_is_told_while_readers_carry_on(store, connect, monkeypatch):
    monkeypatch.setattr(folder, "WRITER_WAIT_SECONDS", 0)
    store.put([revision("/a", "word")])
    second = connect()
    with pytest.raises(BusyError, match="Another process"):
        second.remove(["/a"])
    assert found(second, "word") == ["word"]


def test_a_kill_at_any_step_leaves_one_whole_version(index, connect):
    store, seen = connect(), set()
    old, new = ("word old",), ("word new 1", "word new 2")
    with subprocess.Popen(
        [sys.executable, "-c", KILLED, index],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as killer:
        status = None
        while status != 0:
            fill(store, revision("/a", *old))
            assert found(store, "word") == nearest(store, "word") == list(old)
            os.write(killer.stdin.fileno(), b"\n")
            status = int(killer.stdout.readline())
            version = sorted(found(store, "word", limit=2))
            assert sorted(nearest(store, "word", limit=2)) == version
            assert store.counts(EVERYTHING) == (1, len(version), 0)
            seen.add((status, *version))
        killer.kill()
    assert seen == {(9, *old), (9, *new), (0, *new)}


@pytest.mark.parametrize("search", [found, nearest])
def test_a_search_that_a_replacement_overtakes_is_made_again(store, connect, monkeypatch, search):
    store.put([revision("/a", "word old")])
    reading, select = connect(), snapshot.Snapshot.select

    def overtaken(*arguments):
        monkeypatch.undo()
        store.put([revision("/a", "word new")])
        return select(*arguments)

    monkeypatch.setattr(snapshot.Snapshot, "select", overtaken)
    assert search(reading, "word") == ["word new"]


def test_a_reader_follows_an_index_that_is_deleted_and_made_again(index, connect):
    reading = fill(connect(), revision("/a", "word old"))
    assert found(reading, "word") == ["word old"]
    shutil.rmtree(index)
    fill(connect(), revision("/b", "word new"))
    assert found(reading, "word") == nearest(reading, "word") == ["word new"]


def test_a_read_only_index_is_searched_without_a_write(index, connect, monkeypatch):
    fill(connect(), revision("/a", "word"))
    for lock in Path(index).rglob("*.lock"):
        lock.unlink()
    before = set(Path(index).rglob("*"))
    for module in (reader, keywords):  # permissions do not bind root, whom CI may run as
        monkeypatch.setattr(module, "is_read_only", lambda _: True)
    reading = connect()
    assert found(reading, "word") == nearest(reading, "word") == ["word"]
    assert set(Path(index).rglob("*")) == before
    connect().put([revision("/a", "word new")])
    assert found(reading, "word") == ["word new"]


def test_an_index_on_a_full_disk_is_still_searched(index, connect, monkeypatch):
    fill(connect(), revision("/a", "word"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    reading, limits = connect(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        shown = found(reading, "word"), nearest(reading, "word")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert shown == (["word"], ["word"])


@pytest.mark.parametrize("lost", ["keywords/meta.json", "keywords/*.term", "vectors-*"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_a_damaged_part_is_named_and_a_copy_mends_it(index, connect, tmp_path, lost, damage):
    fill(connect(), revision("/a", "word"))
    for file in Path(index).glob(lost):
        damage(file)
    with pytest.raises(StoreError, match="hopcite copy NEW_FOLDER"):
        found(connect(), "word"), nearest(connect(), "word")
    copy_index(connect(), mended := connect(str(tmp_path / "mended")))
    assert found(mended, "word") == ["word"]
    assert mended.counts(EVERYTHING) == (1, 1, lost.startswith("vectors"))


def test_removed_text_leaves_the_files_of_a_small_index(index, connect):
    store = fill(connect(), revision("/a", "kept"), revision("/b", "zyzzogeton"))
    assert found(store, "zyzzogeton")
    store.remove(files=["/b"])
    files = [file for file in Path(index).rglob("*") if file.is_file()]
    assert [file.name for file in files if b"zyzzoge" in file.read_bytes()] == []


def test_word_counts_lag_removals_by_a_bounded_share(store, monkeypatch):
    monkeypatch.setattr(writer, "_ALWAYS_PURGED_CHUNKS", 0)
    store.put([revision(f"/{n}", "word") for n in range(24)])
    for n in range(0, 20, 2):
        store.remove([f"/{n}", f"/{n + 1}"])
        chunks, terms, _ = store.frequencies(["word"], [])
        assert len(found(store, "word")) == chunks <= terms["word"] <= 1.2 * chunks
