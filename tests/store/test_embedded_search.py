"""The embedded store's shortcuts, against searches that take none."""

import random
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from hopcite.core.records import EVERYTHING, EmbeddingStamp, Scope, TextQuery
from hopcite.store.embedded import arrays, keywords, vectors
from hopcite.store.embedded.rows import Rows
from tests.support.revisions import found, revision

SCOPES = [
    EVERYTHING,
    Scope(within=("/3",)),
    Scope(within=("/3/3", "/4/4")),
    Scope(after=date(2020, 1, 14)),
    Scope(after=date(2020, 1, 28)),
    Scope(without=("/0/0",)),
]


@pytest.fixture
def index(tmp_path):
    return str(tmp_path / "index")


def keys_in(store, scope):
    return {document.key for document in store.documents(scope)}


def test_rows_behave_as_a_set():
    draw = random.Random(0)
    for _ in range(200):
        edges = sorted(draw.choices(range(20), k=2 * draw.randrange(5)))
        spans = list(zip(edges[::2], edges[1::2], strict=True))
        rows, expected = Rows(spans), [row for span in spans for row in range(*span)]
        assert (list(rows), len(rows)) == (expected, len(expected))
        assert [row for row in range(-1, 21) if row in rows] == expected
        assert list(rows.others(20)) == [row for row in range(20) if row not in expected]


def test_every_plan_for_a_keyword_query_gives_the_same_scores(store):
    draw, words = random.Random(0), [f"{case}{n}" for n in range(60) for case in "wN"]
    weights = [1 / (1 + rank) ** 1.3 for rank in range(len(words))]
    texts = [" ".join(draw.choices(words, weights, k=draw.randint(3, 12))) for _ in range(600)]
    store.put(
        [
            revision(f"/{n % 7}/{n}", text, date=date(2020, 1, draw.randint(1, 28)))
            for n, text in enumerate(texts)
        ]
    )
    terms, names = words[::2], [word.lower() for word in words[1::2]]
    queries = [
        TextQuery(tuple(draw.choices(terms, weights[::2], k=5)), tuple(draw.sample(names, n % 3)))
        for n in range(30)
    ]
    single = [TextQuery((term,), limit=600) for term in terms]
    single += [TextQuery(names=(name,), limit=600) for name in names]
    parts = {
        (*query.terms, *query.names)[0]: {m.chunk.document.key: m.score for m in matches}
        for query, matches in zip(single, store.search_text(single, EVERYTHING), strict=True)
    }
    for scope in SCOPES:
        inside = keys_in(store, scope)
        for query, matches in zip(queries, store.search_text(queries, scope), strict=True):
            held = {key for word in query.names or query.terms for key in parts[word]} & inside
            asked = {*query.terms, *query.names}
            scores = [sum(parts[word].get(key, 0) for word in asked) for key in held]
            assert [m.score for m in matches] == pytest.approx(sorted(scores)[::-1][:10], 1e-4)
            assert {m.chunk.document.key for m in matches} <= held


def test_a_common_name_is_searched_through_the_rarest_words(store, monkeypatch):
    monkeypatch.setattr(keywords, "EXACT_ROWS", 10)
    monkeypatch.setattr(keywords, "COMMON_CHUNKS", 5)
    usual = [f"Acme usual {n}" for n in range(30)]
    store.put([revision("/a", *usual, "Acme rare usual", "Acme rare x", "rare usual", "Borg")])
    best = found(store, "rare", "usual", names=("acme", "borg"), limit=6)
    assert [text for text in best if text != "Borg"][:2] == ["Acme rare usual", "Acme rare x"]
    assert len(set(best) & set(usual)) == 3
    assert "Borg" in best


def test_sketches_find_the_nearest_vectors_as_an_index_grows(index, store, connect, monkeypatch):
    monkeypatch.setattr(vectors, "EXACT_ROWS", 150)
    monkeypatch.setattr(vectors, "SHORTLIST_ROWS", 1)
    monkeypatch.setattr(vectors, "_SHORTLIST_PER_RESULT", 4)
    monkeypatch.setattr(arrays, "_SCATTERED", 5)
    draw = np.random.default_rng(0)
    # Like some models' vectors, these all point much the same way: cosines of about 0.8.
    points = 3 + draw.normal(size=(40, 64))[draw.integers(40, size=1230)]
    points += draw.normal(size=points.shape)
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)
    store.reset_vectors(EmbeddingStamp("narrow", 64))
    revisions = [
        revision(f"/{n % 7}/{n}", str(n), embedded=False, date=date(2020, 1, 1 + n % 28))
        for n in range(1200)
    ]
    store.put(revisions)
    for start in range(0, 1000, 200):
        chunks = [chunks[0] for _, chunks in revisions[start : start + 200]]
        store.put_vectors(chunks, points[start : start + 200])
    store.remove([f"/{n % 7}/{n}" for n in range(100, 150)])
    assert [file.name for file in Path(index).glob("sketches-*")] == ["sketches-2-1000"]

    queries = points[1200:]
    for scope in SCOPES:
        held = [c for _, cs in store.revisions(list(keys_in(store, scope))) for c in cs]
        held = [chunk for chunk in held if chunk.vector is not None]
        best = np.argsort(-queries @ np.array([chunk.vector for chunk in held]).T)[:, :10]
        results, shared = connect().search_vectors(queries, scope, 10), 0
        for places, matches in zip(best, results, strict=True):
            ids = {match.chunk.id for match in matches}
            assert len(ids) == len(places)
            assert ids <= {chunk.id for chunk in held}
            shared += len(ids & {held[at].id for at in places})
        assert shared >= 0.97 * best.size, scope

    store.reset_vectors(EmbeddingStamp("another", 8))
    assert [*Path(index).glob("sketches-*"), *Path(index).glob("vectors-*")] == []
