"""A question as search sees it: weighted terms, names and clauses."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopcite.core.records import Frequencies
from hopcite.core.text import terms, words
from hopcite.ingest.names import Name, find_names, possible_titles
from hopcite.store.protocol import Store
from hopcite.tools.relations import RELATED

Array = NDArray[Any]

MAX_TERMS = 96
MAX_NAMES = 24
MAX_TITLES = 200
MAX_CLAUSES = 5
MIN_CLAUSE_TERMS = 6
_CLAUSE_BREAK = re.compile(
    r"[;?!]\s+|(?<=\w\w\w)\.\s+|,['\"’”]?\s+(?!\d)"
    r"|\s(?=(?:while|whereas|and|but|or|versus|compared)\s)"
)


# Words that go with asking anything. They are rare in documents, yet say nothing of the topic.
_ASKING = frozenset(
    terms(
        "according answer article ask assume based briefly calculate compute consider describe "
        "discuss explain following give indicate information list mention please question "
        "regarding relevant say show suggest summarise summarize tell useful"
    )
)
_ASKING_WEIGHT = 0.3
_FISCAL_YEAR = re.compile(r"\bFY ?(?:20)?(\d\d)\b", re.I)
_PERIOD = re.compile(r"(?:(?:FY ?\d*|[QH][1-4]|of|and)\b\s*)+")


def rarity(count: int, chunks: int) -> float:
    """Inverse document frequency: 1 for what one chunk holds, near 0 for what all do."""
    count = min(max(count, 1), max(chunks, 1))
    return math.log((chunks + 1) / (count - 0.5 + 1e-9)) / math.log(2 * (chunks + 1))


def name_rarity(name: Name, seen: Frequencies) -> float:
    """A lone capitalised word may be an ordinary one, so it is no rarer than the word."""
    counts = [seen.names.get(name.key, 0), *(seen.terms.get(t, 0) for t in lone_terms(name))]
    return rarity(max(counts), seen.chunks)


def lone_terms(name: Name) -> list[str]:
    return [] if "_" in name.key else terms(name.key)[:1]


def split_clauses(text: str) -> list[str]:
    """The parts of a long question; none for a question that has only one."""
    least = max(MIN_CLAUSE_TERMS, len(terms(text)) // MAX_CLAUSES)
    clauses = [""]
    for piece in _CLAUSE_BREAK.split(text):
        if len(terms(clauses[-1])) >= least:
            clauses.append("")
        clauses[-1] = f"{clauses[-1]} {piece}".strip()
    if len(clauses) > 1 and len(terms(clauses[-1])) < least:
        clauses[-2:] = [" ".join(clauses[-2:])]
    return clauses if len(clauses) > 1 else []


@dataclass
class Question:
    text: str
    terms: list[str]
    weights: Array  # each term's rarity
    places: Array  # where each term first stands among the terms
    in_names: Array  # whether each term is part of a name
    pairs: dict[tuple[str, str], float]  # adjacent terms, and their weight
    names: list[Name]
    name_weights: Array
    name_counts: Array
    titles: list[Name]  # every run of words that a passage might be about
    parts: list[str]  # the whole question, then its clauses
    part_weights: Array  # parts by terms

    @cached_property
    def ordinary(self) -> Array:
        """The weights of the terms that are part of no name."""
        weights: Array = self.weights * ~self.in_names
        return weights

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        return {term: [at] for at, term in enumerate(self.terms)}

    @cached_property
    def _loose_columns(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for at, (term, named) in enumerate(zip(self.terms, self.in_names, strict=True)):
            for word in (term,) if named else RELATED.get(term, (term,)):
                columns[word].append(at)
        return columns

    def held(self, sets: Sequence[Iterable[str]]) -> Array:
        """Sets by terms: whether each holds the term."""
        return self._matrix(sets, self._columns)

    def loosely_held(self, sets: Sequence[Iterable[str]]) -> Array:
        """The same, where a word for the same relation counts as the term."""
        return self._matrix(sets, self._loose_columns)

    def _matrix(self, sets: Sequence[Iterable[str]], columns: dict[str, list[int]]) -> Array:
        wanted, width = frozenset(columns), len(self.terms)
        matrix = np.zeros((len(sets), width), np.float32)
        cells = [
            row * width + at
            for row, common in enumerate(map(wanted.intersection, sets))
            for word in common
            for at in columns[word]
        ]
        matrix.reshape(-1)[cells] = 1
        return matrix

    def terms_where(self, mask: Array) -> tuple[str, ...]:
        return tuple(term for term, keep in zip(self.terms, mask, strict=True) if keep)

    def without(self, dropped: set[str] | frozenset[str]) -> str:
        """The question less the words whose terms are all among `dropped`."""
        kept = (w for w in words(self.text) if not (own := terms(w)) or not dropped.issuperset(own))
        return " ".join(kept)


def _with_year(fiscal: re.Match[str]) -> str:
    """Documents more often write "FY23" as plain "2023"."""
    return f"20{fiscal[1]}" if f"20{fiscal[1]}" in fiscal[0] else f"{fiscal[0]} 20{fiscal[1]}"


def analyse(text: str, store: Store, clauses: bool = True) -> Question:
    dated = _FISCAL_YEAR.sub(_with_year, text)
    sequence = terms(dated)
    written = (name for name in find_names(text) if not _PERIOD.fullmatch(name.text))
    names = list({name.key: name for name in written}.values())[:MAX_NAMES]
    asked = [*sequence, *(term for name in names for term in lone_terms(name))]
    seen = store.frequencies(list(dict.fromkeys(asked)), [name.key for name in names])
    weight = {term: rarity(seen.terms[term], seen.chunks) for term in sequence}
    minor = _ASKING.union(*(terms(fiscal[0]) for fiscal in _FISCAL_YEAR.finditer(dated)))
    weight |= {term: weight[term] * _ASKING_WEIGHT for term in minor & weight.keys()}
    kept = [term for term, _ in Counter(weight).most_common(MAX_TERMS)]
    weights = np.array([weight[term] for term in kept], np.float32)
    parts = [dated, *(split_clauses(dated) if clauses else [])]
    in_parts = [[term in own for term in kept] for own in (set(terms(part)) for part in parts)]
    named = {term for name in names for term in terms(name.text)}
    return Question(
        text=text,
        terms=kept,
        weights=weights,
        places=np.array([sequence.index(term) for term in kept], np.float32),
        in_names=np.array([term in named for term in kept], bool),
        pairs={(a, b): weight[a] + weight[b] for a, b in pairwise(sequence)},
        names=names,
        name_weights=np.array([name_rarity(name, seen) for name in names], np.float32),
        name_counts=np.array([seen.names[name.key] for name in names]),
        titles=[*names, *possible_titles(text)][:MAX_TITLES],
        parts=parts,
        part_weights=np.array(in_parts, np.float32) * weights,
    )
