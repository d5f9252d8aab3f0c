"""Finds names by their capitals, and gives each a key that its spellings share.

A short form that a name might go by (surname, acronym) is keyed with a leading "~". It links to
a name that is written that short, never to another short form, which keeps namesakes apart.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hopcite.core.text import MARKS, STOP_WORDS, UNSPACED, fold

SHORT = "~"
MAX_NAME_WORDS = 8


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_JOINERS = _word_set("of the and for de del della di da du des la le van von der den al el bin y")
_HONORIFICS = _word_set("mr mrs ms miss mx dr prof professor sir dame")
_COMPANY_FORMS = _word_set(
    "inc incorporated corp corporation co company ltd limited llc llp lp plc gmbh ag sa nv bv "
    "ab as asa oy pty"
)
_CALENDAR = _word_set(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_OPENERS = STOP_WORDS | _word_set(
    "according after although among another before despite following however instead later many "
    "meanwhile more most no not now once one only other over since still though today under "
    "unlike upon within without yes yet"
)

_CAPITALS = "".join(c for c in map(chr, [*range(0x590), *range(0x1E00, 0x2000)]) if c.isupper())
_LETTERS = rf"[\w{MARKS}]"
_TOKEN = (
    rf"(?:(?:[{_CAPITALS}]\.)+(?!\w\w)|(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr)\."
    rf"|(?:[{_CAPITALS}]|\d+[A-Z]|[a-z][A-Z]){_LETTERS}*+(?:(?:[-&]|['’](?!s\b))\w+)*)"
)
_GAP = r"(?:[ \u00a0]|\n(?=[^\n]))"
_JOINER = rf"(?:(?:{'|'.join(sorted(_JOINERS))}|&){_GAP}){{0,2}}"
_SPAN = re.compile(
    rf"(?![a-z ][^A-Z])(?<![\w{MARKS}])"  # the first test is for speed alone
    rf"{_TOKEN}(?:{_GAP}{_JOINER}{_TOKEN}){{0,15}}(?: \d{{1,3}}(?![\w%]|[.,]\d))?"
)
_KEY_WORD = re.compile(rf"(?:[^\W_]|[{MARKS}])+|&")
_DOTTED = re.compile(r"(?<=\b\w)\.(?=\w\b)")
_POSSESSIVE = re.compile(r"['’]s\b")
_CASELESS = re.compile(rf"[\u0590-\u06ff\u0900-\u0dff{UNSPACED}]")
# Japanese writes a name in katakana or in kanji, and what lies between names in hiragana.
_CASELESS_RUN = re.compile(
    rf"[\u30a1-\u30ff]{{3,}}|(?:(?![\u3040-\u30ff]){_CASELESS.pattern}){{2,}}"
)
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")


class Name(NamedTuple):
    key: str
    text: str
    start: int
    end: int
    whole: bool = True  # not a piece of a longer name, as "York" is of "Duke of York"


def key_words(text: str) -> list[str]:
    plain = _POSSESSIVE.sub("", _DOTTED.sub("", fold(text)))
    return ["and" if word == "&" else word for word in _KEY_WORD.findall(plain)]


def key_of(words: list[str]) -> str:
    """Drops an article or honorific in front, and a company's legal form behind."""
    start, end = 0, len(words)
    while end - start > 1 and (words[start] == "the" or words[start] in _HONORIFICS):
        start += 1
    while end - start > 1 and (words[end - 1] in _COMPANY_FORMS or words[end - 1] == "and"):
        end -= 1
    return "_".join(words[start:end])[:120]


def name_key(text: str) -> str:
    return key_of(key_words(text))


def title_keys(title: str) -> list[str]:
    """ "Paris, Texas (film)" is about "Paris, Texas" and, less surely, "Paris"."""
    plain = _QUALIFIER.sub("", title)
    keys = (name_key(form) for form in (plain, plain.partition(",")[0]))
    return [key for key in dict.fromkeys(keys) if key]


def find_names(text: str) -> list[Name]:
    names = [
        Name(key, span[0][start:end], span.start() + start, span.start() + end, whole)
        for span in _SPAN.finditer(text)
        for key, start, end, whole in _names_in_span(span[0])
    ]
    if _CASELESS.search(text):
        # Scripts without capitals: any short word may be a name, and rarity decides.
        runs = (run for run in _CASELESS_RUN.finditer(text) if len(run[0]) <= 12)
        names += [Name(fold(run[0]), run[0], *run.span(), whole=False) for run in runs]
    return names


@lru_cache(maxsize=100_000)
def _names_in_span(span: str) -> tuple[tuple[str, int, int, bool], ...]:
    tokens = list(re.finditer(r"\S+", span))
    while tokens and (tokens[0][0] in _JOINERS or _opens_sentence(tokens[0][0])):
        del tokens[0]
    if not tokens:
        return ()
    pieces: list[list[re.Match[str]]] = [[]]
    for token in tokens:
        if token[0] in ("of", "and", "for", "the", "&") or token[0].isdigit():
            pieces.append([])
        else:
            pieces[-1].append(token)
    found: dict[str, tuple[str, int, int, bool]] = {}
    is_list = any(token[0] == "and" for token in tokens)
    for run in filter(None, [tokens, *pieces]):
        start, end = run[0].start(), run[-1].end()
        key = name_key(span[start:end])
        if _is_name(key):
            found.setdefault(key, (key, start, end, run is tokens or is_list))
    return tuple(found.values())


def _opens_sentence(token: str) -> bool:
    return token.lower() in _OPENERS and (token.istitle() or token == "THE")


def _is_name(key: str) -> bool:
    if len(key) < 2 or key in _HONORIFICS or key in _COMPANY_FORMS or key in _JOINERS:
        return False
    parts = key.split("_")
    dated = all(part in _CALENDAR or part.isdigit() for part in parts)
    return not dated and len(parts) <= MAX_NAME_WORDS


@lru_cache(maxsize=100_000)
def short_forms(key: str) -> tuple[str, ...]:
    """Surname, first word, first and last name, and acronym, without the "~"."""
    parts = key.split("_")
    if len(parts) < 2 or len(parts) > 6:
        return ()
    main = [part for part in parts if part not in _JOINERS and not part.isdigit()]
    forms = []
    if len(main) >= 3:
        forms.append("".join(part[0] for part in main))
    if 2 <= len(main) <= 4 and not {"of", "and", "for"} & set(parts):
        forms += [main[-1], main[0], f"{main[0]}_{main[-1]}", "_".join(main[-2:])]
        forms.append("_".join(main[:2]))
    return tuple(form for form in dict.fromkeys(forms) if len(form) > 2 and form != key)


def with_short_forms(keys: Iterable[str]) -> list[str]:
    keys = list(dict.fromkeys(keys))
    return [*keys, *dict.fromkeys(SHORT + form for key in keys for form in short_forms(key))]


def possible_titles(text: str) -> Iterator[Name]:
    """Runs of words that begin with a capital or digit: a title may go on in lower case."""
    tokens = list(re.finditer(r"\S+", text))
    traits = [_title_traits(token[0]) for token in tokens]
    for first in (at for at, (_, opens, _, _) in enumerate(traits) if opens):
        start, run = tokens[first].start(), list[str]()
        for last in range(first, min(first + MAX_NAME_WORDS + 2, len(tokens))):
            own_words, _, may_end, must_end = traits[last]
            run += own_words
            if may_end and len(run) > 1:
                end = tokens[last].end()
                yield Name(key_of(run), text[start:end].strip("\"'“”‘’([,.;:?"), start, end)
            if must_end:
                break


@lru_cache(maxsize=50_000)
def _title_traits(token: str) -> tuple[tuple[str, ...], bool, bool, bool]:
    """Its words; and whether a title may open with it, may end with it, and must."""
    own_words, opener = tuple(key_words(token)), token.lstrip("\"'“‘([")[:1]
    may_end = bool(own_words) and (own_words[-1] not in STOP_WORDS or token[0].isupper())
    must_end = token[-1] in ";)" or (token[-1] == "." and token.islower())
    return own_words, opener.isupper() or opener.isdigit(), may_end, must_end
