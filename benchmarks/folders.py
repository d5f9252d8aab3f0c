"""Stands for an index of one small folder on a question's topic, where few words are rare."""

import random
from collections import Counter
from dataclasses import replace

from benchmarks.situations import document_keys
from hopcite.core.records import EVERYTHING, Frequencies, Scope
from hopcite.tools.baselines import hybrid_search

SIZES = (2, 5, 15, 30, 60)  # documents beside the gold ones


class Folder:
    """A store that counts words and names in these documents alone."""

    def __init__(self, store, keys):
        self._store = store
        self._chunks = [chunk for _, chunks in store.revisions(keys) for chunk in chunks]
        self._terms = Counter(term for chunk in self._chunks for term in set(chunk.terms))
        self._names = Counter(name for chunk in self._chunks for name in set(chunk.names))

    def __getattr__(self, name):
        return getattr(self._store, name)

    def frequencies(self, terms, names):
        return Frequencies(
            chunks=len(self._chunks),
            terms={term: self._terms[term] for term in terms},
            names={name: self._names[name] for name in names},
        )


def small_folder(case, retriever, left_out):
    """The retriever and scope of a folder: half of it near the question, half drawn at random."""
    store, draw = retriever.store, random.Random(f"{case.set_name} {case.question.id}")
    keys, size = document_keys(store), draw.choice(SIZES)
    near = hybrid_search(store, retriever.embedder, case.question.question, EVERYTHING, size)
    chosen = {
        *(keys[gold.doc] for gold in case.question.gold),
        *(hit.chunk.document.key for hit in near[::2]),
        *draw.sample(sorted(keys.values()), size // 2 + 1),
    }
    within = tuple(sorted(chosen - set(left_out)))
    return replace(retriever, store=Folder(store, within)), Scope(within=within)
