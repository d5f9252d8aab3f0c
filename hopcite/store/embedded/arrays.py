"""A file of fixed-size records, addressed by row. A row that was never written is all zeros."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_SCATTERED = 200  # rows of the file to each one wanted, past which it is not read through the map


class RecordFile:
    def __init__(self, path: Path, record: np.dtype[Any], offset: int = 0) -> None:
        self.path = path
        self.record = record
        self._offset = offset

    @cached_property
    def mapped(self) -> Array:
        try:
            count = (self.path.stat().st_size - self._offset) // self.record.itemsize
            if count > 0:
                return np.asarray(np.memmap(self.path, self.record, "r", self._offset, count))
        except FileNotFoundError:
            pass
        return np.zeros(0, self.record)

    def take(self, rows: Array) -> Array:
        """Touching a map brings in the pages around, so scattered rows are read one by one."""
        if not len(rows) or np.ptp(rows) < max(_SCATTERED * len(rows), _SCATTERED**2):
            return self.mapped.take(rows, axis=0)
        size, records = self.record.itemsize, []
        with self.path.open("rb", buffering=0) as file:
            for row in rows.tolist():
                file.seek(self._offset + row * size)
                records.append(file.read(size))
        return np.frombuffer(b"".join(records), self.record)

    def write(self, rows: Array, records: Array) -> None:
        """Not through the map, where a full disk would be a signal in place of an error."""
        if not len(rows):
            return
        self.path.touch()
        starts = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1).tolist()]
        with self.path.open("r+b") as file:
            for start, run in zip(starts, np.split(records, starts[1:]), strict=True):
                file.seek(self._offset + int(rows[start]) * self.record.itemsize)
                file.write(run.tobytes())
            file.flush()
            os.fsync(file.fileno())
        self.__dict__.pop("mapped", None)

    def erase(self, rows: Array) -> None:
        rows = rows[rows < len(self.mapped)]
        self.write(rows, np.zeros(len(rows), self.record))
