import numpy as np
import pytest

from hopcite.tools.scorer import LEADING_ROWS, Trees, shipped


def walked(trees, row):
    total = 0.0
    for features, thresholds, leaves in zip(
        trees.features, trees.thresholds, trees.leaves, strict=True
    ):
        node = 1
        while node < len(leaves):
            node = 2 * node + (row[features[node]] > thresholds[node])
        total += leaves[node - len(leaves)]
    return 1 / (1 + np.exp(-total))


@pytest.mark.parametrize("rows", [1, LEADING_ROWS, 3 * LEADING_ROWS])
def test_the_leading_rows_score_as_a_plain_walk_of_the_trees_does(rows):
    random = np.random.default_rng(rows)
    shape = (90, 8)
    trees = Trees(list("abcd"), random.integers(4, size=shape), *random.normal(0, 0.3, (2, *shape)))
    matrix = random.normal(size=(4, rows)).astype(np.float32)
    scores = trees(dict(zip("abcd", matrix, strict=True)))
    for at in np.argsort(-scores)[:LEADING_ROWS]:
        assert scores[at] == pytest.approx(walked(trees, matrix[:, at]), rel=1e-4)


@pytest.mark.parametrize("name", ["chain", "sentence", "answer", "relevant", "complete"])
def test_shipped_scorers_are_plain_arrays(name):
    trees = shipped(name)
    assert trees.features.max() < len(trees.names)
    assert np.isfinite(trees.leaves).all()
