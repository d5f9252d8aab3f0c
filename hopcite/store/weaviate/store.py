"""A store that keeps everything in Weaviate. Several writers may work at once."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from uuid import uuid4

from tenacity import Retrying, retry_if_exception, stop_before_delay, wait_random_exponential
from weaviate.classes.query import Filter
from weaviate.exceptions import WeaviateBaseError, WeaviateBatchError

from hopcite.core.errors import StoreError
from hopcite.core.records import Chunk, EmbeddingStamp, FileState, Revision
from hopcite.store.batching import batched
from hopcite.store.protocol import check_dimensions, embeds_alike
from hopcite.store.weaviate import objects
from hopcite.store.weaviate.objects import label, labels, of_kind, state_record
from hopcite.store.weaviate.reading import WeaviateReader, reported
from hopcite.store.weaviate.schema import Part, add_vectors
from hopcite.store.weaviate.server import BATCH_OBJECTS, holds, is_refusal
from hopcite.store.weaviate.visibility import Control

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

PATIENCE_SECONDS = 90.0  # a failed write is repeated for this long, which covers a restart
ABANDONED_SECONDS = 15 * 60


class WeaviateStore(WeaviateReader):
    _expected: EmbeddingStamp | None = None  # the model whose vectors this writer is given

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._server.reporting():
            self._server.create()
            self._expected = self._visibility.control().stamp
            self._clear_abandoned_writes()
        yield

    @reported
    def put(self, revisions: Sequence[Revision], files: Sequence[FileState] = ()) -> None:
        latest = {label(revision.document.key): revision for revision in revisions}
        for group in batched(latest.items(), BATCH_OBJECTS):
            self._change(list(dict(group)), partial(self._put, dict(group)))
        _patiently(lambda: self._server.write(Part.STATE, map(objects.file_record, files)))

    @reported
    def remove(self, keys: Sequence[str] = (), files: Sequence[str] = ()) -> None:
        # A file's state is dropped last, so that the next sync finishes a removal cut short.
        owned = self._server.fetch_any(Part.DOCUMENTS, "owner", labels(files))
        doomed = {*labels(keys), *(row.properties["key"] for row in owned)}
        for group in batched(doomed, BATCH_OBJECTS):
            self._change(group, partial(self._remove, group))
        _patiently(lambda: self._server.delete_any(Part.STATE, "owner", labels(files)))

    @reported
    def put_vectors(self, chunks: Sequence[Chunk], vectors: "Vectors") -> None:
        embedded = [replace(c, vector=vector) for c, vector in zip(chunks, vectors, strict=True)]
        for group in batched(embedded, BATCH_OBJECTS):
            keys = labels({chunk.document.key for chunk in group})
            self._change(keys, partial(self._put_vectors, group, keys))

    @reported
    def reset_vectors(self, stamp: EmbeddingStamp) -> None:
        generation = self._visibility.control().generation + 1
        add_vectors(self._server.collection(Part.CHUNKS), generation)
        self._set_control("stamp", stamp=stamp, generation=generation)
        self._expected = stamp

    @reported
    def put_memos(self, owner: str, values: Mapping[str, str], replace: bool = False) -> None:
        def write() -> None:
            if replace:
                self._server.delete(Part.STATE, of_kind("memo") & holds("owner", [label(owner)]))
            memos = (state_record("memo", k, (owner, k, v), owner) for k, v in values.items())
            self._server.write(Part.STATE, memos)

        _patiently(write)

    def _change(self, keys: list[str], change: Callable[[], None]) -> None:
        """Keeps a note of the documents being changed until they have no stray chunks."""
        name = uuid4().hex
        note = state_record("write", name, {"name": name, "keys": keys, "since": time.time()})

        def attempt() -> None:
            self._server.write(Part.STATE, [note])
            change()
            self._drop_note(name)

        _patiently(attempt)

    def _put(self, revisions: Mapping[str, Revision]) -> None:
        control = self._control_for([c for r in revisions.values() for c in r.chunks])
        named = [(objects.revision_label(revision), revision) for revision in revisions.values()]
        chunks = (
            record
            for name, revision in named
            for record in objects.chunk_records(*revision, name, control.generation)
        )
        self._server.write(Part.CHUNKS, chunks)
        if self._server.count(Part.DOCUMENTS, holds("key", list(revisions))):
            self._set_control("epoch", epoch=uuid4().hex)
        heads = (objects.document_record(revision.document, name) for name, revision in named)
        self._server.write(Part.DOCUMENTS, heads)
        self._delete_strays(list(revisions))
        # Two writers of one document may have deleted each other's chunks, or a replica that lags
        # may have made them look stray. The writer that sees so writes again.
        current = self._visibility.heads(revisions).values()
        expected = sum(head.document.chunk_count for head in current)
        names = [head.revision for head in current]
        if (
            len(names) < len(revisions)
            or self._server.count(Part.CHUNKS, holds("revision", names)) < expected
        ):
            raise WeaviateBatchError("chunks went missing while they were written")

    def _remove(self, keys: list[str]) -> None:
        self._server.delete(Part.DOCUMENTS, holds("key", keys))
        self._delete_strays(keys)

    def _put_vectors(self, chunks: Sequence[Chunk], keys: list[str]) -> None:
        control = self._control_for(chunks)
        given = {chunk.id: chunk for chunk in chunks}
        groups: dict[str, list[Chunk]] = defaultdict(list)
        for stored, row in self._holding("passage", labels(given)):
            chunk = given[stored.id]
            if embeds_alike(stored, chunk):
                groups[row.properties["revision"]].append(replace(stored, vector=chunk.vector))
        records = (
            record
            for name, group in groups.items()
            for record in objects.chunk_records(group[0].document, group, name, control.generation)
        )
        self._server.write(Part.CHUNKS, records)
        self._delete_strays(keys)

    def _control_for(self, chunks: Sequence[Chunk]) -> Control:
        control = self._visibility.control()
        for size in {len(chunk.vector) for chunk in chunks if chunk.vector is not None}:
            if self._expected not in (None, control.stamp):
                raise StoreError("Another writer changed the index's embedder. Run this again.")
            check_dimensions(control.stamp, size)
        return control

    def _set_control(self, name: str, **values: object) -> None:
        self._server.write(Part.STATE, [state_record("control", name, values)])

    def _delete_strays(self, keys: list[str]) -> None:
        current = [head.revision for head in self._visibility.heads(keys).values()]
        strays = holds("key", keys)
        if current:
            strays &= Filter.by_property("revision").contains_none(current)
        self._server.delete(Part.CHUNKS, strays)

    def _drop_note(self, name: str) -> None:
        self._server.delete(Part.STATE, of_kind("write") & holds("key", [label(name)]))

    def _clear_abandoned_writes(self) -> None:
        for row in self._server.fetch(Part.STATE, of_kind("write")):
            note = json.loads(row.properties["payload"])
            if time.time() - note["since"] > ABANDONED_SECONDS:
                self._delete_strays(note["keys"])
                self._drop_note(note["name"])


def _patiently(write: Callable[[], None]) -> None:
    """Every write may be repeated safely."""
    Retrying(
        retry=retry_if_exception(lambda e: isinstance(e, WeaviateBaseError) and not is_refusal(e)),
        wait=wait_random_exponential(0.1, max=5),
        stop=stop_before_delay(PATIENCE_SECONDS),
        reraise=True,
    )(write)
