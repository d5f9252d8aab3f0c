"""Which reader takes which file."""

import json
from collections.abc import Iterator
from pathlib import Path

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.decoding import decode
from hopcite.ingest.readers.text import parse_text


def is_readable(path: Path) -> bool:
    return path.suffix.lower() in (".txt", ".md", ".jsonl", ".pdf")


def needs_isolation(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def read(path: Path) -> Iterator[ParsedDocument]:
    suffix = path.suffix.lower()
    if path.stat().st_size == 0:
        raise UnreadableError("it is empty")
    if suffix == ".pdf":
        from hopcite.ingest.readers.pdf.reader import read_pdf

        yield read_pdf(path.read_bytes())
    elif suffix == ".jsonl":
        with path.open("rb") as lines:
            for row in (json.loads(line) for line in lines if line.strip()):
                name = str(row.get("id", row.get("_id")))
                parts = (part.strip() for part in row["text"].split("\n"))
                blocks = [Block("paragraph", part) for part in parts if part]
                yield ParsedDocument(blocks, row.get("title", ""), record=name, source=name)
    elif suffix == ".md":
        from hopcite.ingest.readers.markdown import parse_markdown

        yield parse_markdown(decode(path.read_bytes()))
    else:
        yield parse_text(decode(path.read_bytes()))
