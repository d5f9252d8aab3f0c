"""Merges result lists."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from hopcite.core.records import Chunk, Hit


def identity(chunk: Chunk) -> tuple[str, int]:
    """The same for the same passage in two copies of a file."""
    return chunk.document.digest, chunk.position


def interleave(lists: Iterable[Sequence[Hit]], k: int) -> list[Hit]:
    """Each list's first hit, then each one's second, and so on, without repeats."""
    merged: dict[tuple[str, int], Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*lists))):
        merged.setdefault(identity(hit.chunk), hit)
    return list(merged.values())[:k]
