"""Fits boosted trees with LightGBM, and lays them out as the arrays that hopcite evaluates."""

import lightgbm
import numpy as np

from hopcite.tools.scorer import Trees


def fit_trees(examples, *, trees, depth, least_rows, rate):
    parameters = {
        "objective": "binary",
        "learning_rate": rate,
        "max_depth": depth,
        "num_leaves": min(2**depth, 40),
        "min_data_in_leaf": least_rows,
        "feature_fraction": 0.3,
        "lambda_l2": 10,
        "max_bin": 63,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 0,
        "num_threads": 1,
        "verbose": -1,
    }
    dataset = lightgbm.Dataset(examples.rows, examples.labels, weight=examples.weights)
    booster = lightgbm.train(parameters, dataset, trees)
    dumped = booster.dump_model()["tree_info"]
    shape = (len(dumped), 2**depth)
    fitted = Trees(
        examples.names,
        np.zeros(shape, np.int32),
        np.full(shape, np.inf, np.float32),
        np.zeros(shape, np.float32),
    )

    def lay(tree, node, at):
        if at >= shape[1]:
            fitted.leaves[tree, at - shape[1]] = node["leaf_value"]
        elif "leaf_value" in node:
            lay(tree, node, 2 * at)
        else:
            fitted.features[tree, at] = node["split_feature"]
            fitted.thresholds[tree, at] = node["threshold"]
            lay(tree, node["left_child"], 2 * at)
            lay(tree, node["right_child"], 2 * at + 1)

    for tree, info in enumerate(dumped):
        lay(tree, info["tree_structure"], 1)
    return fitted


def save_trees(trees, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, **vars(trees))
