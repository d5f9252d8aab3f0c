"""The one way in which a table becomes blocks: each value beside its column's label."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hopcite.core.blocks import Block, BlockKind
from hopcite.ingest.readers.grid import Row, column_name, continues, kind_of
from hopcite.ingest.readers.headers import SAMPLE_ROWS, column_labels, count_header_rows
from hopcite.ingest.readers.labels import CAPTION, UNITS

MAX_CAPTION_LENGTH = 300  # it is repeated in every chunk; what does not fit stays prose
MAX_LABEL_LENGTH = 200

_LEAD_IN = re.compile(
    r"[^\W\d][^\t\n.!?:]{2,100}:?"
)  # a short line that is no sentence or list item


def add_table(
    blocks: list[Block],
    rows: Sequence[Row],
    *,
    part: str = "",
    first_column: int | None = None,
    header_rows: int | None = None,
) -> None:
    """Appends a table of equally long rows, with the titles above it and the notes below it.

    `first_column` is where a sheet's table starts, for cell references. `header_rows` is for a
    caller that knows the header's height.
    """
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        return
    used = _used_columns(rows)
    if len(used) < len(rows[0].cells):
        rows = [replace(row, cells=[row.cells[column] for column in used]) for row in rows]
    letters = [] if first_column is None else [column_name(first_column + c) for c in used]

    def add(kind: BlockKind, text: str, row: Row) -> None:
        blocks.append(Block(kind, text, part=part, cells=_reference(row, letters)))

    start, count = _find_header(rows) if header_rows is None else (0, header_rows)
    end = len(rows)
    while end > start + count and _is_note(rows[end - 1]):
        end -= 1
    titles, header, body = rows[:start], rows[start : start + count], rows[start + count : end]
    for row in titles:
        add("paragraph", _plain(row), row)
    labels = [""] * len(used)
    if header:
        adopt_caption(blocks, part, titles=len(titles))
        labels = [label[:MAX_LABEL_LENGTH] for label in column_labels(header)]
        for row in header:
            add("table_head", _plain(row), row)
        if UNITS.search(labels[0]) and body and kind_of(body[-1].cells[0]) == "text":
            labels[0] = ""  # the corner gives the table's units, not the first column's name
    for row, text in zip(body, _row_texts(body, labels), strict=True):
        # A paragraph ends the reach of the table before, whose header is not this one's.
        follows_table = row is body[0] and blocks and blocks[-1].kind == "table_row"
        if not (header and row.cells == header[-1].cells):  # repeated for a printed page
            add("paragraph" if follows_table else "table_row", text, row)
    for row in rows[end:]:
        add("paragraph", _plain(row), row)


def adopt_caption(blocks: list[Block], part: str = "", titles: int = 0) -> None:
    """Makes the caption and units that end `blocks` part of the head of the table that follows.

    The last `titles` blocks stood within the table's own grid, and need not look like a caption.
    """
    room = MAX_CAPTION_LENGTH
    for index, block in enumerate(reversed(blocks)):
        room -= len(block.text)
        if block.kind != "paragraph" or block.part != part or room < 0:
            return
        is_units = UNITS.search(block.text) and len(block.text) < 100 and block.text[-1] != "."
        introduces = index == 0 and not part and _LEAD_IN.fullmatch(block.text)
        if not (index < titles or is_units or introduces or CAPTION.match(block.text)):
            return
        block.kind = "table_head"


def _used_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold more than the rest of a merged cell."""
    return [
        column
        for column in range(len(rows[0].cells))
        if any(row.cells[column] and not continues(row.cells, column) for row in rows)
    ]


def _find_header(rows: Sequence[Row]) -> tuple[int, int]:
    """Where the table starts beneath its titles, and the height of its header."""
    if len(rows[0].cells) == 1:
        found = (start for start in range(4) if count_header_rows(rows[start:SAMPLE_ROWS]))
        start = next(found, None)
        return (len(rows), 0) if start is None else (start, 1)
    start = 0
    while start < len(rows) and _is_title(rows[start], rows[start + 1 : start + 2]):
        start += 1
    # Lines such as "Account | 1234" may stand between the titles and a wider header.
    wide = start
    while wide < min(len(rows), start + SAMPLE_ROWS) and rows[wide].filled() in ([0], [0, 1]):
        wide += 1
    if start < wide < len(rows) and all(rows[wide].cells[:3]) and rows[wide].filled()[1:2] == [1]:
        count = count_header_rows(rows[wide : wide + SAMPLE_ROWS])
        if count and not rows[start].declared and rows[wide].cells[0] is not rows[start].cells[0]:
            return wide, count
    return start, count_header_rows(rows[start : start + SAMPLE_ROWS])


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row holds one cell that is not a label over some of the columns."""
    filled = row.filled()
    if len(filled) != 1:
        return False
    return filled == [0] or not below or len(below[0].filled()) == 1 or len(_plain(row)) > 60


def _is_note(row: Row) -> bool:
    """Whether a last row is a footnote, and not a record whose other cells are empty."""
    return len(row.cells) > 1 and row.filled() == [0] and row.cells[0].count(" ") > 2


def _row_texts(body: Sequence[Row], labels: Sequence[str]) -> list[str]:
    # Where row labels repeat from section to section, a row needs its section to be told apart.
    names = [row.cells[0] for row in body if any(row.cells[1:])]
    qualify = len(set(names)) < len(names) and body[0].filled() == [0]
    texts, section = [], ""
    for row in body:
        if len(labels) > 1 and row.filled() == [0]:
            section = row.cells[0][:MAX_LABEL_LENGTH]
            texts.append(_plain(row))
        else:
            text = _labelled(row, labels)
            texts.append(f"{section} | {text}" if qualify else text)
    return texts


def _labelled(row: Row, labels: Sequence[str]) -> str:
    cells, pairs = row.cells, []
    for column in row.filled():
        end = column + 1
        while end < len(cells) and continues(cells, end):
            end += 1
        label = labels[column]
        if end > column + 1:
            label = " / ".join(dict.fromkeys(filter(None, labels[column:end])))
        pairs.append(f"{label.rstrip(':')}: {cells[column]}" if label else cells[column])
    return " | ".join(pairs)


def _plain(row: Row) -> str:
    return " | ".join(row.cells[column] for column in row.filled())


def _reference(row: Row, letters: Sequence[str]) -> str:
    if not letters:
        return ""
    filled = row.filled()
    ends = dict.fromkeys((filled[0], filled[-1]))
    return ":".join(f"{letters[column]}{row.number}" for column in ends)
