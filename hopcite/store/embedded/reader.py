"""Hands out snapshots of an index that others may be writing, replacing or deleting."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from hopcite.core.errors import StoreError
from hopcite.store.embedded import database
from hopcite.store.embedded.folder import DATABASE, DamageError, is_full, is_read_only
from hopcite.store.embedded.snapshot import Snapshot

Result = TypeVar("Result")
_MAX_ATTEMPTS = 50


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / DATABASE
        self._log = folder / f"{DATABASE}-wal"
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        self._identity: tuple[int, ...] | None = None  # of the file that `_db` has open
        self._snapshot: Snapshot | None = None
        self._version = -1

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._lock:
            db = self._connection()
            db.execute("BEGIN")
            try:
                version = _data_version(db)
                if not self._snapshot or version != self._version:
                    self._snapshot, self._version = Snapshot(db, self._folder), version
                yield self._snapshot
            finally:
                db.rollback()

    def search(self, search: Callable[[Snapshot], Result]) -> Result:
        """Keywords and vectors lie outside the database's transaction, so a writer may take a
        document out of them during a search. Such a search is made again."""
        with self._lock:
            for _ in range(_MAX_ATTEMPTS):
                try:
                    with self.snapshot() as now:
                        result = search(now)
                except (DamageError, FileNotFoundError):
                    if not (self._snapshot and self._was_undermined(self._snapshot)):
                        raise
                else:
                    if not self._was_undermined(now):
                        return result
        raise StoreError(f"The index at {self._folder} keeps changing. Try again shortly.")

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = self._snapshot = self._identity = None

    def _was_undermined(self, now: Snapshot) -> bool:
        if _data_version(now.db) == self._version:
            return False
        return database.read_meta(now.db).get("removals") != now.meta.get("removals")

    def _connection(self) -> sqlite3.Connection:
        try:
            status = self._file.stat()
        except FileNotFoundError:
            return self._empty()
        frozen = (is_read_only(self._folder) or is_full(self._folder)) and self._has_no_log()
        identity = (status.st_ino, status.st_mtime_ns if frozen else 0)
        if not self._db or identity != self._identity:
            self.close()
            self._db = database.connect(self._file, frozen)
            if not database.format_version(self._db):
                return self._empty()
            self._identity = identity
        return self._db

    def _has_no_log(self) -> bool:
        try:
            return not self._log.stat().st_size
        except FileNotFoundError:
            return True

    def _empty(self) -> sqlite3.Connection:
        self.close()
        self._db = database.empty()
        return self._db


def _data_version(db: sqlite3.Connection) -> int:
    """Changes when another connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])
