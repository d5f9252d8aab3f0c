"""Writes to the embedded store. One SQLite commit makes each change visible."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hopcite.core.records import (
    EVERYTHING,
    Chunk,
    EmbeddingStamp,
    FileState,
    Revision,
    metadata_tag,
)
from hopcite.store.embedded import database, keywords, vectors
from hopcite.store.embedded.database import IN_LIST
from hopcite.store.embedded.folder import DATABASE, KEYWORDS, delete_old_vectors, make_private
from hopcite.store.embedded.snapshot import Snapshot
from hopcite.store.protocol import check_dimensions, embeds_alike

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

SKETCH_GROWTH = 4  # sketches are made afresh each time the vectors have grown so many times
_PURGED_SHARE = 0.2  # of deleted chunks in the keyword index, at which it is made afresh
_ALWAYS_PURGED_CHUNKS = 1_000


class Writer:
    """Exists while its process holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._keywords = folder / KEYWORDS
        self._db = database.connect(folder / DATABASE)
        self._has_removed = False

    def begin(self) -> None:
        """Creates the index, or clears up after a writer that was cut short."""
        if not database.format_version(self._db):
            make_private(self._folder)
            keywords.create(self._keywords)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(database.SCHEMA)
        self._tidy()

    def close(self) -> None:
        if self._has_removed:  # the log still holds the removed text
            with suppress(sqlite3.Error):
                self._db.executescript(
                    "PRAGMA busy_timeout = 1000; PRAGMA wal_checkpoint(TRUNCATE)"
                )
        self._db.close()

    def put(self, revisions: Sequence[Revision], files: Sequence[FileState]) -> None:
        revisions = list({revision.document.key: revision for revision in revisions}.values())
        now = self._now()
        start = stop = now.meta["next_row"]
        placed = []
        for revision in revisions:
            placed.append((stop, revision))
            stop += max(1, len(revision.chunks))
        rows = [
            (first + chunk.position, chunk) for first, (_, chunks) in placed for chunk in chunks
        ]
        ready = {row: chunk.vector for row, chunk in rows if chunk.vector is not None}
        for size in set(map(len, ready.values())):
            check_dimensions(now.stamp, size)
        if revisions:
            with self._transaction() as db:
                self._set(next_row=stop)
                db.execute("INSERT INTO garbage VALUES (?, ?)", [start, stop])
            keywords.add(self._keywords, ((row, *database.keywords_of(c)) for row, c in rows))
        if ready:
            now.vectors.write(list(ready), np.array(list(ready.values())))
        with self._transaction() as db:
            db.execute("DELETE FROM garbage WHERE start = ?", [start])
            self._drop("key", [revision.document.key for revision in revisions])
            for first, (document, _) in placed:
                record = database.document_row(first, document)
                db.execute("INSERT INTO documents VALUES (?,?,?,?,?,?,?,?,?,?)", record)
                tags = [(first, metadata_tag(*item)) for item in document.metadata.items()]
                db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", tags)
            records = (database.chunk_row(*row) for row in rows)
            db.executemany("INSERT INTO chunks VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)", records)
            waiting = [[row] for row, chunk in rows if chunk.vector is None]
            db.executemany("INSERT INTO unembedded VALUES (?)", waiting)
            self._count(documents=len(revisions), chunks=len(rows))
            states = map(database.file_row, files)
            db.executemany("REPLACE INTO files VALUES (?,?,?,?,?,?,?)", states)
        self._tidy()

    def remove(self, keys: Sequence[str], files: Sequence[str]) -> None:
        with self._transaction() as db:
            self._drop("key", keys)
            self._drop("path", files)
            db.execute(f"DELETE FROM files WHERE path {IN_LIST}", [json.dumps(list(files))])
            db.execute(f"DELETE FROM memos WHERE owner {IN_LIST}", [json.dumps(list(files))])
        self._tidy()

    def put_vectors(self, chunks: Sequence[Chunk], given: "Vectors") -> None:
        now = self._now()
        check_dimensions(now.stamp, given.shape[1])
        rows = now.rows_of(chunk.id for chunk in chunks)
        stored = now.chunks(rows.values())
        kept = {
            rows[chunk.id]: at
            for at, chunk in enumerate(chunks)
            if chunk.id in rows and embeds_alike(chunk, stored[rows[chunk.id]])
        }
        if kept:
            now.vectors.write(list(kept), given[list(kept.values())])
            with self._transaction() as db:
                db.execute(f"DELETE FROM unembedded WHERE row {IN_LIST}", [json.dumps(list(kept))])
            self._tidy()

    def reset_vectors(self, stamp: EmbeddingStamp) -> None:
        number = self._now().meta.get("vector_file", 0) + 1
        with self._transaction() as db:
            self._set(**stamp._asdict(), vector_file=number, sketched=0)
            self._count(removals=1)
            db.execute("INSERT OR IGNORE INTO unembedded SELECT row FROM chunks")
        self._tidy()

    def put_memos(self, owner: str, values: Mapping[str, str], replace: bool) -> None:
        with self._transaction() as db:
            if replace:
                db.execute("DELETE FROM memos WHERE owner = ?", [owner])
            db.executemany(
                "REPLACE INTO memos VALUES (?,?,?)", [(owner, *v) for v in values.items()]
            )

    def _now(self) -> Snapshot:
        return Snapshot(self._db, self._folder)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield self._db

    def _drop(self, column: str, values: Sequence[str]) -> None:
        sql = f"DELETE FROM documents WHERE {column} {IN_LIST} RETURNING first_row, chunk_count"
        dropped = self._db.execute(sql, [json.dumps(list(values))]).fetchall()
        spans = [(first, first + count) for first, count in dropped if count]
        self._db.executemany("DELETE FROM chunks WHERE row >= ? AND row < ?", spans)
        self._db.executemany("DELETE FROM unembedded WHERE row >= ? AND row < ?", spans)
        self._db.executemany("INSERT INTO garbage VALUES (?, ?)", spans)
        chunks = sum(count for _, count in dropped)
        if dropped:
            self._count(documents=-len(dropped), chunks=-chunks, removals=1)
            self._has_removed = True

    def _set(self, **values: object) -> None:
        self._db.executemany("REPLACE INTO meta VALUES (?, ?)", values.items())

    def _count(self, **changes: int) -> None:
        added = "ON CONFLICT DO UPDATE SET value = value + excluded.value"
        self._db.executemany(f"INSERT INTO meta VALUES (?, ?) {added}", changes.items())

    def _tidy(self) -> None:
        """Changes nothing that a reader sees, so it may be cut short and done again."""
        now = self._now()
        if now.garbage:
            self._sweep(now)
        _, chunks, unembedded = now.counts(EVERYTHING)
        sketched, embedded = now.meta.get("sketched", 0), chunks - unembedded
        if embedded > max(vectors.EXACT_ROWS, SKETCH_GROWTH * sketched):
            sketched = embedded
            now.vectors.write_sketches(now.sketch_file(sketched))
            with self._transaction():
                self._set(sketched=sketched)
                self._count(removals=1)
        delete_old_vectors(self._folder, [now.vector_file, now.sketch_file(sketched)])

    def _sweep(self, now: Snapshot) -> None:
        """Tantivy keeps counting the words of deleted chunks, which in time would skew rarity."""
        chunks = now.meta["chunks"]
        deleted = len(now.garbage) + keywords.deleted_count(self._keywords)
        if chunks <= _ALWAYS_PURGED_CHUNKS or deleted > _PURGED_SHARE * chunks:
            entries = self._db.execute("SELECT row, terms, names, subjects FROM chunks")
            keywords.add(self._keywords, entries, replace=True)
        else:
            keywords.delete(self._keywords, now.garbage)
        now.vectors.erase(now.garbage)
        with self._transaction() as db:
            db.execute("DELETE FROM garbage")
