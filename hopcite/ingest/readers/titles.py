"""The title that a document gives itself, and the titles of its parts."""

import re
from collections.abc import Sequence
from itertools import pairwise

from hopcite.core.blocks import Block
from hopcite.ingest.readers.decoding import one_line
from hopcite.ingest.readers.labels import CAPTION, UNITS

MAX_TITLE_LENGTH = 250

_LEFT_BY_A_TEMPLATE = re.compile(
    r"(untitled|unknown|no title|title|none|new|blank|normal|index|home)?"
    r"( ?(word|powerpoint|excel))?( ?(document|presentation|workbook|book|sheet|slide|page))? ?\d*"
    r"|microsoft (word|powerpoint|excel) - .*|.*\btemplate|click to (add|edit) .*"
    r"|\S+\.[a-z]{2,4}|.*\.(docx?|dotx?|pptx?|xlsx?|pdf|html?|txt|rtf|indd)"
    r"|[a-z]:\\.*|/.*|.*://.*|\S*[\d_]\S*|\W*",  # a path, an address or a serial number
    re.IGNORECASE,
)
_FORM = re.compile(r"(?i)form \d+-[A-Z](?:/A)?")
_DIVISIONS = [
    re.compile(r"(?i:part|chapter|appendix|annex) (?:[IVX]+|\d+|[A-Z])\b|(?i:exhibit) \d[\d.]*$"),
    re.compile(r"(?i:item|article) (?:\d+[A-C]?|[IVX]+)\b"),
    re.compile(r"(?i:note) \d+\b"),
]
# A statement, a figure, a caption or a date is emphasised, and is no heading.
_EMPHASIS = re.compile(r"(?i)[.,;:!]$|: |[$€£%@]|^\W|^fig(?:ure|\.)|\b\d\d?,? (?:\w+ )?\d{4}")
_BELOW_STYLED_HEADINGS = 10


def usable_title(text: str) -> str:
    """A title property, or "" if a program or a template put it there."""
    title = one_line(text)
    return "" if len(title) > MAX_TITLE_LENGTH or _LEFT_BY_A_TEMPLATE.fullmatch(title) else title


def leading_heading(blocks: Sequence[Block]) -> str:
    """The heading that opens a document, unless it is just the first of its numbered sections."""
    if not blocks or blocks[0].kind != "heading" or len(blocks[0].text) > MAX_TITLE_LENGTH:
        return ""
    section = (
        r"\d{1,2}[.)]\s.*|introduction|(table of )?contents|abstract|(executive )?summary"
        r"|draft|(strictly |private and )?confidential"
    )
    return "" if re.fullmatch(section, blocks[0].text, re.IGNORECASE) else one_line(blocks[0].text)


def filing_title(lines: Sequence[str]) -> str:
    """The company and form on the cover of a securities filing."""
    form = next(filter(_FORM.fullmatch, lines), "")
    for name, caption in pairwise(lines):
        if form and "exact name of registrant" in caption.lower() and name[:1].isalnum():
            return f"{name} {form}"
    return ""


def division(text: str) -> int:
    """3 for the heading of a part, 2 for an item, 1 for a note, else 0."""
    return next((3 - at for at, pattern in enumerate(_DIVISIONS) if pattern.match(text)), 0)


def bold_block(text: str) -> Block:
    """A paragraph all in bold, which is how many writers and all filings set a heading."""
    rank = division(text)
    is_label = text.count(" ") < 12 and any(map(str.isalpha, text)) and not _EMPHASIS.search(text)
    if (is_label or rank) and len(text) < 150 and not (CAPTION.match(text) or UNITS.match(text)):
        return Block("heading", text, level=_BELOW_STYLED_HEADINGS + 3 - rank)
    return Block("paragraph", text)
