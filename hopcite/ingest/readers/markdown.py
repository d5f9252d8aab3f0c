"""Markdown, cut into exact stretches of its source."""

from markdown_it import MarkdownIt

from hopcite.core.blocks import Block, ParsedDocument


def parse_markdown(text: str) -> ParsedDocument:
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
    blocks = []
    for token, following in zip(tokens, [*tokens[1:], *tokens[:1]], strict=True):
        source = "\n".join(lines[slice(*token.map)]).strip() if token.map else ""
        if token.type == "heading_open":
            blocks.append(Block("heading", following.content, level=int(token.tag[1])))
        elif token.type in ("paragraph_open", "html_block"):
            blocks.append(Block("paragraph", source))
        elif token.type in ("fence", "code_block"):
            blocks.append(Block("code", source))
        elif token.type == "tr_open":
            blocks.append(Block("table_head" if following.tag == "th" else "table_row", source))
    return ParsedDocument(blocks, blocks[0].text if blocks and blocks[0].kind == "heading" else "")
