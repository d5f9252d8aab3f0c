"""Recall under a given plan: python -m benchmarks.plans DATA INDEXES MODELS

Each sub-question is searched as the research graph searches it, and the results are merged in
turn into one list. MuSiQue's plan is an oracle's: it holds the gold answers of earlier steps.
"""

from statistics import fmean

from benchmarks.bench import Bench
from benchmarks.folds import sub_questions
from benchmarks.sets import SETS
from hopcite.core.records import EVERYTHING
from hopcite.core.types import Passage
from hopcite.evaluation.configurations import CONFIGURATIONS
from hopcite.evaluation.metrics import retrieval_scores
from hopcite.tools.fusion import interleave
from hopcite.tools.scope import narrow

SEARCHES = {
    "full": lambda retriever, *search: retriever.search(*search, chained=False),
    "hybrid": CONFIGURATIONS["hybrid"],
}


def plan_of(record):
    if "planned_searches" in record:
        return [(search["query"], search["files"]) for search in record["planned_searches"]]
    return [(step.question, None) for step in sub_questions(record)]


def scores(bench, search, case, record):
    retriever, k = bench.retriever(case), SETS[case.set_name].k
    lists = [
        search(retriever, words, narrow(retriever.store, EVERYTHING, only=files), k)
        for words, files in plan_of(record)
    ]
    return retrieval_scores(list(map(Passage.of, interleave(lists, k))), case.question.gold)


if __name__ == "__main__":
    bench = Bench(__doc__)
    for name in ("financebench", "musique"):
        cases = [case for case in bench.cases if case.set_name == name and not case.derived]
        pairs = list(zip(cases, SETS[name].records(bench.options.data), strict=True))
        for label, search in SEARCHES.items():
            rows = [scores(bench, search, *pair) for pair in pairs]
            recall, whole = (100 * fmean(row[m] for row in rows) for m in ("recall", "all"))
            print(f"{name} @{SETS[name].k} | {label} {recall:.1f} / {whole:.1f}", flush=True)
