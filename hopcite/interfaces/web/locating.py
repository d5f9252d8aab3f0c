"""Finds a quote among a page's characters, whatever their spacing, hyphens and ligatures."""

import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher

MIN_RUN = 4  # shorter runs of letters match by chance
MIN_SHARE = 0.7  # of the quote, for a match in pieces
CONTEXT = 60


def locate(page: Sequence[str], quote: str, before: str = "", after: str = "") -> list[range]:
    """Stretches of `page` that spell `quote`. The text around it chooses among repeats."""
    pairs = [(letter, at) for at, character in enumerate(page) for letter in _letters(character)]
    text, wanted = "".join(letter for letter, _ in pairs), _letters(quote)
    if not wanted:
        return []
    runs = _whole(text, wanted, _letters(before), _letters(after)) or _pieces(text, wanted)
    return [range(pairs[start][1], pairs[start + size - 1][1] + 1) for start, size in runs]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _whole(text: str, wanted: str, before: str, after: str) -> list[tuple[int, int]]:
    def fit(start: int) -> int:
        end = start + len(wanted)
        left = zip(text[max(0, start - CONTEXT) : start][::-1], before[::-1], strict=False)
        right = zip(text[end : end + CONTEXT], after, strict=False)
        return sum(a == b for a, b in [*left, *right])

    starts, at = [], -1
    while (at := text.find(wanted, at + 1)) >= 0:
        starts.append(at)
    return [(max(starts, key=fit), len(wanted))] if starts else []


def _pieces(text: str, wanted: str) -> list[tuple[int, int]]:
    """For a quote that the file stores out of reading order, or with other text in between."""
    matcher = SequenceMatcher(None, wanted, text, autojunk=False)
    runs, left = [], [(0, len(wanted))]
    while left:
        low, high = left.pop()
        start, at, size = matcher.find_longest_match(low, high)
        if size >= max(MIN_RUN, len(wanted) // 20):
            runs.append((at, size))
            left += [(low, start), (start + size, high)]
    return runs if sum(size for _, size in runs) >= MIN_SHARE * len(wanted) else []
