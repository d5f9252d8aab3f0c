"""Fits the shipped scorers: python -m benchmarks.fit DATA INDEXES MODELS

MODELS receives the same scorers fitted without each fold and each family, for the reports.
"""

from functools import partial
from pathlib import Path

import hopcite.tools
from benchmarks import quoting
from benchmarks.bench import Bench, in_parallel
from benchmarks.boosting import fit_trees, save_trees
from benchmarks.folds import FOLDS
from benchmarks.rollouts import joined, roll_out, untrained

SHIPPED = Path(hopcite.tools.__file__).parent / "fitted"
FAMILY_WEIGHTS = {"musique": 1.5, "2wiki": 1.5, "hotpotqa": 1, "multihop_rag": 0.6}
SHAPES = {
    "chain": {"trees": 500, "depth": 6, "least_rows": 30, "rate": 0.06},
    "sentence": {"trees": 300, "depth": 6, "least_rows": 30, "rate": 0.04},
    "answer": {"trees": 300, "depth": 6, "least_rows": 30, "rate": 0.04},
    "relevant": {"trees": 250, "depth": 4, "least_rows": 25, "rate": 0.04},
    "complete": {"trees": 250, "depth": 4, "least_rows": 25, "rate": 0.04},
}


def fit(name, labelled, keep=lambda case: True, **shape):
    kept = [(case, examples) for case, examples in labelled if keep(case)]
    examples = joined([examples for _, examples in kept])
    if name == "chain":
        weights = [FAMILY_WEIGHTS[case.family] for case, own in kept for _ in own.labels]
        examples.weights = examples.weights * weights
    return fit_trees(examples, **SHAPES[name] | shape)


def fit_and_save(bench, name, labelled, families=()):
    def without(left_out):
        trees = fit(name, labelled, lambda case: left_out not in (case.fold, case.family))
        shipping = left_out is None
        save_trees(
            trees, SHIPPED / f"{name}.npz" if shipping else bench.scorer_file(left_out, name)
        )

    in_parallel(without, [None, *range(FOLDS), *families])
    print(f"{name}: {sum(len(examples.labels) for _, examples in labelled):,} rows", flush=True)


def fit_chain(bench, cases):
    """Learns from its own searches, each made by a scorer that has not seen the question."""

    def rolled(scorers, seed, case):
        retriever = bench.researcher(case.set_name).retriever
        return case, roll_out(case, retriever, scorers[case.fold % 2], seed)

    def halves(labelled):
        def half(parity):
            return fit("chain", labelled, lambda case: case.fold % 2 != parity, trees=200, rate=0.1)

        return in_parallel(half, range(2))

    cases = [case for case in cases if case.question.gold]
    first = in_parallel(partial(rolled, [untrained] * 2, 0), cases[::3])
    second = in_parallel(partial(rolled, halves(first), 1), cases)
    third = in_parallel(partial(rolled, halves(second), 2), cases)
    fit_and_save(bench, "chain", second + third, FAMILY_WEIGHTS)


def read_all(bench, cases):
    tasks = [(case, *each) for case in cases for each in quoting.situations_of(case)]
    readings = in_parallel(lambda task: quoting.read(*task, bench.retriever(task[0])), tasks)
    return [reading for reading in readings if reading.lines]


def fit_quoting(bench, readings):
    fit_and_save(bench, "sentence", [(r.case, quoting.sentence_examples(r)) for r in readings])
    fit_and_save(bench, "answer", [(r.case, quoting.answer_examples(r)) for r in readings])
    wholes = in_parallel(lambda r: quoting.whole_examples(r, bench.retriever(r.case)), readings)
    for name in ("relevant", "complete"):
        labelled = [(r.case, whole[name]) for r, whole in zip(readings, wholes, strict=True)]
        fit_and_save(bench, name, labelled)


def fitted_cases(bench):
    """A third of the sub-questions is enough to teach single hops."""
    cases = [case for case in bench.cases if case.fold is not None]
    return [case for at, case in enumerate(cases) if not case.derived or at % 3 == 0]


if __name__ == "__main__":
    bench = Bench(__doc__, only={"choices": ["chain", "quoting"]})
    if bench.options.only != "quoting":
        fit_chain(bench, fitted_cases(bench))
    if bench.options.only != "chain":
        fit_quoting(bench, read_all(bench, fitted_cases(bench)))
