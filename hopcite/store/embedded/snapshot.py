"""The index as one reader sees it between two writes, with what it has already looked up."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hopcite.core.records import EVERYTHING, Chunk, Counts, EmbeddingStamp, Match, Scope, TextQuery
from hopcite.store.embedded.database import IN_LIST, chunk_of, document_of, read_meta
from hopcite.store.embedded.folder import KEYWORDS
from hopcite.store.embedded.rows import Rows, Scored
from hopcite.store.embedded.scopes import Sql, in_scope
from hopcite.store.protocol import check_dimensions

if TYPE_CHECKING:
    from hopcite.core.records import Vectors
    from hopcite.store.embedded.keywords import KeywordIndex
    from hopcite.store.embedded.vectors import VectorIndex

_CACHED_CHUNKS = 10_000
_CACHED_SCOPES = 32


class Selection(NamedTuple):
    """What a scope selects."""

    documents: int
    chunks: int
    rows: Rows  # may take in rows that were removed and swept


class Snapshot:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.db = db
        self._folder = folder
        self.meta = read_meta(db)
        model = self.meta.get("model")
        self.stamp = EmbeddingStamp(model, self.meta["dimensions"]) if model else None
        self.garbage = Rows(db.execute("SELECT start, stop FROM garbage ORDER BY 1"))
        rows = self.garbage.others(self.meta["next_row"])
        self._everything = Selection(self.meta["documents"], self.meta["chunks"], rows)
        self._selections: dict[Scope, Selection] = {}
        self._chunks: dict[int, Chunk] = {}

    @cached_property
    def keywords(self) -> "KeywordIndex":
        from hopcite.store.embedded.keywords import KeywordIndex

        return KeywordIndex(self._folder / KEYWORDS)

    @cached_property
    def vectors(self) -> "VectorIndex":
        from hopcite.store.embedded.vectors import VectorIndex

        sketched = self.meta.get("sketched")
        sketches = self.sketch_file(sketched) if sketched else None
        return VectorIndex(self.vector_file, sketches, self.meta.get("dimensions", 1))

    @property
    def vector_file(self) -> Path:
        return self._folder / f"vectors-{self.meta.get('vector_file', 0)}"

    def sketch_file(self, sketched: int) -> Path:
        """`sketched` is how many vectors there were when it was made."""
        return self._folder / f"sketches-{self.meta.get('vector_file', 0)}-{sketched}"

    def select(self, scope: Scope) -> Selection:
        if scope == EVERYTHING:
            return self._everything
        selection = self._selections.pop(scope, None) or self._select(scope)
        if len(self._selections) >= _CACHED_SCOPES:
            del self._selections[next(iter(self._selections))]
        self._selections[scope] = selection
        return selection

    def counts(self, scope: Scope) -> Counts:
        selection = self.select(scope)
        waiting = self._all_unembedded and self._count_unembedded(scope)
        return Counts(selection.documents, selection.chunks, waiting)

    def unembedded(self, scope: Scope, limit: int) -> list[Chunk]:
        sql, values = self._unembedded_rows(scope)
        rows = self.db.execute(f"{sql} LIMIT ?", [*values, limit]).fetchall()
        return list(self.chunks(row for (row,) in rows).values())

    def search_text(self, queries: Sequence[TextQuery], scope: Scope) -> list[list[Match]]:
        _, chunks, rows = self.select(scope)
        return self._matches([self.keywords.search(q, rows) if chunks else [] for q in queries])

    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        if not self.stamp or limit < 1:
            return [[] for _ in vectors]
        check_dimensions(self.stamp, vectors.shape[1])
        self.vectors.require(self._last_embedded)
        return self._matches(self.vectors.search(vectors, self.select(scope).rows, limit))

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        sql = f"SELECT id, row FROM chunks WHERE id {IN_LIST}"
        return dict(self.db.execute(sql, [json.dumps(list(ids))]))

    def chunks(self, rows: Iterable[int]) -> dict[int, Chunk]:
        """In the order given; rows that hold no chunk are left out."""
        rows = list(rows)
        if len(self._chunks) > _CACHED_CHUNKS:
            self._chunks.clear()
        if absent := [row for row in rows if row not in self._chunks]:
            self._load(absent)
        return {row: self._chunks[row] for row in rows if row in self._chunks}

    def _load(self, rows: list[int]) -> None:
        sql = f"SELECT * FROM chunks WHERE row {IN_LIST}"
        records = self.db.execute(sql, [json.dumps(rows)]).fetchall()
        firsts = [row - position for row, _, position, *_ in records]
        sql = f"SELECT * FROM documents WHERE first_row {IN_LIST}"
        documents = {d[0]: document_of(d) for d in self.db.execute(sql, [json.dumps(firsts)])}
        vectors = self.vectors.read([record[0] for record in records])
        for record, first, vector in zip(records, firsts, vectors, strict=True):
            self._chunks[record[0]] = chunk_of(record, documents[first], vector)

    def _matches(self, results: list[Scored]) -> list[list[Match]]:
        chunks = self.chunks(row for scored in results for row, _ in scored)
        return [[Match(chunks[r], score) for r, score in each if r in chunks] for each in results]

    def _select(self, scope: Scope) -> Selection:
        where, values = in_scope(scope)
        sql = f"SELECT first_row, first_row + chunk_count FROM documents WHERE {where} ORDER BY 1"
        spans = self.db.execute(sql, values).fetchall()
        if len(spans) == self._everything.documents:
            return self._everything
        rows = Rows(spans)
        return Selection(len(spans), len(rows), rows)

    @cached_property
    def _all_unembedded(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM unembedded").fetchone()[0])

    def _count_unembedded(self, scope: Scope) -> int:
        if self.select(scope) is self._everything:
            return self._all_unembedded
        sql, values = self._unembedded_rows(scope)
        return int(self.db.execute(f"SELECT count(*) FROM ({sql})", values).fetchone()[0])

    def _unembedded_rows(self, scope: Scope) -> Sql:
        return (
            "SELECT row FROM json_each(?) CROSS JOIN unembedded "
            "ON row >= json_extract(value, '$[0]') AND row < json_extract(value, '$[1]')"
        ), [json.dumps(self.select(scope).rows.spans)]

    @cached_property
    def _last_embedded(self) -> int:
        sql = "SELECT row FROM chunks WHERE row NOT IN unembedded ORDER BY 1 DESC LIMIT 1"
        return int((self.db.execute(sql).fetchone() or [-1])[0])
