"""Tells an HTML table that holds data from one that arranges the page, and reads its cells."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from hopcite.ingest.readers.grid import Row, SpanningCell, lay_out
from hopcite.ingest.readers.limits import CellBudget

BULLETS = tuple("•●▪◦·")
_LAYOUT_CELL_LENGTH = 1000
_BOLD = "b, strong, th, [style*=bold], [style*='font-weight:700'], [style*='font-weight: 700']"


def data_rows(
    table: LexborNode, text_of: Callable[[LexborNode], str], budget: CellBudget
) -> list[Row]:
    """The rows of a data table; none for a layout table, whose cells are read as prose."""
    sections = sorted(table.iter(), key=lambda section: section.tag == "tfoot")
    rows = [row for section in sections for row in section.iter() if row.tag == "tr"]
    cells = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]
    if _is_layout(table, cells):
        return []
    spanning = [
        [SpanningCell(text_of(c), _span(c, "colspan"), _span(c, "rowspan")) for c in row]
        for row in cells
    ]
    return [
        Row(texts, declared=_is_header(row, row_cells), bold=index < 5 and _is_bold(row_cells))
        for index, (row, row_cells, texts) in enumerate(
            zip(rows, cells, lay_out(spanning, budget), strict=True)
        )
    ]


def _is_layout(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    if all(len(row) < 2 for row in rows):
        return True
    cells = [cell for row in rows for cell in row]
    texts = [text for cell in cells[:4] if (text := cell.text().strip())]
    if len(rows) == 1 and len(texts) == 2 and texts[0] in BULLETS:
        return True
    if any(cell.tag == "th" for cell in cells) and table.attrs.get("role") != "presentation":
        return False
    return any(
        cell.css_first("h1, h2, h3")
        or len(cell.css("tr")) > 1
        or len(cell.text(strip=True)) > _LAYOUT_CELL_LENGTH
        for cell in cells
    )


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"\s*(\d{1,4})", cell.attrs.sget(name))
    return max(int(digits[1]), 1) if digits else 1


def _is_header(row: LexborNode, cells: list[LexborNode]) -> bool:
    in_head = row.parent is not None and row.parent.tag == "thead"
    return in_head or all(
        cell.tag == "th" or not cell.text(strip=True) for cell in cells[1:] or cells
    )


def _is_bold(cells: list[LexborNode]) -> bool:
    return all(cell.css_first(_BOLD) for cell in cells if cell.text().strip())
