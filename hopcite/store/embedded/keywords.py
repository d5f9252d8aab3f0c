"""The tantivy index of terms, names and subjects, addressed by row."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from hopcite.core.records import Chunk, TextQuery

Span = tuple[int, int]  # rows from start up to stop
FIELDS = ("terms", "names", "subjects")
_MAX_RANGE_CLAUSES = 16


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("row", indexed=True, fast=True)
    for field in FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


class KeywordIndex:
    def __init__(self, folder: Path) -> None:
        self._schema = _schema()
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")
        self._searcher = self._index.searcher()

    def reload(self) -> None:
        self._index.reload()
        self._searcher = self._index.searcher()

    def update(self, added: Iterable[tuple[int, Chunk]], removed: Sequence[Span]) -> None:
        writer = self._index.writer(64_000_000, 1)
        try:
            if removed:
                writer.delete_documents_by_query(self.rows_query(removed))
            for row, chunk in added:
                document = tantivy.Document()
                document.add_unsigned("row", row)
                for field in FIELDS:
                    document.add_text(field, " ".join(getattr(chunk, field)))
                writer.add_document(document)
            writer.commit()
        finally:
            writer.wait_merging_threads()

    def rows_query(self, spans: Sequence[Span]) -> Query:
        if len(spans) > _MAX_RANGE_CLAUSES:
            rows = [row for span in spans for row in range(*span)]
            return Query.term_set_query(self._schema, "row", rows)
        kind = tantivy.FieldType.Unsigned
        return _any([Query.range_query(self._schema, "row", kind, a, b - 1) for a, b in spans])

    def search(
        self, query: TextQuery, allowed: Query | None, hidden: Query | None
    ) -> list[tuple[int, float]]:
        words = self._terms("terms", query.terms)
        named = [*self._terms("names", query.names), *self._terms("subjects", query.subjects)]
        clauses = [(Occur.Must, _any(named or words))]
        if named and words:
            clauses.append((Occur.Should, _any(words)))
        if allowed is not None:
            clauses.append((Occur.Must, Query.const_score_query(allowed, 0.0)))
        if hidden is not None:
            clauses.append((Occur.MustNot, hidden))
        whole = Query.boolean_query(clauses) if len(clauses) > 1 else clauses[0][1]
        searcher = self._searcher
        hits = searcher.search(whole, query.limit, count=False).hits
        rows = searcher.fast_field_values("row", [address for _, address in hits])
        return [(int(row or 0), score) for row, (score, _) in zip(rows, hits, strict=True)]

    def frequencies(self, field: str, values: Sequence[str]) -> dict[str, int]:
        return {value: self._searcher.doc_freq(field, value) for value in values}

    def _terms(self, field: str, values: Sequence[str]) -> list[Query]:
        return [Query.term_query(self._schema, field, v, "freq") for v in dict.fromkeys(values)]


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])
