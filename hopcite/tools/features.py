"""Describes each candidate, given the question and the passages already chosen.

Every number is a rank, a share or a rarity, so that it means the same in any corpus and store.
"""

from dataclasses import dataclass, field

import numpy as np

from hopcite.tools.echoes import Echoes
from hopcite.tools.leads import NUMBERS
from hopcite.tools.links import EXACT, Links
from hopcite.tools.pool import Pool
from hopcite.tools.question import Array

Features = dict[str, Array | float]

_ORDINARY_RANK = 20  # a candidate this far down sets the zero of a relative score
_TINY = 1e-6


@dataclass
class Chosen:
    places: list[int] = field(default_factory=list)  # in the pool
    trusts: list[float] = field(default_factory=list)
    rest_vector: Array | None = None  # of what they leave of the question


def share(values: Array, whole: float | Array) -> Array:
    shares: Array = values / np.maximum(whole, _TINY)
    return shares


def ranks(scores: Array) -> Array:
    order: Array = np.argsort(np.argsort(-scores, axis=0, kind="stable"), axis=0)
    return order


def relative(scores: Array) -> Array:
    """1 for the best and 0 for an ordinary one, whatever the embedder's range."""
    ordered = np.sort(scores, axis=0)
    ordinary = ordered[max(0, len(scores) - _ORDINARY_RANK)]
    return share(scores - ordinary, ordered[-1] - ordinary)


def uncovered(pool: Pool, chosen: Chosen) -> Array:
    """For each term of the question, how likely it is that no evidence holds it yet."""
    trusts = np.sqrt(np.array(chosen.trusts, np.float32))[:, None]
    left: Array = np.prod(1 - trusts * pool.holds[chosen.places], axis=0)
    return left


class Describer:
    def __init__(self, pool: Pool, links: Links, part_vectors: Array | None) -> None:
        self.pool = pool
        self._links = links
        self._part_vectors = part_vectors
        self._state = (-1, True)
        self._echoes = Echoes(pool)
        self.topic_vector: Array | None = None  # of the question less the words that name a file

    def describe(self, chosen: Chosen) -> Features:
        if self._state != (state := (len(self.pool), self.topic_vector is None)):
            self._state, self._fixed = state, self._against_question()
        features = {
            **self._fixed,
            **self._against_chosen(chosen),
            **self._echoes.describe(chosen.places, chosen.trusts),
        }
        named = np.asarray(features["named"]) * (1 - np.asarray(features["about_taken"]))
        features |= {"named_afresh": named, "named_left": named.max()}
        return {**features, **self._linked(chosen, np.asarray(features["rest_hybrid"]))}

    def _similarity(self, vectors: Array | None, words: Array) -> Array:
        """Relative cosines. Where there is no vector, the words' score stands in."""
        embedded = self.pool.facts["embedded"]
        similarity = relative(words)
        if vectors is not None and embedded.sum() > 1:
            similarity[embedded] = relative(self.pool.vectors[embedded] @ vectors.T)
        return np.maximum(similarity, -4)

    def _against_question(self) -> Features:
        pool, question, facts = self.pool, self.pool.question, self.pool.facts
        weights, total = question.weights, question.weights.sum()
        by_part = question.part_weights.T
        words = pool.bm25 @ by_part
        words = share(words, words.max(axis=0))
        cosines = self._similarity(self._part_vectors, words)
        sentences = share(pool.best_sentence(by_part), by_part.sum(axis=0))
        hybrid = words + 0.4 * cosines
        self._parts = np.maximum(relative(hybrid + share(sentences, sentences.max(axis=0))), -1)
        clauses = slice(1 if len(question.parts) > 1 else 0, None)
        self._clauses = self._parts[:, clauses]
        documents = facts["document"]
        members = (documents == np.arange(documents.max() + 1)[:, None]).astype(np.float32)
        sizes = members.sum(axis=1)
        holders = members @ pool.holds
        in_document = np.sign(holders)
        # Terms that tell a passage from the others of its document, and from the other candidates.
        telling = (weights * (1 - (holders - 1) / (sizes[:, None] + 1)))[documents] * (
            1 - pool.in_label
        )
        local = (pool.bm25 * telling).sum(axis=1)
        scarce = weights * np.log((len(pool) + 1) / (pool.holds.sum(axis=0) + 1))
        pair_weights = np.array(list(question.pairs.values()), np.float32)
        pairs = pool.pairs @ pair_weights
        document_pairs = (np.sign(members @ pool.pairs) @ pair_weights)[documents]
        document_names = (np.sign(members @ (pool.names == 1)) @ question.name_weights)[documents]
        labelled = pool.in_label @ weights
        best_clause = self._clauses.argmax(axis=1)
        clause_weights = question.part_weights[clauses][best_clause]
        pull = 1 / (2 + ranks(self._parts)).astype(np.float32)
        best_in_document = np.full((len(in_document), len(question.parts)), -9.0)
        np.maximum.at(best_in_document, documents, self._parts)
        behind = self._parts - best_in_document[documents]
        start, end = facts["about_start"], facts["about_end"]
        named = np.unique(np.stack([start, end])[:, end > 0], axis=1)
        inside = (named[0] <= start[:, None]) & (named[1] >= end[:, None])
        opens = (end > 0) & (facts["position"] == 0)
        namesakes = ((start[:, None] == start[opens]) & (end[:, None] == end[opens])).sum(axis=1)
        title_asked = share(pool.in_title.sum(axis=1), facts["title_terms"])
        outermost = opens & (inside.sum(axis=1) == 1)
        surety = (1 + title_asked) / (2 + facts["about_order"].clip(0)) / np.sqrt(namesakes.clip(1))
        ordinary = weights * ~question.in_names
        return {
            "named": outermost * surety * np.minimum((end - start) / 12, 1),
            "namesakes": namesakes,
            "terms": len(weights),
            "question_names": len(question.names),
            "clauses": len(question.parts) - 1,
            "words": words[:, 0],
            "words_rank": ranks(words[:, 0]),
            "cosine": cosines[:, 0],
            "cosine_rank": ranks(cosines[:, 0]),
            "topic_cosine": cosines[:, 0]
            if self.topic_vector is None
            else self._similarity(self.topic_vector, words[:, 0]),
            "hybrid": relative(hybrid[:, 0]),
            "hybrid_rank": ranks(hybrid[:, 0]),
            "coverage": share(pool.holds @ weights, total),
            "ordinary_coverage": share(pool.holds @ ordinary, ordinary.sum()),
            "rarest_term": (pool.holds * weights).max(axis=1, initial=0),
            "sentence": sentences[:, 0],
            "sentence_rank": ranks(sentences[:, 0]),
            "ordinary_sentence": relative(pool.best_sentence(ordinary)),
            "pairs": share(pairs, pair_weights.sum()),
            "pairs_of_best": share(pairs, pairs.max()),
            "local_words": relative(local),
            "scarce_words": relative(pool.bm25 @ scarce),
            "scarce_sentence": relative(pool.best_sentence(scarce)),
            "label": share(labelled, labelled.max()),
            "document_pairs": share(document_pairs, document_pairs.max()),
            "document_names": share(document_names, question.name_weights.sum()),
            "document_best": best_in_document[documents, clauses].max(axis=1),
            "clause_mean": self._clauses.mean(axis=1),
            "title_asked": title_asked,
            "title_coverage": share(pool.in_title @ weights, total),
            "about_length": end - start,
            "about_order": facts["about_order"],
            "about_inside_longer": np.where(end > 0, inside.sum(axis=1), 0),
            "about_short": facts["about_short"],
            "names_held": share(pool.names @ question.name_weights, question.name_weights.sum()),
            "rarest_name": (pool.names * question.name_weights).max(axis=1, initial=0),
            "clause": self._clauses.max(axis=1),
            "clause_rank": ranks(self._clauses).min(axis=1),
            "clause_words": words[:, clauses].max(axis=1),
            "clause_cosine": cosines[:, clauses].max(axis=1),
            "clause_sentence": sentences[:, clauses].max(axis=1),
            "clause_sentence_rank": ranks(sentences[:, clauses]).min(axis=1),
            "document_pull": np.bincount(documents, pull.mean(axis=1))[documents],
            "document_coverage": relative(in_document[documents] @ weights),
            "document_clause": share(
                (in_document[documents] * clause_weights).sum(axis=1), clause_weights.sum(axis=1)
            ),
            "behind_document": behind[:, clauses][np.arange(len(pool)), best_clause],
            "length": facts["length"],
            "name_density": share(facts["name_count"], facts["length"]),
            "position": np.minimum(facts["position"], 4),
            "long_document": facts["document_chunks"] > 3,
        }

    def _against_chosen(self, chosen: Chosen) -> Features:
        pool, question, facts = self.pool, self.pool.question, self.pool.facts
        places, trusts = chosen.places, np.array(chosen.trusts, np.float32)
        total = question.weights.sum()
        rest = question.weights * uncovered(pool, chosen)
        unseen = question.weights * (1 - pool.holds[places].max(axis=0, initial=0))
        # The words beside those already found tend to describe the next hop.
        gaps = np.abs(question.places[:, None] - question.places)
        self._upcoming = upcoming = rest * ((question.weights - rest) / (1 + gaps)).sum(axis=1)
        self._rest = rest
        words = pool.bm25 @ rest
        words = share(words, words.max())
        vector = chosen.rest_vector
        if vector is None and self._part_vectors is not None:
            vector = self._part_vectors[0]
        cosine = self._similarity(vector, words)
        hybrid = words + 0.4 * cosine
        related, related_sentence = pool.loosely(rest)
        names_left = question.name_weights * (1 - pool.names[places].max(axis=0, initial=0))
        served = (self._clauses[places] * np.sqrt(trusts)[:, None]).max(axis=0, initial=0)
        gain = (self._clauses - served).max(axis=1)
        picked = facts[places]
        together = facts["document"][:, None] == picked["document"]
        distance = np.abs(facts["position"][:, None] - picked["position"])
        overlaps = (facts["about_start"][:, None] < picked["about_end"]) & (
            facts["about_end"][:, None] > picked["about_start"]
        )
        likeness = pool.vectors @ pool.vectors[places].T
        usual = np.median(likeness, axis=0) if places else 0
        likeness = share(likeness - usual, 1 - usual)
        titled = pool.in_title @ pool.in_title[places].T
        return {
            "step": min(len(places), 6),
            "trust_sum": trusts.sum(),
            "trust_last": trusts[-1] if places else 1.0,
            "rest": rest.sum() / max(total, _TINY),
            "rest_coverage": share(pool.holds @ rest, rest.sum()),
            "rest_gain": share(pool.holds @ rest, total),
            "rest_sentence": share(pool.best_sentence(rest), rest.sum()),
            "rest_title": share(pool.in_title @ rest, rest.sum()),
            "rest_related": share(related, rest.sum()),
            "rest_related_sentence": share(related_sentence, rest.sum()),
            "rest_words": words,
            "next_words": relative(pool.holds @ upcoming),
            "ordinary_rest": share(pool.holds @ (rest * ~question.in_names), total),
            "rest_cosine": cosine,
            "rest_hybrid": relative(hybrid),
            "rest_rank": ranks(hybrid),
            "unseen_coverage": share(pool.holds @ unseen, unseen.sum()),
            "unseen_rarest": (pool.holds * unseen).max(axis=1, initial=0),
            "new_name": (pool.names * names_left).max(axis=1, initial=0),
            "names_left": names_left.max(initial=0),
            "about_taken": (overlaps * trusts).max(axis=1, initial=0),
            "title_taken": (share(titled, facts["title_terms"][:, None]) * trusts).max(
                1, initial=0
            ),
            "clause_gain": gain,
            "clause_gain_rank": ranks(gain),
            "same_document": together @ trusts,
            "adjacent": (together & (distance == 1)) @ trusts,
            "likeness": likeness.max(axis=1, initial=0),
            "trusted_likeness": share(likeness @ trusts, trusts.sum()),
        }

    def _linked(self, chosen: Chosen, rest: Array) -> Features:
        links, size = self._links, len(self.pool)
        links.join()
        candidates, leads, spellings, about, holding = links.edges.T
        strengths = links.edge_strengths()
        numbers = {name: links.leads[name][leads] for name in NUMBERS}
        sources = numbers.pop("source").astype(np.intp)
        documents = self.pool.facts["document"]
        usable = documents[sources] != documents[candidates]
        trusts = np.zeros(size)
        trusts[chosen.places] = chosen.trusts
        best_rest = np.full(len(links.leads), -9.0)
        np.maximum.at(best_rest, leads, np.where(trusts[candidates] > 0, -9, rest[candidates]))
        exact = spellings == EXACT

        def by_lead(values: Array) -> Array:
            return np.bincount(leads, values, len(links.leads))[leads]

        # A name inside a longer one that some passage is about is no link of its own.
        starts, opens = numbers.pop("start"), self.pool.facts["position"][candidates] == 0
        sure = exact & (about == 1) & opens
        spans = np.stack([sources, starts, starts + numbers["length"]])
        outer = np.unique(spans[:, sure], axis=1)[:, :, None]
        within = (outer[0] == spans[0]) & (outer[1] <= spans[1]) & (outer[2] >= spans[2])
        inside_longer = (within & (outer[2] - outer[1] > numbers["length"])).any(axis=0)
        taken_about = by_lead(trusts[candidates] * about * exact)
        led_on = np.bincount(sources, trusts[candidates] * sure * usable, size)[sources]
        cued = (
            numbers["sentence_related"]
            + numbers["near_related"]
            + numbers["nearest_related"] / 2
            + numbers["sentence_match"] / 4
        )
        surety = sure * ~inside_longer * numbers["trust"] * (numbers["asked"] < 1) * usable
        surety *= (1 - taken_about).clip(0) * np.minimum(numbers["length"] / 12, 1) * (0.2 + cued)
        surety /= np.sqrt(by_lead(sure).clip(1))
        surest = np.zeros(size)
        np.maximum.at(surest, candidates, surety * (trusts[candidates] == 0))
        numbers |= {
            "inside_longer": inside_longer,
            "led_on": led_on,
            "cued": cued,
            "strength": strengths,
            "of_strongest": share(strengths, strengths[trusts[candidates] == 0].max(initial=0)),
            "spelling": spellings,
            "target_rest": share(self.pool.sentences @ self._rest, self._rest.sum())[holding],
            "target_next": share(self.pool.sentences @ self._upcoming, self._upcoming.sum())[
                holding
            ],
            "target_related": share(self.pool.loose_sentences @ self._rest, self._rest.sum())[
                holding
            ],
            "target_sentence": holding - self.pool.sentence_starts[candidates],
            "taken": by_lead(trusts[candidates] * exact),
            "taken_about": taken_about,
            "rivals_about": by_lead(sure),
            "behind_rivals": rest[candidates] - best_rest[leads],
            "source_is_last": sources == (chosen.places or [-1])[-1],
            "source_coverage": np.asarray(self._fixed["coverage"])[sources],
        }
        new = usable & (numbers["asked"] < 1)
        written = numbers["form"] > 0
        kinds = {
            "about": new & (about == 1),
            "shared": new & written,
            "back": usable & written & (numbers["is_subject"] > 0),
        }
        standing = strengths * (1 + 9 * sure) / (1 + 3 * inside_longer)
        by_standing = np.argsort(-standing, kind="stable")
        table = np.stack(list(numbers.values()))
        features: Features = {
            "sure_link": surest,
            "sure_link_of_best": share(surest, surest.max()),
            "surest_link": surest.max(),
        }
        for kind, among in kinds.items():
            edges = by_standing[among[by_standing]]
            holders, first = np.unique(candidates[edges], return_index=True)
            edges = edges[first]
            columns = np.full((len(numbers), size), -2.0)
            columns[:, holders] = table[:, edges]
            features |= {f"{kind}_{name}": row for name, row in zip(numbers, columns, strict=True)}
        solid = new & written & exact
        reached = np.zeros((size, size if chosen.places else 0), np.float32)
        np.maximum.at(reached, (candidates[solid], sources[solid]), numbers["rarity"][solid])
        reached = reached[:, chosen.places]
        features["link_sum"] = np.bincount(candidates, strengths * solid, size)
        features["link_count"] = np.bincount(candidates, solid, size)
        features["sources_linked"] = reached @ trusts[chosen.places]
        return features
