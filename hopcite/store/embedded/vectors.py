"""Vectors, a byte to a dimension, and the search for the nearest of them."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from hopcite.store.embedded.arrays import Array, RecordFile
from hopcite.store.embedded.folder import DamageError
from hopcite.store.embedded.rows import Rows, Scored
from hopcite.store.embedded.sketches import Shortlister, SketchFile

EXACT_ROWS = 20_000  # up to here every vector in scope is scored
SHORTLIST_ROWS = 800
_SHORTLIST_PER_RESULT = 10
_BLOCK_ROWS = 8_192
_CENTRE_ROWS = 20_000
Loaded = tuple[Array, Array]  # the rows that have a vector, and their vectors


class VectorIndex:
    def __init__(self, vectors: Path, sketches: Path | None, dimensions: int) -> None:
        record = np.dtype([("scale", "<f4"), ("levels", "i1", (dimensions,))])  # scale 0: none
        self._dimensions = dimensions
        self._file = RecordFile(vectors, record)
        self._sketches = SketchFile(sketches, dimensions) if sketches else None
        self._searches: dict[Rows, Shortlister | Loaded] = {}

    def read(self, rows: Sequence[int]) -> list[Array | None]:
        held, vectors = self._load(np.array(rows, np.intp))
        found = dict(zip(held.tolist(), vectors, strict=True))
        return [found.get(row) for row in rows]

    def require(self, row: int) -> None:
        """Raises unless the files reach to this row, which has been embedded."""
        for file in filter(None, [self._file, self._sketches]):
            if row >= len(file.mapped):
                raise DamageError(file.path)

    def search(self, queries: Array, rows: Rows, limit: int) -> list[Scored]:
        prepared = self._prepared(rows)
        candidates: Iterator[Loaded]
        if isinstance(prepared, Shortlister):
            size = max(SHORTLIST_ROWS, _SHORTLIST_PER_RESULT * limit)
            candidates = map(self._load, prepared.shortlists(queries, size))
        else:
            candidates = repeat(prepared)
        pairs = zip(queries, candidates, strict=False)
        return [_best(held, vectors @ query, limit) for query, (held, vectors) in pairs]

    def write(self, rows: Sequence[int], vectors: Array) -> None:
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
        levels = np.round(vectors * (127 / peaks))
        lengths = np.linalg.norm(levels, axis=1)
        records = np.zeros(len(rows), self._file.record)
        records["levels"] = levels
        records["scale"] = np.divide(1, lengths, where=lengths > 0, out=np.zeros_like(lengths))
        self._file.write(np.array(rows), records)
        if self._sketches:
            self._sketches.write(np.array(rows), self._sketches.sketch(vectors))

    def erase(self, rows: Rows) -> None:
        for file in filter(None, [self._file, self._sketches]):
            file.erase(_array(rows))

    def write_sketches(self, path: Path) -> None:
        """Sketches every vector afresh, around the centre that they have now."""
        embedded = np.flatnonzero(self._file.mapped["scale"])
        _, sample = self._load(embedded[:: 1 + len(embedded) // _CENTRE_ROWS])
        sketches = SketchFile(path, self._dimensions)
        sketches.start(sample.sum(axis=0) / max(len(sample), 1))
        for held, vectors in self._blocks(embedded):
            sketches.write(held, sketches.sketch(vectors))

    def _prepared(self, rows: Rows) -> Shortlister | Loaded:
        """The last few scopes are kept, since one question searches each many times."""
        prepared = self._searches.pop(rows, None)
        if prepared is None and self._sketches and len(rows) > EXACT_ROWS:
            prepared = Shortlister(self._sketches, _array(rows))
        self._searches = dict(list(self._searches.items())[-3:])
        self._searches[rows] = prepared or self._load(_array(rows))
        return self._searches[rows]

    def _blocks(self, rows: Array) -> Iterator[Loaded]:
        return (self._load(rows[at : at + _BLOCK_ROWS]) for at in range(0, len(rows), _BLOCK_ROWS))

    def _load(self, rows: Array) -> Loaded:
        rows = rows[rows < len(self._file.mapped)]
        records = self._file.take(rows)
        if not (held := records["scale"] > 0).all():
            rows, records = rows[held], records[held]
        vectors = records["levels"].astype(np.float32)
        vectors *= records["scale"][:, None]
        return rows, vectors


def _array(rows: Rows) -> Array:
    starts, stops = np.array(rows.spans, np.intp).reshape(-1, 2).T
    sizes = stops - starts
    return np.arange(len(rows)) + np.repeat(stops - np.cumsum(sizes), sizes)


def _best(rows: Array, scores: Array, limit: int) -> Scored:
    top = np.argpartition(-scores, limit)[:limit] if limit < len(scores) else np.arange(len(scores))
    top = top[np.lexsort((top, -scores[top]))]
    return list(zip(rows[top].tolist(), scores[top].tolist(), strict=True))
