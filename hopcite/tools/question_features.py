"""Describes each candidate against the question alone."""

import numpy as np

from hopcite.tools.pool import LONG_CHUNKS, Pool
from hopcite.tools.question import Array
from hopcite.tools.scales import of_best, ranks, relative, share

COSINE_WEIGHT = 0.4  # beside the words' score
_SURE_NAME_CHARS = 12


def similarity(pool: Pool, vectors: Array | None, words: Array) -> Array:
    """Relative cosines. Where there is no vector, the words' score stands in."""
    embedded = pool.facts["embedded"]
    scores = relative(words)
    if vectors is not None and embedded.sum() > 1:
        scores[embedded] = relative(pool.vectors[embedded] @ vectors.T)
    return np.maximum(scores, -4)


def name_surety(chars: Array) -> Array:
    """A short name is more often a chance match."""
    return np.minimum(chars / _SURE_NAME_CHARS, 1)


class QuestionFeatures:
    """Scores are by candidate and part: the whole question, then each clause."""

    def __init__(self, pool: Pool, part_vectors: Array | None, topic_vector: Array | None) -> None:
        self._pool, self._question = pool, pool.question
        by_part = pool.question.part_weights.T
        self._words = of_best(pool.bm25 @ by_part)
        self._cosines = similarity(pool, part_vectors, self._words)
        self._sentences = share(pool.best_sentence(by_part), by_part.sum(axis=0))
        self._hybrid = self._words + COSINE_WEIGHT * self._cosines
        self._parts = np.maximum(relative(self._hybrid + of_best(self._sentences)), -1)
        self._clause_parts = slice(1 if len(pool.question.parts) > 1 else 0, None)
        self.clauses = self._parts[:, self._clause_parts]
        self._pair_weights = np.array(list(pool.question.pairs.values()), np.float32)
        self.columns = self._whole() | self._by_clause() | self._by_document() | self._named()
        self.columns["topic_cosine"] = (
            self.columns["cosine"]
            if topic_vector is None
            else similarity(pool, topic_vector, self._words[:, 0])
        )

    def _whole(self) -> dict[str, Array]:
        pool, weights, facts = self._pool, self._question.weights, self._pool.facts
        ordinary = self._question.ordinary
        scarce = weights * np.log((len(pool) + 1) / (pool.holds.sum(axis=0) + 1))
        pairs = pool.pairs @ self._pair_weights
        return {
            "words": self._words[:, 0],
            "words_rank": ranks(self._words[:, 0]),
            "cosine": self._cosines[:, 0],
            "cosine_rank": ranks(self._cosines[:, 0]),
            "hybrid": relative(self._hybrid[:, 0]),
            "hybrid_rank": ranks(self._hybrid[:, 0]),
            "sentence": self._sentences[:, 0],
            "sentence_rank": ranks(self._sentences[:, 0]),
            "coverage": share(pool.holds @ weights, weights.sum()),
            "ordinary_coverage": share(pool.holds @ ordinary, ordinary.sum()),
            "ordinary_sentence": relative(pool.best_sentence(ordinary)),
            "rarest_term": (pool.holds * weights).max(axis=1, initial=0),
            "pairs": share(pairs, self._pair_weights.sum()),
            "pairs_of_best": of_best(pairs),
            "scarce_words": relative(pool.bm25 @ scarce),
            "scarce_sentence": relative(pool.best_sentence(scarce)),
            "label": of_best(pool.in_label @ weights),
            "title_coverage": share(pool.in_title @ weights, weights.sum()),
            "length": facts["length"],
            "name_density": share(facts["name_count"], facts["length"]),
            "position": np.minimum(facts["position"], 4),
            "long_document": facts["document_chunks"] > LONG_CHUNKS,
        }

    def _by_clause(self) -> dict[str, Array]:
        sentences = self._sentences[:, self._clause_parts]
        return {
            "clause": self.clauses.max(axis=1),
            "clause_mean": self.clauses.mean(axis=1),
            "clause_rank": ranks(self.clauses).min(axis=1),
            "clause_words": self._words[:, self._clause_parts].max(axis=1),
            "clause_cosine": self._cosines[:, self._clause_parts].max(axis=1),
            "clause_sentence": sentences.max(axis=1),
            "clause_sentence_rank": ranks(sentences).min(axis=1),
        }

    def _by_document(self) -> dict[str, Array]:
        """A document is known by those of its passages that are candidates."""
        pool, question = self._pool, self._question
        documents = pool.facts["document"]
        members = (documents == np.arange(documents.max() + 1)[:, None]).astype(np.float32)
        holders = members @ pool.holds
        holds = np.sign(holders)[documents]
        telling = question.weights * (1 - (holders - 1) / (members.sum(axis=1)[:, None] + 1))
        best = np.full((len(members), self.clauses.shape[1]), -9.0, self.clauses.dtype)
        np.maximum.at(best, documents, self.clauses)
        own_clause = self.clauses.argmax(axis=1)
        own_weights = question.part_weights[self._clause_parts][own_clause]
        names = np.sign(members @ (pool.names == 1)) @ question.name_weights
        pulls = (1 / (2 + ranks(self._parts))).mean(axis=1)
        return {
            "local_words": relative((pool.bm25 * telling[documents] * (1 - pool.in_label)).sum(1)),
            "document_pairs": of_best(np.sign(members @ pool.pairs) @ self._pair_weights)[
                documents
            ],
            "document_names": share(names, question.name_weights.sum())[documents],
            "document_best": best.max(axis=1)[documents],
            "document_pull": np.bincount(documents, pulls)[documents],
            "document_coverage": relative(holds @ question.weights),
            "document_clause": share((holds * own_weights).sum(axis=1), own_weights.sum(axis=1)),
            "behind_document": self.clauses.max(axis=1) - best[documents, own_clause],
        }

    def _named(self) -> dict[str, Array]:
        """Whether the question names what a candidate is about, or what it mentions."""
        pool, facts, weights = self._pool, self._pool.facts, self._question.name_weights
        start, end = facts["about_start"], facts["about_end"]
        spans = np.array(list({*zip(start.tolist(), end.tolist(), strict=True)})).T
        enclosing = ((spans[0] <= start[:, None]) & (spans[1] >= end[:, None])).sum(axis=1)
        opens = (end > 0) & (facts["position"] == 0)
        namesakes = ((start[:, None] == start[opens]) & (end[:, None] == end[opens])).sum(axis=1)
        title_asked = share(pool.in_title.sum(axis=1), facts["title_terms"])
        surety = (1 + title_asked) / (2 + facts["about_order"].clip(0)) / np.sqrt(namesakes.clip(1))
        return {
            "named": (opens & (enclosing == 1)) * surety * name_surety(end - start),
            "namesakes": namesakes,
            "title_asked": title_asked,
            "named_length": end - start,
            "named_order": facts["about_order"],
            "named_inside_longer": np.where(end > 0, enclosing, 0),
            "named_short": facts["about_short"],
            "names_held": share(pool.names @ weights, weights.sum()),
            "rarest_name": (pool.names * weights).max(axis=1, initial=0),
        }
