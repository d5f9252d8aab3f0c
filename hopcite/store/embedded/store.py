"""The embedded store: SQLite is the record, beside a keyword index and a vector file."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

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
from hopcite.store.embedded.database import IN_LIST
from hopcite.store.embedded.folder import locked
from hopcite.store.embedded.reader import Reader
from hopcite.store.embedded.scopes import in_scope, under
from hopcite.store.embedded.snapshot import Snapshot
from hopcite.store.protocol import Memo

if TYPE_CHECKING:
    from hopcite.core.records import Vectors
    from hopcite.store.embedded.writer import Writer

Result = TypeVar("Result")


class EmbeddedStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reader = Reader(folder)
        self._write_lock = threading.RLock()
        self._writer: Writer | None = None

    def search_text(self, queries: Sequence[TextQuery], scope: Scope) -> list[list[Match]]:
        return self._search(lambda now: now.search_text(queries, scope))

    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        return self._search(lambda now: now.search_vectors(vectors, scope, limit))

    def frequencies(self, terms: Sequence[str], names: Sequence[str]) -> Frequencies:
        with self._reading() as now:
            if not now.meta["chunks"]:
                return Frequencies(0, dict.fromkeys(terms, 0), dict.fromkeys(names, 0))
            count = now.keywords.frequencies
            return Frequencies(now.meta["chunks"], count("terms", terms), count("names", names))

    def chunks(self, ids: Sequence[str], scope: Scope) -> list[Chunk]:
        with self._reading() as now:
            found, allowed = now.rows_of(ids), now.select(scope).rows
            rows = [found[id_] for id_ in ids if id_ in found and found[id_] in allowed]
            return list(now.chunks(rows).values())

    def neighbours(self, chunks: Sequence[Chunk], reach: int = 1) -> list[list[Chunk]]:
        with self._reading() as now:
            rows = now.rows_of(chunk.id for chunk in chunks)
            result = []
            for chunk in chunks:
                row = rows.get(chunk.id)
                around = [] if row is None else range(row - reach, row + reach + 1)
                near = now.chunks(other for other in around if other != row).values()
                result.append([n for n in near if _version(n) == _version(chunk)])
            return result

    def counts(self, scope: Scope) -> Counts:
        with self._reading() as now:
            return now.counts(scope)

    def documents(self, scope: Scope) -> Iterator[Document]:
        where, values = in_scope(scope)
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
        where = "(problem != '' OR warnings != '[]')" if troubled else "1"
        values: list[object] = []
        if within is not None:
            sql, values = under(within, "files", "path")
            where += f" AND path IN ({sql})"
        with self._reading() as now:
            rows = now.db.execute(f"SELECT * FROM files WHERE {where}", values)
            return list(map(database.file_of, rows))

    def unembedded(self, scope: Scope, limit: int) -> list[Chunk]:
        with self._reading() as now:
            return now.unembedded(scope, limit)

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
        from hopcite.store.embedded.writer import Writer

        with self._write_lock, ExitStack() as stack:
            if not self._writer:
                with self._reported():
                    stack.enter_context(locked(self._folder))
                    self._writer = stack.enter_context(closing(Writer(self._folder)))
                    stack.callback(setattr, self, "_writer", None)
                    self._writer.begin()
            yield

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
        self._reader.close()

    def _search(self, search: Callable[[Snapshot], Result]) -> Result:
        with self._reported():
            return self._reader.search(search)

    @contextmanager
    def _changing(self) -> Iterator["Writer"]:
        with self.writing(), self._reported():
            assert self._writer
            yield self._writer

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self._reported(), self._reader.snapshot() as now:
            yield now

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:  # tantivy raises ValueError
            raise StoreError(f"Cannot use the index at {self._folder}: {error}") from error


def _version(chunk: Chunk) -> tuple[str, str]:
    return chunk.document.key, chunk.document.digest
