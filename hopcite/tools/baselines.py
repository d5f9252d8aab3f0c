"""Each tool on its own, and ordinary hybrid search: what chain search is measured against."""

from collections import Counter
from collections.abc import Sequence

from hopcite.core.records import Chunk, Hit, Scope, TextQuery
from hopcite.core.text import terms
from hopcite.models.protocols import Embedder, Reranker
from hopcite.store.protocol import Store

RERANKED = 20
_FUSED = 100
_KEYWORD_WEIGHT = 0.5


def keyword_search(store: Store, query: str, scope: Scope, k: int) -> list[Hit]:
    [matches] = store.search_text([TextQuery(tuple(terms(query)), limit=k)], scope)
    return [Hit(chunk, score, ("keyword",)) for chunk, score in matches]


def vector_search(store: Store, embedder: Embedder, query: str, scope: Scope, k: int) -> list[Hit]:
    [matches] = store.search_vectors(embedder.embed_queries([query]), scope, k)
    return [Hit(chunk, score, ("vector",)) for chunk, score in matches]


def hybrid_search(store: Store, embedder: Embedder, query: str, scope: Scope, k: int) -> list[Hit]:
    """Cosine plus half the BM25 score, which is scaled so that the best is 1."""
    vectors = embedder.embed_queries([query])
    by_words = keyword_search(store, query, scope, max(k, _FUSED))
    [by_vector] = store.search_vectors(vectors, scope, max(k, _FUSED))
    found = [*(hit.chunk for hit in by_words), *(match.chunk for match in by_vector)]
    chunks = {chunk.id: chunk for chunk in found}
    bonus = {hit.chunk.id: _KEYWORD_WEIGHT * hit.score / by_words[0].score for hit in by_words}
    scores = {
        id_: bonus.get(id_, 0) + (0 if chunk.vector is None else float(chunk.vector @ vectors[0]))
        for id_, chunk in chunks.items()
    }
    best = Counter(scores).most_common(k)
    return [Hit(chunks[id_], score, ("vector", "keyword")) for id_, score in best]


def rerank(reranker: Reranker, query: str, chunks: Sequence[Chunk], k: int) -> list[Hit]:
    scores = reranker.score([(query, f"{chunk.context}\n{chunk.text}") for chunk in chunks])
    return [Hit(chunks[at], float(scores[at])) for at in (-scores).argsort(kind="stable")[:k]]


def reranked_search(
    store: Store, embedder: Embedder, reranker: Reranker, query: str, scope: Scope, k: int
) -> list[Hit]:
    hits = hybrid_search(store, embedder, query, scope, max(k, RERANKED))
    return rerank(reranker, query, [hit.chunk for hit in hits], k)
