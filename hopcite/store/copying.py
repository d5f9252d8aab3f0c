"""Copies an index between stores, with its vectors and summaries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hopcite.core.errors import StoreError
from hopcite.core.events import Listener, Progress, ignore
from hopcite.core.records import EVERYTHING, Counts, Document
from hopcite.store.protocol import Store

BATCH_CHUNKS = 2_000


def copy_index(source: Store, destination: Store, listener: Listener = ignore) -> Counts:
    """Adds to `destination`, replacing documents of the same key. Returns what was copied.

    A copy that was cut short can be run again.
    """
    stamp = source.embedding()
    # Listed first: a file that changes during the copy is then read again by the next ingest.
    files = source.files()
    documents = list(source.documents(EVERYTHING))
    total = sum(document.chunk_count for document in documents)
    done = unembedded = 0
    with destination.writing():
        if stamp and (theirs := destination.embedding()) != stamp:
            if theirs and destination.counts(EVERYTHING).chunks:
                raise StoreError(
                    f"The destination was embedded with {theirs.model}, not {stamp.model}. "
                    "Copy to a new index, or run hopcite reembed on one of the two."
                )
            destination.reset_vectors(stamp)
        for keys in _batches(documents):
            revisions = source.revisions(keys)
            destination.put(revisions)
            chunks = [chunk for revision in revisions for chunk in revision.chunks]
            done += len(chunks)
            unembedded += sum(chunk.vector is None for chunk in chunks)
            listener(Progress(stage="copying", done=done, total=total))
        _drop_replaced_records(destination, [file.path for file in files], documents)
        memos: dict[str, dict[str, str]] = defaultdict(dict)
        for memo in source.all_memos():
            memos[memo.owner][memo.key] = memo.value
        for owner, values in memos.items():
            destination.put_memos(owner, values)
        destination.put([], files)
    return Counts(len(documents), done, unembedded)


def _drop_replaced_records(store: Store, paths: list[str], copied: Sequence[Document]) -> None:
    """An older copy of a file may have held records that it no longer has."""
    files, kept = set(paths), {document.key for document in copied}
    store.remove(
        [d.key for d in store.documents(EVERYTHING) if d.path in files and d.key not in kept]
    )


def _batches(documents: Sequence[Document]) -> Iterator[list[str]]:
    keys: list[str] = []
    chunks = 0
    for document in documents:
        keys.append(document.key)
        chunks += document.chunk_count
        if chunks >= BATCH_CHUNKS:
            yield keys
            keys, chunks = [], 0
    if keys:
        yield keys
