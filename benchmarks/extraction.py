"""Extractive `ask`, cross-validated: python -m benchmarks.extraction DATA INDEXES MODELS"""

from collections import defaultdict
from unittest.mock import patch

from benchmarks import situations
from benchmarks.bench import Bench, in_parallel
from hopcite import Researcher
from hopcite.core.records import EVERYTHING
from hopcite.evaluation.metrics import answer_scores, contains
from hopcite.evaluation.runner import mean_scores
from hopcite.tools.baselines import reranked_search
from hopcite.tools.evidence import MAX_WORDS
from hopcite.tools.lines import lines_of

SETS = ["2wiki", "hotpotqa", "musique", "hotpotqa_sentences", "multihop_rag", "financebench"]
WIKIPEDIA = SETS[:3]
BASELINE_PASSAGES = 5


def asked(bench, case, situation):
    researcher, retriever = bench.researcher(case.set_name), bench.retriever(case)
    scope = situations.scope_for(case, situation, retriever.store)
    with patch.object(Researcher, "retriever", retriever):
        answer = researcher.ask(case.question.question, scope=scope)
    scores = {status: float(answer.status == status) for status in ("partial", "not_found")}
    scores["either"] = scores["partial"] + scores["not_found"]
    if situation == situations.WHOLE and case.question.answerable:
        measured = answer_scores(answer, case.question)
        scores |= {n: measured[n] for n in ("contains_answer", "citation_f1") if n in measured}
        scores["words/100"] = sum(len(c.quote.split()) for c in answer.citations) / 100
        if "contains_answer" in scores and case.set_name in WIKIPEDIA:
            quotes = best_sentences(retriever, case.question.question)
            scores["baseline_contains"] = float(contains(quotes, case.question.answers))
            if not scores["either"]:
                scores["contains_when_evidence"] = scores["contains_answer"]
    return scores


def best_sentences(retriever, question):
    """Reranked hybrid search, then the reranker's best sentences, up to the same word limit."""
    store, embedder, reranker = retriever.store, retriever.embedder, retriever.reranker
    hits = reranked_search(store, embedder, reranker, question, EVERYTHING, BASELINE_PASSAGES)
    lines = lines_of(hits)
    scores = reranker.score([(question, f"{x.hit.chunk.document.title}: {x.text}") for x in lines])
    quoted = []
    for words in (lines[at].text.split() for at in (-scores).argsort()):
        if len(quoted) + len(words) <= MAX_WORDS:
            quoted += words
    return " ".join(quoted)


def tasks_of(bench):
    cases = [case for case in bench.cases if case.set_name in SETS and not case.derived]
    thinned = [case for case in cases if case.set_name in WIKIPEDIA][:: bench.options.every]
    return [
        *((case, situations.WHOLE) for case in cases),
        *((case, situations.NO_GOLD) for case in thinned),
        *((case, situations.NO_LAST_HOP) for case in thinned),
    ]


if __name__ == "__main__":
    bench = Bench(__doc__, every={"type": int, "default": 3, "help": "of the scoped questions"})
    tasks, groups = tasks_of(bench), defaultdict(list)
    for (case, situation), scores in zip(
        tasks, in_parallel(lambda task: asked(bench, *task), tasks), strict=True
    ):
        kind = situation if case.question.answerable else "unanswerable"
        groups[kind, case.set_name].append(scores)
        groups[kind, "all"].append(scores)
    for (kind, name), rows in sorted(groups.items()):
        cells = (f"{score} {100 * mean:.1f}" for score, mean in mean_scores(rows).items())
        print(f"{kind} | {name} ({len(rows)}) | " + " | ".join(cells))
