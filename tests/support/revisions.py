"""Small revisions for testing stores, with no reader or model."""

import hashlib
import zlib
from dataclasses import asdict

import numpy as np

from hopcite.core.records import (
    EVERYTHING,
    Chunk,
    Document,
    EmbeddingStamp,
    FileState,
    Revision,
    Sentence,
    TextQuery,
)

STAMP = EmbeddingStamp("test", 16)


def vector_of(text, dimensions=STAMP.dimensions):
    values = np.random.default_rng(zlib.crc32(text.encode())).normal(size=dimensions)
    return (values / np.linalg.norm(values)).astype(np.float32)


def revision(key, *texts, embedded=True, **fields):
    """A chunk for each text. Its capitalised words are names, and those ending in ! subjects."""
    document = Document(key, key.split("#")[0], key, "Title", _digest(texts), len(texts), **fields)
    chunks = [
        Chunk(
            id=_digest((key, text)),
            document=document,
            position=position,
            start=100 * position,
            text=text,
            page=None,
            location="",
            sentences=[Sentence(0, len(text))],
            context="",
            terms=text.lower().replace("!", "").split(),
            names=[word.lower().strip("!") for word in text.split() if word[0].isupper()],
            subjects=[word.lower()[:-1] for word in text.split() if word.endswith("!")],
            vector=vector_of(text) if embedded else None,
        )
        for position, text in enumerate(texts)
    ]
    return Revision(document, chunks)


def state(path, **fields):
    return FileState(path, 10, 1_700_000_000_123_456_789, "digest", **fields)


def found(store, *terms, scope=EVERYTHING, limit=100, **fields):
    [matches] = store.search_text([TextQuery(terms, limit=limit, **fields)], scope)
    return [match.chunk.text for match in matches]


def nearest(store, text, scope=EVERYTHING, limit=100):
    [matches] = store.search_vectors(np.array([vector_of(text)]), scope, limit)
    return [match.chunk.text for match in matches]


def without_vector(chunk):
    return asdict(chunk) | {"vector": None}


def _digest(value):
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
