"""What both stores must do alike: changing an index, and failing while they do."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from hopcite.core.errors import StoreError
from hopcite.core.records import EVERYTHING, EmbeddingStamp
from hopcite.store.opening import is_remote
from tests.support.revisions import STAMP, found, nearest, revision, state, vector_of

OLD = ["word old 1", "word old 2", "word old 3"]
NEW = ["word new 1", "word new 2"]


def views(store):
    """The document /a, as each way of reading shows it."""
    yield sorted(found(store, "word"))
    yield sorted(nearest(store, "word"))
    yield [chunk.text for _, chunks in store.revisions(["/a"]) for chunk in chunks]


def test_a_document_is_replaced_whole(store):
    store.put([revision("/a", *OLD)])
    store.put([revision("/a", "superseded in the same call"), revision("/a", *NEW)])
    assert list(views(store)) == [NEW] * 3
    assert store.counts(EVERYTHING) == (1, 2, 0)
    assert store.chunks([revision("/a", *OLD).chunks[0].id], EVERYTHING) == []
    store.put([revision("/a", *NEW, embedded=False)])
    assert (store.counts(EVERYTHING), nearest(store, "word")) == ((1, 2, 2), [])


def test_removal_takes_documents_files_and_memos(store):
    keys = ["/d/r#1", "/d/r#2", "/d/b", "/d/c"]
    store.put([revision(key, f"word {key}") for key in keys], [state("/d/r"), state("/d/b")])
    store.put_memos("/d/r", {"own": "1", "shared": "2"})
    store.put_memos("/d/b", {"shared": "2"})
    store.remove(keys=["/d/c", "/unknown"], files=["/d/r", "/d"])
    assert found(store, "word") == nearest(store, "word") == ["word /d/b"]
    assert (store.counts(EVERYTHING), store.files()) == ((1, 1, 0), [state("/d/b")])
    assert store.memos(["own", "shared"]) == {"shared": "2"}


def test_memos_are_added_or_replaced(store):
    store.put_memos("/a", {"x": "1", "y": "2"})
    store.put_memos("/a", {"y": "3"})
    assert store.memos(["x", "y", "z"]) == {"x": "1", "y": "3"}
    store.put_memos("/a", {"z": "4"}, replace=True)
    assert list(store.all_memos()) == [("/a", "z", "4")]


def test_vectors_arrive_later_and_pass_over_replaced_chunks(store):
    store.put([revision(f"/{name}", name, embedded=False) for name in "abc"])
    waiting = store.unembedded(EVERYTHING, 10)
    recontexted = revision("/c", "c", embedded=False)
    recontexted.chunks[0].context = "a new title"
    store.put([revision("/b", "changed", embedded=False), recontexted])
    store.put_vectors(waiting, np.array([vector_of(chunk.text) for chunk in waiting]))
    assert nearest(store, "a") == ["a"]
    assert store.counts(EVERYTHING) == (3, 3, 2)


def test_another_embedder_starts_afresh_at_another_size(store, connect):
    store.put([revision("/a", *OLD)])
    reader = connect()
    assert len(nearest(reader, "word")) == 3
    store.reset_vectors(EmbeddingStamp("smaller", 8))
    waiting = store.unembedded(EVERYTHING, 10)
    assert [chunk.vector for chunk in waiting] == [None] * 3
    store.put_vectors(waiting[:1], np.array([vector_of("word", 8)]))
    [matches] = reader.search_vectors(np.array([vector_of("word", 8)]), EVERYTHING, 10)
    assert [match.chunk.id for match in matches] == [waiting[0].id]
    assert reader.counts(EVERYTHING) == (1, 3, 2)


def test_a_batch_with_one_bad_chunk_changes_nothing(store):
    store.put([revision("/a", *OLD)])
    bad = revision("/a", *NEW)
    bad.chunks[1].vector = vector_of("short", 8)
    with pytest.raises(StoreError, match="dimensions"):
        store.put([revision("/b", "word b"), bad], [state("/a")])
    assert list(views(store)) == [OLD] * 3
    assert (store.counts(EVERYTHING), store.files()) == ((1, 3, 0), [])


@contextmanager
def interrupted(index, step):
    """Raises KeyboardInterrupt in place of the store's `step`th durable write."""
    if is_remote(index):
        from hopcite.store.weaviate.server import Server

        writes = [(Server, "write"), (Server, "delete")]
    else:
        from hopcite.store.embedded import arrays, keywords, writer

        writes = [
            (writer.Writer, "_transaction"),
            (keywords, "_writing"),
            (arrays.RecordFile, "write"),
        ]
    steps = itertools.count()

    def failing(write):
        def call(*args, **kwargs):
            if next(steps) >= step:
                raise KeyboardInterrupt
            return write(*args, **kwargs)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in writes:
            patch.setattr(owner, name, failing(getattr(owner, name)))
        yield


def test_an_update_cut_short_at_any_step_shows_one_whole_version(index, store, connect):
    reader, seen = connect(), []
    for step in itertools.count():
        store.remove(files=["/a"])
        store.put([revision("/a", *OLD)])
        try:
            with interrupted(index, step):
                store.put([revision("/a", *NEW)], [state("/a")])
            break
        except KeyboardInterrupt:
            shown = found(reader, "word", limit=2)
            version = OLD if shown[0] in OLD else NEW
            assert len(shown) == 2
            assert list(views(reader)) == [version] * 3
            assert reader.counts(EVERYTHING) == (1, len(version), 0)
            assert version == NEW or reader.files() == []
            seen.append(version)
    assert (seen[0], seen[-1]) == (OLD, NEW)
    assert list(views(reader)) == [NEW] * 3


def test_a_reader_sees_one_whole_version_while_it_is_replaced(connect):
    writer, reader = connect(), connect()
    with writer.writing():
        writer.reset_vectors(STAMP)
        writer.put([revision("/a", *OLD)])

    def replace_repeatedly():
        with writer.writing():
            for texts in [NEW, OLD] * 10:
                writer.put([revision("/a", *texts)])

    with ThreadPoolExecutor() as pool:
        writing, seen = pool.submit(replace_repeatedly), set()
        while not writing.done():
            seen.update(map(tuple, views(reader)))
        writing.result()
    assert seen == {tuple(OLD), tuple(NEW)}


def test_two_writers_fill_different_folders(connect):
    def fill(folder):
        store = connect()
        for n in range(4):
            with store.writing():
                store.put([revision(f"/{folder}/{n}", "word", embedded=False)])

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, "ab"))
    assert connect().counts(EVERYTHING) == (8, 8, 8)
