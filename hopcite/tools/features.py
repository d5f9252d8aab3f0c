"""Describes each candidate, given the question and the passages already chosen."""

from dataclasses import dataclass, field

import numpy as np

from hopcite.tools.echoes import Echoes
from hopcite.tools.link_features import LinkFeatures
from hopcite.tools.links import Links
from hopcite.tools.pool import Pool
from hopcite.tools.question import Array
from hopcite.tools.question_features import COSINE_WEIGHT, QuestionFeatures, similarity
from hopcite.tools.scales import Features, of_best, ranks, relative, share


@dataclass
class Chosen:
    places: list[int] = field(default_factory=list)  # in the pool
    trusts: list[float] = field(default_factory=list)  # each above 0
    rest_vector: Array | None = None  # of what they leave of the question


def uncovered(pool: Pool, chosen: Chosen) -> Array:
    """For each term of the question, how likely it is that no evidence holds it yet."""
    trusts = np.sqrt(np.array(chosen.trusts, np.float32))[:, None]
    left: Array = np.prod(1 - trusts * pool.holds[chosen.places], axis=0)
    return left


class Describer:
    def __init__(self, pool: Pool, links: Links, part_vectors: Array | None) -> None:
        self._pool = pool
        self._links = links
        self._part_vectors = part_vectors
        self._echoes = Echoes(pool)
        self._state = (-1, True)
        self.topic_vector: Array | None = None  # of the question less the words that name a file

    def against_question(self) -> QuestionFeatures:
        if self._state != (state := (len(self._pool), self.topic_vector is None)):
            self._state = state
            self._plain = QuestionFeatures(self._pool, self._part_vectors, self.topic_vector)
        return self._plain

    def describe(self, chosen: Chosen) -> Features:
        pool, question, plain = self._pool, self._pool.question, self.against_question()
        rest = question.weights * uncovered(pool, chosen)
        # The words beside those already found tend to describe the next hop.
        gaps = np.abs(question.places[:, None] - question.places)
        upcoming = rest * ((question.weights - rest) / (1 + gaps)).sum(axis=1)
        left = self._against_rest(chosen, rest, upcoming)
        trusts = np.zeros(len(pool), np.float32)
        trusts[chosen.places] = chosen.trusts
        self._links.join()
        return {
            "terms": len(question.terms),
            "question_names": len(question.names),
            "clauses": len(question.parts) - 1,
            "step": min(len(chosen.places), 6),
            "trust_sum": sum(chosen.trusts),
            "trust_last": chosen.trusts[-1] if chosen.places else 1.0,
            **plain.columns,
            **left,
            **self._against_chosen(chosen, plain),
            **self._echoes.describe(chosen.places, chosen.trusts),
            **LinkFeatures(pool, self._links, trusts).describe(rest, upcoming, left["rest_hybrid"]),
        }

    def _against_rest(self, chosen: Chosen, rest: Array, upcoming: Array) -> dict[str, Array]:
        """Against the part of the question that the chosen passages leave open."""
        pool, question = self._pool, self._pool.question
        total, left = question.weights.sum(), rest.sum()
        unseen = question.weights * (1 - pool.holds[chosen.places].max(axis=0, initial=0))
        names_left = question.name_weights * (1 - pool.names[chosen.places].max(axis=0, initial=0))
        vector = chosen.rest_vector
        if vector is None and self._part_vectors is not None:
            vector = self._part_vectors[0]
        words = of_best(pool.bm25 @ rest)
        cosine = similarity(pool, vector, words)
        hybrid = words + COSINE_WEIGHT * cosine
        related, related_sentence = pool.loosely(rest)
        return {
            "rest": share(left, total),
            "rest_coverage": share(pool.holds @ rest, left),
            "rest_gain": share(pool.holds @ rest, total),
            "rest_sentence": share(pool.best_sentence(rest), left),
            "rest_related": share(related, left),
            "rest_related_sentence": share(related_sentence, left),
            "rest_words": words,
            "rest_cosine": cosine,
            "rest_hybrid": relative(hybrid),
            "rest_rank": ranks(hybrid),
            "next_words": relative(pool.holds @ upcoming),
            "ordinary_rest": share(pool.holds @ (rest * ~question.in_names), total),
            "unseen_coverage": share(pool.holds @ unseen, unseen.sum()),
            "unseen_rarest": (pool.holds * unseen).max(axis=1, initial=0),
            "new_name": (pool.names * names_left).max(axis=1, initial=0),
            "names_left": names_left.max(initial=0),
        }

    def _against_chosen(self, chosen: Chosen, plain: QuestionFeatures) -> Features:
        """How far a candidate repeats them, or stands beside them."""
        pool, facts = self._pool, self._pool.facts
        places, trusts = chosen.places, np.array(chosen.trusts, np.float32)
        served = (plain.clauses[places] * np.sqrt(trusts)[:, None]).max(axis=0, initial=0)
        gain = (plain.clauses - served).max(axis=1)
        picked = facts[places]
        together = facts["document"][:, None] == picked["document"]
        distance = np.abs(facts["position"][:, None] - picked["position"])
        overlaps = (facts["about_start"][:, None] < picked["about_end"]) & (
            facts["about_end"][:, None] > picked["about_start"]
        )
        name_taken = (overlaps * trusts).max(axis=1, initial=0)
        named_afresh = plain.columns["named"] * (1 - name_taken)
        likeness = pool.vectors @ pool.vectors[places].T
        usual = likeness.mean(axis=0)
        likeness = share(likeness - usual, 1 - usual)
        titled = share(pool.in_title @ pool.in_title[places].T, facts["title_terms"][:, None])
        return {
            "name_taken": name_taken,
            "named_afresh": named_afresh,
            "named_left": named_afresh.max(),
            "title_taken": (titled * trusts).max(axis=1, initial=0),
            "clause_gain": gain,
            "clause_gain_rank": ranks(gain),
            "same_document": together @ trusts,
            "adjacent": (together & (distance == 1)) @ trusts,
            "likeness": likeness.max(axis=1, initial=0),
            "trusted_likeness": share(likeness @ trusts, trusts.sum()),
        }
