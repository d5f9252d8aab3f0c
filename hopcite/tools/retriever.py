"""The one way to evidence in an index."""

from collections.abc import Sequence
from typing import Any

from hopcite.core.records import LOCAL_TOOLS, Chunk, Document, Hit, Scope, TextQuery, Tool
from hopcite.core.text import terms
from hopcite.ingest.revision import embedding_text
from hopcite.models.protocols import Embedder, Reranker
from hopcite.store.protocol import Store
from hopcite.tools.fusion import identity, interleave


class Retriever:
    def __init__(self, store: Store, embedder: Embedder, reranker: Reranker) -> None:
        self.store = store
        self.embedder = embedder
        self.reranker = reranker

    def search(
        self,
        query: str,
        scope: Scope,
        k: int,
        *,
        tools: Sequence[Tool] = LOCAL_TOOLS,
        found: Sequence[Chunk] = (),
        chained: bool = True,
    ) -> list[Hit]:
        limit = k + len(found)
        lists = self.store.search_text([TextQuery(tuple(terms(query)), limit=limit)], scope)
        lists += self.store.search_vectors(self.embedder.embed_queries([query]), scope, limit)
        seen = set(map(identity, found))
        hits = [
            [Hit(c, s, (tool,)) for c, s in matches if identity(c) not in seen]
            for tool, matches in zip(LOCAL_TOOLS[1::-1], lists, strict=True)
        ]
        return interleave(hits, k)

    def likeliest(self, query: str, scope: Scope, limit: int) -> list[Chunk]:
        [matches] = self.store.search_text([TextQuery(tuple(terms(query)), limit=limit)], scope)
        return [chunk for chunk, _ in matches if chunk.vector is None]

    def rank(self, query: str, chunks: Sequence[Chunk], k: int) -> list[Hit]:
        scores = (
            self.embedder.embed_passages([embedding_text(c) for c in chunks])
            @ self.embedder.embed_queries([query])[0]
        )
        return [Hit(chunks[at], float(scores[at])) for at in (-scores).argsort()[:k]]

    def catalogue(self, query: str, scope: Scope, limit: int) -> list[Document]:
        hits = self.search(query, scope, 4 * limit)
        return list({hit.chunk.document.key: hit.chunk.document for hit in hits}.values())[:limit]

    def neighbourhood(self, query: str, scope: Scope) -> Any:
        import networkx as nx

        graph: Any = nx.Graph()
        for hit in self.search(query, scope, 5):
            graph.add_node(hit.chunk.id, kind="passage", label=hit.chunk.document.source)
            for name in hit.chunk.names[:5]:
                graph.add_node(name, kind="entity", label=name)
                graph.add_edge(hit.chunk.id, name)
        return graph
