"""Makes the text in the index match the files on disk. Vectors come afterwards."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from hopcite.core.errors import StoreError
from hopcite.core.events import Confirm, Listener, Progress
from hopcite.core.records import Scope
from hopcite.core.types import IngestReport
from hopcite.ingest.changes import Changes, unread
from hopcite.ingest.parsing import Job, Outcome, Record, parse_file, records_of
from hopcite.ingest.pool import Pool, needs_worker
from hopcite.ingest.readers.registry import is_readable
from hopcite.ingest.vectors import check_stamp
from hopcite.ingest.writer import Writer
from hopcite.models.protocols import Embedder
from hopcite.store.protocol import Store

RECORDS_PER_EVENT = 200


def agreed_removals(changes: Changes, confirm: Confirm | None, report: IngestReport) -> list[str]:
    """The files that have gone, less those of a doubtful folder unless the user says yes."""
    settled: set[str] = set()
    kept: set[str] = set()
    for doubt, paths in changes.doubts():
        if settled.issuperset(paths):
            continue
        settled.update(paths)
        files = f"{len(paths):,} file{'s' * (len(paths) != 1)}"
        if not (confirm and confirm(f"{doubt}. Remove {files} from the index?")):
            kept.update(paths)
            report.warnings.append(
                f"{doubt}, so nothing was deleted: the index still holds {files} no longer there. "
                "If that is no accident, run hopcite ingest with --yes, or hopcite remove."
            )
    return [state.path for state in changes.gone if state.path not in kept]


def apply_changes(
    store: Store,
    changes: Changes,
    gone: list[str],
    embedder: Embedder,
    report: IngestReport,
    listener: Listener,
    meanwhile: Callable[[], object],
) -> None:
    """`meanwhile` is called once the workers have started on the files."""
    changes.choices.save()
    if noted := [*changes.touched, *changes.unopened]:
        store.put([], noted)
    if changes.to_read:
        _read_changed(store, changes, embedder, report, listener, meanwhile)
    if gone:  # last, so that a renamed file can take over its old vectors
        report.removed += store.counts(Scope(within=tuple(gone))).documents
        store.remove(files=gone)


def note_times(store: Store, changes: Changes) -> None:
    """Only saves hashing next time, so an index that is busy or read-only goes without."""
    with contextlib.suppress(StoreError), store.writing():
        if not changes.is_outdated(store):
            store.put([], changes.touched)


def _read_changed(
    store: Store,
    changes: Changes,
    embedder: Embedder,
    report: IngestReport,
    listener: Listener,
    meanwhile: Callable[[], object],
) -> None:
    jobs = [
        Job(entry.path, entry.location, entry.size, changes.choices.metadata(entry.path))
        for entry, _ in sorted(changes.to_read, key=lambda pair: pair[0].path)
    ]
    writer = Writer(store, (state for _, state in changes.to_read), changes.known, report)
    isolated = {job.path: job for job in jobs if needs_worker(job)}
    check_stamp(store, embedder)  # also fetches the model, once, before any worker wants it
    meter = _Meter(jobs, listener)
    with Pool(list(isolated.values()), writer.held, embedder) as pool:
        meanwhile()

        def outcomes() -> Iterator[tuple[Job, Outcome]]:
            for job in jobs:
                if job.path not in isolated:
                    yield job, records_of(parse_file(job), job, writer.held(job.path), embedder)
                    yield from pool.outcomes(wait=False)
            yield from pool.outcomes(wait=True)

        for job, outcome in outcomes():
            writer.write(job.path, meter.watch(job, outcome))
            meter.finish(job)
    writer.flush()


class _Meter:
    """Progress in bytes. Within a file of many records, their text stands in for bytes."""

    def __init__(self, jobs: list[Job], listener: Listener) -> None:
        self._sizes = {job.path: job.size for job in jobs if is_readable(Path(job.location))}
        self._total = sum(self._sizes.values())
        self._listener = listener
        self._done = 0
        self._report(0)

    def watch(self, job: Job, outcome: Outcome) -> Outcome:
        characters = 0
        for count, item in enumerate(outcome, 1):
            yield item
            if isinstance(item, Record) and item.revision:
                characters += sum(len(chunk.text) for chunk in item.revision.chunks)
            if count % RECORDS_PER_EVENT == 0:
                self._report(self._done + min(characters, job.size - 1))

    def finish(self, job: Job) -> None:
        self._done += self._sizes.get(job.path, 0)
        self._report(self._done)

    def _report(self, done: int) -> None:
        self._listener(Progress(stage="reading", done=done, total=self._total))


def describe(store: Store, changes: Changes, report: IngestReport) -> None:
    """Completes the report from what the index now holds."""
    roots = changes.listing.roots
    documents = store.counts(Scope(within=tuple(roots))).documents
    report.unchanged = max(0, documents - report.added - report.updated)
    troubled = sorted(store.files(roots, troubled=True), key=lambda state: state.path)
    report.skipped = [unread(state) for state in troubled if state.problem]
    report.skipped += changes.listing.passed_over()
    report.warnings += [f"{s.path}: {warning}" for s in troubled for warning in s.warnings]
    if links := changes.listing.unfollowed_links():
        others = f" and {len(links) - 1:,} more" if len(links) > 1 else ""
        report.warnings.append(
            f"Links that lead out of the folder were not followed: {links[0]}{others}. "
            "Name one as a path to index it."
        )
    if not documents and not report.skipped and not report.removed:
        report.warnings.append(f"There are no documents in {', '.join(roots)}.")
