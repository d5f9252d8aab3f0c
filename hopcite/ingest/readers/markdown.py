"""Markdown, cut into exact stretches of its source."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from hopcite.core.blocks import Block, MetadataValue, ParsedDocument
from hopcite.ingest.readers.dates import find_date
from hopcite.ingest.readers.fields import date_of, metadata_of
from hopcite.ingest.readers.limits import MAX_NESTING, check_nesting
from hopcite.ingest.readers.tables import adopt_caption
from hopcite.ingest.readers.text import split_paragraphs
from hopcite.ingest.readers.titles import leading_heading

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
# Link definitions stay paragraphs, since footnotes look the same.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1})
    .enable("table")
    .disable(["inline", "reference"])
)


def parse_markdown(text: str) -> ParsedDocument:
    metadata, body = _split_front_matter(text)
    blocks = markdown_blocks(body)
    title = str(metadata.pop("title", "")) or leading_heading(blocks)
    return ParsedDocument(blocks, title, date_of(metadata) or find_date(blocks), metadata=metadata)


def markdown_blocks(text: str) -> list[Block]:
    lines = text.split("\n")
    tokens = _PARSER.parse(text)
    blocks: list[Block] = []
    for token, following in pairwise([*tokens, *tokens[:1]]):
        check_nesting(token.level + 1)
        start, end = token.map or (0, 0)
        match token.type:
            case "heading_open":
                blocks.append(Block("heading", following.content, level=int(token.tag[1])))
            case "paragraph_open":
                paragraphs = split_paragraphs("\n".join(lines[start:end]))
                blocks += [Block("paragraph", paragraph) for paragraph in paragraphs]
            case "code_block":
                blocks.append(Block("code", "\n".join(lines[start:end]).rstrip()))
            case "fence":
                inside = lines[start + 1 : start + 1 + len(token.content.splitlines())]
                blocks.append(Block("code", "\n".join(inside).strip("\n").rstrip()))
            case "table_open":
                adopt_caption(blocks)
            case "tr_open" if lines[start].strip("| \t"):
                is_head = following.tag == "th"
                blocks.append(Block("table_head" if is_head else "table_row", lines[start].strip()))
            case "html_block":
                from hopcite.ingest.readers.html import parse_html

                blocks += parse_html(token.content).blocks
    return [block for block in blocks if block.text]


def _split_front_matter(text: str) -> tuple[dict[str, MetadataValue], str]:
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    import yaml

    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # builds only strings, lists and dicts
    except yaml.YAMLError:
        fields = None
    return (metadata_of(fields), text[match.end() :]) if isinstance(fields, dict) else ({}, text)
