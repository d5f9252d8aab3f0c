"""Turns the lines of a document's pages into blocks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from hopcite.core.blocks import Block
from hopcite.ingest.readers.pdf.headings import CAPTION, STATEMENT, Outline, is_heading, outline_key
from hopcite.ingest.readers.pdf.lines import Cell, Line, Page
from hopcite.ingest.readers.pdf.order import in_reading_order
from hopcite.ingest.readers.pdf.paragraphs import LIST_ITEM, Paragraph, join_paragraphs
from hopcite.ingest.readers.pdf.rows import gather_rows
from hopcite.ingest.readers.pdf.tables import UNITS, Table, find_tables

MAX_CAPTION_CHARS = 300
MAX_CAPTION_BLOCKS = 4

_LAST_SENTENCE = re.compile(r"(?s).*[a-z\d)]{2}\. (?=[A-Z])")
_INTRODUCES = re.compile(r"(?i):$|following table|table below|as follows")


def body_style(pages: Sequence[Page]) -> Line:
    """An empty line in the style that most of the running text has."""
    counts: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for line in page.lines:
            counts[line.size, line.bold] += 1 if line.is_split else len(line.cells[0].text)
    size, bold = max(counts, key=counts.__getitem__, default=(10, False))
    return Line([], 0, 0, 0, 0, size, bold)


class Layout:
    def __init__(self, body: Line, outline: Outline) -> None:
        self.blocks: list[Block] = []
        self._body = body
        self._outline = outline
        self._open_table: Table | None = None  # the table that the last page ended with
        self._open_head: list[Block] = []
        self._open_columns: list[Cell] = []

    def add(self, page: Page) -> None:
        items = _items(page.lines)
        continued = self._continued(items)
        if not (continued or self._repeats_header(items)):
            self.blocks += self._outline.turn_page(page.number)
        body = self._body_on(page)
        self._open_table = None
        upright = 0 if page.is_scanned else len(items)
        for lines in page.sideways:
            items += _items(lines)
        for index, item in enumerate(items):
            if isinstance(item, Table):
                self._add_table(item, page.number, item is continued)
                continue
            text = item.text
            in_outline = (page.number, outline_key(text[:300])) in self._outline.bookmarks
            following = items[index + 1] if index + 1 < len(items) else None
            if index < upright and is_heading(item, following, body, in_outline):
                follows = bool(self.blocks and self.blocks[-1].level and self.blocks[-1].text)
                self.blocks.append(self._outline.heading(item, page.number, follows))
            else:
                self.blocks.append(Block("paragraph", text, page=page.number))
            if len(text) > 100 or self.blocks[-1].kind == "heading":
                self._open_table = None

    def _body_on(self, page: Page) -> Line:
        """An appendix or a cover letter may be set larger than the rest."""
        long = sorted(line.size for line in page.lines if len(line.cells[0].text) > 50)
        if len(long) < 4:
            return self._body
        return replace(self._body, size=max(self._body.size, long[len(long) // 2]))

    def _continued(self, items: Sequence[Paragraph | Table]) -> Table | None:
        """The table that opens this page, if it goes on from the last page with no header."""
        table, earlier = _opening_table(items), self._open_table
        return table if table and earlier and table.continues(earlier) else None

    def _repeats_header(self, items: Sequence[Paragraph | Table]) -> bool:
        table = _opening_table(items)
        if not (table and table.header and self._open_table):
            return False
        return [row.text for row in table.header] == [row.text for row in self._open_table.header]

    def _add_table(self, table: Table, page: int, is_continued: bool) -> None:
        if is_continued and self._open_head:
            head = [replace(block, page=page) for block in self._open_head]
            table.columns = self._open_columns
        else:
            head = self._take_caption(page)
            head += [Block("table_head", table.text_of(row), page=page) for row in table.header]
        rows = [Block("table_row", table.text_of(row), page=page) for row in table.rows]
        if not head and self.blocks and self.blocks[-1].kind == "table_row" and self._open_head:
            rows[0].kind = "paragraph"  # or the head of the table before would govern these rows
        self.blocks += head + rows
        self._open_table, self._open_head, self._open_columns = table, head, table.columns

    def _take_caption(self, page: int) -> list[Block]:
        """Takes the caption and units that stand above a table out of the running text."""
        caption: list[Block] = []
        while self.blocks and len(caption) < MAX_CAPTION_BLOCKS:
            block = self.blocks[-1]
            if block.kind != "paragraph" or block.page != page:
                break
            text = block.text
            is_label = 4 < len(text) < 120 and not (text.endswith(".") or LIST_ITEM.match(text))
            is_titled = len(text) < MAX_CAPTION_CHARS and CAPTION.match(text) and text[0] in "Tt"
            if is_titled or (is_label and not _INTRODUCES.search(text)):
                caption.insert(0, Block("table_head", self.blocks.pop().text, page=page))
                if is_titled:
                    break
                continue
            earlier = _LAST_SENTENCE.match(text)
            sentence = text[earlier.end() :] if earlier else text
            if len(sentence) < MAX_CAPTION_CHARS and (
                _INTRODUCES.search(sentence) or (UNITS.search(sentence) and not earlier)
            ):
                caption.insert(0, Block("table_head", sentence, page=page))
                if earlier:
                    block.text = earlier[0].rstrip()
                else:
                    self.blocks.pop()
            break
        return caption


def _opening_table(items: Sequence[Paragraph | Table]) -> Table | None:
    """The table at the top of a page, if it has no title of its own."""
    for item in items[:3]:
        if isinstance(item, Table):
            return item
        text = item.text
        is_title = item.lines[0].bold or len(item.lines) > 1 or CAPTION.match(text)
        if (is_title or STATEMENT.search(text)) and not (UNITS.match(text) or "ontinued" in text):
            break
    return None


def _items(lines: list[Line]) -> list[Paragraph | Table]:
    return join_paragraphs(find_tables(gather_rows(in_reading_order(lines))))
