"""Reads figures from text, so that one amount matches however it is spelled."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

SCALES = {
    **dict.fromkeys(["thousand", "k"], 1e3),
    **dict.fromkeys(["million", "m", "mn", "mm", "mio"], 1e6),
    **dict.fromkeys(["billion", "b", "bn"], 1e9),
    **dict.fromkeys(["trillion", "tn"], 1e12),
}
LARGEST_COUNTED = 12  # "the two reports" is no figure of theirs: the model check judges it
MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()

_SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = (  # noqa: SIM905
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
).split()
_WORD_VALUES = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
    **{"no": 0, "nil": 0, "once": 1, "twice": 2, "dozen": 12},
}
_NUMBER_WORD = "|".join([*_WORD_VALUES, "hundred", "thousand", "million", "billion"])
_SPELLED = re.compile(rf"\b(?:{_NUMBER_WORD})\b(?:(?:[ -]| and )(?:{_NUMBER_WORD})\b)*", re.I)
_FIGURE = re.compile(
    r"(?P<hedge>\b(?:about|around|roughly|approximately|nearly|almost|some) |~)?"
    r"(?P<before>[$€£¥] ?|[^\W\d_]-?)?(?P<digits>\d+(?:[.,'’]\d+)*|(?<![\w.])\.\d+)\)?"
    r"(?:(?P<gap>[\s-]?)(?P<scale>thousand|million|billion|trillion|mio|[mbt]n|mm|[kmb])s?\b)?"
    r"(?P<after>-?(?-i:[A-Z]))?",
    re.I,
)
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)")
_SHORT_YEAR = re.compile(r"(?:\bFY ?|['’]|\b\d{4}[–/-]|\b\d\d?[./]\d\d?[./])(\d\d)(?!\d)", re.I)
_STATED_SCALE = re.compile(
    r"\b(thousand|million|billion)s\b|\bin (thousand|million|billion)|(?<!\d)[$€£(] ?(k|m|mn|bn)\b"
    r"|\b[A-Z]{3} (k|m|mn|bn|thousand|million|billion)\b|(?<!\d)['’$€£](000)",
    re.I,
)


class Figure(NamedTuple):
    text: str
    value: float  # as written, before `scale`
    step: float  # the size of its last digit
    scale: float | None = None
    label: bool = False  # a year, or part of a name such as "Q2" or "10-K": not an amount

    def matches(self, source: "Figure", implied_scales: Sequence[float] = ()) -> bool:
        """Whether this is `source`, perhaps rounded or in another unit."""
        unit_is_known = source.scale or (implied_scales and not self.label)
        if self.value == source.value and not (self.scale and unit_is_known):
            return True
        mine = self.scale or 1
        return not self.label and any(
            abs(self.value * mine - source.value * scale) <= self.step * mine * 0.500001
            and (self.value > 0 or source.value == 0)
            for scale in ([source.scale] if source.scale else [1, *implied_scales])
        )


def claimed_figures(text: str) -> list[list[Figure]]:
    """Each figure, as all the ways in which it can be read."""
    text = _SPACED.sub(lambda match: match[0].replace(" ", ","), _plain(text))
    figures = [readings for match in _FIGURE.finditer(text) if (readings := list(_readings(match)))]
    for match in _SPELLED.finditer(text):
        value, first = _spelled(match[0]), re.split("[ -]", match[0])[0]
        if value > LARGEST_COUNTED and first.lower() in _WORD_VALUES:
            figures.append(
                [Figure(match[0], value, 1, label=first.istitle() and match.start() > 0)]
            )
    return figures


def source_figures(text: str) -> list[Figure]:
    """Every number that the text can be taken to hold."""
    text = _plain(text)
    values: list[float] = [int(spaced.replace(" ", "")) for spaced in _SPACED.findall(text)]
    values += [
        century + int(year) for year in _SHORT_YEAR.findall(text) for century in (1900, 2000)
    ]
    values += [_spelled(words) for run in _SPELLED.findall(text) for words in (run, *run.split())]
    values += [n for n, month in enumerate(MONTHS, 1) if re.search(rf"\b{month[:3].title()}", text)]
    values += [
        float(part)
        for listed in re.findall(r"\d{1,9}(?:[.,]\d{1,9}){2,}", text)  # a date, or a row of a CSV
        for part in re.split("[.,]", listed)
        if not re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", listed)
    ]
    written = [figure for match in _FIGURE.finditer(text) for figure in _readings(match)]
    return written + [Figure(str(value), value, 1) for value in values]


def stated_scales(text: str) -> set[float]:
    """The units that a caption such as "(in millions)" gives to bare numbers."""
    words = ("".join(groups).lower() for groups in _STATED_SCALE.findall(text))
    return {SCALES.get(word, 1e3) for word in words}


def may_be_year(value: float) -> bool:
    return value.is_integer() and 1500 <= value < 2100


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _readings(match: re.Match[str]) -> Iterator[Figure]:
    digits, word = re.sub("['’]", "", match["digits"]), (match["scale"] or "").lower()
    before = match["before"] or ""
    money = before[:1] in tuple("$€£¥")
    is_year = digits.isdecimal() and may_be_year(float(digits)) and not (money or word)
    in_name = before[:1].isalpha() or bool(match["after"]) or (len(word) == 1 and not money)
    label = is_year or (in_name and digits.isdigit() and len(word) < 2 and not money)
    if len(word) == 1 and match["gap"] and not money:
        word, label = "", is_year  # "8 m" may be metres
    for point, comma in (".,", ",."):
        grouped = rf"(?:\d*|\d{{1,3}}(?:[{comma}]\d{{2,3}})*[{comma}]\d{{3}})(?:[{point}]\d+)?"
        if re.fullmatch(grouped, digits):
            whole, _, fraction = digits.replace(comma, "").partition(point)
            zeros = len(whole) - len(whole.rstrip("0")) if match["hedge"] and not fraction else 0
            value, step = float(f"{whole}.{fraction}0"), 10.0 ** min(zeros - len(fraction), 15)
            yield Figure(match["digits"], value, step, SCALES.get(word), label)
            if label and len(digits) == 2 and before.upper() == "Y":  # FY22
                yield Figure(match["digits"], 2000 + value, 1, label=True)
            return  # the continental reading only where the English one fails


def _spelled(words: str) -> float:
    total, group = 0.0, 0.0
    for word in re.split("[ -]", words.lower()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += _WORD_VALUES.get(word, 0)
    return total + group
