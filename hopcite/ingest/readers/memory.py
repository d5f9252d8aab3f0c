"""Text and DataFrames handed over from Python."""

from hopcite.core.blocks import ParsedDocument
from hopcite.ingest.readers.decoding import normalise_line_ends
from hopcite.ingest.readers.markdown import parse_markdown


def read_text(text: str) -> ParsedDocument:
    return parse_markdown(normalise_line_ends(text))
