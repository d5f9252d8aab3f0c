"""Fills in the vectors of chunks whose text is already indexed."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hopcite.core.errors import StoreError
from hopcite.core.events import Listener, Notice, Progress
from hopcite.core.records import Chunk, EmbeddingStamp, Scope
from hopcite.ingest.revision import embedding_text
from hopcite.models.protocols import Embedder
from hopcite.store.protocol import BusyError, Store

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

FIRST_BATCH = 64
LARGEST_BATCH = 4_096
BATCH_SECONDS = 3.0  # batches grow until they take this long: a crash loses little
REMEMBERED_VECTORS = 20_000  # so that copies and boilerplate are embedded once


def stamp_of(embedder: Embedder) -> EmbeddingStamp:
    return EmbeddingStamp(embedder.name, embedder.dimensions)


def check_stamp(store: Store, embedder: Embedder) -> None:
    """Stamps a new index, and refuses to mix two models' vectors in an old one."""
    stamp, wanted = store.embedding(), stamp_of(embedder)
    if stamp is None:
        store.reset_vectors(wanted)
    elif stamp != wanted:
        raise StoreError(
            f"The index was embedded with {stamp.model} ({stamp.dimensions} dimensions), not "
            f"{wanted.model} ({wanted.dimensions}). Run: hopcite reembed --embedder {wanted.model}"
        )


def embed_scope(store: Store, embedder: Embedder, scope: Scope, listener: Listener) -> None:
    """Embeds all that lacks a vector."""
    total, done, size = store.counts(scope).unembedded, 0, FIRST_BATCH
    remembered: dict[str, Vectors] = {}
    listener(Progress(stage="embedding", done=0, total=total))
    while chunks := store.unembedded(scope, size):
        started = time.monotonic()
        try:
            embed_chunks(store, embedder, chunks, remembered)
        except BusyError:  # the lock is free between batches, and another writer has taken it
            listener(Notice(text="Waiting for another process that is writing to the index."))
            continue
        if time.monotonic() - started < BATCH_SECONDS:
            size = min(2 * size, LARGEST_BATCH)
        if len(remembered) > REMEMBERED_VECTORS:
            remembered.clear()
        done += len(chunks)
        listener(Progress(stage="embedding", done=done, total=max(total, done)))


def embed_chunks(
    store: Store, embedder: Embedder, chunks: Sequence[Chunk], remembered: "dict[str, Vectors]"
) -> None:
    import numpy as np

    texts = [embedding_text(chunk) for chunk in chunks]
    if new := [text for text in dict.fromkeys(texts) if text not in remembered]:
        remembered.update(zip(new, embedder.embed_passages(new), strict=True))
    with store.writing():
        check_stamp(store, embedder)
        store.put_vectors(chunks, np.stack([remembered[text] for text in texts]))
