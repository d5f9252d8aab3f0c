"""Sets of row numbers. A document's chunks take consecutive rows, so a set is a few spans."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

Span = tuple[int, int]  # rows from start up to stop
Scored = list[tuple[int, float]]  # rows and their scores, best first


class Rows:
    def __init__(self, spans: Iterable[Span]) -> None:
        """`spans` are in order and do not overlap."""
        self._edges: list[int] = []
        for start, stop in spans:
            if self._edges and self._edges[-1] == start:
                self._edges[-1] = stop
            elif start < stop:
                self._edges += (start, stop)
        self.spans = list(zip(self._edges[::2], self._edges[1::2], strict=True))
        self._count = sum(self._edges[1::2]) - sum(self._edges[::2])

    def __len__(self) -> int:
        return self._count

    def __contains__(self, row: int) -> bool:
        return bisect_right(self._edges, row) % 2 == 1

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(range(*span) for span in self.spans)

    def others(self, stop: int) -> "Rows":
        """The rows below `stop` that are not in this set."""
        edges = [0, *self._edges, stop]
        return Rows(zip(edges[::2], edges[1::2], strict=True))
