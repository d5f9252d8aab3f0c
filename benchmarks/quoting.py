"""Labelled examples for the scorers that pick sentences and judge whether they suffice."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks import situations
from benchmarks.folders import small_folder
from benchmarks.folds import Case
from benchmarks.rollouts import Examples
from benchmarks.sets import SETS
from hopcite.core.text import terms
from hopcite.evaluation.metrics import contains
from hopcite.graphs.retrieval import FIRST_PASSAGES
from hopcite.tools.evidence import select
from hopcite.tools.question import Question, analyse
from hopcite.tools.scorer import as_matrix
from hopcite.tools.sentences import describe_lines


@dataclass
class Reading:
    case: Case
    situation: str
    question: Question
    hits: list
    steps: list
    features: dict

    @cached_property
    def lines(self):
        return [step.line for step in self.steps]


def situations_of(case):
    """The whole corpus, one other scope, and a small folder; each with whether it is small."""
    if not case.question.gold:
        return [(situations.WHOLE, False)]
    others = [situations.NO_GOLD, situations.FEW, situations.FEW_WRONG]
    small = [situations.WHOLE, situations.WHOLE, situations.NO_GOLD]
    if not case.derived:
        others += [situations.NO_GOLD, situations.NO_LAST_HOP, situations.NO_LAST_HOP]
        small += [situations.WHOLE, situations.NO_LAST_HOP]
    draw = random.Random(f"{case.set_name} {case.question.id}")
    chosen = [(situations.WHOLE, False), (draw.choice(others), False)]
    is_long = SETS[case.set_name].bundled or case.family == "multihop_rag"
    return chosen if is_long else [*chosen, (draw.choice(small), True)]


def read(case, situation, is_small, retriever):
    text = case.question.question
    scope = situations.scope_for(case, situation, retriever.store)
    if is_small:
        retriever, scope = small_folder(case, retriever, scope.without)
    hits = retriever.search(text, scope, FIRST_PASSAGES)
    question = analyse(text, retriever.store)
    steps, features = describe_lines(question, hits, retriever.reranker)
    return Reading(case, situation, question, hits, steps, features)


def sentence_examples(reading):
    """Labels are surest where the set's makers marked sentences, so those count for more."""
    labels = np.zeros(len(reading.lines), bool)
    for gold in reading.case.question.gold:
        inside = [at for at, line in enumerate(reading.lines) if _is_from(gold, line)]
        if gold.quote:
            labels[[at for at in inside if _matches(gold, reading.lines[at].own_text)]] = True
        elif inside:
            labels[_carriers(reading, inside)] = True
    marked = any(gold.quote for gold in reading.case.question.gold)
    return _examples(reading.features, labels, 2 if marked else 1)


def answer_examples(reading):
    labels = np.array([_answers(reading.case.question, line) for line in reading.lines])
    return _examples(reading.features, labels, 1)


def _answers(question, line):
    is_gold = any(_is_from(gold, line) for gold in question.gold)
    return is_gold and has_words(question) and contains(line.own_text, question.answers)


def has_words(question):
    """A yes or a no stands in no sentence."""
    return bool(question.answers) and question.answers[0].lower() not in ("yes", "no")


def _is_from(gold, line):
    return gold.is_from(line.hit.chunk.document.source)


def _matches(gold, text):
    return gold.is_quoted_in(text) or (len(text) > 30 and text in gold.quote)


def _carriers(reading, inside):
    """In a gold paragraph: the sentence with the answer, and the one with the next hop's name."""
    lines, features, case = reading.lines, reading.features, reading.case
    fit = features["own_coverage"] + 0.05 * features["standing"]
    wanted = [case.question.answers, *([answer] for answer in case.step_answers)]
    holding = [[at for at in inside if contains(lines[at].own_text, own)] for own in wanted]
    if not case.step_answers:
        gold = case.question.gold
        others = [line for line in lines if any(_is_from(item, line) for item in gold)]
        titles = {line.hit.chunk.document.title.partition(" (")[0] for line in others}
        titles -= {"", lines[inside[0]].hit.chunk.document.title.partition(" (")[0]}
        holding += [[at for at in inside if lines[at].terms >= set(terms(t))] for t in titles]
    found = [max(among, key=lambda at: fit[at]) for among in holding if among]
    return found or [max(inside, key=lambda at: fit[at] + 0.3 * (lines[at].at == 0))]


def whole_examples(reading, retriever):
    """For "relevant": a gold document is quoted. For "complete": every one is, with the answer."""
    question = reading.case.question
    picked, whole = select(
        reading.question,
        reading.hits,
        reading.steps,
        reading.features,
        retriever.reranker,
        retriever.scorers,
    )
    quoted = [any(_is_from(gold, step.line) for step in picked) for gold in question.gold]
    answered = not has_words(question) or any(_answers(question, s.line) for s in picked)
    return {
        "relevant": _examples(whole, np.array([any(quoted)]), 1),
        "complete": _examples(whole, np.array([any(quoted) and all(quoted) and answered]), 1),
    }


def _examples(features, labels, weight):
    names = list(features)
    return Examples(names, as_matrix(features, names).T, labels, np.full(len(labels), weight))
