"""Shows each document whole, on a server that has no transactions.

A document's object names its current revision, and the chunks of any other are ignored. To replace
one, a writer adds the new chunks, changes the index's epoch, overwrites the document's object, and
only then deletes the old chunks. A reader searches, looks up the documents of its results, and
searches again if a result was not current or the epoch changed meanwhile.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from weaviate.classes.query import Filter

from hopcite.core.errors import StoreError
from hopcite.core.records import Chunk, Document, EmbeddingStamp
from hopcite.store.weaviate.encoding import decode_chunk, decode_document
from hopcite.store.weaviate.objects import of_kind
from hopcite.store.weaviate.schema import Part, vector_name
from hopcite.store.weaviate.server import Row, Server, Where, holds

MAX_ATTEMPTS = 50


class Control(NamedTuple):
    epoch: str = ""
    generation: int = 0  # of the vectors: each reset starts another
    stamp: EmbeddingStamp | None = None

    @property
    def vector(self) -> str:
        return vector_name(self.generation)


class Head(NamedTuple):
    document: Document
    revision: str


class Found(NamedTuple):
    chunk: Chunk
    row: Row


Search = Callable[[Where, Control], list[list[Row]]]


class Visibility:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._last_control: Control | None = None

    def control(self) -> Control:
        rows = self._server.fetch(Part.STATE, of_kind("control"))
        values = {k: v for row in rows for k, v in json.loads(row.properties["payload"]).items()}
        stamp = EmbeddingStamp(*values["stamp"]) if "stamp" in values else None
        control = Control(values.get("epoch", ""), values.get("generation", 0), stamp)
        self._last_control = control
        return control

    def last_control(self) -> Control:
        return self._last_control or self.control()

    def heads(self, keys: Iterable[str]) -> dict[str, Head]:
        """The current documents, by the labels of their keys."""
        rows = (row.properties for row in self._server.fetch_any(Part.DOCUMENTS, "key", keys))
        return {row["key"]: Head(decode_document(row["payload"]), row["revision"]) for row in rows}

    def read(self, search: Search) -> list[list[Found]]:
        """Runs `search`, which must apply the filter it is given, until its view is whole."""
        control = self.last_control()
        pinned: dict[str, str | None] = {}
        for attempt in range(MAX_ATTEMPTS):
            results = search(_only_current(pinned), control)
            seen = {(r.properties["key"], r.properties["revision"]) for rs in results for r in rs}
            heads = self.heads({*pinned, *(key for key, _ in seen)})
            before, control = control, self.control()
            stale = {key for key, revision in seen if revision != _revision(heads, key)}
            replaced = any(was not in (None, _revision(heads, key)) for key, was in pinned.items())
            torn = control != before or replaced or stale & heads.keys()
            # Chunks without a document only take up places in the results: worth two more tries.
            if not torn and (not stale or attempt >= 2):
                return [
                    [_found(r, heads, control) for r in rows if r.properties["key"] not in stale]
                    for rows in results
                ]
            pinned = {key: _revision(heads, key) for key in {*pinned, *stale}}
        raise StoreError(f"The index at {self._server.url} keeps changing. Try again shortly.")

    def settled(self) -> Where:
        """Leaves out the chunks that writes under way, or cut short, have yet to show or delete."""
        notes = self._server.fetch(Part.STATE, of_kind("write"))
        keys = {key for note in notes for key in json.loads(note.properties["payload"])["keys"]}
        heads = self.heads(keys)
        return _only_current({key: _revision(heads, key) for key in keys})


def _revision(heads: Mapping[str, Head], key: str) -> str | None:
    return heads[key].revision if key in heads else None


def _only_current(revisions: Mapping[str, str | None]) -> Where:
    if not revisions:
        return None
    others = Filter.by_property("key").contains_none(list(revisions))
    current = [revision for revision in revisions.values() if revision]
    return others | holds("revision", current) if current else others


def _found(row: Row, heads: Mapping[str, Head], control: Control) -> Found:
    chunk = decode_chunk(row.properties["payload"], heads[row.properties["key"]].document)
    if vector := row.vector.get(control.vector):
        chunk.vector = np.array(vector, np.float32)
    return Found(chunk, row)
