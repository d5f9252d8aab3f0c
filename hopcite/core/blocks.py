"""What a reader makes of a file: typed blocks in reading order."""

import datetime
from dataclasses import dataclass, field
from typing import Literal

MetadataValue = str | int | float | bool

BlockKind = Literal["heading", "paragraph", "code", "table_head", "table_row"]


@dataclass(slots=True)
class Block:
    """A stretch of text with its position. It never spans pages.

    A paragraph is quoted sentence by sentence, code line by line and a table row whole. A run of
    `table_head` blocks (caption, units, column headers) governs the rows that follow it, and is
    repeated in every chunk that holds one of them. Rows with no head before them are plain lines.
    """

    kind: BlockKind
    text: str
    level: int = 0  # of a heading: 1 is outermost
    page: int | None = None  # 1-based, as a viewer counts
    part: str = ""  # "Slide 3", a sheet's name; a chunk stays within one part
    cells: str = ""  # of a sheet's row: "A5:F5"


@dataclass(slots=True)
class ParsedDocument:
    blocks: list[Block]
    title: str = ""  # the document's own; empty if it has none
    date: datetime.date | None = None
    record: str = ""  # tells apart the documents of one file: a JSONL id, an attachment's name
    source: str = ""  # what citations show, if not the file's path and `record`: a JSONL id
    metadata: dict[str, MetadataValue] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # what in it went unread, and why
