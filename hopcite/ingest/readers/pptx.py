"""PowerPoint decks: each slide from the top down, and then its notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.archive import Archive, attribute
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.decoding import one_line, superscript
from hopcite.ingest.readers.drawings import add_drawing
from hopcite.ingest.readers.grid import Row, SpanningCell, lay_out
from hopcite.ingest.readers.limits import CellBudget
from hopcite.ingest.readers.tables import add_table
from hopcite.ingest.readers.titles import leading_heading

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "ftr", "hdr", "dt", "sldImg")
_SAME_LINE = 180_000  # half a centimetre, in which shapes count as level
_TRUE = ("1", "true")


def parse_pptx(data: bytes) -> ParsedDocument:
    archive = Archive(data)
    main = archive.main_part()
    links, budget = archive.links(main), CellBudget()
    blocks: list[Block] = []
    for number, slide in enumerate(archive.xml(main).iterfind("sldIdLst/sldId"), 1):
        blocks += _slide(archive, links[slide.attrib["r:id"]].target, f"Slide {number}", budget)
    title, created = archive.properties()
    first = [block for block in blocks if block.part == "Slide 1"]
    return ParsedDocument(blocks, leading_heading(first) or title, find_date(first) or created)


def _slide(archive: Archive, name: str, part: str, budget: CellBudget) -> list[Block]:
    blocks: list[Block] = []
    links = archive.links(name)
    for shape in _shapes(archive.xml(name).iterfind("cSld/spTree/*")):
        if _role(shape) in _TITLES:
            if title := " ".join(_paragraphs(shape)):
                blocks.append(Block("heading", title, level=1, part=part))
        elif (table := shape.find(".//tbl")) is not None:
            add_table(blocks, _rows(table, budget), part=part)
        else:
            blocks += [Block("paragraph", text, part=part) for text in _paragraphs(shape)]
            add_drawing(blocks, shape, archive, links, part)
    notes = _shapes(archive.linked(name, "notesSlide").iterfind("cSld/spTree/*"))
    texts = (text for shape in notes for text in _paragraphs(shape))
    return blocks + [Block("paragraph", text, part=f"{part} notes") for text in texts]


def _shapes(siblings: Iterator[Element]) -> Iterator[Element]:
    """The shapes in reading order, with those of a group kept together."""
    for shape in sorted(siblings, key=_position):
        if shape.tag == "grpSp":
            yield from _shapes(iter(shape))
        elif shape.tag == "AlternateContent":
            yield from _shapes(shape.iterfind("Choice/*"))
        elif shape.tag in ("sp", "graphicFrame") and _role(shape) not in _FURNITURE:
            yield shape


def _position(shape: Element) -> tuple[bool, int, int]:
    """A placeholder that keeps its layout's place has none of its own, and follows the title."""
    top, left = (int(float(attribute(shape, ".//xfrm/off", axis) or 0)) for axis in "yx")
    return _role(shape) not in _TITLES, top // _SAME_LINE, left


def _role(shape: Element) -> str:
    return attribute(shape, "*/nvPr/ph", "type")


def _paragraphs(shape: Element) -> list[str]:
    texts = (one_line("".join(map(_run, paragraph))) for paragraph in shape.iterfind("txBody/p"))
    return [text for text in texts if text]


def _run(run: Element) -> str:
    if run.tag == "br":
        return " "
    if attribute(run, "rPr", "strike") in ("sngStrike", "dblStrike"):
        return ""
    text = run.findtext("t", "")
    is_raised = attribute(run, "rPr", "baseline")[:1] not in ("", "0", "-")
    return superscript(text) if is_raised else text


def _rows(table: Element, budget: CellBudget) -> list[Row]:
    spanning = [
        [
            SpanningCell(
                " ".join(_paragraphs(cell)),
                int(cell.get("gridSpan", 1)),
                int(cell.get("rowSpan", 1)),
            )
            for cell in row.iterfind("tc")
            if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE
        ]
        for row in table.iterfind("tr")
    ]
    styled = attribute(table, "tblPr", "firstRow") in _TRUE
    grid = lay_out(spanning, budget)
    return [Row(cells, bold=styled and index == 0) for index, cells in enumerate(grid)]
