"""Jupyter notebooks: their prose, code and printed output."""

import json

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.markdown import markdown_blocks
from hopcite.ingest.readers.text import parse_code
from hopcite.ingest.readers.titles import leading_heading


def parse_notebook(text: str) -> ParsedDocument:
    blocks: list[Block] = []
    for cell in json.loads(text)["cells"]:
        source = "".join(cell["source"])
        is_prose = cell["cell_type"] == "markdown"
        blocks += markdown_blocks(source) if is_prose else parse_code(source).blocks
        for output in cell.get("outputs", ()):
            printed = output.get("text") or output.get("data", {}).get("text/plain", "")
            blocks += parse_code("".join(printed)).blocks
    return ParsedDocument(blocks, leading_heading(blocks), find_date(blocks))
