"""Word documents, as they read with every tracked change accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.archive import Archive, attribute, is_on
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.decoding import one_line, superscript
from hopcite.ingest.readers.drawings import add_drawing
from hopcite.ingest.readers.grid import Merged, Row, SpanningCell, lay_out
from hopcite.ingest.readers.limits import MAX_NESTING, CellBudget
from hopcite.ingest.readers.numbering import Numbering
from hopcite.ingest.readers.tables import add_table
from hopcite.ingest.readers.text import split_paragraphs
from hopcite.ingest.readers.titles import bold_block, leading_heading, usable_title

# Fallback repeats a text box for old versions of Word.
_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TICKS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐"}  # in Wingdings
_TABBED = re.compile(r"\S *+\t++ *+[-($€£]*+\d")
_LAYOUT_CELL_LENGTH = 1500  # a table with a longer cell arranges a page


def parse_docx(data: bytes) -> ParsedDocument:
    archive = Archive(data)
    reader = _Reader(archive)
    blocks = reader.read()
    title, created = archive.properties()
    title = reader.title or leading_heading(blocks) or title
    return ParsedDocument(blocks, title, find_date(blocks) or created)


class _Reader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._main = main = archive.main_part()
        self._links = archive.links(main)
        self._styles = {s.get("styleId"): s for s in archive.linked(main, "styles").iter("style")}
        self._numbering = Numbering(archive.linked(main, "numbering"))
        self._notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in archive.linked(main, f"{kind}s")
        }
        self._note_counts = {"footnoteReference": 0, "endnoteReference": 0}
        self._budget = CellBudget()
        self.title = ""
        self._asides: list[Block] = []  # notes and text boxes, which follow their paragraph

    def read(self) -> list[Block]:
        return self._blocks(self._archive.xml(self._main))

    def _blocks(self, container: Element, keep_asides: bool = False) -> list[Block]:
        blocks: list[Block] = []
        carried = ""  # of a paragraph whose end mark was deleted
        for element in _find(container, "p", "tbl"):
            earlier = len(self._asides)
            if element.tag == "tbl":
                self._add_table(blocks, element)
            elif element.find("pPr/rPr/del") is not None:
                carried += self._text(element)
            else:
                blocks += self._paragraph(element, carried + self._text(element))
                carried = ""
            if not keep_asides:
                blocks += self._asides[earlier:]
                del self._asides[earlier:]
        return blocks + [Block("paragraph", one_line(carried))] * bool(carried.strip())

    def _paragraph(self, paragraph: Element, text: str) -> list[Block]:
        lineage = [paragraph, *self._style_chain(attribute(paragraph, "pPr/pStyle"))]

        def inherited(path: str) -> str:
            return next(filter(None, (attribute(element, path) for element in lineage)), "")

        depth = int(inherited("pPr/numPr/ilvl") or 0)
        label = self._numbering.next_label(inherited("pPr/numPr/numId"), depth)
        style = inherited("name").lower()
        if not text.strip() or re.fullmatch(r"toc \d", style):
            return []
        text = f"{label} {text}"
        named = re.fullmatch(r"heading (\d)", style)
        level = int(named[1]) if named else int(inherited("pPr/outlineLvl") or 9) + 1
        if style == "title":
            self.title = self.title or usable_title(text)
            return [Block("heading", one_line(text), level=1)]
        # Contracts set whole clauses in a heading style, and those must stay quotable.
        is_clause = len(text) > 200 or (len(text.split()) > 8 and text.rstrip()[-1] in ".;")
        if level < 10 and not is_clause:
            return [Block("heading", one_line(text), level=level + bool(self.title))]
        if _TABBED.search(text):  # a row of a table that was typed with tabs
            lines = (map(one_line, line.split("\t")) for line in text.split("\n") if line.strip())
            return [Block("paragraph", "\t".join(cells).strip()) for cells in lines]
        if label != "-" and "\n" not in text and _is_bold(paragraph):
            return [bold_block(one_line(text))]
        return [Block("paragraph", one_line(line)) for line in split_paragraphs(text)]

    def _style_chain(self, style_id: str) -> list[Element]:
        chain: list[Element] = []
        while (style := self._styles.get(style_id)) is not None and len(chain) < MAX_NESTING:
            chain.append(style)
            style_id = attribute(style, "basedOn")
        return chain

    def _text(self, element: Element) -> str:
        tag = element.tag
        if tag == "t":
            return element.text or ""
        if tag in _CHARACTERS:
            return _CHARACTERS[tag]
        if tag == "sym":
            return _TICKS.get(element.get("char", "").upper(), "")
        if tag in _LEFT_OUT or element.find("sdtPr/showingPlcHdr") is not None:
            return ""
        if tag == "txbxContent":
            box = self._blocks(element)
            self._asides += box
            return ""
        if tag == "graphic":
            add_drawing(self._asides, element, self._archive, self._links)
        if tag in self._note_counts:
            return self._note(element)
        if tag == "r" and any(is_on(element, f"rPr/{n}") for n in ("vanish", "strike", "dstrike")):
            return ""
        text = "".join(map(self._text, element))
        if tag == "f":  # a fraction in an equation
            return "/".join(f"({self._text(side)})" for side in element if side.tag != "fPr")
        raised = tag == "sup" or attribute(element, "rPr/vertAlign") == "superscript"
        return superscript(text) if raised else text

    def _note(self, reference: Element) -> str:
        """The mark of a footnote or endnote, whose text is set aside."""
        note = self._notes.pop((reference.tag, reference.get("id")), None)
        if note is None:
            return ""
        self._note_counts[reference.tag] += 1
        prefix = "endnote " if reference.tag == "endnoteReference" else ""
        mark = f"[{prefix}{self._note_counts[reference.tag]}]"
        text = " ".join(block.text for block in self._blocks(note))
        self._asides.append(Block("paragraph", f"{mark} {text}".strip()))
        return mark

    def _add_table(self, blocks: list[Block], table: Element) -> None:
        rows = [row for row in _find(table, "tr") if row.find("trPr/del") is None]
        cells = [list(_find(row, "tc")) for row in rows]
        contents = [[self._blocks(cell, keep_asides=True) for cell in row] for row in cells]
        texts = [[_cell_text(content) for content in row] for row in contents]
        if all(len(row) < 2 for row in cells) or any(
            len(text) > _LAYOUT_CELL_LENGTH for row in texts[:2] for text in row
        ):
            blocks += [block for row in contents for content in row for block in content]
            return
        spanning = [
            [SpanningCell("")] * min(int(attribute(row, "trPr/gridBefore") or 0), 63)
            + [
                SpanningCell(
                    _FROM_ABOVE if _continues_merge(cell) else text,
                    max(int(attribute(cell, "tcPr/gridSpan") or 1), 1),
                )
                for cell, text in zip(row_cells, row_texts, strict=True)
            ]
            for row, row_cells, row_texts in zip(rows, cells, texts, strict=True)
        ]
        grid = _merge_down(lay_out(spanning, self._budget))
        marked = [
            Row(line, declared=is_on(row, "trPr/tblHeader"), bold=_is_bold(row))
            for row, line in zip(rows, grid, strict=True)
        ]
        marked[0].bold |= self._styles_first_row(table)
        add_table(blocks, marked)

    def _styles_first_row(self, table: Element) -> bool:
        styles = self._style_chain(attribute(table, "tblPr/tblStyle"))
        return attribute(table, "tblPr/tblLook", "firstRow") in ("1", "true") and any(
            style.find("tblStylePr[@type='firstRow']") is not None for style in styles
        )


_FROM_ABOVE = "\0"  # no XML text holds it


def _merge_down(grid: list[list[str]]) -> list[list[str]]:
    for index, row in enumerate(grid):
        for column, text in enumerate(row):
            if text == _FROM_ABOVE:
                above = grid[index - 1][column] if index else ""
                row[column] = above if type(above) is Merged else Merged(above)
                if index:
                    grid[index - 1][column] = row[column]
    return grid


def _continues_merge(cell: Element) -> bool:
    return cell.find("tcPr/vMerge") is not None and attribute(cell, "tcPr/vMerge") != "restart"


def _cell_text(blocks: list[Block]) -> str:
    """A cell's paragraphs on one line, with the rows of a table within it in brackets."""
    return " ".join(f"({b.text})" if b.kind == "table_row" else b.text for b in blocks)


def _is_bold(element: Element) -> bool:
    return all(is_on(run, "rPr/b") for run in element.iter("r") if run.findtext("t", "").strip())


def _find(container: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through wrappers such as content controls."""
    for child in container:
        if child.tag in tags:
            yield child
        elif child.tag not in _LEFT_OUT:
            yield from _find(child, *tags)
