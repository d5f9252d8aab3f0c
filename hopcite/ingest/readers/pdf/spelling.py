"""Undoes what typesetting did to words: ligatures, and hyphens at the ends of lines."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

from hopcite.core.blocks import Block
from hopcite.ingest.readers.pdf.lines import BREAK_HYPHEN

UNKNOWN = "\ufffd"

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_UNMAPPED = re.compile(f"[\x00-\x08\x0e-\x1f\ue000-\uf8ff{UNKNOWN}]")
_UNUSUAL = re.compile("[\x00-\x1f\xa0\xad\u0590-\u08ff\ud800-\udfff\ufb00-\ufefc]|  ")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f]")
_STRAY_VOWEL = re.compile(" ([\u064b-\u0652])([\u0621-\u064a])")
_LATIN_THEN_ARABIC = re.compile("(?<=[A-Za-z])(?=[\u05d0-\u05ea\u0621-\u064a])")
_BROKEN = re.compile(rf"(?<![^\W_])([^\W_]*+){BREAK_HYPHEN}(?=([^\W_]*))")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))


def is_garbled(text: str) -> bool:
    """Whether a page's fonts lack a map to Unicode, so that its text is their private codes."""
    sample = text[:: len(text) // 300 + 1]
    return len(sample) > 50 and len(_UNMAPPED.findall(sample)) > 0.3 * len(sample)


def tidy(text: str) -> str:
    if (text.isascii() and text.isprintable() and "  " not in text) or not _UNUSUAL.search(text):
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _LATIN_THEN_ARABIC.sub(" ", _STRAY_VOWEL.sub(r"\2\1", text))
    text = re.sub("\xad$", BREAK_HYPHEN, text).replace("\xad", "")
    return " ".join(_CONTROLS.sub("", text).split()) or UNKNOWN


def resolve_hyphens(blocks: Sequence[Block]) -> None:
    """Makes "ef-ficient" one word and keeps "long-term", as the document spells them elsewhere."""
    broken = [block for block in blocks if BREAK_HYPHEN in block.text]
    if not broken:
        return
    tokens = set(chain.from_iterable(block.text.split() for block in blocks))
    words = {token.strip(_PUNCTUATION).lower() for token in tokens}
    pairs = [pair for block in broken for pair in _BROKEN.findall(block.text.lower())]
    splits_words = sum(head + tail in words for head, tail in pairs) > len(pairs) / 5

    def mend(match: re.Match[str]) -> str:
        head, tail = match[1].lower(), match[2]
        if not (head.isalpha() and tail.isalpha()) or (
            tail[0].isupper() and match[1][-1].islower()
        ):
            is_compound = True
        elif f"{head}-{tail.lower()}" in words or head + tail.lower() in words:
            is_compound = f"{head}-{tail.lower()}" in words
        else:
            known = (head in words and len(head) > 2) + (tail.lower() in words and len(tail) > 3)
            is_compound = known == 2 or (not splits_words and (known == 1 or len(pairs) > 9))
        return f"{match[1]}-" if is_compound else match[1]

    for block in broken:
        block.text = _BROKEN.sub(mend, block.text)
