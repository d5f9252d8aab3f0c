"""Recall of `search` beside the baselines: python -m benchmarks.retrieval DATA INDEXES MODELS

Every question is searched with scorers that were fitted without it.
"""

from dataclasses import replace
from statistics import fmean

from benchmarks.bench import Bench, in_parallel
from benchmarks.sets import SETS, SHARED
from hopcite.core.records import EVERYTHING
from hopcite.core.types import Passage
from hopcite.evaluation.configurations import CONFIGURATIONS, FULL
from hopcite.evaluation.metrics import paired_interval, retrieval_scores

REPORTED = [name for name in SETS if not name.endswith(("_sentences", "_sentences_untitled"))]
BASELINES = ["keyword", "vector", "hybrid", "reranked"]
UNSEEN = "set-left-out"


def searched(bench, configuration, case):
    retriever = bench.retriever(case)
    if configuration == UNSEEN and case.fold is not None:
        retriever = replace(retriever, scorers=bench.scorers(case.family))
    if configuration == SHARED:
        retriever = replace(retriever, store=bench.researcher(SHARED).store)
    search = CONFIGURATIONS.get(configuration, CONFIGURATIONS[FULL])
    hits = search(retriever, case.question.question, EVERYTHING, SETS[case.set_name].k)
    passages = [Passage.of(hit) for hit in hits]
    chars = fmean([len(passage.text) for passage in passages] or [0])
    return retrieval_scores(passages, case.question.gold) | {"chars": chars}


def report(bench, name, configurations):
    cases = [c for c in bench.cases if c.set_name == name and c.question.gold and not c.derived]
    if SETS[name].untitled:  # its corpus is in the shared index with its titles
        configurations = [each for each in configurations if each != SHARED]
    tasks = [(configuration, case) for configuration in configurations for case in cases]
    scores = iter(in_parallel(lambda task: searched(bench, *task), tasks))
    rows = {configuration: [next(scores) for _ in cases] for configuration in configurations}
    recalls = {configuration: [row["recall"] for row in own] for configuration, own in rows.items()}
    cells = [
        f"{configuration} "
        + " / ".join(f"{100 * fmean(r[m] for r in own):.1f}" for m in ("recall", "all"))
        for configuration, own in rows.items()
    ]
    if FULL in rows:
        cells.append(f"{fmean(row['chars'] for row in rows[FULL]):.0f} characters a passage")
    if FULL in rows and (baselines := rows.keys() & BASELINES):
        best = max(baselines, key=lambda baseline: fmean(recalls[baseline]))
        low, high = paired_interval(recalls[FULL], recalls[best])
        cells.append(f"lead over {best} {100 * low:.1f} to {100 * high:.1f}")
    print(f"{name} ({len(cases)}) @{SETS[name].k} | " + " | ".join(cells), flush=True)


if __name__ == "__main__":
    bench = Bench(
        __doc__,
        sets={"nargs": "+", "default": REPORTED},
        configurations={"nargs": "+", "default": [*CONFIGURATIONS, UNSEEN, SHARED]},
    )
    for name in bench.options.sets:
        report(bench, name, bench.options.configurations)
