"""Restates a question for one step of its chain."""

import re

from hopcite.core.text import terms
from hopcite.tools.question import Question
from hopcite.tools.scales import share

_TOKEN = re.compile(r"\w+")
_LEAD_IN = re.compile(
    r"\b(?:the|an?) (?:(?:\w+ ){1,2}(?:that|which|who|whose|where) (?:the |an? )?)?$", re.I
)


def clause_for(question: Question, said: frozenset[str]) -> str:
    """The clause that these terms fit best; the question itself if it has only one."""
    if len(question.parts) == 1:
        return question.text
    clauses = question.part_weights[1:]
    matched = share(clauses @ question.held([said])[0], clauses.sum(axis=1))
    return question.parts[1 + int(matched.argmax())]


def still_asked(question: Question, said: frozenset[str]) -> tuple[str, str] | None:
    """The words before and after the weightiest stretch that these terms account for.

    Of "Who owns the firm that made it?", given who made it, that leaves "Who owns " and "?".
    """
    held = question.loosely_held([said])[0] > 0
    if len(held) and (held | question.in_names).all():  # then its first word is what it asks
        held[(question.places + len(held) * question.in_names).argmin()] = False
    weights = dict(zip(question.terms, (question.weights * held).tolist(), strict=True))
    best, weight, start = (0.0, 0, 0), 0.0, 0
    for token in _TOKEN.finditer(question.text):
        own = [weights.get(term, 0.0) for term in terms(token[0])]
        if own and all(own):
            start = start if weight else token.start()
            weight += sum(own)
            best = max(best, (weight, start, token.end()))
        elif own:
            weight = 0.0
    weight, start, end = best
    return (_LEAD_IN.sub("", question.text[:start]), question.text[end:]) if weight else None
