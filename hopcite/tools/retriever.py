"""The one way to the evidence in an index."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from hopcite.core.machine import collector_paused
from hopcite.core.records import LOCAL_TOOLS, Chunk, Document, Hit, Scope, Tool
from hopcite.models.protocols import Embedder, Reranker
from hopcite.store.protocol import Store
from hopcite.tools import baselines
from hopcite.tools.chain import Chain, Method
from hopcite.tools.scorer import Scorers, shipped

if TYPE_CHECKING:
    import networkx as nx

NEIGHBOURHOOD_PASSAGES = 20


@dataclass(frozen=True)
class Retriever:
    store: Store
    embedder: Embedder
    reranker: Reranker
    method: Method = field(default_factory=Method)
    scorers: Scorers = shipped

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
        """Up to `k` passages that carry on from `found`, in the order chosen."""
        method = replace(
            self.method,
            tools=[tool for tool in self.method.tools if tool in tools],
            chained=self.method.chained and chained,
        )
        with collector_paused():
            chain = Chain(query, scope, self.store, self.embedder, method)
            return chain.run(self.scorers("chain"), k, found)

    def likeliest(self, query: str, scope: Scope, limit: int) -> list[Chunk]:
        """Passages whose missing vectors would most change this search."""
        hits = self.search(query, scope, limit)
        return [hit.chunk for hit in hits if hit.chunk.vector is None]

    def rank(self, query: str, chunks: Sequence[Chunk], k: int) -> list[Hit]:
        """Orders chunks that are in no index. As in `search`, a score is a probability."""
        hits = baselines.rerank(self.reranker, query, chunks, k)
        return [replace(hit, score=1 / (1 + math.exp(-hit.score))) for hit in hits]

    def catalogue(self, query: str, scope: Scope, limit: int) -> list[Document]:
        """The likeliest documents first; all of them, if they are few."""
        hits = baselines.hybrid_search(self.store, self.embedder, query, scope, 5 * limit)
        documents = [hit.chunk.document for hit in hits]
        if self.store.counts(scope).documents <= limit:
            documents += self.store.documents(scope)
        return list({document.key: document for document in documents}.values())[:limit]

    def neighbourhood(self, query: str, scope: Scope) -> "nx.Graph[str]":
        from hopcite.tools.graph import neighbourhood

        return neighbourhood(query, self.search(query, scope, NEIGHBOURHOOD_PASSAGES))
