"""Picks the few sentences that carry each hop, and judges whether they suffice."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hopcite.core.records import Hit
from hopcite.models.protocols import Reranker
from hopcite.tools.lines import Line
from hopcite.tools.question import Array, Question
from hopcite.tools.scales import Features, ranks
from hopcite.tools.scorer import Scorers
from hopcite.tools.sentences import describe_lines
from hopcite.tools.sufficiency import describe_quotes
from hopcite.tools.trails import Step

MAX_WORDS = 120
WORTH_QUOTING = 0.3  # chance of carrying a hop
WORTH_OFFERING = 0.05  # chance of holding the answer
SURE = 0.5  # with no line this likely, those that the reranker likes best are quoted too
PLAIN_MATCH, NO_MATCH = -5.0, -9.0  # scores of the reranker
ANSWER_ELSEWHERE = 0.1  # weighed against the lines' own chances of holding it


@dataclass
class Evidence:
    steps: list[Step] = field(default_factory=list)  # in the order of the chain
    relevant: float = 0.0  # the chance that any of them bears on the question
    complete: float = 0.0  # the chance that they carry every hop

    @property
    def lines(self) -> list[Line]:
        return [step.line for step in self.steps]

    @property
    def quotes(self) -> list[Line]:
        """The lines, and while the words last those that say who "it" or "she" is."""
        quotes: list[Line] = []
        spare = MAX_WORDS - sum(len(line.text.split()) for line in self.lines)
        for line in self.lines:
            named = line.antecedent
            if named and all(named.text != other.text for other in (*quotes, *self.lines)):
                spare -= len(named.text.split())
                quotes += [named] * (spare >= 0)
            quotes.append(line)
        return quotes


def weigh(
    question: Question, hits: Sequence[Hit], reranker: Reranker, scorers: Scorers
) -> Evidence:
    steps, features = describe_lines(question, hits, reranker)
    if not steps:
        return Evidence()
    picked, whole = select(question, hits, steps, features, reranker, scorers)
    relevant, complete = (float(scorers(name)(whole)[0]) for name in ("relevant", "complete"))
    return Evidence(picked, relevant, complete)


def select(
    question: Question,
    hits: Sequence[Hit],
    steps: list[Step],
    features: Features,
    reranker: Reranker,
    scorers: Scorers,
) -> tuple[list[Step], Features]:
    """The lines to quote, and what is known of them together."""
    lines = [step.line for step in steps]
    chances, answers = scorers("sentence")(features), scorers("answer")(features)
    shares = answers / (answers.sum() + ANSWER_ELSEWHERE)
    read = np.asarray(features["read"])
    shares *= np.maximum(read, features["hop_read"]) > NO_MATCH
    worth = np.maximum(chances / WORTH_QUOTING, shares / WORTH_OFFERING)
    if chances.max() < SURE:
        worth += (ranks(read) < 2) * (read > PLAIN_MATCH) * max(worth.max(), 1)
    picked = _in_order(_pick(lines, worth), steps, hits)
    whole = describe_quotes(question, lines, features, picked, chances, answers, reranker)
    return [steps[at] for at in picked], whole


def _pick(lines: list[Line], worth: Array) -> list[int]:
    """The best line, and others whose worth is 1 or more while the words last."""
    picked: list[int] = []
    words = 0
    for at in np.argsort(-worth, kind="stable").tolist():
        line = lines[at]
        if picked and worth[at] < 1:
            break
        headed = any(lines[other].hit is line.hit and lines[other].heads for other in picked)
        length = sum(word != "|" for word in (line.own_text if headed else line.text).split())
        repeats = any(lines[other].text == line.text for other in picked)
        if not picked or (words + length <= MAX_WORDS and not repeats):
            picked.append(at)
            words += length
    return picked


def _in_order(picked: list[int], steps: list[Step], hits: Sequence[Hit]) -> list[int]:
    """Passages by how far along their trails they lie, then as they were found."""
    depths = dict.fromkeys((hit.chunk.id for hit in hits), len(picked))
    quoted = {steps[at].line for at in picked}
    for step in (steps[at] for at in picked):
        passage = step.line.hit.chunk.id
        before = sum(earlier.line in quoted for earlier in step.trail[:-1])
        depths[passage] = min(depths[passage], before)
    order = sorted(depths, key=lambda passage: depths[passage])
    return sorted(
        picked, key=lambda at: (order.index(steps[at].line.hit.chunk.id), steps[at].line.at)
    )
