"""The embedded store: SQLite is the record, beside a keyword index and a vector file."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hopcite.core.errors import StoreError
from hopcite.core.records import (
    Chunk,
    Counts,
    Document,
    EmbeddingStamp,
    FileState,
    Frequencies,
    Match,
    Revision,
    Scope,
    TextQuery,
)
from hopcite.store.embedded import database
from hopcite.store.embedded.snapshot import IN_LIST, Snapshot, scope_filter, under
from hopcite.store.embedded.writer import Writer
from hopcite.store.protocol import BusyError, Memo

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

WRITER_WAIT_SECONDS = 10


class EmbeddedStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._db: sqlite3.Connection | None = None
        self._snapshot: Snapshot | None = None
        self._version = -1
        self._read_lock = threading.RLock()
        self._write_lock = threading.RLock()
        self._writer: Writer | None = None

    def search_text(self, queries: Sequence[TextQuery], scope: Scope) -> list[list[Match]]:
        with self._reading() as now:
            return [now.search_text(query, scope) for query in queries]

    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        with self._reading() as now:
            return now.search_vectors(vectors, scope, limit)

    def frequencies(self, terms: Sequence[str], names: Sequence[str]) -> Frequencies:
        with self._reading() as now:
            if not now.meta["chunks"]:
                return Frequencies(0, dict.fromkeys(terms, 0), dict.fromkeys(names, 0))
            count = now.keywords.frequencies
            return Frequencies(now.meta["chunks"], count("terms", terms), count("names", names))

    def chunks(self, ids: Sequence[str], scope: Scope) -> list[Chunk]:
        with self._reading() as now:
            found, spans = now.rows_of(ids), now.spans(scope)
            rows = [found[id_] for id_ in ids if id_ in found]
            rows = [row for row in rows if spans is None or any(a <= row < b for a, b in spans)]
            return list(now.chunks(rows).values())

    def neighbours(self, chunks: Sequence[Chunk], reach: int = 1) -> list[list[Chunk]]:
        with self._reading() as now:
            rows = now.rows_of(chunk.id for chunk in chunks)
            result = []
            for chunk in chunks:
                row = rows.get(chunk.id)
                around = [] if row is None else range(row - reach, row + reach + 1)
                near = now.chunks(other for other in around if other != row).values()
                result.append([n for n in near if n.document.key == chunk.document.key])
            return result

    def counts(self, scope: Scope) -> Counts:
        with self._reading() as now:
            return now.counts(scope)

    def documents(self, scope: Scope) -> Iterator[Document]:
        where, values = scope_filter(scope)
        with self._reading() as now:
            rows = now.db.execute(f"SELECT * FROM documents WHERE {where}", values).fetchall()
        return map(database.document_of, rows)

    def revisions(self, keys: Sequence[str]) -> list[Revision]:
        with self._reading() as now:
            sql = f"SELECT * FROM documents WHERE key {IN_LIST}"
            found = {}
            for row in now.db.execute(sql, [json.dumps(list(keys))]).fetchall():
                document = database.document_of(row)
                chunks = now.chunks(range(row[0], row[0] + document.chunk_count))
                found[document.key] = Revision(document, list(chunks.values()))
            return [found[key] for key in keys if key in found]

    def files(self, within: Sequence[str] | None = None, troubled: bool = False) -> list[FileState]:
        where, values = "(problem != '' OR warnings != '[]')" if troubled else "1", []
        if within is not None:
            sql, values = under(within, "files", "path")
            where += f" AND path IN ({sql})"
        with self._reading() as now:
            rows = now.db.execute(f"SELECT * FROM files WHERE {where}", values)
            return list(map(database.file_of, rows))

    def unembedded(self, scope: Scope, limit: int) -> list[Chunk]:
        with self._reading() as now:
            sql, values = now.unembedded_rows(scope)
            rows = now.db.execute(f"{sql} LIMIT ?", [*values, limit]).fetchall()
            return list(now.chunks(row for (row,) in rows).values())

    def embedding(self) -> EmbeddingStamp | None:
        with self._reading() as now:
            return now.stamp

    def memos(self, keys: Sequence[str]) -> dict[str, str]:
        with self._reading() as now:
            sql = f"SELECT key, value FROM memos WHERE key {IN_LIST}"
            return dict(now.db.execute(sql, [json.dumps(list(keys))]))

    def all_memos(self) -> Iterator[Memo]:
        with self._reading() as now:
            return map(Memo._make, now.db.execute("SELECT * FROM memos").fetchall())

    @contextmanager
    def writing(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        with self._write_lock:
            if self._writer:
                yield
                return
            lock = FileLock(self._folder / "writer.lock")
            with self._reported():
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                try:
                    lock.acquire(timeout=WRITER_WAIT_SECONDS)
                except Timeout:
                    message = f"Another process is writing to {self._folder}. Try again after it."
                    raise BusyError(message) from None
            try:
                with self._reported():
                    self._writer = Writer(self._folder)
                yield
            finally:
                if self._writer:
                    self._writer.close()
                self._writer = None
                lock.release()

    def put(self, revisions: Sequence[Revision], files: Sequence[FileState] = ()) -> None:
        with self._changing() as writer:
            writer.put(revisions, files)

    def remove(self, keys: Sequence[str] = (), files: Sequence[str] = ()) -> None:
        with self._changing() as writer:
            writer.remove(keys, files)

    def put_vectors(self, chunks: Sequence[Chunk], vectors: "Vectors") -> None:
        with self._changing() as writer:
            writer.put_vectors(chunks, vectors)

    def reset_vectors(self, stamp: EmbeddingStamp) -> None:
        with self._changing() as writer:
            writer.reset_vectors(stamp)

    def put_memos(self, owner: str, values: Mapping[str, str], replace: bool = False) -> None:
        with self._changing() as writer:
            writer.put_memos(owner, values, replace)

    def close(self) -> None:
        with self._read_lock:
            if self._db:
                self._db.close()
            self._db = self._snapshot = None

    @contextmanager
    def _changing(self) -> Iterator[Writer]:
        with self.writing(), self._reported():
            assert self._writer
            yield self._writer

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self._read_lock, self._reported():
            db = self._connection()
            db.execute("BEGIN")
            try:
                version = db.execute("PRAGMA data_version").fetchone()[0]
                if not self._snapshot or self._snapshot.db is not db or version != self._version:
                    self._snapshot, self._version = Snapshot(db, self._folder), version
                yield self._snapshot
            finally:
                db.rollback()

    def _connection(self) -> sqlite3.Connection:
        file = self._folder / "index.sqlite"
        if not self._db and file.exists():
            db = database.connect(file)
            self._db = db if database.format_version(db) else None
        if self._db:
            return self._db
        empty = database.connect(":memory:")
        empty.executescript(database.SCHEMA)
        return empty

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:  # tantivy raises ValueError
            raise StoreError(f"Cannot use the index at {self._folder}: {error}") from error
