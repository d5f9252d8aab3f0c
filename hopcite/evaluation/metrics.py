"""Scores for one question, each from 0 to 1."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from hopcite.core.text import fold, words
from hopcite.core.types import Answer, Citation, Passage
from hopcite.evaluation.questions import Gold, Labelled

Scores = dict[str, float]

_ARTICLES = frozenset(("a", "an", "the"))
_VERDICTS = (["yes"], ["no"])


def retrieval_scores(passages: Sequence[Passage], gold: Sequence[Gold]) -> Scores:
    found = [any(item.is_in(passage) for passage in passages) for item in gold]
    relevant = [
        rank for rank, passage in enumerate(passages, 1) if any(g.is_in(passage) for g in gold)
    ]
    precisions = [count / rank for count, rank in enumerate(relevant, 1)]
    return {
        "recall": fmean(found),
        "all": float(all(found)),
        "mrr": 1 / relevant[0] if relevant else 0.0,
        "context_precision": fmean(precisions or [0]),
    }


def answer_scores(answer: Answer, question: Labelled) -> Scores:
    """A score that does not apply to this question or this kind of answer is left out."""
    abstained = float(answer.status in ("partial", "not_found"))
    if not question.answerable:
        return {"abstained_when_unanswerable": abstained}
    scores = {
        "abstained_when_answerable": abstained,
        "not_found_when_answerable": float(answer.status == "not_found"),
    }
    said = " ".join(claim.text for claim in answer.claims)
    is_verdict = any(answer_words(expected) in _VERDICTS for expected in question.answers)
    if question.answers and not (is_verdict and answer.model == "none"):  # quotes give no verdict
        scores["contains_answer"] = float(contains(said, question.answers))
        scores["answer_f1"] = max(token_f1(said, expected) for expected in question.answers)
    if question.gold:
        scores |= citation_scores(answer.citations, question.gold)
    return scores


def citation_scores(citations: Sequence[Citation], gold: Sequence[Gold]) -> Scores:
    right = [any(item.is_cited_by(citation) for item in gold) for citation in citations]
    precision = fmean(right or [0])
    recall = fmean(any(item.is_cited_by(citation) for citation in citations) for item in gold)
    f1 = _harmonic_mean(precision, recall)
    return {"citation_precision": precision, "citation_recall": recall, "citation_f1": f1}


def answer_words(text: str) -> list[str]:
    return [word for word in words(fold(text)) if word not in _ARTICLES]


def contains(text: str, answers: Sequence[str]) -> bool:
    said = f" {' '.join(answer_words(text))} "
    return any(f" {' '.join(own)} " in said for own in map(answer_words, answers) if own)


def token_f1(text: str, expected: str) -> float:
    said, wanted = Counter(answer_words(text)), Counter(answer_words(expected))
    shared = (said & wanted).total()
    return _harmonic_mean(shared / max(said.total(), 1), shared / max(wanted.total(), 1))


def paired_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """The 95 percent bootstrap interval of the mean of first - second."""
    differences = np.subtract(first, second)
    generator = np.random.default_rng(0)
    means = [generator.choice(differences, len(differences)).mean() for _ in range(2000)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def _harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0
