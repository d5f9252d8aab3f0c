"""The questions that scorers are fitted on, in folds that share no gold passage."""

from collections import Counter
from dataclasses import dataclass

import networkx as nx

from benchmarks.sets import SETS
from hopcite.evaluation.questions import Gold, Labelled

FOLDS = 5


@dataclass
class Case:
    set_name: str
    question: Labelled
    fold: int | None = None  # None: never fitted on
    derived: bool = False  # one of MuSiQue's sub-questions
    step_answers: tuple[str, ...] = ()  # to its sub-questions

    @property
    def family(self):
        return SETS[self.set_name].family


def read_cases(data):
    cases = [
        Case(name, question, step_answers=_step_answers(record))
        for name, chosen in SETS.items()
        for question, record in zip(chosen.questions(data), chosen.records(data), strict=True)
    ]
    for name in ("musique", "musique_untitled"):
        cases += [
            Case(name, question, derived=True)
            for record in SETS[name].records(data)
            for question in sub_questions(record)
        ]
    _deal([case for case in cases if SETS[case.set_name].fitted])
    return cases


def _step_answers(record):
    return tuple(step["answer"] for step in record.get("decomposition", ()))


def sub_questions(record):
    """An oracle's plan: each "#N" is filled with the gold answer of step N."""
    steps = record["decomposition"]
    for at, step in enumerate(steps):
        text = step["question"].replace(" >> ", " ")
        for number, earlier in enumerate(steps, 1):
            text = text.replace(f"#{number}", earlier["answer"])
        gold = [Gold(doc=step["doc"])]
        yield Labelled(
            id=f"{record['id']}/{at}", question=text, answers=[step["answer"]], gold=gold
        )


def _deal(cases):
    """Questions joined by gold passages go to one fold, the one with the fewest of their kind."""
    graph = nx.Graph()
    for at, case in enumerate(cases):
        graph.add_edge(at, case.question.question)
        for gold in () if SETS[case.set_name].bundled else case.question.gold:
            graph.add_edge(at, (gold.doc, gold.quote if case.family == "multihop_rag" else None))
    groups = [
        sorted(n for n in nodes if isinstance(n, int)) for nodes in nx.connected_components(graph)
    ]
    sizes = Counter()
    for group in sorted(groups, key=len, reverse=True):
        family = cases[group[0]].family
        fold = min(range(FOLDS), key=lambda fold: sizes[family, fold])
        sizes[family, fold] += len(group)
        for at in group:
            cases[at].fold = fold
