"""Turns the lines of a document's pages into blocks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hopcite.core.blocks import Block
from hopcite.ingest.readers.labels import CAPTION, UNITS
from hopcite.ingest.readers.pdf.captions import caption_below, take_caption_above
from hopcite.ingest.readers.pdf.headings import STATEMENT, Outline, is_heading
from hopcite.ingest.readers.pdf.lines import Cell, Line, Page
from hopcite.ingest.readers.pdf.order import in_reading_order
from hopcite.ingest.readers.pdf.paragraphs import Paragraph, join_paragraphs
from hopcite.ingest.readers.pdf.rows import gather_rows
from hopcite.ingest.readers.pdf.tables import Table, find_tables


def body_style(pages: Sequence[Page]) -> Line:
    """An empty line in the style that most of the running text has."""
    counts: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for line in page.lines:
            counts[line.size, line.bold] += 1 if line.is_split else len(line.text)
    size, bold = max(counts, key=counts.__getitem__, default=(10, False))
    return Line([Cell("", 0, 0)], 0, 0, 0, 0, size, bold)


@dataclass(slots=True)
class _OpenTable:
    """The last table, while what follows may still be more of it."""

    table: Table
    head: list[Block]


class Layout:
    def __init__(self, body: Line, outline: Outline) -> None:
        self.blocks: list[Block] = []
        self._body = body
        self._outline = outline
        self._open: _OpenTable | None = None

    def add(self, page: Page) -> None:
        items = _items(page.lines)
        opening = _opening_table(items)
        if not (opening and self._open and opening.goes_on_from(self._open.table)):
            self.blocks += self._outline.turn_page(page.number)
        # Type size tells nothing in a scan, and sideways text is a stamp or a label.
        may_be_headings = 0 if page.is_scanned else len(items)
        items += (item for lines in page.sideways for item in _items(lines))
        body = self._body_on(page)
        for index, item in enumerate(items):
            following = items[index + 1 : index + 3]
            if isinstance(item, Table):
                self._add_table(item, page.number, item is opening, caption_below(following))
                continue
            text = item.text
            in_outline = self._outline.depth(text, page.number) is not None
            next_item = following[0] if following else None
            if index < may_be_headings and is_heading(item, next_item, body, in_outline):
                follows = bool(self.blocks and self.blocks[-1].level and self.blocks[-1].text)
                self.blocks.append(self._outline.heading(item, page.number, follows))
            else:
                self.blocks.append(Block("paragraph", text, page=page.number))
            if len(text) > 100 or text.endswith(":") or _names_table(text):
                self._open = None
        if not any(isinstance(item, Table) for item in items):
            self._open = None

    def _body_on(self, page: Page) -> Line:
        """An appendix or a cover letter may be set larger than the rest."""
        long = sorted(line.size for line in page.lines if len(line.cells[0].text) > 50)
        if len(long) < 4:
            return self._body
        return replace(self._body, size=max(self._body.size, long[len(long) // 2]))

    def _add_table(self, table: Table, page: int, opens_page: bool, below: str) -> None:
        earlier = self._open
        if (
            earlier
            and not table.header
            and table.goes_on_from(earlier.table, surely=not opens_page)
        ):
            head = [replace(block, page=page) for block in earlier.head]
            table.columns = earlier.table.columns
        else:
            captions = take_caption_above(self.blocks, page)
            if below and not any(map(CAPTION.match, captions)):
                captions.insert(0, below)
            texts = [*captions, *map(table.text_of, table.header)]
            head = [Block("table_head", text, page=page) for text in texts]
            self._open = _OpenTable(table, head)
        rows = [Block("table_row", table.text_of(row), page=page) for row in table.rows]
        if not head and earlier and earlier.head and self.blocks[-1].kind == "table_row":
            rows[0].kind = "paragraph"  # or the head of the table before would govern these rows
        self.blocks += head + rows


def _names_table(text: str) -> bool:
    return bool(CAPTION.match(text) or STATEMENT.search(text)) and "continued" not in text.lower()


def _opening_table(items: Sequence[Paragraph | Table]) -> Table | None:
    """The table at the top of a page, if it has no title of its own."""
    for item in items[:3]:
        if isinstance(item, Table):
            return item
        text = item.text
        is_set_off = item.lines[0].bold or len(item.lines) > 1
        is_reminder = UNITS.match(text) or "continued" in text.lower()
        if _names_table(text) or (is_set_off and not is_reminder):
            break
    return None


def _items(lines: list[Line]) -> list[Paragraph | Table]:
    return join_paragraphs(find_tables(gather_rows(in_reading_order(lines))))
