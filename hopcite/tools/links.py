"""The entity graph that a search touches: names in chosen passages, and who else holds them."""

from collections import defaultdict

import numpy as np

from hopcite.ingest.names import SHORT, short_forms
from hopcite.tools.leads import LEAD, TITLE
from hopcite.tools.pool import Pool
from hopcite.tools.profile import label_terms
from hopcite.tools.question import Array

EXACT, LONGER, SHORTER = range(3)  # how the other passage writes the name
_Spellings = dict[str, list[tuple[int, int, int]]]  # by key: the lead, its source, the spelling


class Links:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.leads = np.zeros(0, LEAD)
        # Candidate, lead, spelling, whether it is about the name, the sentence that holds it.
        self.edges = np.zeros((0, 5), np.intp)
        self._by_key: _Spellings = defaultdict(list)
        self._fresh: _Spellings = defaultdict(list)
        self._joined = 0

    def follow(self, source: int, leads: Array) -> None:
        forms = zip(leads["key"], leads["form"].tolist(), strict=True)
        for at, (key, form) in enumerate(forms, len(self.leads)):
            self._fresh[key].append((at, source, EXACT))
            if form != TITLE:
                self._fresh[SHORT + key].append((at, source, LONGER))
                for short in short_forms(key):
                    self._fresh[short].append((at, source, SHORTER))
        self.leads = np.concatenate([self.leads, leads])

    def join(self) -> None:
        """Brings `edges` up to date with the leads and candidates added since the last call."""
        edges = self._edges(range(self._joined), self._fresh)
        for key, leads in self._fresh.items():
            self._by_key[key] += leads
        edges += self._edges(range(self._joined, len(self._pool)), self._by_key)
        self._fresh.clear()
        self._joined = len(self._pool)
        if edges:
            self.edges = np.concatenate([self.edges, np.array(edges)])

    def edge_strengths(self) -> Array:
        _, leads, spellings, about, _ = self.edges.T
        strengths: Array = (
            self.leads["strength"][leads] * np.array([1, 0.4, 0.3])[spellings] * (1 + about)
        )
        return strengths

    def _edges(self, candidates: range, by_key: _Spellings) -> list[tuple[int, ...]]:
        keys, edges = frozenset(by_key), list[tuple[int, ...]]()
        for candidate in candidates if keys else ():
            profile = self._pool.profiles[candidate]
            for key in sorted(profile.keys & keys):
                about, holder = key in profile.subjects, self._holder(candidate, key)
                edges += [
                    (candidate, lead, spelling, about, holder)
                    for lead, source, spelling in by_key[key]
                    if source != candidate
                ]
        return edges

    def _holder(self, candidate: int, key: str) -> int:
        """The pool's sentence in which the candidate names `key`, or else its first."""
        own, first = label_terms(key.replace("_", " ")), self._pool.sentence_starts[candidate]
        for at, held in enumerate(self._pool.profiles[candidate].sentences, first):
            if own <= held:
                return at
        return int(first)
