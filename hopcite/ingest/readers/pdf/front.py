"""The title and date that a document gives itself."""

import datetime
import re
from collections.abc import Sequence
from itertools import pairwise

from hopcite.ingest.readers.dates import parse_date
from hopcite.ingest.readers.pdf.lines import BREAK_HYPHEN, Line, join
from hopcite.ingest.readers.titles import usable_title

# A file name or address, a serial number, or the masthead that all filings share.
_NO_TITLE = re.compile(
    r"(?i)\.[a-z][a-z\d]{1,3}$|^[a-z]:\\|^/|://|^\S*[\d_]\S*$|^\W*$"
    r"|^(?:united states ?)?(?:securities and exchange commission.*)?$"
)
_FORM = re.compile(r"(?i)form \d+-[A-Z](?:/A)?")
_DATE = re.compile(r"\b(?:[A-Za-z]{3,9}\.? \d\d? ?,|\d\d? [A-Za-z]{3,9}) ?\d{4}\b")
_LABEL = re.compile(
    r"(?i)^date of report|^for the (?:fiscal year|quarterly period|year) ended:? $"
    r"|(?:^|/ )\w+day,? $|^arxiv:"
)
_DATELINE_PLACE = re.compile(r"[A-Z][\w.]+(?:,? [A-Z][\w.]+){0,4}[-–—,( ]+(?:\([A-Z ]+\)[-–— ]+)?")


def find_title(stated: str, lines: Sequence[Line], body_size: float) -> str:
    """The title in the file's properties or else the first page's largest type."""
    stated = " ".join(stated.split())
    if _is_title(stated):
        return stated
    if filing := _filing_title(lines):
        return filing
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


def _filing_title(lines: Sequence[Line]) -> str:
    """The cover of a securities filing sets the company and the form apart, in any size."""
    form = next((line.text for line in lines if _FORM.fullmatch(line.text)), "")
    for name, caption in pairwise(lines):
        if form and "exact name of registrant" in caption.text.lower():
            return f"{name.text} {form}" if name.text[0].isalnum() else form
    return ""


def _is_title(text: str) -> bool:
    return bool(usable_title(text)) and not _NO_TITLE.search(text)


def printed_date(lines: Sequence[Line]) -> datetime.date | None:
    """The date on a filing's cover, in a masthead or in a press release's dateline."""
    for line in lines:
        text = line.text
        match = _DATE.search(text)
        if not match:
            continue
        before, after = text[: match.start()], text[match.end() :]
        is_dateline = _DATELINE_PLACE.fullmatch(before) and re.match(r"\)? ?[-–—/:(]", after)
        if (is_dateline or _LABEL.search(before)) and (date := parse_date(match[0])):
            return date
    return None
