"""Spots questions that only a reading of the whole scope can settle: counts and complete lists."""

import re
from collections.abc import Sequence

from hopcite.core.reasoner import Research
from hopcite.core.text import terms

_COUNT = re.compile(r"\b(?:how many|(?:the|total) number of|^count)\b(.*)", re.I | re.S)
_LIST = re.compile(
    r"^(?:please )?(?:list|enumerate)\b|\b(?:name|find|show|give|identify)(?: me)? (?:all|every)\b"
    r"|\b(?:what|who|which) (?:are|were) all\b|\b(?:complete|full) list\b"
    r"|\bwhich of (?:the |our |these |my )?\d+\b",
    re.I,
)
_NUMBER = (
    r"(?:\b(?!(?:19|20)\d\d\b)\d[\d,.]*|\b(?:no|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|dozen"
    r"|once|twice)\b)"
)
MANY_ALIKE = 4  # this many sentences that match equally well are instances, not a total


def needs_whole_scope(research: Research, quotes: Sequence[str]) -> bool:
    """Whether the question wants a complete list, or a count that no quote states."""
    if _LIST.search(research.question):
        return True
    counting = _COUNT.search(research.question)
    return counting is not None and not any(
        _states_count(research, terms(counting[1])[:2], quote) for quote in quotes
    )


def _states_count(research: Research, counted: list[str], quote: str) -> bool:
    phrases = re.findall(rf"{_NUMBER}(?=((?:[ -][^\W\d]+){{0,3}}))", quote, re.I)
    if not phrases:
        return False
    # "1,200 full-time employees" is a count; "claim 17 was approved" is not.
    for phrase in phrases:
        words = phrase.replace("-", " ").split()
        if any(word.endswith("s") and set(terms(word)) & set(counted) for word in words):
            return True
    matched = set(terms(research.question)) & set(terms(quote))
    alike = sum(
        matched <= set(terms(hit.chunk.quote(sentence)))
        for hit in research.hits
        for sentence in hit.chunk.sentences
    )
    return alike < MANY_ALIKE
