"""Finds the sentences that change a figure which is about to be quoted."""

import re
from collections.abc import Sequence

from hopcite.core.records import Hit, Scope, TextQuery
from hopcite.core.text import terms
from hopcite.store.protocol import Store
from hopcite.tools.lines import Line, lines_of
from hopcite.tools.profile import profile_of

CANDIDATES = 5
MAX_AMENDMENTS = 2
_CHANGING = frozenset(
    terms("amend addendum corrigendum erratum errata correction supersede substitute replace")
)
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)\d[\d.]+")


def amendments(store: Store, scope: Scope, quoted: Sequence[Line]) -> list[Line]:
    """An amendment speaks of change, repeats the old figure, and shares the old text's topic."""
    originals = [line for line in quoted if _figures(line.terms)]
    queries = [
        TextQuery((*_figures(line.terms), *sorted(_CHANGING | _topic(line))), limit=CANDIDATES)
        for line in originals
    ]
    known = {line.text for line in quoted}
    found: dict[str, Line] = {}
    for original, matches in zip(originals, store.search_text(queries, scope), strict=True):
        for line in lines_of([Hit(chunk, 0.0, ("keyword",)) for chunk, _ in matches]):
            if line.text not in known and _amends(line, original):
                found.setdefault(line.text, line)
    return list(found.values())[:MAX_AMENDMENTS]


def _figures(among: frozenset[str]) -> list[str]:
    return sorted(filter(_FIGURE.fullmatch, among))


def _topic(line: Line) -> frozenset[str]:
    return frozenset(term for term in profile_of(line.hit.chunk).title if term.isalpha())


def _amends(line: Line, original: Line) -> bool:
    profile = profile_of(line.hit.chunk)
    own, old = line.hit.chunk.document, original.hit.chunk.document
    figures, old_figures = set(_figures(line.terms)), set(_figures(original.terms))
    labelled = not _CHANGING.isdisjoint(profile.label)
    on_topic = 2 * len(_topic(original) & profile.counts.keys()) > len(_topic(original))
    return (
        own.key != old.key
        and not (own.date and old.date and own.date < old.date)
        and bool(figures & old_figures and figures - old_figures)
        and (labelled or (on_topic and not _CHANGING.isdisjoint(line.terms)))
    )
