"""Plain text and source code, cut into exact stretches."""

import re
from collections import Counter
from itertools import pairwise

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest.readers.dates import find_date, parse_date
from hopcite.ingest.readers.delimited import parse_delimited
from hopcite.ingest.readers.titles import leading_heading

WIDEST_WRAP = 160  # a longer line was not wrapped by an editor
PROSE_CHARS = 80

_BLANK_LINES = re.compile(r"\n\s*\n")
_UNDERLINED = re.compile(
    r"(?:[=-]{3,}\n)?(?P<text>[^\n]{1,120})\n(?P<rule>[=~-])\2{2,}[ \t]*(\n|$)"
)
_ITEM = re.compile(r"\s*(?:[-*+•–]|\(?(?:\d{1,3}(?:\.\d+)*|[a-z])[.)])\s|\[?\d{4}-\d\d-\d\d[ T]\d")
_FIELD = re.compile(r"\s*\**[A-Z][\w-]*(?: [\w-]+){0,2}\**:\**\s")
_COLUMNS = re.compile(r"\S(?:\t| {3}| \| )")
_BARE_HEADING = re.compile(r"(?:[\d.]+\)? +)?[^\W\da-z][^\n:]{1,50}[\w)]")
_SENTENCE_END = re.compile(r"[.!?。！？:][\"'”’)]?\s*$")


def parse_text_file(text: str) -> ParsedDocument:
    """Excel saves a sheet as .txt too, with tabs between its cells."""
    lines = [line for line in text[:20_000].split("\n") if line.strip()]
    widths = Counter(line.count("\t") for line in lines if "\t" in line.strip())
    if len(lines) > 2 and max(widths.values(), default=0) > 0.8 * len(lines):
        return parse_delimited(text)
    document = parse_text(text)
    _mark_bare_headings(document.blocks)
    return document


def parse_text(text: str) -> ParsedDocument:
    blocks = []
    for stretch in _BLANK_LINES.split(text):
        stretch = stretch.strip()
        if (heading := _UNDERLINED.match(stretch)) and not _COLUMNS.search(heading["text"]):
            level = 1 if heading["rule"] == "=" else 2
            blocks.append(Block("heading", heading["text"].strip(), level=level))
            stretch = stretch[heading.end() :]
        blocks += [Block("paragraph", paragraph) for paragraph in split_paragraphs(stretch)]
    return ParsedDocument(blocks, leading_heading(blocks) or _title_line(blocks), find_date(blocks))


def parse_code(text: str) -> ParsedDocument:
    """A block for each top-level definition, or run of statements."""
    stretches = (part.strip("\n").rstrip() for part in re.split(r"\n[ \t]*\n(?=\S)", text))
    return ParsedDocument([Block("code", stretch) for stretch in stretches if stretch])


def split_paragraphs(text: str) -> list[str]:
    """Cuts a run of lines where the writer meant a break, and not where a line was wrapped."""
    lines = text.split("\n")
    width = min(max(map(len, lines)), WIDEST_WRAP)
    paragraphs = [[lines[0]]]
    for line, following in pairwise(lines):
        if _is_break(line, following, width):
            paragraphs.append([])
        paragraphs[-1].append(following)
    return [joined for paragraph in paragraphs if (joined := "\n".join(paragraph).strip())]


def _is_break(line: str, following: str, width: int) -> bool:
    words = following.split(maxsplit=1)
    if not words or not line.strip():
        return True
    if _COLUMNS.search(line) and _COLUMNS.search(following):
        return True
    finished = bool(_SENTENCE_END.search(line[-10:]))
    room_left = len(line) + len(words[0]) < 0.6 * width
    if _ITEM.match(following):  # unless a wrapped sentence happens to end in "... for\n180. Then"
        return finished or room_left or bool(_ITEM.match(line)) or not words[0][:-1].isdigit()
    if words[0][0].islower():
        return False
    if _FIELD.match(following) and (finished or _FIELD.match(line)):
        return True
    return room_left or len(line) > WIDEST_WRAP


def _mark_bare_headings(blocks: list[Block]) -> None:
    """Short lines that are no sentence and stand between stretches of prose, if that is a habit."""
    found = [
        at
        for at, (block, following) in enumerate(pairwise(blocks))
        if at and _is_bare(block) and _is_prose(following)
        if at == 1 or not _is_bare(blocks[at - 1])
    ]
    for at in found if len(found) > 1 else ():
        blocks[at] = Block("heading", blocks[at].text, level=2)


def _is_bare(block: Block) -> bool:
    text = block.text
    return bool(_BARE_HEADING.fullmatch(text)) and not (_COLUMNS.search(text) or parse_date(text))


def _is_prose(block: Block) -> bool:
    return len(block.text) > PROSE_CHARS and bool(_SENTENCE_END.search(block.text[-10:]))


def _title_line(blocks: list[Block]) -> str:
    """A "Title:" or "Subject:" line near the top, or a short first line that is no sentence."""
    for block in blocks[:6]:
        if field := re.fullmatch(r"(?:title|subject):\s+(.{1,200})", block.text, re.IGNORECASE):
            return field[1]
    first = blocks[0].text if len(blocks) > 1 and blocks[0].kind == "paragraph" else ""
    is_title = re.fullmatch(r"\w.{1,90}[\w)]", first) and not (
        _FIELD.match(first) or _ITEM.match(first) or _COLUMNS.search(first) or parse_date(first)
    )
    return first if is_title else ""
