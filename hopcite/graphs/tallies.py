"""Spots questions that only a reading of the whole scope can settle: counts and complete lists."""

import re
from collections.abc import Sequence

from hopcite.core.reasoner import Research
from hopcite.core.text import terms

MANY_ALIKE = 4  # this many sentences of one pattern are instances, and none is the total
ALIKE_SHARE = 0.4

_COUNT = re.compile(
    r"(?:\bhow many|\b(?:the|total) number of|^count)\b"
    r"(?! (?:more|fewer|years|months|weeks|days|hours|minutes)\b)(.*)",
    re.I | re.S,
)
_LIST = re.compile(
    r"^(?:please )?(?:list|enumerate)\b|\b(?:name|find|show|give|identify)(?: me)? (?:all|every)\b"
    r"|\b(?:what|who|which) (?:are|were) all\b|\b(?:complete|full) list\b"
    r"|\bwhich of (?:the |our |these |my )?\d+\b",
    re.I,
)
_NUMBER = (
    r"(?:\b(?!(?:19|20)\d\d\b)\d[\d,.]*|\b(?:no|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand"
    r"|dozen|once|twice)\b)"
)
_WORDS_AFTER = re.compile(rf"{_NUMBER}(?=((?:[ -][^\W\d]+){{1,3}}))", re.I)
_WORD_BEFORE = re.compile(rf"\b([^\W\d]+)(?: was| is| were)?[\s:|]+{_NUMBER}", re.I)


def wants_list(question: str) -> bool:
    return bool(_LIST.search(question))


def wants_count(question: str) -> bool:
    return bool(_COUNT.search(question))


def holds_number(quotes: Sequence[str]) -> bool:
    return any(re.search(_NUMBER, quote, re.I) for quote in quotes)


def counts_instances(research: Research, quotes: Sequence[str]) -> bool:
    """Whether a count is asked for, and the quotes are some of the things to be counted."""
    if not (counting := _COUNT.search(research.question)):
        return False
    counted = set(terms(counting[1])[:3])
    if any(_states_count(quote, counted) for quote in quotes):
        return False
    return any(_is_instance(research, quote, set(terms(counting[1]))) for quote in quotes)


def _states_count(quote: str, counted: set[str]) -> bool:
    """True of "1,200 full-time employees" and "Employees | 1,200", not of "claim 17"."""
    beside = " ".join([*_WORDS_AFTER.findall(quote), *_WORD_BEFORE.findall(quote)])
    plurals = re.findall(r"\b(?:\w+s|people|staff|children|men|women)\b", beside, re.I)
    return not counted.isdisjoint(terms(" ".join(plurals)))


def _is_instance(research: Research, quote: str, asked: set[str]) -> bool:
    words = _wording(quote)
    matched = asked & words
    if not matched or 3 * len(matched) < len(asked):
        return False
    alike = 0
    for chunk in (hit.chunk for hit in research.hits):
        for sentence in chunk.sentences:
            other = _wording(chunk.quote(sentence))
            similar = len(words & other) >= ALIKE_SHARE * len(words | other)
            alike += matched <= other and (similar or sentence.kind == "table_row")
    return alike >= MANY_ALIKE


def _wording(text: str) -> set[str]:
    return {term for term in terms(text) if term.isalpha()}
