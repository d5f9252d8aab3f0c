"""The entity graph around a question, as networkx: passages, and the names that join them."""

from collections import Counter
from collections.abc import Sequence

import networkx as nx

from hopcite.core.records import Hit
from hopcite.ingest.names import find_names, name_key


def neighbourhood(query: str, hits: Sequence[Hit]) -> "nx.Graph[str]":
    """Holds each name that the query gives, or that two of the passages share.

    A node has a `kind` (passage or entity), a `label`, and its `hops` from the query's names.
    """
    graph: nx.Graph[str] = nx.Graph()
    asked = {name.key for name in find_names(query)}
    written = {hit.chunk.id: {n.key: n.text for n in find_names(hit.chunk.text)} for hit in hits}
    for hit in hits:
        if hit.link and hit.linked_from in written:
            for id_ in (hit.chunk.id, hit.linked_from):
                written[id_].setdefault(name_key(hit.link), hit.link)
    holders = Counter(key for names in written.values() for key in names)
    for chunk in (hit.chunk for hit in hits):
        source = chunk.document.source
        graph.add_node(chunk.id, kind="passage", label=chunk.document.title or source)
        graph.nodes[chunk.id].update(source=source, page=chunk.page, text=chunk.text)
        for key, text in written[chunk.id].items():
            if key in asked or holders[key] > 1:
                graph.add_node(key, kind="entity", label=text)
                graph.add_edge(chunk.id, key)
    for hops, nodes in enumerate(nx.bfs_layers(graph, sorted(asked & set(graph)))):
        nx.set_node_attributes(graph, dict.fromkeys(nodes, (hops + 1) // 2), "hops")
    return graph
