"""Puts scores on scales that mean the same in any corpus and store."""

import numpy as np

from hopcite.tools.question import Array

Features = dict[str, Array | float]  # a plain number stands for a column of it

_ORDINARY_RANK = 20
_TINY = 1e-6


def share(values: Array, whole: float | Array) -> Array:
    shares: Array = values / np.maximum(whole, _TINY)
    return shares


def of_best(values: Array) -> Array:
    return share(values, values.max(axis=0))


def ranks(scores: Array) -> Array:
    order: Array = np.argsort(np.argsort(-scores, axis=0, kind="stable"), axis=0)
    return order


def relative(scores: Array) -> Array:
    """1 for the best and 0 for an ordinary one, whatever the embedder's range."""
    ordered = np.sort(scores, axis=0)
    ordinary = ordered[max(0, len(scores) - _ORDINARY_RANK)]
    return share(scores - ordinary, ordered[-1] - ordinary)
