"""The index as one reader sees it between two writes, with what it has already looked up."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hopcite.core.records import (
    EVERYTHING,
    Chunk,
    Counts,
    EmbeddingStamp,
    Match,
    Scope,
    TextQuery,
    metadata_tag,
)
from hopcite.store.embedded.database import chunk_of, document_of
from hopcite.store.embedded.keywords import KeywordIndex, Span
from hopcite.store.embedded.vectors import VectorFile

if TYPE_CHECKING:
    from tantivy import Query

    from hopcite.core.records import Vectors

IN_LIST = "IN (SELECT value FROM json_each(?))"
_CACHED_CHUNKS = 10_000


def under(places: Sequence[str], table: str, key: str) -> tuple[str, list[Any]]:
    """SQL for the keys of rows whose path is one of `places` or lies under one."""
    folder = "rtrim(place.value, ?)"
    sql = (
        f"SELECT {key} FROM {table} WHERE path {IN_LIST} UNION ALL "
        f"SELECT {key} FROM json_each(?) AS place CROSS JOIN {table} "
        f"ON {table}.path > {folder} || ? AND {table}.path < {folder} || ?"
    ).replace(f"SELECT {key} ", f"SELECT {table}.{key} ")
    listed = json.dumps(list(places))
    return sql, [listed, listed, os.sep, os.sep, os.sep, chr(ord(os.sep) + 1)]


def scope_filter(scope: Scope) -> tuple[str, list[Any]]:
    conditions: list[str] = ["1"]
    values: list[Any] = []
    if scope.within is not None:
        sql, values = under(scope.within, "documents", "first_row")
        by_key = f"SELECT first_row FROM documents WHERE key {IN_LIST}"
        conditions.append(f"first_row IN ({sql} UNION ALL {by_key})")
        values.append(json.dumps(scope.within))
    if scope.without:
        conditions.append(f"key NOT {IN_LIST}")
        values.append(json.dumps(scope.without))
    for bound, comparison in ((scope.after, ">="), (scope.before, "<=")):
        if bound:
            conditions.append(f"date {comparison} ?")
            values.append(bound.isoformat())
    for name, value in scope.metadata:
        conditions.append("first_row IN (SELECT first_row FROM tags WHERE tag = ?)")
        values.append(metadata_tag(name, value))
    return " AND ".join(conditions), values


class Snapshot:
    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.db = db
        self._folder = folder
        self.meta = dict(db.execute("SELECT name, value FROM meta"))
        self.garbage: list[Span] = db.execute("SELECT start, stop FROM garbage").fetchall()
        self._chunks: dict[int, Chunk] = {}
        self.spans = lru_cache(64)(self._spans)
        self.counts = lru_cache(64)(self._counts)
        self._filters = lru_cache(64)(self._make_filters)

    @property
    def stamp(self) -> EmbeddingStamp | None:
        model = self.meta.get("model")
        return EmbeddingStamp(model, self.meta["dimensions"]) if model else None

    @cached_property
    def keywords(self) -> KeywordIndex:
        return KeywordIndex(self._folder / "keywords")

    @cached_property
    def vectors(self) -> VectorFile:
        file = self._folder / f"vectors-{self.meta.get('vector_file', 0)}"
        return VectorFile(file, self.meta.get("dimensions", 1))

    def _spans(self, scope: Scope) -> list[Span] | None:
        """The rows in scope, or None for all."""
        if scope == EVERYTHING:
            return None
        where, values = scope_filter(scope)
        sql = f"SELECT first_row, chunk_count FROM documents WHERE {where} ORDER BY 1"
        spans: list[Span] = []
        for start, count in self.db.execute(sql, values):
            joined = spans.pop()[0] if spans and spans[-1][1] == start else start
            spans.append((joined, start + count))
        return None if sum(b - a for a, b in spans) == self.meta["chunks"] else spans

    def _counts(self, scope: Scope) -> Counts:
        if scope == EVERYTHING:
            documents, chunks = self.meta["documents"], self.meta["chunks"]
        else:
            where, values = scope_filter(scope)
            sql = f"SELECT count(*), total(chunk_count) FROM documents WHERE {where}"
            documents, chunks = self.db.execute(sql, values).fetchone()
        sql, values = self.unembedded_rows(scope)
        waiting = self.db.execute(f"SELECT count(*) FROM ({sql})", values).fetchone()[0]
        return Counts(documents, int(chunks), waiting)

    def unembedded_rows(self, scope: Scope) -> tuple[str, list[Any]]:
        if (spans := self.spans(scope)) is None:
            return "SELECT row FROM unembedded", []
        return (
            "SELECT row FROM json_each(?) CROSS JOIN unembedded "
            "ON row >= json_extract(value, '$[0]') AND row < json_extract(value, '$[1]')"
        ), [json.dumps(spans)]

    def _make_filters(self, scope: Scope) -> "tuple[Query | None, Query | None]":
        spans = self.spans(scope)
        allowed = None if spans is None else self.keywords.rows_query(spans)
        return allowed, self.keywords.rows_query(self.garbage) if self.garbage else None

    def search_text(self, query: TextQuery, scope: Scope) -> list[Match]:
        if not self.meta["chunks"] or query.limit < 1:
            return []
        return self._matches(self.keywords.search(query, *self._filters(scope)))

    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        if not self.stamp:
            return [[] for _ in vectors]
        spans = self.spans(scope)
        allowed = None
        if spans is not None:
            allowed = np.concatenate([np.arange(*span) for span in [(0, 0), *spans]])
        hidden = [row for span in self.garbage for row in range(*span)]
        return [self._matches(r) for r in self.vectors.search(vectors, allowed, hidden, limit)]

    def _matches(self, scored: list[tuple[int, float]]) -> list[Match]:
        chunks = self.chunks(row for row, _ in scored)
        return [Match(chunks[row], score) for row, score in scored if row in chunks]

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        sql = f"SELECT id, row FROM chunks WHERE id {IN_LIST}"
        return dict(self.db.execute(sql, [json.dumps(list(ids))]))

    def chunks(self, rows: Iterable[int]) -> dict[int, Chunk]:
        rows = list(rows)
        if len(self._chunks) > _CACHED_CHUNKS:
            self._chunks.clear()
        if absent := [row for row in rows if row not in self._chunks]:
            sql = f"SELECT * FROM chunks WHERE row {IN_LIST}"
            found = self.db.execute(sql, [json.dumps(absent)]).fetchall()
            sql = f"SELECT * FROM documents WHERE first_row {IN_LIST}"
            firsts = json.dumps([record[0] - record[2] for record in found])
            documents = {d[0]: document_of(d) for d in self.db.execute(sql, [firsts])}
            for record in found:
                chunk = self._chunks[record[0]] = chunk_of(record, documents[record[0] - record[2]])
                chunk.vector = self.vectors.read(record[0])
        return {row: self._chunks[row] for row in rows if row in self._chunks}
