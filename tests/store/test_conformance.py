"""What both stores must do alike: searching and listing."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from hopcite.core.errors import StoreError
from hopcite.core.records import EVERYTHING, Scope, Sentence, TextQuery
from tests.support.revisions import (
    STAMP,
    found,
    nearest,
    revision,
    state,
    vector_of,
    without_vector,
)


def test_an_index_that_does_not_exist_reads_as_empty(connect):
    store = connect()
    assert store.counts(EVERYTHING) == (0, 0, 0)
    assert found(store, "word") == nearest(store, "word") == []
    assert store.frequencies(["a"], ["b"]) == (0, {"a": 0}, {"b": 0})
    assert store.chunks(["id"], EVERYTHING) == store.revisions(["/a"]) == store.files() == []
    assert store.unembedded(EVERYTHING, 5) == list(store.documents(EVERYTHING)) == []
    assert store.neighbours(revision("/a", "x", "y").chunks) == [[], []]
    assert (store.embedding(), store.memos(["key"]), list(store.all_memos())) == (None, {}, [])


def test_another_client_reads_back_every_field(store, connect):
    key = '/dossiers/ "Tromsø" 100%_*\'.jsonl#7 '
    metadata = {"pages": 3, "share": 0.5, "final": True, "by": "東京"}
    written = revision(key, "one Acme!", "two\0 \n{ }", date=date(1066, 10, 14), metadata=metadata)
    chunk = written.chunks[0]
    chunk.page, chunk.location, chunk.context, chunk.summary = 4, "Sheet A1", "context", "summary"
    chunk.sentences = [Sentence(0, 3), Sentence(4, 9, "row", "B2")]
    file = state(written.document.path, problem="locked", stale=True, warnings=("page 2",))
    store.put([written, revision("/empty")], [file])

    other = connect()
    read, empty = other.revisions([key, "/unknown", "/empty"])
    assert read.document == written.document
    assert list(map(without_vector, read.chunks)) == list(map(without_vector, written.chunks))
    assert isinstance(read.chunks[0].sentences[0], Sentence)
    assert read.chunks[0].vector @ chunk.vector == pytest.approx(1, abs=1e-3)
    assert empty == revision("/empty")
    assert other.files() == [file]
    assert (other.embedding(), other.counts(EVERYTHING)) == (STAMP, (2, 2, 0))


def test_keywords_rank_by_rarity_and_each_query_keeps_its_limit(store):
    store.put([revision("/a", "common x", "common y", "rare z", "common rare", "common w", "v")])
    queries = [TextQuery(("common", "rare"), limit=2), TextQuery(), TextQuery(("absent",))]
    best, blank, absent = store.search_text(queries, EVERYTHING)
    assert [match.chunk.text for match in best] == ["common rare", "rare z"]
    assert best[0].score > best[1].score > 0
    assert best[0].chunk.vector is not None
    assert blank == absent == []


def test_words_are_taken_as_they_are(store):
    words = ["the", "3.14", "a*", "OR", 'x"y', "東京", "names:acme", "1e5"]
    written = revision("/a", *(f"text {n}" for n in range(len(words))), "3 14 a ab or")
    for chunk, word in zip(written.chunks, words, strict=False):
        chunk.terms = [word]
    store.put([written])
    assert [found(store, word) for word in words] == [[f"text {n}"] for n in range(len(words))]
    assert store.frequencies(words, []).terms == dict.fromkeys(words, 1)


def test_names_and_subjects_are_required_and_terms_rank_them(store):
    store.put([revision("/a", "Acme sells", "Acme buys", "acme buys", "Acme! is", "Borg! buys")])
    assert found(store, "sells", names=("acme",))[0] == "Acme sells"
    assert set(found(store, "buys", names=("acme",))) == {"Acme sells", "Acme buys", "Acme! is"}
    many = ("acme", "borg", *(f"other{n}" for n in range(400)))
    assert set(found(store, subjects=many)) == {"Acme! is", "Borg! buys"}


def test_frequencies_count_chunks_and_follow_other_writers(store, connect):
    store.put([revision("/a", "Acme acme sells", "acme buys")])
    reader = connect()
    assert reader.frequencies(["acme", "no"], ["acme"]) == (2, {"acme": 2, "no": 0}, {"acme": 1})
    store.put([revision("/b", "Acme no")])
    assert reader.frequencies(["acme", "no"], ["acme"]) == (3, {"acme": 3, "no": 1}, {"acme": 2})


def test_vectors_are_scored_by_cosine(store):
    texts = [f"text {n}" for n in range(40)]
    store.put([revision("/a", *texts), revision("/b", "waiting", embedded=False)])
    queries = np.array([vector_of("text 3"), vector_of("other")])
    for query, matches in zip(queries, store.search_vectors(queries, EVERYTHING, 5), strict=True):
        cosines = sorted((vector_of(text) @ query for text in texts), reverse=True)
        assert [match.score for match in matches] == pytest.approx(cosines[:5], abs=0.01)
    assert sorted(nearest(store, "waiting")) == sorted(texts)
    with pytest.raises(StoreError, match="16 dimensions"):
        store.search_vectors(np.array([vector_of("x", 8)]), EVERYTHING, 5)


SCOPES = [
    (Scope(within=()), ""),
    (Scope(within=("/",)), "abcde"),
    (Scope(within=("/x",)), "abde"),
    (Scope(within=("/x/sub", "/xy/notes.txt")), "bc"),
    (Scope(within=("/x/r.jsonl",)), "de"),
    (Scope(within=("/x/r.jsonl#2", "/X", "/x/notes")), "e"),
    (Scope(within=("/x",), without=("/x/notes.txt", "/x/r.jsonl#1")), "be"),
    (Scope(without=("/x/notes.txt", "/x")), "bcde"),
    (Scope(after=date(2021, 6, 1)), "bc"),
    (Scope(before=date(2021, 6, 1)), "ab"),
    (Scope(metadata=(("final", "true"),)), "ad"),
    (Scope(metadata=(("final", True), ("year", "2020"))), "a"),
    (Scope(metadata=(("team", "red"),)), ""),
]


def test_a_scope_applies_before_the_limit_everywhere(store):
    revisions = [
        revision(
            "/x/notes.txt", "a w", date=date(1920, 1, 1), metadata={"final": True, "year": 2020}
        ),
        revision("/x/sub/b.txt", "b w", date=date(2021, 6, 1), metadata={"team": "red sox"}),
        revision("/xy/notes.txt", "c w", date=date(2022, 1, 1)),
        revision("/x/r.jsonl#1", "d w", metadata={"final": True}),
        revision("/x/r.jsonl#2", "e w"),
    ]
    store.put(revisions)
    ids = [chunks[0].id for _, chunks in revisions]
    for scope, letters in SCOPES:
        expected, limit = [f"{letter} w" for letter in letters], len(letters) or 1
        assert sorted(found(store, "w", scope=scope, limit=limit)) == expected, scope
        assert sorted(nearest(store, "w", scope, limit)) == expected, scope
        assert [chunk.text for chunk in store.chunks(ids, scope)] == expected, scope
        assert store.counts(scope) == (len(letters), len(letters), 0), scope
        assert len(list(store.documents(scope))) == len(letters), scope
    store.reset_vectors(STAMP)
    for scope, letters in SCOPES:
        assert sorted(chunk.text[0] for chunk in store.unembedded(scope, 9)) == list(letters), scope


def test_chunks_come_in_the_order_asked(store):
    written = revision("/a", "one", "two", "three")
    store.put([written])
    ids = [written.chunks[2].id, "gone", written.chunks[0].id]
    assert [chunk.text for chunk in store.chunks(ids, EVERYTHING)] == ["three", "one"]


def test_neighbours_stay_within_one_version_of_one_document(store):
    first, second = revision("/a", "a0", "a1", "a2", "a3"), revision("/b", "b0")
    store.put([first, second])
    around = store.neighbours([first.chunks[0], first.chunks[2], second.chunks[0]], reach=2)
    assert [[chunk.text for chunk in near] for near in around] == [
        ["a1", "a2"],
        ["a0", "a1", "a3"],
        [],
    ]
    store.put([revision("/a", "a0", "changed")])
    assert store.neighbours([first.chunks[0]]) == [[]]


def test_files_are_listed_by_folder_and_by_trouble(store):
    files = [state("/x/a"), state("/x/s/b", problem="locked"), state("/xy/c", warnings=("w",))]
    store.put([], [*files, state("memory:note")])
    assert store.files(["/x"]) == files[:2]
    assert store.files(["/xy/c", "memory:note"]) == [files[2], state("memory:note")]
    assert store.files([]) == []
    assert store.files(troubled=True) == files[1:]
    store.put([], [replace(files[1], problem="")])
    assert store.files(["/x"], troubled=True) == []


def test_more_than_ten_thousand_objects(store):
    count = 10_050
    store.put([revision(f"/big.jsonl#{n}", f"word {n}", embedded=False) for n in range(count)])
    assert store.counts(EVERYTHING) == (count, count, count)
    assert len({d.key for d in store.documents(Scope(within=("/big.jsonl",)))}) == count
    assert len({chunk.id for chunk in store.unembedded(EVERYTHING, 10_020)}) == 10_020
    assert found(store, "word", "10049", limit=1) == ["word 10049"]
    store.put([revision("/long", *(f"line {n}" for n in range(count)), embedded=False)])
    assert [chunk.position for chunk in store.revisions(["/long"])[0].chunks] == list(range(count))
    store.remove(files=["/big.jsonl", "/long"])
    assert store.counts(EVERYTHING) == (0, 0, 0)
    assert found(store, "word", "line") == []
