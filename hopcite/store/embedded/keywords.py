"""The tantivy index of terms, names and subjects, addressed by row."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from hopcite.core.records import TextQuery
from hopcite.store.embedded.folder import DamageError, is_read_only, writable_view
from hopcite.store.embedded.rows import Rows, Scored

FIELDS = ("terms", "names", "subjects")
Entry = tuple[int, str, str, str]  # a row, and each field's words joined by spaces

EXACT_ROWS = 50_000  # up to here every chunk that matches is scored
COMMON_CHUNKS = 4_000
_EVERYWHERE = 0.4  # share of the chunks
_WRITER_BYTES = 128_000_000
_CACHED_TERMS = 50_000
_MAX_RANGES = 64
_FILTER_COST = 2  # of a row in a scope's filter, against that of one more result
_SEEK_COST = 6  # of looking one chunk up in a word's postings, against reading one posting


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("row", indexed=True, fast=True)
    for field in FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


_SCHEMA = _build_schema()


class _Clause(NamedTuple):
    chunks: int  # that it matches, at most
    query: Query


_chunks = attrgetter("chunks")


class KeywordIndex:
    """As it stood when it was opened."""

    def __init__(self, folder: Path) -> None:
        self._searcher = _open(folder, user=self).searcher()
        self._term = lru_cache(_CACHED_TERMS)(partial(_look_up, self._searcher))
        self._filter = lru_cache(8)(_among)

    def frequencies(self, field: str, values: Sequence[str]) -> dict[str, int]:
        return {v: term.chunks if (term := self._term(field, v)) else 0 for v in values}

    def search(self, query: TextQuery, rows: Rows) -> Scored:
        words = self._held("terms", query.terms)
        names = self._held("names", query.names) + self._held("subjects", query.subjects)
        if not (rows and query.limit > 0 and (names if query.names or query.subjects else words)):
            return []
        if words and len(rows) > EXACT_ROWS:
            if any(name.chunks > COMMON_CHUNKS for name in names):
                return self._best_of_common_names(names, words, rows, query.limit)
            rarest = min(words, key=_chunks)
            if not names and rarest.chunks > _EVERYWHERE * self._searcher.num_docs:
                words = [rarest]  # together they would say no more, and leave nothing to skip
        return self._best(names, words, rows, query.limit)

    def _best_of_common_names(
        self, names: list[_Clause], words: list[_Clause], rows: Rows, limit: int
    ) -> Scored:
        """Lets a common name match only beside one of the rarest words, which bounds the work."""
        words = sorted(words, key=_chunks)
        enough = bisect_right(list(accumulate(map(_chunks, words))), COMMON_CHUNKS)
        rarest = _unscored(_any(words[: max(1, enough)]))
        beside = [_both(rarest, name) if name.chunks > COMMON_CHUNKS else name for name in names]
        hits = self._best(beside, words, rows, limit)
        if len(hits) < limit:
            more = dict(self._best(names, [], rows, limit)) | dict(hits)
            hits = sorted(more.items(), key=lambda hit: -hit[1])[:limit]
        return hits

    def _best(self, names: list[_Clause], words: list[_Clause], rows: Rows, limit: int) -> Scored:
        """Sieves the whole index's best, unless a filter is cheaper or too few get through."""
        matching, total = _any(names or words), self._searcher.num_docs
        asked = limit if len(rows) >= total else 2 * limit * total // len(rows)
        if min(asked, matching.chunks) <= _FILTER_COST * len(rows):
            hits = self._top(_ranked(matching, words) if names else matching, asked)
            kept = [hit for hit in hits if hit[0] in rows]
            if len(kept) >= limit or len(hits) < asked:
                return kept[:limit]
        inside = self._filter(rows)
        required = _both(inside, matching) if names else inside
        return [hit for hit in self._top(_ranked(required, words), limit) if hit[1] > 0]

    def _top(self, clause: _Clause, limit: int) -> Scored:
        limit = min(limit, clause.chunks)  # tantivy makes room for that many
        if not (hits := self._searcher.search(clause.query, limit, count=False).hits):
            return []
        scores, addresses = zip(*hits, strict=True)
        rows = self._searcher.fast_field_values("row", list(addresses))
        return list(zip(rows, scores, strict=True))  # type: ignore[arg-type]

    def _held(self, field: str, values: Sequence[str]) -> list[_Clause]:
        return [term for value in dict.fromkeys(values) if (term := self._term(field, value))]


def create(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    tantivy.Index(_SCHEMA, str(folder))


def add(folder: Path, entries: Iterable[Entry], replace: bool = False) -> None:
    with _writing(folder) as writer:
        if replace:
            writer.delete_all_documents()
        for row, *texts in entries:
            document = tantivy.Document()
            document.add_unsigned("row", row)
            for field, text in zip(FIELDS, texts, strict=True):
                document.add_text(field, text)
            writer.add_document(document)


def delete(folder: Path, rows: Rows) -> None:
    with _writing(folder) as writer:
        writer.delete_documents_by_query(_among(rows).query)


def deleted_count(folder: Path) -> int:
    """Chunks that match nothing any more, but whose words are still stored and counted."""
    segments = json.loads((folder / "meta.json").read_bytes())["segments"]
    return sum(s["deletes"]["num_deleted_docs"] for s in segments if s["deletes"])


@contextmanager
def _writing(folder: Path) -> Iterator[tantivy.IndexWriter]:
    writer = _open(folder).writer(_WRITER_BYTES, 1)
    try:
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()


def _open(folder: Path, user: object = None) -> tantivy.Index:
    if not (folder / "meta.json").exists():
        raise DamageError(folder)
    try:
        # Even a reader of tantivy makes a lock file.
        place = writable_view(folder, user) if user and is_read_only(folder) else folder
        return tantivy.Index.open(str(place))
    except ValueError as error:
        raise DamageError(folder) from error


def _look_up(searcher: tantivy.Searcher, field: str, value: str) -> _Clause | None:
    chunks = searcher.doc_freq(field, value)
    return _Clause(chunks, Query.term_query(_SCHEMA, field, value, "freq")) if chunks else None


def _among(rows: Rows) -> _Clause:
    if len(rows.spans) > _MAX_RANGES:
        query = Query.term_set_query(_SCHEMA, "row", list(rows))
    else:
        between = partial(Query.range_query, _SCHEMA, "row", tantivy.FieldType.Unsigned)
        ranges = [between(a, b - 1, use_inverted_index=True) for a, b in rows.spans]
        query = Query.boolean_query([(Occur.Should, each) for each in ranges])
    return _unscored(_Clause(len(rows), query))


def _unscored(clause: _Clause) -> _Clause:
    return _Clause(clause.chunks, Query.const_score_query(clause.query, 0.0))


def _any(clauses: list[_Clause]) -> _Clause:
    if len(clauses) == 1:
        return clauses[0]
    query = Query.boolean_query([(Occur.Should, clause.query) for clause in clauses])
    return _Clause(sum(clause.chunks for clause in clauses), query)


def _both(first: _Clause, second: _Clause) -> _Clause:
    query = Query.boolean_query([(Occur.Must, first.query), (Occur.Must, second.query)])
    return _Clause(min(first.chunks, second.chunks), query)


def _ranked(required: _Clause, words: list[_Clause]) -> _Clause:
    """What `required` matches, with the scores of `words` added.

    Tantivy reads the postings of a group of optional words from end to end, but seeks in those of
    a lone one. So each word that is far commoner than the matches gets a level of its own.
    """
    most = _SEEK_COST * required.chunks
    rare = [word for word in words if word.chunks <= most]
    query = required.query
    for optional in [word for word in words if word.chunks > most] + ([_any(rare)] if rare else []):
        query = Query.boolean_query([(Occur.Must, query), (Occur.Should, optional.query)])
    return _Clause(required.chunks, query)
