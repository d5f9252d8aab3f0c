"""Describes each candidate by the names that join it to the passages already chosen."""

import numpy as np

from hopcite.tools.leads import NUMBERS, TITLE
from hopcite.tools.links import EXACT, Links
from hopcite.tools.pool import Pool
from hopcite.tools.question import Array
from hopcite.tools.question_features import name_surety
from hopcite.tools.scales import Features, of_best, share

_NO_LINK = -2.0
_BACK_NUMBERS = ("trust", "rarity", "strength", "of_strongest", "target_rest", "behind_rivals")


class LinkFeatures:
    """Works on the edges, then gives each candidate the numbers of its best edge of each kind."""

    def __init__(self, pool: Pool, links: Links, trusts: Array) -> None:
        """`trusts` is by candidate, and 0 for one not chosen."""
        self._pool, self._trusts, self._lead_count = pool, trusts, len(links.leads)
        self._targets, self._leads, spellings, about, self._holders = links.edges.T
        self._numbers = {name: links.leads[name][self._leads] for name in NUMBERS}
        self._numbers |= {"spelling": spellings, "strength": links.edge_strengths()}
        self._sources = self._numbers.pop("source").astype(np.intp)
        self._apart = pool.apart(self._sources, self._targets)
        self._exact, self._about = spellings == EXACT, about == 1
        self._sure = self._exact & self._about & (pool.facts["position"][self._targets] == 0)

    def describe(self, rest: Array, upcoming: Array, rest_scores: Array) -> Features:
        """`rest` and `upcoming` weigh the question's terms; `rest_scores` is by candidate."""
        numbers = self._numbers
        numbers |= self._of_targets(rest, upcoming, rest_scores)
        numbers |= self._of_leads()
        del numbers["start"]
        new = self._apart & (numbers["asked"] < 1)
        written = numbers["form"] != TITLE
        back = self._apart & written & (numbers["is_subject"] > 0)
        return {
            **self._best("about", new & self._about, tuple(numbers)),
            **self._best("shared", new & written, tuple(numbers)),
            **self._best("back", back, _BACK_NUMBERS),
            **self._sure_links(new),
            **self._totals(new & written & self._exact),
        }

    def _by_lead(self, values: Array) -> Array:
        return np.bincount(self._leads, values, self._lead_count)[self._leads]

    def _of_targets(self, rest: Array, upcoming: Array, rest_scores: Array) -> dict[str, Array]:
        pool, targets, holders = self._pool, self._targets, self._holders
        free, strengths = self._trusts[targets] == 0, self._numbers["strength"]
        best_rest = np.full(self._lead_count, -9.0, rest_scores.dtype)
        np.maximum.at(best_rest, self._leads[free], rest_scores[targets[free]])
        return {
            "of_strongest": share(strengths, strengths[free].max(initial=0)),
            "target_rest": share(pool.sentences[holders] @ rest, rest.sum()),
            "target_next": share(pool.sentences[holders] @ upcoming, upcoming.sum()),
            "target_related": share(pool.loose_sentences[holders] @ rest, rest.sum()),
            "target_sentence": holders - pool.sentence_starts[targets],
            "behind_rivals": rest_scores[targets] - best_rest[self._leads],
        }

    def _of_leads(self) -> dict[str, Array]:
        numbers, sure, taken = self._numbers, self._sure, self._trusts[self._targets]
        # A name inside a longer one that some passage is about is no link of its own.
        spans = np.stack([self._sources, numbers["start"], numbers["start"] + numbers["length"]])
        outer = spans[:, sure, None]
        within = (outer[0] == spans[0]) & (outer[1] <= spans[1]) & (outer[2] >= spans[2])
        led_on = np.bincount(self._sources, taken * sure * self._apart, len(self._pool))
        related = numbers["sentence_related"] + numbers["near_related"]
        return {
            "inside_longer": (within & (outer[2] - outer[1] > numbers["length"])).any(axis=0),
            "led_on": led_on[self._sources],
            "cued": related + numbers["nearest_related"] / 2 + numbers["sentence_match"] / 4,
            "taken": self._by_lead(taken * self._exact),
            "taken_about": self._by_lead(taken * self._about * self._exact),
            "rivals_about": self._by_lead(sure),
        }

    def _best(self, kind: str, among: Array, names: tuple[str, ...]) -> Features:
        numbers, edges = self._numbers, np.flatnonzero(among)
        standing = numbers["strength"] * (1 + 9 * self._sure) / (1 + 3 * numbers["inside_longer"])
        edges = edges[np.argsort(-standing[edges], kind="stable")]
        linked, first = np.unique(self._targets[edges], return_index=True)
        columns, edges = np.full((len(names), len(self._pool)), _NO_LINK, np.float32), edges[first]
        columns[:, linked] = [numbers[name][edges] for name in names]
        return {f"{kind}_{name}": column for name, column in zip(names, columns, strict=True)}

    def _sure_links(self, new: Array) -> Features:
        """A passage that opens on the very name that a trusted one gives."""
        numbers = self._numbers
        among = self._sure & new & ~numbers["inside_longer"] & (self._trusts[self._targets] == 0)
        surety = numbers["trust"] * name_surety(numbers["length"]) * (0.2 + numbers["cued"])
        surety *= (1 - numbers["taken_about"]).clip(0) / np.sqrt(numbers["rivals_about"].clip(1))
        surest = np.zeros(len(self._pool), surety.dtype)
        np.maximum.at(surest, self._targets[among], surety[among])
        return {"sure_link": surest, "sure_of_best": of_best(surest), "surest": surest.max()}

    def _totals(self, solid: Array) -> Features:
        size, targets, chosen = len(self._pool), self._targets[solid], np.flatnonzero(self._trusts)
        reached = np.zeros((size, len(chosen)), np.float32)
        sources = np.searchsorted(chosen, self._sources[solid])
        np.maximum.at(reached, (targets, sources), self._numbers["rarity"][solid])
        return {
            "link_sum": np.bincount(targets, self._numbers["strength"][solid], size),
            "link_count": np.bincount(targets, minlength=size),
            "sources_linked": reached @ self._trusts[chosen],
        }
