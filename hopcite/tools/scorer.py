"""Boosted trees, kept as plain arrays and evaluated with numpy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Protocol

import numpy as np

from hopcite.tools.question import Array

SCREENING_TREES = 60
LEADING_ROWS = 48


class Scorer(Protocol):
    def __call__(self, features: Mapping[str, Array | float]) -> Array:
        """A probability for each row. A plain number stands for a column of it."""


Scorers = Callable[[str], Scorer]  # by name


def as_matrix(features: Mapping[str, Array | float], names: list[str]) -> Array:
    """A row a feature."""
    matrix = np.empty((len(names), max(np.size(v) for v in features.values())), np.float32)
    for row, name in zip(matrix, names, strict=True):
        row[:] = features[name]
    return matrix


@dataclass
class Trees:
    """Full binary trees of one depth: node i has the children 2i and 2i + 1, and the root is 1."""

    names: list[str]
    features: Array  # trees by nodes
    thresholds: Array
    leaves: Array

    def __call__(self, features: Mapping[str, Array | float]) -> Array:
        """The first trees score every row, and the others only the rows that lead after those."""
        matrix = as_matrix(features, self.names)
        logits = self._sum(matrix, slice(SCREENING_TREES))
        order = np.argsort(-logits, kind="stable")
        leading, others = order[:LEADING_ROWS], order[LEADING_ROWS:]
        logits[leading] += self._sum(matrix[:, leading], slice(SCREENING_TREES, None))
        if len(others):
            logits[others] += logits[leading].min() - logits[others[0]] - 1
        probabilities: Array = 1 / (1 + np.exp(-logits))
        return probabilities

    def _sum(self, matrix: Array, trees: slice) -> Array:
        thresholds, leaves = self.thresholds[trees], self.leaves[trees]
        count, width = leaves.shape
        rows = np.arange(matrix.shape[1])
        values, offsets = matrix.ravel(), self.features[trees].astype(np.intp) * len(rows)
        base = np.arange(count)[:, None] * width
        nodes = np.ones((count, len(rows)), np.intp)
        for _ in range(width.bit_length() - 1):
            at = nodes + base
            nodes += nodes + (values.take(offsets.take(at) + rows) > thresholds.take(at))
        sums: Array = leaves.take(nodes + base - width).sum(axis=0)
        return sums


def load_trees(file: Traversable) -> Trees:
    with file.open("rb") as opened:
        arrays = np.load(opened, allow_pickle=False)
        tables = (arrays[table] for table in ("features", "thresholds", "leaves"))
        return Trees(arrays["names"].tolist(), *tables)


@cache
def shipped(name: str) -> Trees:
    return load_trees(files("hopcite.tools") / f"fitted/{name}.npz")
