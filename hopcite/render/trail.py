"""A picture of the hops: the documents, and the names that lead from one to the next."""

from collections import defaultdict

from hopcite.core.types import Answer, Link
from hopcite.render.markup import Html, tag
from hopcite.render.quotes import citation_link, source_name

MAX_DEPTH = 12


def trail(answer: Answer) -> Html | None:
    """Nested lists, which the style sheet draws as a tree. None if no name links two documents."""
    links = _links_that_matter(answer)
    if not links:
        return None
    onward: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        onward[link.source].append(link)
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, citation in enumerate(answer.citations, 1):
        numbers[citation.source].append(number)

    def branch(source: str, entity: str | None, depth: int) -> Html:
        cites = [citation_link(answer, number) for number in numbers.get(source, [])]
        steps = onward.pop(source, []) if depth < MAX_DEPTH else []
        children = [branch(link.target, link.entity, depth + 1) for link in steps]
        node = tag("span.hc-node.hc-cited" if cites else "span.hc-node", source_name(source), cites)
        return tag(
            "li",
            tag("div.hc-step", tag("bdi.hc-entity", entity) if entity else None, " ", node),
            tag("ul", children) if children else None,
        )

    targets = {link.target for link in links}
    starts = sorted(onward, key=targets.__contains__)
    roots = [branch(source, None, 0) for source in starts if source in onward]
    return tag("ul.hc-trail", roots)


def _links_that_matter(answer: Answer) -> list[Link]:
    """One link for each pair of documents: those on the way to a quote, if any are."""
    pairs: dict[frozenset[str], Link] = {}
    for hop in answer.hops:
        for link in hop.links:
            if link.source != link.target:
                pairs.setdefault(frozenset([link.source, link.target]), link)
    wanted = {citation.source for citation in answer.citations}
    useful = []
    for link in reversed(pairs.values()):
        if link.target in wanted:
            useful.append(link)
            wanted.add(link.source)
    return useful[::-1]
