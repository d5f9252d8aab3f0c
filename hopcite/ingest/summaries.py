"""A sentence or two of context for each chunk, from a language model. Indexed, never quoted.

A request holds a window of chunks, and for a long document also its outline, which is bounded and
cached. So cost grows with length and no faster. Short documents of one folder share a request.
"""

import hashlib
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Self

from pydantic import BaseModel, ValidationInfo, model_validator

from hopcite.core.errors import ModelError
from hopcite.core.events import Listener, Notice, Progress, ignore
from hopcite.core.records import Chunk, Document, Revision
from hopcite.core.types import Usage
from hopcite.ingest.revision import add_summary
from hopcite.models.chat import BadReplyError, Chat
from hopcite.models.chat_protocol import estimated_tokens
from hopcite.prompts import load_prompt, section
from hopcite.store.protocol import Store

WINDOW_CHUNKS = 20
OPENING_CHARS = 2_000
OUTLINE_HEADINGS = 60
LEAD_IN_CHARS = 400
MAX_SUMMARY_CHARS = 400
SUMMARY_TOKENS = 60  # expected, with its JSON
CONCURRENCY = 4
FAILURES_IN_A_ROW = 3  # a model that cannot follow the format is not paid for long


class Summary(BaseModel):
    passage: int
    text: str


class Summaries(BaseModel):
    summaries: list[Summary]

    @model_validator(mode="after")
    def _one_for_each(self, info: ValidationInfo) -> Self:
        numbers = sorted(summary.passage for summary in self.summaries if summary.text.strip())
        if numbers != list(range(1, (info.context or 0) + 1)):
            raise ValueError(f"give one summary for each of the passages 1 to {info.context}")
        return self


@dataclass
class _Window:
    outline: str = ""
    prompt: str = ""
    keys: list[str] = field(default_factory=list)
    rest: list["_Window"] = field(default_factory=list)  # sent once this has cached the outline

    def add(self, revision: Revision, chunks: list[Chunk], keys: dict[Chunk, str]) -> None:
        lines = [f"Title: {_title(revision.document)}"]
        for chunk in chunks:
            if chunk.position and (before := revision.chunks[chunk.position - 1]) not in chunks:
                lines.append(f"(before it: ...{before.text[-LEAD_IN_CHARS:]})")
            self.keys.append(keys[chunk])
            lines += [f"## Passage {len(self.keys)} | {chunk.location}".rstrip(" |")]
            lines += [f"> {chunk.text}"]
        self.prompt += section("document", lines)


def estimate_cost(revisions: Sequence[Revision], store: Store, chat: Chat) -> Usage:
    """What `summarise` would spend, with no credit taken for caching."""
    keys = _keys(revisions)
    firsts = _windows(revisions, keys, store.memos(list(set(keys.values()))))
    windows = [window for first in firsts for window in (first, *first.rest)]
    system = load_prompt("summarise")
    sent = sum(estimated_tokens(system, window.outline, window.prompt) for window in windows)
    received = SUMMARY_TOKENS * sum(len(window.keys) for window in windows)
    dollars = chat.backend.price.of(sent, received) if chat.backend.price else 0.0
    return Usage(calls=len(windows), input_tokens=sent, output_tokens=received, dollars=dollars)


def summarise(
    revisions: Sequence[Revision], store: Store, chat: Chat, listener: Listener = ignore
) -> Usage:
    """Gives each chunk that lacks one a summary, and clears its vector. Returns what this cost.

    Each reply is stored as it arrives, so nothing is paid for twice if this raises or is killed.
    """
    before, keys = chat.usage, _keys(revisions)
    known = store.memos(list(set(keys.values())))
    owners = {key: chunk.document.path for chunk, key in keys.items()}
    windows = _windows(revisions, keys, known)
    total = sum(len(window.keys) for first in windows for window in (first, *first.rest))
    done = 0
    for window, summaries in _requested(windows, chat, listener):
        known.update(summaries)
        _keep(store, [(owners[key], key, text) for key, text in summaries.items()], replace=False)
        done += len(window.keys)
        listener(Progress(stage="summarising", done=done, total=total))
    for chunk, key in keys.items():
        if not chunk.summary and key in known:
            add_summary(chunk, known[key])
            chunk.vector = None
    current = [(c.document.path, key, c.summary) for c, key in keys.items() if c.summary]
    _keep(store, current, replace=True)  # drops the summaries of text that has gone
    return Usage(**{name: value - getattr(before, name) for name, value in chat.usage})


def _requested(
    windows: list[_Window], chat: Chat, listener: Listener
) -> Iterator[tuple[_Window, dict[str, str]]]:
    """After an error nothing more is sent, but the replies under way are still handed over."""
    waiting, failures = deque(windows), 0
    running: dict[Future[dict[str, str]], _Window] = {}
    fatal: ModelError | None = None
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        try:
            while running or (waiting and not fatal):
                while waiting and not fatal and len(running) < CONCURRENCY:
                    running[pool.submit(_request, waiting[0], chat)] = waiting[0]
                    waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    window = running.pop(future)
                    waiting.extendleft(reversed(window.rest))
                    try:
                        yield window, future.result()
                        failures = 0
                    except ModelError as error:
                        failures += 1
                        if not isinstance(error, BadReplyError) or failures >= FAILURES_IN_A_ROW:
                            fatal = fatal or error
                            continue
                        listener(
                            Notice(text=f"{len(window.keys)} passages got no summary. {error}")
                        )
                        yield window, {}
        except BaseException:
            chat.budget.cancelled.set()
            raise
    if fatal:
        raise ModelError(f"{fatal} The summaries so far are kept; ingest again to go on.")


def _request(window: _Window, chat: Chat) -> dict[str, str]:
    reply = chat.structured(
        load_prompt("summarise"),
        window.prompt,
        Summaries,
        shared=window.outline,
        context=len(window.keys),
    )
    texts = {s.passage: " ".join(s.text.split()) for s in reply.summaries if s.text.strip()}
    return {key: texts[number][:MAX_SUMMARY_CHARS] for number, key in enumerate(window.keys, 1)}


def _keep(store: Store, memos: list[tuple[str, str, str]], replace: bool) -> None:
    by_owner: dict[str, dict[str, str]] = defaultdict(dict)
    for owner, key, text in memos:
        by_owner[owner][key] = text
    with store.writing():
        for owner, values in by_owner.items():
            store.put_memos(owner, values, replace)


def _keys(revisions: Sequence[Revision]) -> dict[Chunk, str]:
    """By content: the chunk, its neighbours and how its document begins, but no file name."""
    keys = {}
    for document, chunks in revisions:
        named_by_file = document.title == PurePath(document.path).stem.replace("_", " ")
        title = "" if named_by_file else document.title
        for at, chunk in enumerate(chunks):
            around = [near.text for near in (chunks[0], *chunks[max(at - 1, 0) : at + 2])]
            content = ascii((title, chunk.location, chunk.text, around))
            keys[chunk] = f"summary:{hashlib.sha256(content.encode()).hexdigest()[:32]}"
    return keys


def _windows(
    revisions: Sequence[Revision], keys: dict[Chunk, str], known: dict[str, str]
) -> list[_Window]:
    windows: list[_Window] = []
    shared: dict[PurePath, _Window] = {}
    covered = {*known, *(key for chunk, key in keys.items() if chunk.summary)}
    for revision in revisions:
        lacking = list({keys[c]: c for c in revision.chunks if keys[c] not in covered}.values())
        covered.update(keys[chunk] for chunk in lacking)
        if not lacking:
            continue
        if len(lacking) == len(revision.chunks) <= WINDOW_CHUNKS:
            folder = PurePath(revision.document.path).parent
            if folder not in shared or len(shared[folder].keys) + len(lacking) > WINDOW_CHUNKS:
                shared[folder] = _Window()
                windows.append(shared[folder])
            shared[folder].add(revision, lacking, keys)
            continue
        outline, parts = _outline(revision), []
        for start in range(0, len(lacking), WINDOW_CHUNKS):
            parts.append(_Window(outline))
            parts[-1].add(revision, lacking[start : start + WINDOW_CHUNKS], keys)
        parts[0].rest = parts[1:]
        windows.append(parts[0])
    return windows


def _outline(revision: Revision) -> str:
    chunks = revision.chunks
    opening = " ".join(chunk.text for chunk in chunks[:WINDOW_CHUNKS])[:OPENING_CHARS]
    tops = (chunk.location.split(" > ")[:2] for chunk in chunks if chunk.location)
    headings = list(dict.fromkeys(" > ".join(top)[:80] for top in tops))
    sample = headings[:: len(headings) // OUTLINE_HEADINGS + 1]
    lines = [f"Title: {_title(revision.document)}", f"It begins: {opening}"]
    return section("outline", [*lines, *(f"- {heading}" for heading in sample)])


def _title(document: Document) -> str:
    return document.title[:200] + (f" ({document.date})" if document.date else "")
