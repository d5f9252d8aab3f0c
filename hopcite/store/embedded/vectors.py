"""Vectors as a mapped array of bytes, addressed by row. A row of zeros has no vector."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

_BLOCK_ROWS = 1024


class VectorFile:
    def __init__(self, file: Path, dimensions: int) -> None:
        self._file = file
        self._record = np.dtype([("scale", "<f4"), ("levels", "i1", (dimensions,))])
        count = file.stat().st_size // self._record.itemsize if file.exists() else 0
        self._rows = (
            np.asarray(np.memmap(file, self._record, "r", shape=count))
            if count
            else np.zeros(0, self._record)
        )

    def write(self, rows: Sequence[int], vectors: "Vectors") -> None:
        records = np.zeros(len(rows), self._record)
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
        levels = np.round(vectors / peaks * 127)
        lengths = np.linalg.norm(levels, axis=1)
        records["levels"] = levels
        records["scale"] = np.divide(1, lengths, where=lengths > 0, out=np.zeros_like(lengths))
        self._file.touch()
        with self._file.open("r+b") as file:
            for row, record in zip(rows, records, strict=True):
                file.seek(row * self._record.itemsize)
                file.write(record.tobytes())
            file.flush()
            os.fsync(file.fileno())

    def erase(self, rows: Sequence[int]) -> None:
        rows = [row for row in rows if row < len(self._rows)]
        self.write(rows, np.zeros((len(rows), *self._record["levels"].shape), np.float32))

    def read(self, row: int) -> "Vectors | None":
        if row >= len(self._rows) or not self._rows["scale"][row]:
            return None
        vector: Vectors = self._rows["levels"][row] * self._rows["scale"][row]
        return vector

    def search(
        self, queries: "Vectors", allowed: NDArray[np.int64] | None, hidden: list[int], limit: int
    ) -> list[list[tuple[int, float]]]:
        rows = np.arange(len(self._rows)) if allowed is None else allowed[allowed < len(self._rows)]
        rows = rows[(self._rows["scale"][rows] > 0) & ~np.isin(rows, hidden)]
        scores = np.zeros((len(queries), len(rows)), np.float32)
        for at in range(0, len(rows), _BLOCK_ROWS):
            block = self._rows["levels"][rows[at : at + _BLOCK_ROWS]].astype(np.float32)
            scores[:, at : at + _BLOCK_ROWS] = queries @ block.T
        scores *= self._rows["scale"][rows]
        return [[(int(rows[i]), float(line[i])) for i in _best(line, limit)] for line in scores]


def _best(scores: "Vectors", limit: int) -> NDArray[np.intp]:
    top = np.argpartition(-scores, limit)[:limit] if limit < len(scores) else np.arange(len(scores))
    return top[np.lexsort((top, -scores[top]))]
