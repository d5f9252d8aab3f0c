"""The reading half of the Weaviate store."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from weaviate.classes.query import Filter, MetadataQuery
from weaviate.exceptions import WeaviateBaseError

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
from hopcite.core.settings import Settings
from hopcite.store.protocol import Memo, check_dimensions
from hopcite.store.weaviate.encoding import decode_document, decode_file
from hopcite.store.weaviate.objects import in_scope, labels, of_kind, spot, tokens
from hopcite.store.weaviate.schema import RETURNED, Part
from hopcite.store.weaviate.server import MAX_RESULTS, Row, Server, Where, all_of, holds
from hopcite.store.weaviate.visibility import Control, Found, Visibility

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Reader = TypeVar("Reader", bound="WeaviateReader")
MAX_CACHED_FREQUENCIES = 200_000


def reported(
    method: Callable[Concatenate[Reader, Arguments], Result],
) -> Callable[Concatenate[Reader, Arguments], Result]:
    @wraps(method)
    def call(self: Reader, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with self._server.reporting():
            try:
                return method(self, *args, **kwargs)
            except WeaviateBaseError as error:
                if "DEADLINE_EXCEEDED" not in str(error):
                    raise
            # A cluster waits for a node that has just died, until it has noticed.
            return method(self, *args, **kwargs)

    return call


class WeaviateReader:
    def __init__(self, url: str, settings: Settings) -> None:
        self._server = Server(url, settings)
        self._visibility = Visibility(self._server)
        self._frequencies: tuple[object, dict[str, int]] = (None, {})

    @reported
    def search_text(self, queries: Sequence[TextQuery], scope: Scope) -> list[list[Match]]:
        def search(query: TextQuery, where: Where, control: Control) -> list[Row]:
            required = tokens((), query.names, query.subjects)
            if not (query.limit and (required or query.terms)):
                return []
            return (
                self._server.collection(Part.CHUNKS)
                .query.bm25(
                    " ".join(dict.fromkeys([*query.terms, *required])),
                    query_properties=["tokens"],
                    filters=all_of(where, holds("tokens", required) if required else None),
                    limit=min(query.limit, MAX_RESULTS),
                    include_vector=[control.vector],
                    return_properties=RETURNED[Part.CHUNKS],
                    return_metadata=MetadataQuery(score=True),
                )
                .objects
            )

        results = self._search_each(search, queries, scope)
        return [
            [Match(chunk, row.metadata.score or 0) for chunk, row in found] for found in results
        ]

    @reported
    def search_vectors(self, vectors: "Vectors", scope: Scope, limit: int) -> list[list[Match]]:
        def search(vector: "Vectors", where: Where, control: Control) -> list[Row]:
            if not (limit and control.stamp):
                return []
            check_dimensions(control.stamp, len(vector))
            return (
                self._server.collection(Part.CHUNKS)
                .query.near_vector(
                    vector.tolist(),
                    target_vector=control.vector,
                    filters=where,
                    limit=min(limit, MAX_RESULTS),
                    include_vector=[control.vector],
                    return_properties=RETURNED[Part.CHUNKS],
                    return_metadata=MetadataQuery(distance=True),
                )
                .objects
            )

        self._visibility.control()  # the embedder may have changed since the last call
        return [
            [Match(chunk, 1 - (row.metadata.distance or 0)) for chunk, row in found]
            for found in self._search_each(search, list(vectors), scope)
        ]

    @reported
    def frequencies(self, terms: Sequence[str], names: Sequence[str]) -> Frequencies:
        """Weaviate counts one word a request, so counts are kept until the index changes."""
        total = self._server.count(Part.CHUNKS, None)
        version = (total, self._visibility.last_control().epoch)
        cached_version, known = self._frequencies
        if cached_version != version or len(known) > MAX_CACHED_FREQUENCIES:
            self._frequencies = _, known = version, {}
        wanted = list(set(tokens(terms, names)) - known.keys())
        found = self._server.together(
            lambda token: self._server.count(
                Part.CHUNKS, Filter.by_property("tokens").equal(token)
            ),
            wanted,
        )
        known.update(zip(wanted, found, strict=True))
        return Frequencies(
            total,
            {term: known[term] for term in terms},
            {name: known[token] for name, token in zip(names, tokens((), names), strict=True)},
        )

    @reported
    def chunks(self, ids: Sequence[str], scope: Scope) -> list[Chunk]:
        found = {
            f.chunk.id: f.chunk for f in self._holding("passage", labels(ids), in_scope(scope))
        }
        return [found[id_] for id_ in ids if id_ in found]

    @reported
    def neighbours(self, chunks: Sequence[Chunk], reach: int = 1) -> list[list[Chunk]]:
        def around(chunk: Chunk) -> list[str]:
            last = min(chunk.position + reach, chunk.document.chunk_count - 1)
            positions = range(max(0, chunk.position - reach), last + 1)
            return [spot(chunk.document, at) for at in positions if at != chunk.position]

        wanted = [around(chunk) for chunk in chunks]
        found = self._holding("spot", [each for spots in wanted for each in spots])
        by_spot = {spot(chunk.document, chunk.position): chunk for chunk, _ in found}
        return [[by_spot[each] for each in spots if each in by_spot] for spots in wanted]

    @reported
    def counts(self, scope: Scope) -> Counts:
        chunks = all_of(in_scope(scope), self._visibility.settled())
        lacking = all_of(chunks, _unembedded(self._visibility.control()))
        asked = [(Part.DOCUMENTS, in_scope(scope)), (Part.CHUNKS, chunks), (Part.CHUNKS, lacking)]
        return Counts(*self._server.together(lambda pair: self._server.count(*pair), asked))

    @reported
    def documents(self, scope: Scope) -> Iterator[Document]:
        rows = self._server.fetch(Part.DOCUMENTS, in_scope(scope))
        documents = (decode_document(row.properties["payload"]) for row in rows)
        return iter(sorted(documents, key=lambda document: document.key))

    @reported
    def revisions(self, keys: Sequence[str]) -> list[Revision]:
        # Documents first: one that is visible already has all its chunks.
        heads = self._visibility.heads(labels(keys))
        chunks = defaultdict(list)
        for chunk, _ in sorted(self._holding("key", list(heads)), key=lambda f: f.chunk.position):
            chunks[chunk.document.key].append(chunk)
        found = {d.key: Revision(d, []) for d, _ in heads.values() if not d.chunk_count}
        found |= {key: Revision(held[0].document, held) for key, held in chunks.items()}
        return [found[key] for key in keys if key in found]

    @reported
    def files(self, within: Sequence[str] | None = None, troubled: bool = False) -> list[FileState]:
        where = all_of(
            of_kind("file"),
            in_scope(Scope(within=None if within is None else tuple(within))),
            Filter.by_property("troubled").equal(True) if troubled else None,
        )
        rows = self._server.fetch(Part.STATE, where)
        return sorted((decode_file(r.properties["payload"]) for r in rows), key=lambda f: f.path)

    @reported
    def unembedded(self, scope: Scope, limit: int) -> list[Chunk]:
        def search(visible: Where, control: Control) -> list[list[Row]]:
            where = all_of(in_scope(scope), settled, visible, _unembedded(control))
            return [self._server.fetch(Part.CHUNKS, where, limit=limit)]

        settled = self._visibility.settled()
        return [found.chunk for found in self._visibility.read(search)[0]]

    @reported
    def embedding(self) -> EmbeddingStamp | None:
        return self._visibility.control().stamp

    @reported
    def memos(self, keys: Sequence[str]) -> dict[str, str]:
        rows = self._server.fetch_any(Part.STATE, "key", labels(keys), of_kind("memo"))
        return {memo.key: memo.value for memo in map(_memo, rows)}

    @reported
    def all_memos(self) -> Iterator[Memo]:
        return map(_memo, self._server.fetch(Part.STATE, of_kind("memo")))

    def close(self) -> None:
        self._server.close()

    def _search_each(
        self,
        search: Callable[[Result, Where, Control], list[Row]],
        queries: Sequence[Result],
        scope: Scope,
    ) -> list[list[Found]]:
        def search_all(visible: Where, control: Control) -> list[list[Row]]:
            where = all_of(in_scope(scope), visible)
            return self._server.together(lambda query: search(query, where, control), queries)

        return self._visibility.read(search_all) if self._server.exists() else [[] for _ in queries]

    def _holding(self, name: str, values: Sequence[str], where: Where = None) -> list[Found]:
        def search(visible: Where, control: Control) -> list[list[Row]]:
            both = all_of(where, visible)
            return [self._server.fetch_any(Part.CHUNKS, name, values, both, control.vector)]

        return self._visibility.read(search)[0] if values else []


def _unembedded(control: Control) -> Where:
    return Filter.by_property("generation").less_than(control.generation)


def _memo(row: Row) -> Memo:
    return Memo(*json.loads(row.properties["payload"]))
