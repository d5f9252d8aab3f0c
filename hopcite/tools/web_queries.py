"""What a web query may say: names from the user's documents, never their sentences or figures."""

import re
from collections.abc import Sequence

from hopcite.core.text import UNSPACED, fold
from hopcite.ingest.names import find_names

MAX_QUERY_CHARS = 399
PHRASE_WORDS = 4  # this many words in a row are a piece of a sentence

_WORD = re.compile(rf"[{UNSPACED}]|[$€£¥]?[^\W_{UNSPACED}]+(?:(?<=\d)[.,]\d+)*%?")
_AMOUNT_WORD = re.compile(
    r"two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|hundred|thousand"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|[mb]illion|trillion"
)


def safe_query(query: str, private: Sequence[str], public: Sequence[str]) -> str:
    """`private` is what was read of local documents; `public` is the user's own words."""
    if private:
        query = _without_secrets(query, "\n".join(private), "\n".join(public))
    query = " ".join(query.split())
    if len(query) <= MAX_QUERY_CHARS:
        return query
    # A long question gives its background first and asks at the end.
    return query[-MAX_QUERY_CHARS:].split(" ", 1)[-1]


def _without_secrets(query: str, private: str, public: str) -> str:
    secret_words, open_words = _words(private), _words(public)
    secret, allowed = _phrases(secret_words) - _phrases(open_words), set(open_words)
    named = {word for name in find_names(private) for word in _words(name.text)}
    words = [
        w for w in _WORD.findall(query) if not _is_figure(fold(w), secret_words, named, allowed)
    ]
    while True:  # what is left may join up into another phrase
        folded = [fold(word) for word in words]
        copied = {
            at
            for start in range(len(words))
            if tuple(folded[start : start + PHRASE_WORDS]) in secret
            for at in range(start, start + PHRASE_WORDS)
            if folded[at] not in allowed and not (folded[at] in named and words[at][0].isupper())
        }
        if not copied:
            return " ".join(words)
        words = [word for at, word in enumerate(words) if at not in copied]


def _is_figure(word: str, secret: list[str], named: set[str], allowed: set[str]) -> bool:
    """A figure that no document holds may still have been worked out from one."""
    if word in allowed:
        return False
    if re.fullmatch(r"(?:19|20)\d\d", word):
        return any(word in other for other in secret)
    digits = sum(map(str.isdigit, word))
    if digits and word in named and digits <= 2 and word.isalnum() and not word.isdigit():
        return word not in secret  # "3M" is a name, unless the document wrote "$3M"
    return bool(digits or _AMOUNT_WORD.fullmatch(word))


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def _phrases(words: list[str]) -> set[tuple[str, ...]]:
    starts = range(len(words) - PHRASE_WORDS + 1)
    return {tuple(words[start : start + PHRASE_WORDS]) for start in starts}
