"""Restates a question for one passage of its chain."""

import re
from collections.abc import Sequence

from hopcite.core.records import Hit
from hopcite.core.text import terms
from hopcite.tools.profile import profile_of
from hopcite.tools.question import Question
from hopcite.tools.scales import share

_TOKEN = re.compile(r"\w+")
_JOINING = frozenset(["the", "a", "an", "s"])


def hop_question(question: Question, hit: Hit, hits: Sequence[Hit]) -> str:
    """One clause of it, or the whole with the hit's link in place of the words that led to it."""
    counts = profile_of(hit.chunk).counts
    if len(question.parts) > 1:
        clauses = question.part_weights[1:]
        matched = share(clauses @ question.held([frozenset(counts)])[0], clauses.sum(axis=1))
        return question.parts[1 + int(matched.argmax())]
    origin = next((other for other in hits if other.chunk.id == hit.linked_from), None)
    if not (hit.link and origin):
        return question.text
    start, end = _resolved(question, origin, hit.link)
    return question.text[:start] + hit.link + question.text[end:] if end else question.text


def _resolved(question: Question, origin: Hit, link: str) -> tuple[int, int]:
    """The weightiest stretch of the question that the origin's words about the link account for.

    It leaves out the question's last open word, which is what there is still to ask.
    """
    profile, named = profile_of(origin.chunk), frozenset(terms(link))
    said = profile.title.union(*(own for own in profile.sentences if not named.isdisjoint(own)))
    held = question.loosely_held([said])[0] > 0
    held |= (question.held([profile.counts])[0] > 0) & question.in_names
    if (held | question.in_names).all() and len(question.terms):
        held[_asked_first(question)] = False
    weights = dict(zip(question.terms, (question.weights * held).tolist(), strict=True))
    best, weight, start, opening = (0.0, 0, 0), 0.0, 0, None
    for token in _TOKEN.finditer(question.text):
        own = [weights.get(term, 0.0) for term in terms(token[0])]
        if own and all(own):
            start = start if weight else token.start() if opening is None else opening
            weight += sum(own)
            best = max(best, (weight, start, token.end()))
        elif own:
            weight = 0.0
        opening = token.start() if token[0].lower() in _JOINING else None
    return best[1:]


def _asked_first(question: Question) -> int:
    return int((question.places + len(question.terms) * question.in_names).argmin())
