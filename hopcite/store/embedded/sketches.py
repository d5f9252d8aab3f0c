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


class SketchFile(RecordFile):
    def __init__(self, path: Path, dimensions: int) -> None:
        self._shape = (dimensions + 1, BITS)  # the planes' normals, then their offsets
        super().__init__(path, _SKETCH, offset=4 * BITS * (dimensions + 1))

    def start(self, centre: Array) -> None:
        random, size = np.random.default_rng(0), max(BITS, len(centre))
        normals = np.linalg.qr(random.normal(size=(size, BITS)))[0][: len(centre)]
        self.path.write_bytes(np.vstack([normals, centre @ normals]).astype("<f4").tobytes())

    def sketch(self, vectors: Array) -> Array:
        sides = vectors @ self._planes[:-1] > self._planes[-1]
        return np.packbits(sides, axis=1).view("<u8")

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
        """For each query, about `size` rows whose sketches are nearest to its own."""
        if len(self._rows) <= size:
            return [self._rows] * len(queries)
        distances = np.empty((len(queries), len(self._rows)), np.uint16)
        sketches, at = self._file.sketch(queries)[:, :, None], 0
        for words in self._blocks:
            stop = at + words.shape[1]
            for sketch, line in zip(sketches, distances, strict=True):
                np.add.reduce(np.bitwise_count(words ^ sketch), 0, np.uint16, out=line[at:stop])
            at = stop
        return [self._rows[_least(line, size)] for line in distances]


def _least(distances: Array, size: int) -> Array:
    """Places of the `size` least, in order. A sample first rules out nearly all the others."""
    sample = distances[::_SAMPLE_STEP]
    rank = min(2 * size // _SAMPLE_STEP, len(sample) - 1)
    near = np.flatnonzero(distances <= np.partition(sample, rank)[rank])
    if len(near) < size:
        near = np.arange(len(distances))
    least: Array = np.sort(near[np.argpartition(distances[near], size - 1)[:size]])
    return least
