"""The names in a chosen passage, with numbers that say how likely each is to be the next hop."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hopcite.core.records import Chunk
from hopcite.core.text import terms
from hopcite.ingest.names import SHORT, Name, find_names, possible_titles
from hopcite.store.protocol import Store
from hopcite.tools.pool import Pool
from hopcite.tools.question import Array, lone_terms, name_rarity
from hopcite.tools.rows import other_rows

_NEAR_CHARS = 45
_MAX_NAMES = 80
_MAX_TITLES = 220
_WORD = re.compile(r"\w+")

TITLE, PIECE, WHOLE = range(3)  # a run of words that may be a title; a piece of a name; a name

NUMBERS = (
    "source",  # in the pool
    "sentence",
    "start",  # in the source's text
    "length",
    "form",
    "order",  # among the source's names
    "crowd",  # names in its sentence
    "follows_name",  # as "Wisconsin" does in "Appleton, Wisconsin"
    "is_subject",  # of the source
    "trust",  # that the source is evidence
    "rarity",
    "asked",  # share of its words that the question holds
    "sentence_match",  # with the question, against the source's best sentence
    "sentence_related",  # the question's ordinary words, or related ones, in its sentence
    "near_related",  # the same, just before the name
    "nearest_related",  # 1 for the first name after such a word, 1/2 for the next
    "near_match",  # the question's ordinary words, just before the name
    "after_match",  # just after it
    "kind_match",  # within it: "river" in "Orange River"
    "strength",
)
LEAD = np.dtype([*((name, np.float32) for name in NUMBERS), ("key", object), ("text", object)])


class _Names(NamedTuple):
    """What is known of a passage's names whatever the question."""

    leads: Array
    written: list[Name]  # the first of the leads
    word_terms: list[list[str]]
    word_ends: Array
    bounds: Array  # in words: the start of the words near each name, its own, their end, after


def leads_of(pool: Pool, store: Store, source: int, trust: float) -> Array:
    """One for each name, strongest first."""
    question, chunk = pool.question, pool.chunks[source]
    names = _names_of(chunk)
    leads = names.leads.copy()
    if not len(leads):
        return leads
    leads["source"], leads["trust"], leads["rarity"] = source, trust, 1
    lone = {term for name in names.written for term in lone_terms(name)}
    seen = store.frequencies(sorted(lone), sorted({name.key for name in names.written}))
    leads["rarity"][: len(names.written)] = [name_rarity(name, seen) for name in names.written]

    ordinary = question.ordinary / max(question.ordinary.sum(), 1e-6)
    own = slice(pool.sentence_starts[source], pool.sentence_starts[source] + len(chunk.sentences))
    sentences = leads["sentence"].astype(np.intp)
    matches = pool.sentences[own] @ question.weights
    leads["sentence_match"] = (matches / max(matches.max(), 1e-6))[sentences]
    leads["sentence_related"] = (pool.loose_sentences[own] @ ordinary)[sentences]

    exact = question.held(names.word_terms)
    cues = question.loosely_held(names.word_terms) @ ordinary
    by_word = [exact @ ordinary, cues, exact.any(axis=1), list(map(bool, names.word_terms))]
    sums = np.pad(np.array(by_word).cumsum(axis=1), ((0, 0), (1, 0)))
    before, within, after = np.diff(sums[:, names.bounds], axis=1).transpose(1, 0, 2)
    leads["near_match"], leads["near_related"] = before[:2]
    leads["kind_match"], leads["after_match"] = within[0], after[0]
    leads["asked"] = within[2] / np.maximum(within[3], 1)
    leads["nearest_related"] = _nearness(leads, names.word_ends[cues > 0], chunk)

    near = leads["near_match"] + leads["near_related"]
    relevance = 0.3 + leads["sentence_match"] + 1.5 * near + 2 * leads["kind_match"]
    standing = (2 + leads["form"]) / (8 + leads["crowd"])
    leads["strength"] = trust * leads["rarity"] * relevance * (1.1 - leads["asked"]) * standing
    if unasked := other_rows(question, chunk):
        leads = leads[~np.isin(sentences, list(unasked))]
    order = np.argsort(-leads["strength"], kind="stable")
    firsts = dict(zip(leads["key"][order[::-1]], range(len(order) - 1, -1, -1), strict=True))
    return leads[order[sorted(firsts.values())]]


def _nearness(leads: Array, cue_ends: Array, chunk: Chunk) -> Array:
    cue = np.append(-1, cue_ends)[np.searchsorted(cue_ends, leads["start"], "right")]
    sentence_starts = np.array([sentence.start for sentence in chunk.sentences])
    cued = cue > sentence_starts[leads["sentence"].astype(np.intp)]
    whole = np.sort(leads["start"][leads["form"] == WHOLE])
    between = np.searchsorted(whole, leads["start"]) - np.searchsorted(whole, cue)
    nearness: Array = cued / (1 + between)
    return nearness


@lru_cache(maxsize=256)
def _names_of(chunk: Chunk) -> _Names:
    written = _written_names(chunk)
    keys = {name.key for name in written}
    titles = [n for n in possible_titles(chunk.text) if "_" in n.key and n.key not in keys]
    names = [*written, *titles[:_MAX_TITLES]]
    starts, ends = np.array([(n.start, n.end) for n in names], np.intp).reshape(-1, 2).T
    spans = np.array([sentence[:2] for sentence in chunk.sentences])
    sentences = (np.searchsorted(spans[:, 0], starts, "right") - 1).clip(0)
    leads = np.zeros(len(names), LEAD)
    leads["key"], leads["text"] = [n.key for n in names], [n.text for n in names]
    leads["sentence"], leads["start"], leads["length"] = sentences, starts, ends - starts
    leads["form"][: len(written)] = [WHOLE if name.whole else PIECE for name in written]
    leads["order"] = np.searchsorted(np.sort(starts[: len(written)]), starts)
    leads["crowd"] = np.bincount(sentences, leads["form"] == WHOLE)[sentences]
    leads["follows_name"] = (starts[:, None] - 2 == ends[: len(written)]).any(axis=1)
    leads["is_subject"] = [name.key in chunk.subjects for name in names]
    words = list(_WORD.finditer(chunk.text))
    edges = [
        np.maximum(starts - _NEAR_CHARS, spans[sentences, 0]),
        starts,
        ends,
        np.minimum(ends + _NEAR_CHARS, np.maximum(spans[sentences, 1], ends)),
    ]
    bounds = np.searchsorted([word.start() for word in words], edges)
    word_ends = np.array([word.end() for word in words], np.intp)
    return _Names(leads, written, [terms(word[0]) for word in words], word_ends, bounds)


def _written_names(chunk: Chunk) -> list[Name]:
    """With its subjects. A surname that its document gives in full stands for that name."""
    in_full = {key.rpartition("_")[2]: key for key in chunk.names if not key.startswith(SHORT)}
    held = set(chunk.names)
    written = [
        name if name.key in held else name._replace(key=in_full.get(name.key, name.key))
        for name in find_names(chunk.text)[:_MAX_NAMES]
    ]
    keys = {name.key for name in written}
    unwritten = [key for key in chunk.subjects if key not in keys and not key.startswith(SHORT)]
    return [*written, *(Name(key, key.replace("_", " ").title(), 0, 0) for key in unwritten)]
