"""Follows names from sentence to sentence, asking at each what is left of the question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hopcite.core.text import terms
from hopcite.models.protocols import Reranker
from hopcite.tools.hop_questions import clause_for, still_asked
from hopcite.tools.lines import Line, names_in
from hopcite.tools.profile import label_terms, profile_of
from hopcite.tools.question import Question

DEPTHS = ((4, 14), (3, 8))  # at each: the lines whose names are followed, and the lines read
TRUST_LOGITS = 4  # what a sure passage adds to the reranker's score of its lines


@dataclass
class Step:
    line: Line
    asked: str
    said: frozenset[str]  # the terms of the trail up to and with this line
    origin: "Step | None" = None
    name: str = ""  # that leads here from the origin
    read: float = 0.0  # the reranker's score of the line against `asked`

    @property
    def trail(self) -> list["Step"]:
        return [*(self.origin.trail if self.origin else ()), self]

    @property
    def standing(self) -> float:
        """A trail is as good as its lines are, and little better than its weakest."""
        scores = [step.read + TRUST_LOGITS * step.line.hit.score for step in self.trail]
        return (min(scores) + scores[-1]) / 2


def first_steps(question: Question, lines: Sequence[Line], reranker: Reranker) -> list[Step]:
    def step(line: Line) -> Step:
        passage = frozenset(profile_of(line.hit.chunk).counts)
        return Step(line, clause_for(question, passage), _said(question, line))

    return _read([step(line) for line in lines], reranker)


def later_steps(
    question: Question, firsts: list[Step], lines: Sequence[Line], reranker: Reranker
) -> list[Step]:
    steps, found = firsts, []
    for count, limit in DEPTHS if len(question.parts) == 1 else ():
        origins = sorted(steps, key=lambda step: -step.standing)[:count]
        options = [
            (_promise(question, step) / (2 + rank), step)
            for rank, origin in enumerate(origins)
            for step in _onward(question, origin, lines)
        ]
        distinct: dict[Line, Step] = {}
        for _, step in sorted(options, key=lambda option: -option[0]):
            distinct.setdefault(step.line, step)
        steps = _read(list(distinct.values())[:limit], reranker)
        found += steps
    return found


def _read(steps: list[Step], reranker: Reranker) -> list[Step]:
    pairs = [(step.asked, f"{_topic(step)}: {step.line.text}") for step in steps]
    for step, score in zip(steps, reranker.score(pairs).tolist(), strict=True):
        step.read = score
    return steps


def _topic(step: Step) -> str:
    """What a pronoun in the line most likely stands for."""
    labels = dict.fromkeys([step.line.hit.chunk.document.title, step.line.heading])
    label = ", ".join(filter(None, labels))
    return step.name if step.name and label_terms(label).isdisjoint(terms(step.name)) else label


def _said(question: Question, line: Line) -> frozenset[str]:
    """A line may call by a pronoun what its passage names."""
    profile = profile_of(line.hit.chunk)
    named = question.terms_where(question.in_names)
    return line.terms | profile.title | label_terms(line.heading) | (profile.counts.keys() & named)


def _onward(question: Question, origin: Step, lines: Sequence[Line]) -> Iterator[Step]:
    if not (around := still_asked(question, origin.said)):
        return
    passed = [step.line for step in origin.trail]
    known = {*question.terms, *terms(" ".join(step.name for step in origin.trail))}
    links = (x.hit.link for x in lines if x.hit.linked_from == origin.line.hit.chunk.id)
    for name in dict.fromkeys([*filter(None, links), *names_in(origin.line.own_text)]):
        own = frozenset(terms(name))
        is_new = not (own <= known or own <= profile_of(origin.line.hit.chunk).title)
        for line in lines if is_new and own <= origin.line.terms else ():
            if line.speaks_of(name) and not any(map(line.is_beside, passed)):
                said = origin.said | _said(question, line)
                yield Step(line, name.join(around), said, origin, name)


def _promise(question: Question, step: Step) -> float:
    wanted = question.held([terms(step.asked)])[0] * question.weights
    matched = question.loosely_held([step.line.terms])[0] @ wanted / max(wanted.sum(), 1e-6)
    fit = 0.3 + matched + 0.3 / (1 + step.line.at) + 0.2 * (step.name == step.line.hit.link)
    return float((0.06 + step.line.hit.score) * fit)
