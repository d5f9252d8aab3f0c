"""The title that a document gives itself."""

import re
from collections.abc import Sequence

from hopcite.core.blocks import Block
from hopcite.ingest.readers.decoding import one_line

MAX_TITLE_LENGTH = 250

_LEFT_BY_A_TEMPLATE = re.compile(
    r"(untitled|unknown|no title|title|none|new|blank|normal|index|home)?"
    r"( ?(word|powerpoint|excel))?( ?(document|presentation|workbook|book|sheet|slide|page))? ?\d*"
    r"|microsoft (word|powerpoint|excel) - .*|.*\btemplate|click to (add|edit) .*"
    r"|.*\.(docx?|dotx?|pptx?|xlsx?|pdf|html?|txt|rtf|indd)",
    re.IGNORECASE,
)


def usable_title(text: str) -> str:
    """A title property, or "" if a program or a template put it there."""
    title = one_line(text)
    return "" if len(title) > MAX_TITLE_LENGTH or _LEFT_BY_A_TEMPLATE.fullmatch(title) else title


def leading_heading(blocks: Sequence[Block]) -> str:
    """The heading that opens a document, unless it is just the first of its numbered sections."""
    if not blocks or blocks[0].kind != "heading" or len(blocks[0].text) > MAX_TITLE_LENGTH:
        return ""
    section = r"\d{1,2}[.)]\s.*|introduction|(table of )?contents|abstract|(executive )?summary"
    return "" if re.fullmatch(section, blocks[0].text, re.IGNORECASE) else one_line(blocks[0].text)
