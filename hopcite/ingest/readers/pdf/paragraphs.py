"""Joins lines into paragraphs."""

import re
from dataclasses import dataclass
from itertools import pairwise

from hopcite.ingest.readers.labels import UNITS
from hopcite.ingest.readers.pdf.lines import BREAK_HYPHEN, MARKER, Line, join, overlap
from hopcite.ingest.readers.pdf.spelling import is_right_to_left
from hopcite.ingest.readers.pdf.tables import Table

DISPLAY_SIZE = 14  # type this large is a title, whatever its weight

LIST_ITEM = re.compile(rf"(?:{MARKER.pattern})\s|[•▪●■◦]")
_SENTENCE_ENDS = (".", ":", "!", "?", ".”", '."', ".)", "。")


@dataclass(slots=True)
class Paragraph:
    lines: list[Line]
    text: str


def join_paragraphs(items: list[Line | Table]) -> list[Paragraph | Table]:
    lines = [item for item in items if isinstance(item, Line)]
    steps = sorted(
        step
        for above, below in pairwise(lines)
        if below.text[0].islower()
        and 0.8 < (step := (below.bottom - above.bottom) / below.size) < 3
    )
    leading = steps[len(steps) // 2] if steps else 1.3
    widest = max((line.right - line.left for line in lines), default=0)
    groups: list[list[Line] | Table] = []
    for item in items:
        last = groups[-1] if groups else None
        if isinstance(item, Table):
            groups.append(item)
        elif isinstance(last, list) and _runs_on(last, item, leading, widest):
            last.append(item)
        else:
            groups.append([item])
    return [
        Paragraph(group, join([line.text for line in group])) if isinstance(group, list) else group
        for group in groups
    ]


def _is_units(text: str) -> bool:
    return text[0] in "($€£" and text[-1] != "." and len(text) < 100 and bool(UNITS.search(text))


def _runs_on(lines: list[Line], line: Line, leading: float, widest: float) -> bool:
    last = lines[-1]
    before, text = last.text, line.text
    if before.endswith(BREAK_HYPHEN) and text[0].isalnum() and abs(line.size - last.size) < 1:
        return True
    if abs(line.size - last.size) > 0.12 * last.size and min(len(before), len(text)) > 3:
        return False
    if (last.bold or (len(lines) == 1 and len(before) < 100)) and _is_units(text):
        return False
    is_finished = before.endswith(_SENTENCE_ENDS)
    mid_sentence = text[0].islower() and not is_finished and not LIST_ITEM.match(text)
    step = (line.bottom - last.bottom) / max(line.size, last.size)
    if step < -1:  # the top of the next column
        return mid_sentence and len(before) > 20
    if mid_sentence and step < 2.6 and (last.bold == line.bold or len(before) > 30):
        return True
    if step > max(leading + 0.3, 1.5 * last.bold) or not overlap(last, line):
        return False
    width = last.right - last.left
    is_full = width > 0.8 * (line.right - line.left) and width > 10 * last.size
    if LIST_ITEM.match(text) and (is_finished or not is_full or not text[0].isalnum()):
        return text[0] == "(" and is_full and not is_finished and not before.endswith(";")
    if last.bold != line.bold:
        return (last.bold and width > 0.9 * widest) or line.size == last.size >= DISPLAY_SIZE
    if last.bold and not is_finished:
        return True
    if last.italic != line.italic and len(lines) == 1 and width < 0.8 * (line.right - line.left):
        return False
    if not is_finished:
        return is_full or (len(lines) > 1 and len(before) > 15)
    is_indented = line.left > last.left + 0.8 * line.size and not LIST_ITEM.match(before)
    if is_indented and not is_right_to_left(text):
        return False
    room = max(line.right - line.left, lines[0].right - lines[0].left) - width
    return is_full and room < (len(text.partition(" ")[0]) + 2) * 0.6 * line.size
