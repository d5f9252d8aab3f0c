"""Text and DataFrames handed over from Python."""

from typing import TYPE_CHECKING

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.decoding import normalise_line_ends, one_line
from hopcite.ingest.readers.grid import Row, spell
from hopcite.ingest.readers.limits import MAX_TEXT_BYTES, CellBudget, check_size
from hopcite.ingest.readers.registry import storable
from hopcite.ingest.readers.tables import add_table

if TYPE_CHECKING:
    import pandas as pd


def read_text(text: str) -> ParsedDocument:
    """Reads it as Markdown, of which plain prose is a case."""
    from hopcite.ingest.readers.markdown import parse_markdown

    check_size(len(text), MAX_TEXT_BYTES)
    return storable(parse_markdown(normalise_line_ends(text.removeprefix("\ufeff"))))


def read_dataframe(frame: "pd.DataFrame") -> ParsedDocument:
    """A row for each row. The index leads it, unless it only numbers the rows."""
    CellBudget().spend(frame.size)
    labels = [_label(column) for column in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(labels))]
    if labels == [str(position) for position in range(len(labels))]:
        labels = [""] * len(labels)  # pandas numbered them, so there is no header
    index = frame.index
    if any(index.names) or index.dtype.kind not in "iu" or _holds_years(index):
        labels = [*map(_label, index.names), *labels]
        levels = (index.get_level_values(level).to_series() for level in range(index.nlevels))
        columns = [*levels, *columns]
    rows = [Row(list(cells)) for cells in zip(*map(_texts, columns), strict=True)]
    blocks: list[Block] = []
    add_table(blocks, [Row(labels), *rows], header_rows=int(any(labels)))
    return storable(ParsedDocument(blocks))


def _holds_years(index: "pd.Index[int]") -> bool:
    return len(index) > 0 and index.min() >= 1900 and index.max() <= 2100


def _label(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return one_line(" ".join(spell(part) for part in parts if part is not None))


def _texts(column: "pd.Series") -> list[str]:
    values = column.to_numpy() if column.dtype == "float32" else column  # widening adds digits
    return ["" if gap else spell(value) for value, gap in zip(values, column.isna(), strict=True)]
