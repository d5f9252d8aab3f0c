"""Lays out the requests for summaries, so that their cost grows with length and no faster.

A request holds a window of chunks, and for a long document also its outline, which is bounded and
cached. Short documents of one folder share a request.
"""

import hashlib
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from hopcite.core.records import Chunk, Document, Revision
from hopcite.prompts import section

WINDOW_CHUNKS = 20
OPENING_CHARS = 2_000
OUTLINE_HEADINGS = 60
HEADING_CHARS = 80
TITLE_CHARS = 200
LEAD_IN_CHARS = 400

Keys = dict[Chunk, str]


@dataclass
class Window:
    outline: str = ""
    prompt: str = ""
    keys: list[str] = field(default_factory=list)
    rest: list["Window"] = field(default_factory=list)  # sent once this has cached the outline

    def add(self, revision: Revision, chunks: list[Chunk], keys: Keys) -> None:
        lines = [_title(revision.document)]
        for chunk in chunks:
            if chunk.position and (before := revision.chunks[chunk.position - 1]) not in chunks:
                lines.append(f"(before it: ...{before.text[-LEAD_IN_CHARS:]})")
            self.keys.append(keys[chunk])
            lines += [f"## Passage {len(self.keys)} | {chunk.location}".rstrip(" |")]
            lines += [f"> {chunk.text}"]
        self.prompt += section("document", lines)


def content_keys(revisions: Sequence[Revision]) -> Keys:
    """From each chunk, its neighbours and how its document begins, but no file name."""
    keys = {}
    for document, chunks in revisions:
        title = "" if _is_named_by_file(document) else document.title
        for at, chunk in enumerate(chunks):
            around = [near.text for near in (chunks[0], *chunks[max(at - 1, 0) : at + 2])]
            content = ascii((title, chunk.location, chunk.text, around))
            keys[chunk] = f"summary:{hashlib.sha256(content.encode()).hexdigest()[:32]}"
    return keys


def windows_for(revisions: Sequence[Revision], keys: Keys, known: Container[str]) -> list[Window]:
    """For the chunks whose keys are not `known`. Each key is asked for once."""
    windows: list[Window] = []
    shared: dict[PurePath, Window] = {}
    wanted = {key for key in keys.values() if key not in known}
    for revision in revisions:
        lacking = list({keys[c]: c for c in revision.chunks if keys[c] in wanted}.values())
        wanted.difference_update(keys[chunk] for chunk in lacking)
        if not lacking:
            continue
        if len(lacking) == len(revision.chunks) <= WINDOW_CHUNKS:
            folder = PurePath(revision.document.path).parent
            if folder not in shared or len(shared[folder].keys) + len(lacking) > WINDOW_CHUNKS:
                shared[folder] = Window()
                windows.append(shared[folder])
            shared[folder].add(revision, lacking, keys)
            continue
        outline, parts = _outline(revision), []
        for start in range(0, len(lacking), WINDOW_CHUNKS):
            parts.append(Window(outline))
            parts[-1].add(revision, lacking[start : start + WINDOW_CHUNKS], keys)
        parts[0].rest = parts[1:]
        windows.append(parts[0])
    return windows


def flattened(windows: Sequence[Window]) -> Iterator[Window]:
    return (window for first in windows for window in (first, *first.rest))


def _outline(revision: Revision) -> str:
    chunks = revision.chunks
    opening = " ".join(chunk.text for chunk in chunks[:WINDOW_CHUNKS])[:OPENING_CHARS]
    tops = (chunk.location.split(" > ")[:2] for chunk in chunks if chunk.location)
    headings = list(dict.fromkeys(" > ".join(top)[:HEADING_CHARS] for top in tops))
    sample = headings[:: len(headings) // OUTLINE_HEADINGS + 1]
    lines = [_title(revision.document), f"It begins: {opening}"]
    return section("outline", [*lines, *(f"- {heading}" for heading in sample)])


def _is_named_by_file(document: Document) -> bool:
    return document.title == PurePath(document.path).stem.replace("_", " ")


def _title(document: Document) -> str:
    date = f" ({document.date})" if document.date else ""
    return f"Title: {document.title[:TITLE_CHARS]}{date}"
