"""Compares what indexes hold."""

import tempfile
from dataclasses import astuple

from hopcite.agent.indexing import Indexing
from hopcite.core.records import EVERYTHING, TextQuery
from tests.support.embedders import HashEmbedder


def contents(store, vectors=True):
    """Every document by key, with all that is stored of its chunks."""
    keys = [document.key for document in store.documents(EVERYTHING)]
    return {
        document.key: (astuple(document), [_fields(chunk, vectors) for chunk in chunks])
        for document, chunks in store.revisions(keys)
    }


def fresh_contents(folder, vectors=True):
    with tempfile.TemporaryDirectory() as index, Indexing(index, embedder=HashEmbedder()) as fresh:
        fresh.ingest(folder)
        return contents(fresh.store, vectors)


def findable(store, words):
    """The id and text of each chunk that a keyword or vector search can return."""
    limit = store.counts(EVERYTHING).chunks + 100
    results = store.search_text([TextQuery(terms=tuple(words), limit=limit)], EVERYTHING)
    results += store.search_vectors(HashEmbedder().embed_queries(["any"]), EVERYTHING, limit)
    return [{(match.chunk.id, match.chunk.text) for match in matches} for matches in results]


def passages(held):
    return {chunk[:2] for _, chunks in held.values() for chunk in chunks}


def _fields(chunk, vectors):
    vector = chunk.vector.round(2).tolist() if vectors and chunk.vector is not None else None
    place = (chunk.position, chunk.start, chunk.page, chunk.location, chunk.sentences)
    return (chunk.id, chunk.text, place, chunk.terms, chunk.names, chunk.subjects, vector)
