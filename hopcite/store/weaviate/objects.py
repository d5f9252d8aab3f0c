"""Records as Weaviate objects, and scopes as filters over them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from weaviate.classes.data import DataObject
from weaviate.classes.query import Filter
from weaviate.collections.classes.filters import FilterReturn

from hopcite.core.records import Chunk, Document, FileState, Revision, Scope, metadata_tag
from hopcite.store.weaviate.encoding import encode
from hopcite.store.weaviate.schema import SLOTS, vector_name
from hopcite.store.weaviate.server import Where, all_of, holds

Record = DataObject[Any, None]
UNEMBEDDED = -1


def label(*parts: object) -> str:
    """Stands for a path, id or tag in filters, which would otherwise trim and limit it."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def labels(values: Iterable[str]) -> list[str]:
    return [label(value) for value in values]


def tokens(
    terms: Iterable[str] = (), names: Iterable[str] = (), subjects: Iterable[str] = ()
) -> list[str]:
    """One property holds all three, so that a single BM25 search sums them."""
    return [*terms, *(f"n:{name}" for name in names), *(f"s:{name}" for name in subjects)]


def spot(document: Document, position: int) -> str:
    return label(document.key, document.digest, position)


def revision_label(revision: Revision) -> str:
    """Depends on content alone, so that a repeated write overwrites the earlier attempt."""
    return label(encode(revision.document), *map(encode, revision.chunks))


def document_record(document: Document, revision: str) -> Record:
    key, owner = label(document.key), label(document.path)
    return _record(key, encode(document), owner=owner, **_scoped(document, revision))


def chunk_records(
    document: Document, chunks: Iterable[Chunk], revision: str, generation: int
) -> Iterator[Record]:
    scoped = _scoped(document, revision)
    for chunk in chunks:
        yield _record(
            label(revision, chunk.position),
            encode(chunk),
            None if chunk.vector is None else {vector_name(generation): chunk.vector.tolist()},
            passage=label(chunk.id),
            spot=spot(document, chunk.position),
            generation=UNEMBEDDED if chunk.vector is None else generation,
            tokens=" ".join(tokens(chunk.terms, chunk.names, chunk.subjects)),
            **scoped,
        )


def file_record(file: FileState) -> Record:
    return _record(
        label("file", file.path),
        encode(file),
        kind="file",
        owner=label(file.path),
        places=labels(Document(file.path, file.path, "", "", "", 0).places),
        troubled=bool(file.problem or file.warnings),
    )


def state_record(kind: str, key: str, value: object, owner: str = "") -> Record:
    identity = label(kind, key, owner)
    return _record(identity, json.dumps(value), kind=kind, key=label(key), owner=label(owner))


def of_kind(kind: str) -> FilterReturn:
    return Filter.by_property("kind").equal(kind)


def in_scope(scope: Scope) -> Where:
    within = None if scope.within is None else labels(scope.within) or [label()]
    return all_of(
        holds("places", within) if within else None,
        Filter.by_property("key").contains_none(labels(scope.without)) if scope.without else None,
        Filter.by_property("day").greater_or_equal(scope.after.toordinal())
        if scope.after
        else None,
        Filter.by_property("day").less_or_equal(scope.before.toordinal()) if scope.before else None,
        *(holds("tags", [label(metadata_tag(*pair))]) for pair in scope.metadata),
    )


def _scoped(document: Document, revision: str) -> dict[str, Any]:
    tags = labels(metadata_tag(*pair) for pair in document.metadata.items())
    return {
        "key": label(document.key),
        "revision": revision,
        "places": labels(document.places),
        **({"tags": tags} if tags else {}),
        **({"day": document.date.toordinal()} if document.date else {}),
    }


def _record(identity: str, payload: str, vector: Any = None, **properties: Any) -> Record:
    properties |= {"payload": payload, "slot": int(identity, 16) % SLOTS}
    return DataObject(properties, uuid=UUID(identity), vector=vector)
