"""The title that a PDF gives itself."""

import re
from collections.abc import Sequence

from hopcite.ingest.readers.pdf.lines import BREAK_HYPHEN, Line, join
from hopcite.ingest.readers.titles import filing_title, usable_title

# What all filings have in their largest type.
_MASTHEAD = re.compile(r"(?i)(?:united states ?)?(?:securities and exchange commission.*)?")


def find_title(stated: str, lines: Sequence[Line], body_size: float) -> str:
    """A filing's company and form, the title in the file's properties, or the largest type."""
    if filing := filing_title([line.text for line in lines]):
        return filing
    stated = " ".join(stated.split())
    if _is_title(stated):
        return stated
    worded = [line for line in lines[:30] if sum(map(str.isalpha, line.text)) > 3]
    size = max((line.size for line in worded), default=0)
    if size < 1.2 * body_size:
        return ""
    groups: list[list[Line]] = []
    for line in worded:
        if line.size > 0.97 * size:
            if groups and 0 < line.bottom - groups[-1][-1].bottom < 1.7 * size:
                groups[-1].append(line)
            else:
                groups.append([line])
    titles = [join(line.text for line in group).replace(BREAK_HYPHEN, "-") for group in groups]
    titles = [title for title in titles if _is_title(title)]
    return titles[0] if 0 < len(titles) <= 2 else ""


def _is_title(text: str) -> bool:
    return bool(usable_title(text)) and not _MASTHEAD.fullmatch(text)
