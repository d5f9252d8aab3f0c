"""What every store offers. Calls are batched, and a scope applies before any limit.

A store may be used from many threads. The chunks it returns may be shared: do not change them.
Failures are raised as StoreError.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from hopcite.core.errors import StoreError
from hopcite.core.records import (
    Chunk,
    Counts,
    Document,
    EmbeddingStamp,
    FileState,
    Frequencies,
    Match,
    Revision,
    Scope,
    TextQuery,
)

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

FORMAT_VERSION = 1


class BusyError(StoreError):
    """Another writer holds the index. Trying again later may work."""


class Memo(NamedTuple):
    owner: str
    key: str
    value: str


class Store(Protocol):
    # Searching. Chunks come back with their vectors, where they have one.

    def search_text(self, queries: Sequence[TextQuery], scope: Scope) -> list[list[Match]]: ...

    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        """For each row of `vectors`, the nearest chunks, scored by cosine."""

    def frequencies(self, terms: Sequence[str], names: Sequence[str]) -> Frequencies: ...

    def chunks(self, ids: Sequence[str], scope: Scope) -> list[Chunk]:
        """In the order asked; those that are gone or out of scope are left out."""

    def neighbours(self, chunks: Sequence[Chunk], reach: int = 1) -> list[list[Chunk]]:
        """For each chunk, the others of its document within `reach` positions, in order."""

    # Listing

    def counts(self, scope: Scope) -> Counts: ...

    def documents(self, scope: Scope) -> Iterator[Document]: ...

    def revisions(self, keys: Sequence[str]) -> list[Revision]:
        """Whole documents, in the order asked; unknown keys are left out."""

    def files(self, within: Sequence[str] | None = None, troubled: bool = False) -> list[FileState]:
        """Files that are, or lie under, these paths; `troubled`: with a problem or warnings."""

    def unembedded(self, scope: Scope, limit: int) -> list[Chunk]: ...

    def embedding(self) -> EmbeddingStamp | None: ...

    def memos(self, keys: Sequence[str]) -> dict[str, str]: ...

    def all_memos(self) -> Iterator[Memo]: ...

    # Writing, inside `writing()`

    def writing(self) -> AbstractContextManager[None]:
        """Create the index if need be, and wait for or report a writer that would conflict.

        Re-entrant within a thread.
        """

    def put(self, revisions: Sequence[Revision], files: Sequence[FileState] = ()) -> None:
        """Add or replace documents, each visible whole or not at all, and only then `files`.

        Chunks that carry a vector keep it; the rest count as unembedded.
        """

    def remove(self, keys: Sequence[str] = (), files: Sequence[str] = ()) -> None:
        """Remove documents by key; and files by path, with their documents and memos."""

    def put_vectors(self, chunks: Sequence[Chunk], vectors: "Vectors") -> None:
        """Chunks that have been replaced in the meantime are passed over."""

    def reset_vectors(self, stamp: EmbeddingStamp) -> None:
        """Stamp the index with this model, and count every chunk as unembedded."""

    def put_memos(self, owner: str, values: Mapping[str, str], replace: bool = False) -> None:
        """Keep small texts by key until the file `owner` goes; `replace` drops its others.

        Several owners may hold one key.
        """

    def close(self) -> None: ...


def embeds_alike(first: Chunk, second: Chunk) -> bool:
    """Two chunks of one id have the same text, but what is embedded with it may have changed."""
    return (first.context, first.summary) == (second.context, second.summary)


def check_format(version: int, index: object) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"The index {index} has format {version}, and this hopcite reads format "
            f"{FORMAT_VERSION}. Upgrade hopcite."
        )


def check_dimensions(stamp: EmbeddingStamp | None, dimensions: int) -> None:
    if not stamp:
        raise StoreError("The index has no embedding model yet, so it cannot take vectors.")
    if stamp.dimensions != dimensions:
        raise StoreError(
            f"The index holds vectors of {stamp.dimensions} dimensions from {stamp.model}, not of "
            f"{dimensions}. To switch models, run: hopcite reembed"
        )
