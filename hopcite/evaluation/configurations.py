"""The ways of searching that `hopcite eval` compares."""

from collections.abc import Callable
from dataclasses import replace

from hopcite.core.records import Hit, Scope
from hopcite.tools import baselines
from hopcite.tools.chain import Method
from hopcite.tools.retriever import Retriever

Configuration = Callable[[Retriever, str, Scope, int], list[Hit]]

FULL = "full"


def _chain(method: Method) -> Configuration:
    return lambda retriever, *search: replace(retriever, method=method).search(*search)


CONFIGURATIONS: dict[str, Configuration] = {
    FULL: Retriever.search,
    "keyword": lambda r, *search: baselines.keyword_search(r.store, *search),
    "vector": lambda r, *search: baselines.vector_search(r.store, r.embedder, *search),
    "hybrid": lambda r, *search: baselines.hybrid_search(r.store, r.embedder, *search),
    "reranked": lambda r, *s: baselines.reranked_search(r.store, r.embedder, r.reranker, *s),
    "no-vector": _chain(Method(tools=("keyword", "graph"))),
    "no-keyword": _chain(Method(tools=("vector", "graph"))),
    "no-graph": _chain(Method(tools=("vector", "keyword"))),
    "no-chain": _chain(Method(chained=False)),
    "no-clauses": _chain(Method(clauses=False)),
}
