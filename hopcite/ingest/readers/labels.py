"""The words that mark a table's caption or its units, in any format."""

import re

CAPTION = re.compile(r"(?i)[*_]*(?:table|tab\.|tabelle|tableau|tabla) ?[A-Z]?\d")
UNITS = re.compile(
    r"(?i)\b(?:in|of) (?:[$€£]\s?)?(?:thousands|millions|billions|percent)\b"
    r"|[$€£] ?(?:mn?|bn|k|000s?|millions?|billions?|thousands?)\b|['’]000s?\b"
    r"|\((?:thousands|millions|billions)\b|^\(.*\b(?:millions|unaudited)\b"
    r"|\b(?:amounts|figures|values) (?:are )?in (?-i:[A-Z]{3}\b|[$€£%])"
)
