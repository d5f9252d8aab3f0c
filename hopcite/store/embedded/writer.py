"""Writes to the embedded store. One SQLite commit makes each change visible."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hopcite.core.records import Chunk, EmbeddingStamp, FileState, Revision, metadata_tag
from hopcite.store.embedded import database
from hopcite.store.embedded.snapshot import IN_LIST, Snapshot

if TYPE_CHECKING:
    from hopcite.core.records import Vectors


class Writer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._db = database.connect(folder / "index.sqlite")
        if not database.format_version(self._db):
            (folder / ".gitignore").write_text("*\n")
            (folder / "keywords").mkdir(exist_ok=True)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(database.SCHEMA)
        self._sweep()

    def close(self) -> None:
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
        if revisions:
            with self._transaction() as db:
                db.execute("UPDATE meta SET value = ? WHERE name = 'next_row'", [stop])
                db.execute("INSERT INTO garbage VALUES (?, ?)", [start, stop])
            now.keywords.update(rows, [])
            if ready := {row: chunk.vector for row, chunk in rows if chunk.vector is not None}:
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
            self._count(len(revisions), len(rows))
            states = map(database.file_row, files)
            db.executemany("REPLACE INTO files VALUES (?,?,?,?,?,?,?)", states)
        self._sweep()

    def remove(self, keys: Sequence[str], files: Sequence[str]) -> None:
        with self._transaction() as db:
            self._drop("key", keys)
            self._drop("path", files)
            db.execute(f"DELETE FROM files WHERE path {IN_LIST}", [json.dumps(list(files))])
            db.execute(f"DELETE FROM memos WHERE owner {IN_LIST}", [json.dumps(list(files))])
        self._sweep()

    def put_vectors(self, chunks: Sequence[Chunk], vectors: "Vectors") -> None:
        now = self._now()
        rows = now.rows_of(chunk.id for chunk in chunks)
        kept = [at for at, chunk in enumerate(chunks) if chunk.id in rows]
        targets = [rows[chunks[at].id] for at in kept]
        if kept:
            now.vectors.write(targets, vectors[kept])
            self._db.execute(f"DELETE FROM unembedded WHERE row {IN_LIST}", [json.dumps(targets)])

    def reset_vectors(self, stamp: EmbeddingStamp) -> None:
        number = self._now().meta.get("vector_file", 0) + 1
        with self._transaction() as db:
            meta = {**stamp._asdict(), "vector_file": number}
            db.executemany("REPLACE INTO meta VALUES (?, ?)", meta.items())
            db.execute("INSERT OR IGNORE INTO unembedded SELECT row FROM chunks")
        for file in self._folder.glob("vectors-*"):
            file.unlink()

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
        self._count(-len(dropped), -sum(count for _, count in dropped))

    def _count(self, documents: int, chunks: int) -> None:
        changes = [(documents, "documents"), (chunks, "chunks")]
        self._db.executemany("UPDATE meta SET value = value + ? WHERE name = ?", changes)

    def _sweep(self) -> None:
        now = self._now()
        if now.garbage:
            now.keywords.update([], now.garbage)
            now.vectors.erase([row for span in now.garbage for row in range(*span)])
            self._db.execute("DELETE FROM garbage")
