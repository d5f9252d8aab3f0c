import pytest

from hopcite.core.errors import StoreError
from hopcite.core.records import EVERYTHING, EmbeddingStamp
from hopcite.store.copying import copy_index
from tests.support.revisions import STAMP, found, nearest, revision, state, without_vector

KEYS = ["/a", "/r#1", "/r#2"]


@pytest.fixture
def source(connect, tmp_path):
    source = connect(str(tmp_path / "source"))
    summarised = revision("/a", "one", "two")
    summarised.chunks[0].summary = "paid for"
    with source.writing():
        source.reset_vectors(STAMP)
        records = [revision("/r#1", "three"), revision("/r#2", "four", embedded=False)]
        source.put([summarised, *records], [state("/a"), state("/bad", problem="x"), state("/r")])
        source.put_memos("/a", {"summary": "paid for"})
    return source


def contents(store):
    chunks = [without_vector(chunk) for _, held in store.revisions(KEYS) for chunk in held]
    listed = (store.files(), list(store.all_memos()), store.embedding(), store.counts(EVERYTHING))
    return chunks, listed, nearest(store, "two")


def test_a_copy_there_and_back_keeps_everything(source, connect, tmp_path):
    there, back, events = connect(), connect(str(tmp_path / "back")), []
    assert copy_index(source, there, events.append) == (3, 4, 1)
    copy_index(there, back)
    assert contents(source) == contents(there) == contents(back)
    assert (events[-1].done, events[-1].total) == (4, 4)


def test_a_second_copy_drops_a_files_old_records_and_keeps_other_files(source, store):
    store.put([revision("/r#9", "gone"), revision("/other", "kept")])
    copy_index(source, store)
    assert found(store, "gone", "kept") == ["kept"]


def test_vectors_of_two_models_are_not_mixed(source, store):
    store.reset_vectors(EmbeddingStamp("another", 16))
    store.put([revision("/other", "kept")])
    with pytest.raises(StoreError, match="embedded with another"):
        copy_index(source, store)
    assert store.counts(EVERYTHING) == (1, 1, 0)
