"""The text of Office charts and SmartArt, which documents and slides share."""

import datetime
from xml.etree.ElementTree import Element

from hopcite.core.blocks import Block
from hopcite.ingest.readers.archive import Archive, Link
from hopcite.ingest.readers.decoding import one_line
from hopcite.ingest.readers.grid import Row, kind_of, spell
from hopcite.ingest.readers.limits import CellBudget
from hopcite.ingest.readers.tables import add_table

_EXCEL_EPOCH = 693594  # the ordinal of 30 December 1899


def add_drawing(
    blocks: list[Block], frame: Element, archive: Archive, links: dict[str, Link], part: str = ""
) -> None:
    """Appends the chart or diagram that a frame refers to, if any."""
    for element in frame.iterfind(".//graphicData/*"):
        link = links.get(element.get("r:dm") or element.get("r:id", ""))
        if link and link.kind == "chart":
            _add_chart(blocks, archive.xml(link.target), part)
        elif link and link.kind == "diagramData":
            texts = map(_words, archive.xml(link.target).iterfind(".//pt/t/p"))
            blocks += [Block("paragraph", text, part=part) for text in texts if text]


def _add_chart(blocks: list[Block], chart: Element, part: str) -> None:
    """The plotted values as a table: a row for each category, a column for each series."""
    titles = [text for title in chart.iter("title") if (text := _words(title))]
    series = list(chart.iter("ser"))
    names = [one_line(one.findtext("tx//v", "")) or "Value" for one in series]
    rows: dict[tuple[str, str], Row] = {}
    budget = CellBudget()
    for column, one in enumerate(series, 1):
        categories = _points(one, "cat") or _points(one, "xVal")
        for index, value in (_points(one, "val") or _points(one, "yVal")).items():
            key = index, categories.get(index, "")
            if key not in rows:
                budget.spend(len(series))
                rows[key] = Row([key[1], *[""] * len(series)])
            rows[key].cells[column] = value
    if rows:
        blocks.append(Block("table_head", " | ".join(["Chart", *titles]), part=part))
        add_table(blocks, [Row(["", *names]), *rows.values()], part=part, header_rows=1)


def _points(series: Element, axis: str) -> dict[str, str]:
    number_format = series.findtext(f"{axis}//formatCode")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{axis}//pt"):
        text = one_line(point.findtext("v", ""))
        if number_format is not None and kind_of(text) in ("number", "year"):
            is_date = "yy" in number_format.lower()
            day = datetime.date.fromordinal(_EXCEL_EPOCH + int(float(text))) if is_date else None
            text = spell(day or float(text), number_format)
        points.setdefault(point.get("idx", ""), text)
    return points


def _words(element: Element) -> str:
    return one_line("".join(run.text or "" for run in element.iter() if run.tag in ("t", "v")))
