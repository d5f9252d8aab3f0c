"""Plain text."""

import re

from hopcite.core.blocks import Block, ParsedDocument


def parse_text(text: str) -> ParsedDocument:
    parts = (part.strip() for part in re.split(r"\n\s*\n", text))
    return ParsedDocument([Block("paragraph", part) for part in parts if part])
