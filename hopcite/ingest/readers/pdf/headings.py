"""Tells headings from other short paragraphs, and gives them levels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from hopcite.core.blocks import Block
from hopcite.ingest.readers.labels import CAPTION, UNITS
from hopcite.ingest.readers.pdf.lines import Line
from hopcite.ingest.readers.pdf.paragraphs import Paragraph
from hopcite.ingest.readers.pdf.tables import Table
from hopcite.ingest.readers.titles import division

MAX_HEADING_CHARS = 200
MAX_LEVEL = 6

_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? +\w")
STATEMENT = re.compile(
    r"(?i)(?<!notes to )(?<!index to )\b(?:(?:consolidated|condensed|combined) ){1,2}"
    r"(?:balance sheets?|statements? of|(?:income|cash flow) statements?)"
)
_NO_HEADING = re.compile(
    r"(?i)\. ?\. ?\. ?\.|@|://|^[(•▪●*,;]|[,;]$|^see |^fig(?:ure|\.) ?[a-z]?\d"
    r"|^table of contents$|continued\)?$"
)

Rank = tuple[float, ...]  # the greater, the further out


def outline_key(text: str) -> str:
    return "".join(text.lower().split())


def is_heading(
    paragraph: Paragraph, following: Paragraph | Table | None, body: Line, in_outline: bool
) -> bool:
    lines = paragraph.lines
    if len(lines) > 4:
        return False
    text, line = paragraph.text, lines[0]
    if len(text) > MAX_HEADING_CHARS or text[0].islower():
        return False
    is_bold = all(each.bold for each in lines) and not body.bold
    is_large = line.size > 1.15 * body.size
    if not (is_bold or is_large or in_outline):
        if len(lines) > 1 or text.endswith((".", ":")):
            return False
        opens_text = isinstance(following, Paragraph) and len(following.lines) > 1
        if not (_is_statement_title(text) or (line.italic and opens_text and len(text) < 80)):
            return False
    if _NO_HEADING.search(text) or CAPTION.match(text) or UNITS.match(text):
        return False
    if sum(map(str.isalpha, text)) < 2:
        return False
    if division(text) or (STATEMENT.search(text) and not text.endswith(".")):
        return True
    is_sentence = text.endswith((".", ":")) and text.count(" ") > 6
    if is_sentence:
        return False
    is_small = line.size < 0.88 * body.size
    if isinstance(following, Table) or (following and UNITS.search(following.text[:30])):
        return text.isupper() or not is_small
    return not is_small and (is_large or len(text) < 130)


def _is_statement_title(text: str) -> bool:
    """Whatever its type: these words, capitalised, that open a line with no page number."""
    match = STATEMENT.match(text)
    return bool(match and match[0].split()[1][0].isupper() and not text[-1].isdigit())


@dataclass(slots=True)
class _Open:
    rank: Rank
    depth: int | None  # in the file's own outline
    is_local: bool  # it governs its own page, and a table that runs on from it, only

    def ends(self, above: "_Open") -> bool:
        if self.depth is not None and self.rank[0] == above.rank[0] == 0:
            return above.depth is None or above.depth >= self.depth
        if above.rank[0] == 1 and self.rank[0] == 0:  # a note ends at a heading set larger
            return self.rank[1] > above.rank[1]
        return above.rank <= self.rank or above.rank[0] == self.rank[0] > 0


class Outline:
    """The headings that are open at the point reached."""

    def __init__(self, bookmarks: Mapping[tuple[int, str], int], page_count: int) -> None:
        self._bookmarks = bookmarks
        self._cover_pages = 1 if page_count > 20 else 0
        self._open: list[_Open] = []

    def depth(self, text: str, page: int) -> int | None:
        """Of the bookmark that has these words, if any has."""
        if not self._bookmarks or len(text) > MAX_HEADING_CHARS:
            return None
        return self._bookmarks.get((page, outline_key(text)))

    def heading(self, paragraph: Paragraph, page: int, follows_heading: bool) -> Block:
        text, line = paragraph.text, paragraph.lines[0]
        number = _NUMBER.match(text)
        is_statement = bool(STATEMENT.search(text)) and not division(text)
        depth = self.depth(text, page)
        rank: Rank = (
            division(text) or int(is_statement),
            round(line.size),
            text.isupper() and sum(map(str.isalpha, text)) > 6,  # not an acronym
            MAX_LEVEL - number[1].count(".") if number else 0,
            line.bold,
            not line.italic,
        )
        heading = _Open(rank, depth, is_statement or page <= self._cover_pages)
        last = self._open[-1] if follows_heading and self._open else None
        is_subtitle = last and not rank[0] and depth is None and last.rank[1] >= rank[1]
        while not is_subtitle and self._open and heading.ends(self._open[-1]):
            self._open.pop()
        self._open.append(heading)
        return Block("heading", text, min(len(self._open), MAX_LEVEL), page)

    def turn_page(self, page: int) -> list[Block]:
        """Ends a statement's or the cover's headings, by a heading with no text."""
        for depth, heading in enumerate(self._open):
            if heading.is_local:
                del self._open[depth:]
                return [Block("heading", "", min(depth + 1, MAX_LEVEL), page)]
        return []
