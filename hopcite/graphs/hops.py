"""Tells a search as hops: the search itself, then one for each link of the chain it followed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from hopcite.core.reasoner import DraftLink, SubQuestion
from hopcite.core.records import Hit
from hopcite.core.types import Hop, Link
from hopcite.graphs.state import Search

LEADING_PASSAGES = 3  # whose links are shown while nothing has been cited


def hops_of(
    search: Search, hits: Sequence[Hit], earlier: Sequence[Hit], cited: Collection[str] = ()
) -> list[Hop]:
    asked = SubQuestion(**search["asked"])
    by_id = {hit.chunk.id: hit for hit in (*earlier, *hits)}
    chain = _chain(hits, by_id, cited or [hit.chunk.id for hit in hits[:LEADING_PASSAGES]])
    rest = [hit for hit in hits if hit not in chain]
    rest.sort(key=lambda hit: hit.chunk.id not in cited)
    first = Hop(
        question=asked.text,
        tools=asked.tools,
        found=list(dict.fromkeys(hit.chunk.document.source for hit in rest)),
        passage_ids=[hit.chunk.id for hit in rest],
        entity=asked.entity,
        links=_planned_link(asked.entity, earlier, rest) if asked.entity else [],
        web_queries=search["web_queries"],
    )
    return [first, *(_linked_hop(by_id[hit.linked_from or ""], hit) for hit in chain)]


def relinked(hits: list[Hit], links: Mapping[str, DraftLink], cited: list[str]) -> list[Hit]:
    """With the links that the answer's own quotes bear out, if it has any, and in its order."""
    if not links:
        return hits
    places = {id_: place for place, id_ in enumerate(cited)}

    def linked(hit: Hit) -> Hit:
        link = links.get(hit.chunk.id)
        name, origin = (link.entity, link.origin_id) if link else (hit.link, hit.linked_from)
        if places.get(origin or "", len(cited)) < places.get(hit.chunk.id, 0):
            return replace(hit, link=name, linked_from=origin)
        return replace(hit, link=None, linked_from=None)

    return sorted(map(linked, hits), key=lambda hit: places.get(hit.chunk.id, len(cited)))


def _chain(hits: Sequence[Hit], by_id: dict[str, Hit], ends: Collection[str]) -> list[Hit]:
    """The linked passages that are among `ends` or lead to one."""
    wanted, chain = set(ends), []
    for hit in reversed(hits):
        if hit.chunk.id in wanted and hit.link and hit.linked_from and hit.linked_from in by_id:
            wanted.add(hit.linked_from)
            chain.append(hit)
    return chain[::-1]


def _linked_hop(origin: Hit, hit: Hit) -> Hop:
    link = _link(hit.link or "", origin, hit)
    return Hop(
        question=f"What is said of {link.entity}?",
        tools=list(hit.tools),
        found=[link.target],
        passage_ids=[hit.chunk.id],
        entity=link.entity,
        links=[link],
    )


def _planned_link(entity: str, earlier: Sequence[Hit], hits: Sequence[Hit]) -> list[Link]:
    def naming(among: Sequence[Hit]) -> list[Hit]:
        name = entity.casefold()
        return [h for h in among if name in f"{h.chunk.document.title} {h.chunk.text}".casefold()]

    for origin in naming(earlier)[:1]:
        for hit in naming(hits):
            if hit.chunk.document.key != origin.chunk.document.key:
                return [_link(entity, origin, hit)]
    return []


def _link(entity: str, origin: Hit, hit: Hit) -> Link:
    source, target = origin.chunk.document.source, hit.chunk.document.source
    return Link(entity=entity, source=source, target=target)
