"""Writes files' documents in batches, in an order that a crash at any point cannot spoil."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from hopcite.core.records import EVERYTHING, Chunk, FileState, Revision, Scope
from hopcite.core.types import IngestReport
from hopcite.ingest.changes import CRASHED, UNFINISHED, content_of, failed, has_text
from hopcite.ingest.parsing import Failure, Held, Outcome, Record
from hopcite.ingest.revision import add_summary, embedding_text
from hopcite.store.protocol import Store

BATCH_CHUNKS = 4_000
BATCH_SECONDS = 5.0  # so that a slow folder can be asked about while it is read
BYTES_PER_LOOKUP = 100
MAX_WARNINGS = 50  # of one file
NOT_FINISHED = "it has not been read to its end yet; run hopcite ingest if none is running"


@dataclass(slots=True)
class _Batch:
    revisions: list[Revision] = field(default_factory=list)
    finished: list[FileState] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # records that their file no longer has
    chunks: int = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def is_due(self) -> bool:
        return self.chunks >= BATCH_CHUNKS or time.monotonic() - self.started > BATCH_SECONDS


class Writer:
    """`states` are those of the files to be written; `known`, those that the index holds."""

    def __init__(
        self,
        store: Store,
        states: Iterable[FileState],
        known: dict[str, FileState],
        report: IngestReport,
    ) -> None:
        self._store = store
        self._states = {state.path: state for state in states}
        self._known = known
        self._report = report
        self._twins = {content_of(s): s.path for s in self._comparable() if not s.problem}
        self._held: dict[str, Held] = {}
        self._batch = _Batch()
        self._unannounced = set(self._states)

    def held(self, path: str) -> Held:
        if path not in self._held:
            documents = self._store.documents(Scope(within=(path,))) if path in self._known else ()
            self._held[path] = {d.key: (d.digest, d.metadata) for d in documents if d.path == path}
        return self._held[path]

    def write(self, path: str, outcome: Outcome) -> None:
        held = self.held(path)
        seen: set[str] = set()
        warnings: dict[str, None] = {}
        for item in outcome:
            if isinstance(item, Failure):
                self._fail(path, item)
                break
            if item.key in seen:
                warnings[f"{item.key.removeprefix(path)} appears twice; the first is kept"] = None
            else:
                seen.add(item.key)
                warnings.update(dict.fromkeys(item.warnings))
                self._add(item)
        else:
            self._batch.dropped += [key for key in held if key not in seen]
            self._batch.finished.append(replace(self._states[path], warnings=_few(list(warnings))))
        self._batch.chunks += 1
        if self._batch.is_due:
            self.flush()

    def flush(self) -> None:
        batch, self._batch = self._batch, _Batch()
        self._reuse(batch.revisions)
        replaced = sum(map(self._is_held, batch.revisions))
        finished = [] if batch.dropped else batch.finished
        # Until a file's last write it is marked, so that the next sync reads or removes it.
        marked = self._unannounced - {state.path for state in finished}
        if marks := [self._mark(path) for path in sorted(marked)]:
            self._store.put([], marks)
        self._unannounced.clear()
        if batch.revisions or finished:
            self._store.put(batch.revisions, finished)
        if batch.dropped:
            self._store.remove(keys=batch.dropped)
            self._store.put([], batch.finished)
        for state in batch.finished:
            self._held.pop(state.path, None)
        self._report.added += len(batch.revisions) - replaced
        self._report.updated += replaced
        self._report.removed += len(batch.dropped)
        self._batch.started = time.monotonic()

    def _add(self, record: Record) -> None:
        if record.revision:
            if self._batch.is_due:
                self.flush()
            self._batch.revisions.append(record.revision)
            self._batch.chunks += len(record.revision.chunks)

    def _fail(self, path: str, failure: Failure) -> None:
        self._batch.revisions = [r for r in self._batch.revisions if r.document.path != path]
        state = self._states[path]
        digests = {"passing": UNFINISHED, "crash": f"{state.digest} {CRASHED}"}
        digest = digests.get(failure.kind, state.digest)
        stale = bool(self.held(path))
        self._batch.finished.append(
            replace(state, digest=digest, problem=failure.reason, stale=stale)
        )

    def _comparable(self) -> Iterable[FileState]:
        """The whole index is searched for twins only if that costs less than the reading."""
        size = sum(state.size for state in self._states.values())
        if self._store.counts(EVERYTHING).documents * BYTES_PER_LOOKUP < size:
            return self._store.files()
        return self._known.values()

    def _mark(self, path: str) -> FileState:
        return failed(FileState(path, 0, 0, UNFINISHED), self._known.get(path), NOT_FINISHED)

    def _is_held(self, revision: Revision) -> bool:
        return revision.document.key in self.held(revision.document.path)

    def _reuse(self, revisions: Sequence[Revision]) -> None:
        """Takes vectors and summaries from a file's last version, or from a file just like it."""
        earlier: set[str] = set()
        for revision in revisions:
            path, key = revision.document.path, revision.document.key
            twin = self._twins.get(content_of(self._states[path]))
            if twin or has_text(self._known.get(path)):
                earlier.add((twin or path) + key.removeprefix(path))
        if not earlier:
            return
        old = [chunk for found in self._store.revisions(list(earlier)) for chunk in found.chunks]
        summaries = {_place(chunk): chunk.summary for chunk in old if chunk.summary}
        vectors = {embedding_text(chunk): chunk.vector for chunk in old}
        for chunk in (chunk for revision in revisions for chunk in revision.chunks):
            if summary := summaries.get(_place(chunk)):
                add_summary(chunk, summary)
            chunk.vector = vectors.get(embedding_text(chunk))


def _place(chunk: Chunk) -> tuple[str, str]:
    return chunk.document.digest, chunk.text


def _few(warnings: list[str]) -> tuple[str, ...]:
    more = len(warnings) - MAX_WARNINGS
    return (*warnings[:MAX_WARNINGS], *([f"and {more:,} more"] if more > 0 else []))
