"""The entity graph that a search touches: names in chosen passages, and who else holds them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hopcite.core.records import Chunk
from hopcite.core.text import terms
from hopcite.ingest.names import SHORT, Name, find_names, possible_titles, short_forms
from hopcite.store.protocol import Store
from hopcite.tools.pool import Pool
from hopcite.tools.profile import label_terms
from hopcite.tools.question import Array, lone_terms, name_rarity

_WORD = re.compile(r"\w+")
_NEAR_CHARS = 45
_MAX_NAMES = 80
_MAX_TITLES = 220
EXACT, LONGER, SHORTER = range(3)  # how the other passage writes the name


class Lead(NamedTuple):
    """A name in a chosen passage. The numbers say how likely it is to be the next hop."""

    source: int  # in the pool
    sentence: int
    trust: float  # that the source is evidence
    rarity: float
    sentence_match: float  # with the question, against the source's best sentence
    near_match: float  # of the question's ordinary words, just before the name
    near_related: float  # the same, counting related words
    sentence_related: float  # the same, anywhere in its sentence
    nearest_related: float  # among the names after such words, 1 for the first, 1/2 for the next
    after_match: float  # the same, just after it
    kind_match: float  # the same, within it: "river" in "Orange River"
    follows_name: float  # in a run of names: "Wisconsin" in "Appleton, Wisconsin"
    form: float  # 2: a whole name; 1: a piece of one; 0: a run of words that may be a title
    is_subject: float  # of the source
    asked: float  # share of its words that the question holds
    order: float  # among the source's names
    crowd: float  # names in its sentence
    key: str
    text: str

    @property
    def strength(self) -> float:
        relevance = (
            0.3
            + self.sentence_match
            + 1.5 * (self.near_match + self.near_related)
            + 2 * self.kind_match
        )
        fresh = 1.1 - self.asked
        return self.trust * self.rarity * relevance * fresh * (2 + self.form) / (8 + self.crowd)


NUMBERS = Lead._fields[:-2]


class Links:
    def __init__(self, pool: Pool, store: Store) -> None:
        self._pool = pool
        self._store = store
        self.leads: list[Lead] = []
        self.numbers = np.zeros((0, len(NUMBERS) + 1), np.float32)  # by lead; strength is last
        # Candidate, lead, spelling, whether it is about the name, the sentence that holds it.
        self.edges = np.zeros((0, 5), np.intp)
        self._by_key: dict[str, list[tuple[int, int]]] = {}
        self._fresh: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._joined = 0

    def follow(self, source: int, trust: float) -> list[Lead]:
        """Takes the names of a chosen passage as leads; strongest first."""
        leads = sorted(self._leads_of(source, trust), key=lambda lead: -lead.strength)
        for at, lead in enumerate(leads, len(self.leads)):
            self._fresh[lead.key].append((at, EXACT))
            if lead.form:
                self._fresh[SHORT + lead.key].append((at, LONGER))
                for form in short_forms(lead.key):
                    self._fresh[form].append((at, SHORTER))
        self.leads += leads
        if leads:
            rows = np.array([(*lead[:-2], lead.strength) for lead in leads], np.float32)
            self.numbers = np.concatenate([self.numbers, rows])
        return leads

    def join(self) -> None:
        """Brings `edges` up to date with the leads and candidates added since the last call."""
        edges = self._edges(range(self._joined), self._fresh)
        for key, leads in self._fresh.items():
            self._by_key.setdefault(key, []).extend(leads)
        edges += self._edges(range(self._joined, len(self._pool)), self._by_key)
        self._fresh.clear()
        self._joined = len(self._pool)
        if edges:
            self.edges = np.concatenate([self.edges, np.array(edges)])

    def strongest(self, among: Array) -> tuple[Array, Array]:
        """Candidates that have one of these edges, and the strongest such edge of each."""
        edges = np.flatnonzero(among)
        candidates = self.edges[edges, 0]
        order = np.lexsort((-self.edge_strengths()[edges], candidates))
        holders, first = np.unique(candidates[order], return_index=True)
        return holders, edges[order[first]]

    def edge_strengths(self) -> Array:
        _, leads, spellings, about, _ = self.edges.T
        strengths: Array = (
            self.numbers[leads, -1] * np.array([1, 0.4, 0.3])[spellings] * (1 + about)
        )
        return strengths

    def _edges(
        self, candidates: range, by_key: dict[str, list[tuple[int, int]]]
    ) -> list[tuple[int, int, int, bool, int]]:
        keys, profiles = frozenset(by_key), self._pool.profiles
        return [
            (
                candidate,
                lead,
                spelling,
                key in profiles[candidate].subjects,
                self._holder(candidate, key),
            )
            for candidate in (candidates if keys else ())
            for key in sorted(profiles[candidate].keys & keys)
            for lead, spelling in by_key[key]
            if self.leads[lead].source != candidate
        ]

    def _holder(self, candidate: int, key: str) -> int:
        """The pool's sentence in which the candidate names `key`, or else its first."""
        own = label_terms(key.replace("_", " "))
        sentences = self._pool.profiles[candidate].sentences
        at = next((at for at, held in enumerate(sentences) if own <= held), 0)
        return int(self._pool.sentence_starts[candidate]) + at

    def _leads_of(self, source: int, trust: float) -> list[Lead]:
        pool, question = self._pool, self._pool.question
        chunk = pool.chunks[source]
        names = _names_of(chunk)
        written = [name for name, form in names if form]
        lone = {term for name in written for term in lone_terms(name)}
        seen = self._store.frequencies(sorted(lone), sorted({name.key for name in written}))
        starts = [sentence.start for sentence in chunk.sentences]
        first = pool.sentence_starts[source]
        matches = pool.sentences[first : first + len(starts)] @ question.weights
        matches = (matches / max(matches.max(), 1e-6)).tolist()
        ordinary = question.weights * ~question.in_names
        shares = dict(
            zip(question.terms, (ordinary / max(ordinary.sum(), 1e-6)).tolist(), strict=True)
        )
        loose = (ordinary / max(ordinary.sum(), 1e-6)).astype(np.float32)
        related = (pool.loose_sentences[first : first + len(starts)] @ loose).tolist()
        cues = {word: float(loose[at].sum()) for word, at in question.loose_columns.items()}
        spans = [
            (word.end(), weight)
            for word in _WORD.finditer(chunk.text)
            if (weight := sum(cues.get(term, 0) for term in terms(word[0])))
        ]
        cue_ends = [end for end, _ in spans]
        whole_starts = sorted(name.start for name, form in names if form == 2)
        sentences = [max(0, bisect_right(starts, name.start) - 1) for name, _ in names]
        crowds = np.bincount(sentences, [form == 2 for _, form in names]).tolist() if names else []
        ends = {name.end for name in written}
        leads: dict[str, Lead] = {}
        for (name, form), sentence in zip(names, sentences, strict=True):
            if not form and name.key in leads:
                continue
            own = terms(name.text)
            near = chunk.text[max(starts[sentence], name.start - _NEAR_CHARS) : name.start]
            after = chunk.text[
                name.end : min(chunk.sentences[sentence].end, name.end + _NEAR_CHARS)
            ]
            cue = bisect_right(cue_ends, name.start) - 1
            cued = cue >= 0 and cue_ends[cue] > starts[sentence]
            between = (
                bisect_left(whole_starts, name.start) - bisect_left(whole_starts, cue_ends[cue])
                if cued
                else 0
            )
            lead = Lead(
                source=source,
                sentence=sentence,
                trust=trust,
                rarity=name_rarity(name, seen),
                sentence_match=matches[sentence],
                near_match=sum(shares.get(term, 0) for term in dict.fromkeys(terms(near))),
                near_related=sum(cues.get(term, 0) for term in dict.fromkeys(terms(near))),
                sentence_related=related[sentence],
                nearest_related=cued / (1 + between),
                after_match=sum(shares.get(term, 0) for term in dict.fromkeys(terms(after))),
                kind_match=sum(shares.get(term, 0) for term in own),
                follows_name=name.start - 2 in ends,
                form=form,
                is_subject=name.key in pool.profiles[source].subjects,
                asked=sum(term in shares for term in own) / max(len(own), 1),
                order=sum(other.start < name.start for other in written),
                crowd=crowds[sentence],
                key=name.key,
                text=" ".join(name.text.split()),
            )
            if name.key not in leads or lead.strength > leads[name.key].strength:
                leads[name.key] = lead
        return list(leads.values())


def _names_of(chunk: Chunk) -> list[tuple[Name, int]]:
    """Each with its `Lead.form`. A surname that its document gives in full stands for that name."""
    in_full = {key.rpartition("_")[2]: key for key in chunk.names if not key.startswith(SHORT)}
    held = set(chunk.names)
    written = [
        name if name.key in held else name._replace(key=in_full.get(name.key, name.key))
        for name in find_names(chunk.text)[:_MAX_NAMES]
    ]
    keys = {name.key for name in written}
    written += [
        Name(key, key.replace("_", " ").title(), 0, 0)
        for key in chunk.subjects
        if key not in keys and not key.startswith(SHORT)
    ]
    titles = [name for name in possible_titles(chunk.text) if "_" in name.key][:_MAX_TITLES]
    return [*((name, 1 + name.whole) for name in written), *((name, 0) for name in titles)]
