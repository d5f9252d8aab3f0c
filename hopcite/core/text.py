"""Words and sentences, analysed the same way for documents and questions."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise

import sentencex
import Stemmer

STOP_WORDS = frozenset(
    """
    a about all also am an and any are as at be because been being between both but by can could
    did do does doing during each for from had has have having he her here hers him his how i if
    in into is it its itself me my nor of on or our ours s she should so some such t than that the
    their theirs them then there these they this those through to too until very was we were what
    when where which while who whom whose why will with would you your
    """.split()  # noqa: SIM905
)
MAX_WORD_CHARS = 64

# Scripts whose words are not set apart by spaces, or carry their particles: indexed as pairs.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0dff"
_WORD = re.compile(rf"[\w{MARKS}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+(?:(?<=\d)[.,]\d+)*")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
)
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:[.,]\d+)*")
# Abbreviations after which sentencex would end a sentence, and so cut a quote short.
_ABBREVIATION = re.compile(
    r"(?:\b(?:M[sx]|Ft|Eq|[Aa]pprox|[Ee]st|[Pp]ara|Sch|[Vv]ol|[Cc]h|incl|excl)|\.-[A-Z][a-z]+)\. $"
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return unicodedata.normalize("NFC", plain.translate(_UNDECOMPOSED))


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def terms(text: str) -> list[str]:
    """Folded, stemmed words without stop words. An identifier also gives its parts."""
    return list(chain.from_iterable(map(_token_terms, text.split())))


@lru_cache(maxsize=100_000)
def _token_terms(token: str) -> tuple[str, ...]:
    return tuple([term for word in words(token) for term in _word_terms(word)])


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace(" ", "")
        runs = _UNSPACED_RUN.split(word)
        if len(runs) > 1:
            pairs = [a + b for run in runs[1::2] for a, b in pairwise(run)]
            lone = [run for run in runs[1::2] if len(run) == 1]
            return (*pairs, *lone, *terms(" ".join(runs[::2])))
    if word.isascii() and word.isalpha() and word[1:].islower():  # most words: nothing to split
        return _stems([word.lower()[:MAX_WORD_CHARS]])
    parts = _IDENTIFIER_PART.findall(word) if word.isascii() else []
    forms = [word.replace("_", ""), *(p for p in parts if len(p) > 1 and len(parts) > 1)]
    return _stems(dict.fromkeys(_THOUSANDS.sub("", fold(form))[:MAX_WORD_CHARS] for form in forms))


def _stems(forms: Iterable[str]) -> tuple[str, ...]:
    with _stemming:
        return tuple(_stemmer.stemWords([f for f in forms if f and f not in STOP_WORDS]))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Offsets of each sentence, without the space around it."""
    found = sentencex.get_sentence_boundaries("en", text)
    ends = (min(sentence["end_index"], len(text)) for sentence in found)
    ends = (end for end in ends if not _ABBREVIATION.search(text, max(end - 12, 0), end))
    cuts = sorted({0, len(text), *ends})
    spans = (trimmed(text, start, end) for start, end in pairwise(cuts))
    return [(start, end) for start, end in spans if start < end]


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    stretch = text[start:end]
    start += len(stretch) - len(stretch.lstrip())
    return start, start + len(stretch.strip())
