"""Puts a name from the last turn in place of a follow-up's "it" or "that firm". English only."""

import re
from collections.abc import Sequence

from hopcite.core.reasoner import Turn
from hopcite.core.records import Hit
from hopcite.core.text import sentence_spans
from hopcite.tools.lines import lines_of, names_in, opens_with_pronoun
from hopcite.tools.question import Question

_REFERENCE = re.compile(
    r"\b(?:(?P<own>its|his|her|their)|it|s?he|him|they|them"
    r"|(?<!the )(?:that|this) (?:firm|company|group|person|man|woman|supplier|place|city|one))\b",
    re.I,
)


def resolved(question: Question, last: Turn, hits: Sequence[Hit]) -> str | None:
    """The name of which the passages say most of what is asked, or else the latest new one."""
    asked = names_in(last.question)
    names = [*reversed(_joined(asked, last.answer)), *asked]
    if not (names and (reference := _REFERENCE.search(question.text))):
        return None
    lines = [line for line in lines_of(hits) if line.own_text not in last.answer]
    said = [line.terms for line in lines]
    fits = (question.held(said) + question.loosely_held(said)) @ question.weights

    def fit(name: str) -> float:
        about = [
            own * (1 + (name in line.own_text))
            for line, own in zip(lines, fits, strict=True)
            if line.speaks_of(name)
        ]
        return float(max(about, default=0))

    name = max(names, key=fit) + ("'s" if reference["own"] else "")
    return question.text[: reference.start()] + name + question.text[reference.end() :]


def _joined(asked: list[str], answer: str) -> list[str]:
    """The answer's names, less those of a sentence that goes on from none found before it."""
    names: list[str] = []
    for sentence in (answer[start:end] for start, end in sentence_spans(answer)):
        own = [name for name in names_in(sentence) if name not in asked]
        if not names or opens_with_pronoun(sentence) or not set(names).isdisjoint(own):
            names += own
    return names
