"""Knows hopcite's own saved results, which must never come back as evidence."""

import re

MARK = "<!-- Saved by hopcite -->"
_OPENING = re.compile(
    rf"(?:<!doctype html>\n)?{MARK}"
    r'|"claim","number","source","page","location","quote","id"'
    r'|\{\n  "id": "\w+",\n  "question": ".*",\n  "status": '
    r'|\{\n  "questions": \[\n(?:    ".*\n)+  \],\n  "rows": \[\n    \{\n      "source": '
)


def is_saved_result(text: str) -> bool:
    return _OPENING.match(text) is not None
