"""What kind of answer a question wants, and how many steps it seems to take. English only."""

import re
from typing import NamedTuple

_DATE_ASKED = re.compile(
    r"^when\b|\bwhen\W*$|\b(?:what|which) (?:year|date|day|month|decade|century)\b"
    r"|\b(?:date of|born|older|younger|earlier|later|first)\W*(?:,|$)|\bdate of\b",
    re.I,
)
_AMOUNT_ASKED = re.compile(
    r"\bhow (?:many|much|long|old|far|big|large|tall|high)\b"
    r"|\b(?:population|amount|number|percent\w*|cost|price|total|rate|size)\b",
    re.I,
)
_PERSON_ASKED = re.compile(r"^who(?:m|se)?\b|\bwhom?\W*$", re.I)
_PLACE_ASKED = re.compile(
    r"^where\b|\bwhere\W*$|\b(?:what|which) (?:city|country|town)\b|\b(?:birth)?place of\b", re.I
)
_VERDICT_ASKED = re.compile(r"^(?:is|are|was|were|do|does|did|has|have|had|can)\b", re.I)
_COMPARING = re.compile(r"\b(?:or|both|same|than|between|in common)\b", re.I)
_NESTING = re.compile(r"\bof the\b|['’]s\b|(?<=\w) (?:that|who|whose|where|which|when)\b")
_PLACE = re.compile(
    r"(?:\b(?:in|at|near|from) (?:the )?|\d{4}, )"
    r"(?!(?:Jan|Febr)uary|(?:March|April|May|June|July|August|October)\b|\w+ember\b)[A-Z]"
)
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_AMOUNT = re.compile(
    r"\b(?!(?:1\d|20)\d\d\b)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve)\b", re.I
)


class Wanted(NamedTuple):
    date: bool
    amount: bool
    person: bool
    place: bool
    verdict: bool
    comparison: bool
    nesting: int  # phrases that stand for something to be looked up

    def is_given_by(self, text: str) -> float:
        """1 if it holds the date, amount or place wanted, -1 if not, 0 if none is wanted."""
        kinds = [_YEAR] * self.date + [_AMOUNT] * self.amount + [_PLACE] * self.place
        if not kinds:
            return 0
        return 1 if any(kind.search(text) for kind in kinds) else -1


def wanted_by(question: str) -> Wanted:
    kinds = (_DATE_ASKED, _AMOUNT_ASKED, _PERSON_ASKED, _PLACE_ASKED, _VERDICT_ASKED, _COMPARING)
    date, amount, person, place, verdict, comparison = (bool(k.search(question)) for k in kinds)
    return Wanted(date, amount, person, place, verdict, comparison, len(_NESTING.findall(question)))
