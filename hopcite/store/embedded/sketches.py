"""A few bits for each vector, by which a large index is cut to a shortlist for exact scoring.

A bit says on which side of a random plane through the vectors' centre a vector lies, so vectors
at a small angle differ in few bits. Unlike a graph, this needs no upkeep as rows come and go, and
works alike under any scope. The file holds the planes, then a sketch for each row.
"""

from functools import cached_property
from pathlib import Path

import numpy as np

from hopcite.store.embedded.arrays import Array, RecordFile

BITS = 384
_SKETCH = np.dtype(("<u8", BITS // 64))
_BLOCK_ROWS = 16_384  # fits the processor's cache
_SAMPLE_STEP = 13
_LONGLIST = 12  # times the shortlist
# Angles around the centre rank as cosines do when the query is moved by this share of the way:
# the usual cosine, around the centre, between a query and its neighbours.
_QUERY_CENTRING = 0.4
_BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(np.float32)


class SketchFile(RecordFile):
    def __init__(self, path: Path, dimensions: int) -> None:
        self._shape = (dimensions + 1, BITS)  # the planes' normals, then their offsets
        super().__init__(path, _SKETCH, offset=4 * BITS * (dimensions + 1))

    def start(self, centre: Array) -> None:
        random, size = np.random.default_rng(0), max(BITS, len(centre))
        normals = np.linalg.qr(random.normal(size=(size, BITS)))[0][: len(centre)]
        self.path.write_bytes(np.vstack([normals, centre @ normals]).astype("<f4").tobytes())

    def heights(self, vectors: Array, centring: float) -> Array:
        """How far above each plane each vector lies."""
        heights: Array = vectors @ self._planes[:-1] - centring * self._planes[-1]
        return heights

    def sketch(self, vectors: Array) -> Array:
        return _packed(self.heights(vectors, 1))

    @cached_property
    def _planes(self) -> Array:
        return np.fromfile(self.path, "<f4", self._shape[0] * BITS).reshape(self._shape)


class Shortlister:
    """Holds the sketches of some rows, word by word, which numpy compares fastest."""

    def __init__(self, file: SketchFile, rows: Array) -> None:
        self._file = file
        self._blocks: list[Array] = []
        kept = [rows[:0]]
        rows = rows[rows < len(file.mapped)]
        for at in range(0, len(rows), _BLOCK_ROWS):
            some = rows[at : at + _BLOCK_ROWS]
            words = file.mapped.take(some, axis=0).T.copy()
            if not (present := np.bitwise_or.reduce(words) != 0).all():
                some, words = some[present], words.compress(present, axis=1)
            self._blocks.append(words)
            kept.append(some)
        self._rows = np.concatenate(kept)

    def shortlists(self, queries: Array, size: int) -> list[Array]:
        """For each query, the `size` likeliest rows, in order."""
        heights = self._file.heights(queries, _QUERY_CENTRING)
        longlists = self._longlists(_packed(heights), _LONGLIST * size)
        return [self._cut(*pair, size) for pair in zip(longlists, heights, strict=True)]

    def _cut(self, rows: Array, heights: Array, size: int) -> Array:
        """The query's heights say more than its bits, but cost more to compare."""
        if len(rows) > size:
            by_byte = heights.reshape(-1, 8) @ _BYTE_BITS
            sketches = self._file.mapped.take(rows, axis=0).view(np.uint8)
            scores = sum(map(np.take, by_byte, sketches.T))
            rows = rows[np.argpartition(-scores, size)[:size]]
        return np.sort(rows)

    def _longlists(self, queries: Array, size: int) -> list[Array]:
        """For each query's sketch, the rows whose own differ from it in the fewest bits."""
        if len(self._rows) <= size:
            return [self._rows] * len(queries)
        distances = np.empty((len(queries), len(self._rows)), np.uint16)
        at = 0
        for words in self._blocks:
            stop = at + words.shape[1]
            for sketch, line in zip(queries[:, :, None], distances, strict=True):
                np.add.reduce(np.bitwise_count(words ^ sketch), 0, np.uint16, out=line[at:stop])
            at = stop
        return [self._rows[_least(line, size)] for line in distances]


def _packed(heights: Array) -> Array:
    return np.packbits(heights > 0, axis=1).view("<u8")


def _least(distances: Array, size: int) -> Array:
    """Places of the `size` least. A sample first rules out nearly all the others."""
    sample = distances[::_SAMPLE_STEP]
    rank = min(2 * size // _SAMPLE_STEP, len(sample) - 1)
    near = np.flatnonzero(distances <= np.partition(sample, rank)[rank])
    if len(near) < size:
        near = np.arange(len(distances))
    least: Array = near[np.argpartition(distances[near], size - 1)[:size]]
    return least
