"""The candidates of one search, measured against its question as they arrive."""

from collections.abc import Iterable

import numpy as np

from hopcite.core.records import Chunk, Tool
from hopcite.ingest.names import SHORT, short_forms
from hopcite.tools.fusion import identity
from hopcite.tools.profile import Profile, profile_of
from hopcite.tools.question import Array, Question

LONG_CHUNKS = 3  # a document with more has parts that are far apart
_K1, _B, _USUAL_TERMS = 1.2, 0.6, 70  # BM25
_SHORT_FORM = 0.5  # how far a short form counts as the name


class Pool:
    """Each array has a row a candidate, but `sentences`, which has one a sentence."""

    def __init__(self, question: Question, dimensions: int) -> None:
        self.question = question
        self.chunks: list[Chunk] = []
        self.profiles: list[Profile] = []
        self.tools: list[dict[Tool, None]] = []
        self._places: dict[tuple[str, int], int] = {}
        self._documents: dict[str, int] = {}
        self._columns = {term: at for at, term in enumerate(question.terms)}
        self._titles = {name.key: name for name in question.titles}
        self._name_forms = [{SHORT + n.key, *short_forms(n.key)} for n in question.names]
        width = len(question.terms)
        self.holds = np.zeros((0, width), np.float32)  # by term
        self.bm25 = np.zeros((0, width), np.float32)  # by term, before its weight
        self.in_title = np.zeros((0, width), np.float32)
        self.in_label = np.zeros((0, width), np.float32)
        self.sentences = np.zeros((0, width), np.float32)
        self.loose_sentences = np.zeros((0, width), np.float32)  # related words count too
        self.sentence_starts = np.zeros(0, np.intp)
        self.pairs = np.zeros((0, len(question.pairs)), np.float32)
        self.names = np.zeros((0, len(question.names)), np.float32)
        self.vectors = np.zeros((0, dimensions), np.float32)
        self.facts = np.zeros(0, _FACTS)

    def __len__(self) -> int:
        return len(self.chunks)

    def index(self, chunk: Chunk) -> int:
        return self._places[identity(chunk)]

    def add(self, found: Iterable[tuple[Chunk, Tool]]) -> None:
        known = len(self)
        for chunk, tool in found:
            at = self._places.setdefault(identity(chunk), len(self.chunks))
            if at == len(self.chunks):
                self.chunks.append(chunk)
                self.tools.append({})
            self.tools[at][tool] = None
        if len(self) > known:
            self._measure(self.chunks[known:])

    def apart(self, some: Array | int, others: Array | int) -> Array:
        """Whether going from one to the other is a hop."""
        a, b = self.facts[some], self.facts[others]
        far = np.abs(a["position"] - b["position"]) > LONG_CHUNKS
        apart: Array = (a["document"] != b["document"]) | far
        return apart

    def best_sentence(self, weights: Array) -> Array:
        """The most of `weights` (by term, or terms by parts) that one sentence holds."""
        return np.maximum.reduceat(self.sentences @ weights, self.sentence_starts)

    def loosely(self, weights: Array) -> tuple[Array, Array]:
        """The `weights` that each holds, counting related words: in all, and in one sentence."""
        held = np.maximum.reduceat(self.loose_sentences, self.sentence_starts)
        best = np.maximum.reduceat(self.loose_sentences @ weights, self.sentence_starts)
        return held @ weights, best

    def _measure(self, chunks: list[Chunk]) -> None:
        profiles = [profile_of(chunk) for chunk in chunks]
        self.profiles += profiles
        asked, pairs = frozenset(self._columns), [f" {a} {b} " for a, b in self.question.pairs]
        counts = np.zeros((len(chunks), len(asked)), np.float32)
        for row, profile in zip(counts, profiles, strict=True):
            for term in profile.counts.keys() & asked:
                row[self._columns[term]] = profile.counts[term]
        facts = np.array(list(map(self._facts, chunks, profiles)), _FACTS)
        damping = _K1 * (1 - _B + _B * facts["length"] / _USUAL_TERMS)
        sizes = [len(profile.sentences) for profile in profiles]
        blank = np.zeros(self.vectors.shape[1], np.float32)
        new = {
            "holds": np.sign(counts),
            "bm25": counts / (counts + damping[:, None]),
            "in_title": self.question.held([p.title for p in profiles]),
            "in_label": self.question.held([p.label for p in profiles]),
            "pairs": np.array([[ab in p.sequence for ab in pairs] for p in profiles], np.float32),
            "sentence_starts": len(self.sentences) + np.cumsum([0, *sizes[:-1]]),
            "sentences": self.question.held([s for p in profiles for s in p.sentences]),
            "loose_sentences": self.question.loosely_held(
                [s for p in profiles for s in p.sentences]
            ),
            "names": np.array(list(map(self._names_held, profiles)), np.float32),
            "vectors": np.array([blank if c.vector is None else c.vector for c in chunks]),
            "facts": facts,
        }
        for name, rows in new.items():
            setattr(self, name, np.concatenate([getattr(self, name), rows]))

    def _names_held(self, profile: Profile) -> list[float]:
        return [
            1 if name.key in profile.keys else _SHORT_FORM * (not forms.isdisjoint(profile.keys))
            for name, forms in zip(self.question.names, self._name_forms, strict=True)
        ]

    def _facts(self, chunk: Chunk, profile: Profile) -> tuple[float, ...]:
        about = [self._titles[key] for key in chunk.subjects if key in self._titles]
        name = max(about, key=lambda name: name.end - name.start, default=None)
        return (
            self._documents.setdefault(chunk.document.key, len(self._documents)),
            chunk.position,
            chunk.document.chunk_count,
            len(chunk.terms),
            profile.name_count,
            len(profile.title),
            chunk.vector is not None,
            name.start if name else 0,
            name.end if name else 0,
            chunk.subjects.index(name.key) if name else -1,
            any(not forms.isdisjoint(profile.subjects) for forms in self._name_forms),
        )


_FACTS = np.dtype(
    [
        ("document", np.intp),
        ("position", np.intp),
        ("document_chunks", np.intp),
        ("length", np.float32),
        ("name_count", np.float32),
        ("title_terms", np.float32),
        ("embedded", bool),
        ("about_start", np.intp),  # the stretch of the question that names its subject
        ("about_end", np.intp),
        ("about_order", np.float32),  # which of its subjects that is; the first is the surest
        ("about_short", bool),
    ]
)
