"""Boosted trees, kept as plain arrays and evaluated with numpy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Protocol

import numpy as np

from hopcite.tools.question import Array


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
        matrix = as_matrix(features, self.names)
        trees, width = self.leaves.shape
        rows = np.arange(matrix.shape[1], dtype=np.int32)
        offsets = self.features * np.int32(len(rows))
        base = np.arange(trees, dtype=np.int32)[:, None] * width
        nodes = np.ones((trees, len(rows)), np.int32)
        for _ in range(width.bit_length() - 1):
            at = nodes + base
            nodes += nodes + (matrix.take(offsets.take(at) + rows) > self.thresholds.take(at))
        probabilities: Array = 1 / (1 + np.exp(-self.leaves.take(nodes + base - width).sum(axis=0)))
        return probabilities


@cache
def shipped(name: str) -> Trees:
    with files("hopcite.tools").joinpath(f"fitted/{name}.npz").open("rb") as file:
        arrays = np.load(file, allow_pickle=False)
        tables = (arrays[table] for table in ("features", "thresholds", "leaves"))
        return Trees(arrays["names"].tolist(), *tables)
