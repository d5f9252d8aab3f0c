"""A sentence or two of context for each chunk, from a language model. Indexed, never quoted."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

from pydantic import BaseModel, ValidationInfo, model_validator

from hopcite.core.errors import ModelError
from hopcite.core.events import Confirm, Listener, Notice, Progress
from hopcite.core.records import FileState, Revision, Scope
from hopcite.core.types import IngestReport
from hopcite.ingest.revision import add_summary
from hopcite.ingest.summary_windows import Window, content_keys, flattened, windows_for
from hopcite.models.chat import BadReplyError, Chat
from hopcite.models.chat_budget import StoppedError
from hopcite.models.chat_protocol import estimated_tokens
from hopcite.prompts import load_prompt
from hopcite.store.protocol import Store

BATCH_CHUNKS = 5_000  # whole files are held in memory until they reach this many
CONCURRENCY = 4
CONFIRM_ABOVE_DOLLARS = 5
FAILURES_IN_A_ROW = 3  # a model that cannot follow the format is not paid for long
MAX_SUMMARY_CHARS = 400
SUMMARY_TOKENS = 60  # expected, with its JSON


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
class Estimate:
    """Takes no credit for caching."""

    documents: int = 0
    passages: int = 0
    input_tokens: int = 0

    def told(self, chat: Chat) -> str:
        dollars = max(self.dollars(chat), 0.01)
        cost = f"for about ${dollars:,.2f}" if chat.backend.price else "at an unknown price"
        return (
            f"Summaries by {chat.name} for {self.passages:,} passages of {self.documents:,} "
            f"documents: {self.input_tokens:,} tokens go to {chat.backend.destination}, {cost}."
        )

    def dollars(self, chat: Chat) -> float:
        price = chat.backend.price
        return price.of(self.input_tokens, SUMMARY_TOKENS * self.passages) if price else 0.0


def unsummarised(store: Store, paths: Sequence[str]) -> list[str]:
    files = [file for file in store.files(paths) if not file.problem]
    marks = store.memos([_mark(file) for file in files])
    return [file.path for file in files if _mark(file) not in marks]


def summarise(
    store: Store,
    paths: Sequence[str],
    chat: Chat,
    report: IngestReport,
    confirm: Confirm | None,
    listener: Listener,
) -> None:
    """Gives each chunk that lacks one a summary, and clears its vector.

    Each reply is stored as it arrives, so nothing is paid for twice if this stops or is killed.
    """
    batches, estimate = list(_batches(store, paths)), Estimate()
    for batch in batches:
        _Batch(store, batch).add_to(estimate)
    if estimate.passages:
        listener(Notice(text=estimate.told(chat)))
    if estimate.dollars(chat) > CONFIRM_ABOVE_DOLLARS and not (
        confirm and confirm("Write these summaries?")
    ):
        report.warnings.append(f"{estimate.told(chat)} None was written: to agree, add --yes.")
        return
    done = 0
    try:
        for batch in batches:
            with store.writing():  # so that no file is changed between reading it and writing it
                for count in _Batch(store, batch).fill(chat, report):
                    done += count
                    total = max(done, estimate.passages)
                    listener(Progress(stage="summarising", done=done, total=total))
    except StoppedError as error:
        report.warnings.append(f"{error} The summaries so far are kept; ingest again to go on.")
    report.usage = chat.usage


class _Batch:
    def __init__(self, store: Store, paths: list[str]) -> None:
        self._store, self._files = store, store.files(paths)
        stored = store.revisions([doc.key for doc in store.documents(Scope(within=tuple(paths)))])
        self._revisions = [Revision(doc, [replace(c) for c in chunks]) for doc, chunks in stored]
        self._keys = content_keys(self._revisions)
        self._known = store.memos(list(set(self._keys.values())))
        self._known |= {key: chunk.summary for chunk, key in self._keys.items() if chunk.summary}
        self._windows = windows_for(self._revisions, self._keys, self._known)

    def add_to(self, estimate: Estimate) -> None:
        lacking = (chunk for chunk, key in self._keys.items() if key not in self._known)
        estimate.documents += len({chunk.document.key for chunk in lacking})
        system = load_prompt("summarise")
        for window in flattened(self._windows):
            estimate.passages += len(window.keys)
            estimate.input_tokens += estimated_tokens(system, window.outline, window.prompt)

    def fill(self, chat: Chat, report: IngestReport) -> Iterator[int]:
        """Yields the number of passages that each request was for."""
        owners = {key: chunk.document.path for chunk, key in self._keys.items()}
        try:
            for window, reply in _requested(self._windows, chat):
                if isinstance(reply, BadReplyError):
                    name = owners[window.keys[0]]
                    report.warnings.append(f"{name}: some passages got no summary. {reply}")
                else:
                    self._known |= reply
                    self._keep((owners[key], key) for key in reply)
                yield len(window.keys)
        except StoppedError:
            self._index()
            raise
        self._index()

    def _index(self) -> None:
        changed = set()
        for chunk, key in self._keys.items():
            if not chunk.summary and key in self._known:
                add_summary(chunk, self._known[key])
                chunk.vector = None
                changed.add(chunk.document.key)
        if changed:
            self._store.put([r for r in self._revisions if r.document.key in changed])
        unfinished = {chunk.document.path for chunk in self._keys if not chunk.summary}
        marks = {file.path: _mark(file) for file in self._files if file.path not in unfinished}
        self._known |= dict.fromkeys(marks.values(), "done")
        current = [(chunk.document.path, key) for chunk, key in self._keys.items() if chunk.summary]
        self._keep([*current, *marks.items()], only=True)  # summaries of text that has gone go too

    def _keep(self, owned_keys: Iterable[tuple[str, str]], only: bool = False) -> None:
        by_owner: dict[str, dict[str, str]] = defaultdict(dict)
        for owner, key in owned_keys:
            by_owner[owner][key] = self._known[key]
        for owner, values in by_owner.items():
            self._store.put_memos(owner, values, replace=only)


def _mark(file: FileState) -> str:
    """The key of a memo that says that this version of the file has all its summaries."""
    return f"summarised:{file.digest}:{file.modified_ns}:{file.path}"


def _batches(store: Store, paths: Sequence[str]) -> Iterator[list[str]]:
    documents = store.documents(Scope(within=tuple(paths)))
    sizes = sorted((document.path, document.chunk_count) for document in documents)
    batch, chunks = [], 0
    for path, group in groupby(sizes, lambda size: size[0]):
        batch.append(path)
        if (chunks := chunks + sum(count for _, count in group)) >= BATCH_CHUNKS:
            yield batch
            batch, chunks = [], 0
    if batch:
        yield batch


def _requested(
    windows: list[Window], chat: Chat
) -> Iterator[tuple[Window, dict[str, str] | BadReplyError]]:
    """After an error nothing more is sent, but the replies under way are still handed over."""
    waiting, failures = deque(windows), 0
    running: dict[Future[dict[str, str]], Window] = {}
    fatal: ModelError | None = None
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        try:
            while running or (waiting and not fatal):
                while waiting and not fatal and len(running) < CONCURRENCY:
                    window = waiting.popleft()
                    running[pool.submit(_request, window, chat)] = window
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    window = running.pop(future)
                    waiting.extendleft(reversed(window.rest))
                    try:
                        yield window, future.result()
                        failures = 0
                    except ModelError as error:
                        failures += 1
                        if isinstance(error, BadReplyError) and failures < FAILURES_IN_A_ROW:
                            yield window, error
                        else:
                            fatal = fatal or error
        except BaseException:
            chat.budget.cancelled.set()
            raise
    if fatal:
        raise fatal


def _request(window: Window, chat: Chat) -> dict[str, str]:
    reply = chat.structured(
        load_prompt("summarise"),
        window.prompt,
        Summaries,
        shared=window.outline,
        context=len(window.keys),
    )
    texts = {s.passage: " ".join(s.text.split()) for s in reply.summaries if s.text.strip()}
    return {key: texts[number][:MAX_SUMMARY_CHARS] for number, key in enumerate(window.keys, 1)}
