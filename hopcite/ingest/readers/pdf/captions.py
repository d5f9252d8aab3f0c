"""Finds the words beside a table that say what it holds, and in which units."""

import re
from collections.abc import Sequence

from hopcite.core.blocks import Block
from hopcite.ingest.readers.labels import CAPTION, UNITS
from hopcite.ingest.readers.pdf.paragraphs import LIST_ITEM, Paragraph
from hopcite.ingest.readers.pdf.tables import Table

MAX_CAPTION_CHARS = 300
MAX_CAPTION_BLOCKS = 4

_SENTENCE_BREAK = re.compile(r"(?<=[a-z\d)]{2}\.) (?=[A-Z])")
_INTRODUCES = re.compile(r"(?i):$|following table|table below|as follows")


def take_caption_above(blocks: list[Block], page: int) -> list[str]:
    """Removes a title, units or an introducing sentence from the end of `blocks`."""
    caption: list[str] = []
    while blocks and len(caption) < MAX_CAPTION_BLOCKS:
        block = blocks[-1]
        text = block.text
        if block.kind != "paragraph" or block.page != page:
            break
        if len(text) < MAX_CAPTION_CHARS and CAPTION.match(text):
            return [blocks.pop().text, *caption]
        is_label = 4 < len(text) < 120 and not (text.endswith(".") or LIST_ITEM.match(text))
        if is_label and not _INTRODUCES.search(text):
            caption.insert(0, blocks.pop().text)
            continue
        *earlier, last = _SENTENCE_BREAK.split(text)
        gives_units = not earlier and UNITS.search(last)
        if len(last) < MAX_CAPTION_CHARS and (_INTRODUCES.search(last) or gives_units):
            caption.insert(0, last)
            block.text = " ".join(earlier)
            if not earlier:
                blocks.pop()
        break
    return caption


def caption_below(following: Sequence[Paragraph | Table]) -> str:
    """The first sentence of "Table 2: ..." under a table, unless it is the next table's."""
    if not following or any(isinstance(item, Table) for item in following):
        return ""
    text = following[0].text if isinstance(following[0], Paragraph) else ""
    label = re.match(r"\S+ [\w.-]*\w[:.] ", text)
    if not (label and CAPTION.match(text)):
        return ""
    caption = label[0] + _SENTENCE_BREAK.split(text[label.end() :], maxsplit=1)[0]
    return caption if len(caption) < MAX_CAPTION_CHARS else ""
