"""Compares what is on disk with what the index last saw."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from hopcite.core.errors import HopciteError
from hopcite.core.machine import has_ocr
from hopcite.core.records import FileState
from hopcite.core.types import Skipped
from hopcite.ingest.choices import Choice, Choices, Metadata
from hopcite.ingest.listing import Entry, Listing, add_hidden, list_files, places
from hopcite.ingest.readers.limits import MAX_FILE_BYTES
from hopcite.ingest.readers.registry import is_readable
from hopcite.store.protocol import Store

SETTLING_NS = 2_000_000_000  # the coarsest clock in use, FAT's, ticks every two seconds
MOSTLY_GONE_FILES = 3
EMPTIED_SUBFOLDER_FILES = 10

# Digests that match no content, so that the file is tried again.
UNFINISHED = "unfinished"
CRASHED = "crashed"  # by `ingest` alone: a question should not wait for the same hang twice


@dataclass(slots=True)
class Changes:
    listing: Listing
    choices: Choices
    known: dict[str, FileState]
    to_read: list[tuple[Entry, FileState]] = field(default_factory=list)
    unopened: list[FileState] = field(default_factory=list)
    touched: list[FileState] = field(default_factory=list)  # a new time, but the same content
    gone: list[FileState] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        return bool(self.to_read or self.unopened or self.choices.unsaved)

    def is_outdated(self, store: Store) -> bool:
        """Whether another writer has been at these files since they were compared."""
        return self.known != {state.path: state for state in store.files(self.listing.roots)}

    def doubts(self) -> list[tuple[str, list[str]]]:
        """Folders that look unmounted rather than edited: how each looks, and its lost files."""
        if not self.gone:
            return []
        listing = self.listing
        moved = {content_of(state) for _, state in self.to_read}
        moved |= {content_of(self.known[path]) for path in listing.files if path in self.known}
        held = Counter(p for s in self.known.values() if has_text(s) for p in places(s.path))
        occupied = {place for path in listing.files for place in places(path)}
        lost: dict[str, list[str]] = {}
        for state in self.gone:
            for place in places(state.path):
                if has_text(state) and (content_of(state) not in moved or place not in occupied):
                    lost.setdefault(place, []).append(state.path)
        doubts = []
        for place, paths in sorted(lost.items()):
            count, named = len(paths), place in listing.roots
            if place in listing.missing:
                doubts.append((f"{place} is missing", paths))
            elif named and place not in occupied:
                doubts.append((f"{place} is empty", paths))
            elif named and count >= MOSTLY_GONE_FILES and count > held[place] / 2:
                doubts.append((f"{place} has lost {count:,} of its {held[place]:,} files", paths))
            elif place in listing.empty and count >= EMPTIED_SUBFOLDER_FILES:
                doubts.append((f"{place} is empty", paths))
        return doubts


def find_changes(
    store: Store, locations: Sequence[str], index: str, given: Choice, retry_crashed: bool
) -> Changes:
    listing = list_files(locations, index)
    known = {state.path: state for state in store.files(listing.roots)}
    for root in sorted(listing.missing):
        if not any(root in places(path) for path in known):
            raise HopciteError(f"There is no file or folder at {root}. Check the path.")
    add_hidden(listing, known)
    changes = Changes(listing, Choices(store, listing.roots, listing.files, given), known)
    for entry in listing.files.values():
        _compare(entry, changes, retry_crashed)
    changes.gone = [
        state
        for path, state in known.items()
        if path not in listing.files and listing.unlistable.keys().isdisjoint(places(path))
    ]
    return changes


def has_text(state: FileState | None) -> bool:
    return state is not None and (state.stale or not state.problem)


def content_of(state: FileState) -> str:
    return state.digest.partition(" ")[0]


def failed(state: FileState, old: FileState | None, problem: str) -> FileState:
    return replace(state, problem=problem, stale=has_text(old), warnings=())


def unread(state: FileState) -> Skipped:
    reason = state.problem or "; ".join(state.warnings)
    stale = " (stale: an earlier version is still indexed)" if state.stale else ""
    return Skipped(source=state.path, reason=reason + stale)


def _compare(entry: Entry, changes: Changes, retry_crashed: bool) -> None:
    """A state's digest is of its content, its metadata and the readers that were at hand."""
    old = changes.known.get(entry.path)
    tags = _tags_digest(changes.choices.metadata(entry.path))
    alike = old if old and _read_alike(old, tags, retry_crashed) else None
    if alike and (alike.size, alike.modified_ns) == (entry.size, entry.modified_ns):
        return
    # A file written a moment ago may change again within the same tick, so its time proves nothing.
    settled = abs(time.time_ns() - entry.modified_ns) > SETTLING_NS
    state = FileState(entry.path, entry.size, entry.modified_ns if settled else 0, UNFINISHED)
    try:
        state.digest = f"{_content_digest(entry)} {tags} {_readers()}"
    except OSError as error:
        state = failed(state, old, f"it cannot be opened: {error.strerror}")
        if state != old:
            changes.unopened.append(state)
        return
    if not alike or content_of(alike) != content_of(state):
        changes.to_read.append((entry, state))
    elif alike.modified_ns != state.modified_ns:
        changes.touched.append(replace(alike, modified_ns=state.modified_ns))


def _read_alike(old: FileState, tags: str, retry_crashed: bool) -> bool:
    """Whether the same content would give the same outcome now."""
    conditions = old.digest.split()[1:]
    if not (old.problem or old.warnings):  # a better reader is owed only the troubled files
        return conditions[:1] == [tags]
    return conditions[:2] == [tags, _readers()] and not (retry_crashed and CRASHED in conditions)


def _tags_digest(metadata: Metadata) -> str:
    return hashlib.sha256(json.dumps(dict(sorted(metadata.items()))).encode()).hexdigest()[:8]


def _readers() -> str:
    return _version() + "+ocr" * has_ocr()


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("hopcite")


def _content_digest(entry: Entry) -> str:
    location = Path(entry.location)
    if entry.size > MAX_FILE_BYTES or not is_readable(location):
        return f"{entry.size}@{entry.modified_ns}"
    with location.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
