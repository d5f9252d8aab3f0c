"""An index written in format 1 must open whole in every later release.

format-1.zip is never made again. It holds `revisions()`, a memo, two files and a sketch file.
"""

import shutil
from datetime import date
from pathlib import Path

import pytest

from hopcite.core.records import EVERYTHING, Scope, Sentence
from hopcite.store.embedded import vectors
from tests.support.revisions import STAMP, found, nearest, revision, state, without_vector

FILES = [state("/d/a.pdf", warnings=("page 2",)), state("/d/bad", problem="locked", stale=True)]


def revisions():
    rich = revision(
        "/d/a.pdf",
        "Acme! sells fish",
        "Tromsø 東京",
        date=date(2024, 2, 29),
        metadata={"year": 2024},
    )
    chunk = rich.chunks[0]
    chunk.page, chunk.location, chunk.context, chunk.summary = 4, "Sales", "context", "summary"
    chunk.sentences = [Sentence(0, 5), Sentence(6, 16, "row", "B2")]
    many = revision("/d/many.txt", *(f"line {n}" for n in range(40)))
    return [
        rich,
        many,
        revision("/e/r.jsonl#1", "waiting fish", embedded=False),
        revision("/e/nil"),
    ]


@pytest.fixture
def index(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "index")
    return str(tmp_path / "index")


def test_everything_is_read_back(connect):
    store, written = connect(), revisions()
    read = store.revisions([document.key for document, _ in written])
    assert [document for document, _ in read] == [document for document, _ in written]
    for (_, chunks), (_, expected) in zip(read, written, strict=True):
        assert list(map(without_vector, chunks)) == list(map(without_vector, expected))
        for chunk, other in zip(chunks, expected, strict=True):
            assert chunk.vector == pytest.approx(other.vector, abs=0.01)
    assert (store.embedding(), store.counts(EVERYTHING)) == (STAMP, (4, 43, 1))
    assert (store.files(), list(store.all_memos())) == (FILES, [("/d/a.pdf", "key", "value")])


def test_it_can_be_searched_and_changed(connect, monkeypatch):
    store, scope = connect(), Scope(after=date(2024, 1, 1), metadata=(("year", 2024),))
    assert found(store, "fish", scope=scope) == found(store, subjects=("acme",))
    assert found(store, names=("acme",)) == ["Acme! sells fish"]
    monkeypatch.setattr(vectors, "EXACT_ROWS", 10)
    monkeypatch.setattr(vectors, "SHORTLIST_ROWS", 1)
    assert [nearest(store, f"line {n}", limit=1) for n in range(40)] == [
        [f"line {n}"] for n in range(40)
    ]
    store.put([revision("/d/a.pdf", "new fish")])
    assert sorted(found(store, "fish")) == ["new fish", "waiting fish"]
    assert nearest(store, "new fish", limit=1) == ["new fish"]
