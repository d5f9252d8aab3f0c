"""Loose links, for a name that two passages spell differently: how much of a candidate's subject
one sentence of a chosen passage repeats, and how much of a chosen subject the candidate does."""

from collections.abc import Sequence

import numpy as np

from hopcite.tools.pool import Pool
from hopcite.tools.question import Array

_NAMES = ("subject_echo", "echo_terms", "echo_related", "back_echo")


class Echoes:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._rows: dict[int, list[tuple[float, ...]]] = {}  # by chosen passage, then candidate

    def describe(self, places: Sequence[int], trusts: Sequence[float]) -> dict[str, Array]:
        table = np.zeros((len(self._pool), len(_NAMES)))
        for place, trust in sorted(zip(places, trusts, strict=True), key=lambda p: -p[1])[:3]:
            table = np.maximum(table, trust * np.array(self._of(place)))
        return dict(zip(_NAMES, table.T, strict=True))

    def _of(self, place: int) -> list[tuple[float, ...]]:
        pool, question = self._pool, self._pool.question
        source, rows = pool.profiles[place], self._rows.setdefault(place, [])
        asked = frozenset(question.terms)
        said = frozenset(source.counts) - asked
        first, ordinary = pool.sentence_starts[place], question.ordinary
        related = pool.loose_sentences[first : first + len(source.sentences)] @ ordinary
        related = (related / max(ordinary.sum(), 1e-6)).tolist()
        for profile in pool.profiles[len(rows) :]:
            own = profile.title or profile.subject_terms
            back = len(profile.counts.keys() & source.subject_terms) / (
                len(source.subject_terms) or 1
            )
            if said.isdisjoint(own) or own == source.title:
                rows.append((0, 0, 0, back))
                continue
            held, match = max(zip((len(own & s) for s in source.sentences), related, strict=True))
            rows.append((held / len(own), len(own & said), match * held / len(own), back))
        return rows
