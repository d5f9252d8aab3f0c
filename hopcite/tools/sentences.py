"""Describes the sentences of the passages found, for the scorer that picks those to quote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

import numpy as np

from hopcite.core.records import Chunk, Hit
from hopcite.core.text import terms
from hopcite.ingest.names import find_names
from hopcite.models.protocols import Reranker
from hopcite.tools.hop_questions import hop_question
from hopcite.tools.profile import profile_of
from hopcite.tools.question import Array, Question
from hopcite.tools.scales import Features, ranks, share
from hopcite.tools.wanted import wanted_by

PASSAGES_READ = 8
SENTENCES_READ = 20  # by the reranker


@dataclass
class Line:
    """A sentence, table row or line of code that could be quoted."""

    hit: Hit
    place: int  # of the hit
    at: int  # among its chunk's sentences

    @cached_property
    def heads(self) -> list[int]:
        """The caption, units and column headers that a table row needs beside it."""
        sentences = self.hit.chunk.sentences
        if sentences[self.at].kind != "table_row":
            return []
        above = [at for at in reversed(range(self.at)) if sentences[at].kind != "table_row"]
        return [*takewhile(lambda at: sentences[at].kind == "table_head", above)][::-1]

    @cached_property
    def own_text(self) -> str:
        return self.hit.chunk.quote(self.hit.chunk.sentences[self.at])

    @cached_property
    def text(self) -> str:
        chunk = self.hit.chunk
        return " ".join([*(chunk.quote(chunk.sentences[at]) for at in self.heads), self.own_text])

    @cached_property
    def terms(self) -> frozenset[str]:
        sentences = profile_of(self.hit.chunk).sentences
        return frozenset().union(*(sentences[at] for at in (*self.heads, self.at)))

    @cached_property
    def names(self) -> set[str]:
        return {name.key for name in find_names(self.own_text) if name.whole}


def lines_of(hits: Sequence[Hit]) -> list[Line]:
    return [
        Line(hit, place, at)
        for place, hit in enumerate(hits)
        for at, sentence in enumerate(hit.chunk.sentences)
        if sentence.kind not in ("heading", "table_head")
    ]


def describe_lines(
    question: Question, hits: Sequence[Hit], reranker: Reranker
) -> tuple[list[Line], Features]:
    """The lines that are worth the reranker's time, and what is known of each."""
    hits = sorted(hits, key=lambda hit: -hit.score)[:PASSAGES_READ]
    lines = lines_of(hits)
    if not lines:
        return [], {}
    places = np.array([line.place for line in lines])
    columns = _wording(question, hits, lines, places) | _linking(question, hits, lines, places)
    promise = (0.02 + columns["trust"]) * (
        0.2
        + columns["own_coverage"]
        + columns["coverage_of_best"]
        + columns["own_related"]
        + np.sign(columns["leads_on"])
        + 0.5 * (columns["position"] == 0)
        + 0.2 * columns["gives_wanted"]
    )
    kept = np.sort(np.argsort(-promise, kind="stable")[:SENTENCES_READ])
    lines, places = [lines[at] for at in kept], places[kept]
    columns = {name: column[kept] for name, column in columns.items()}
    columns |= _reading(question, hits, lines, places, reranker)
    return lines, {**columns, **question_features(question)}


def question_features(question: Question) -> Features:
    return {
        **{f"wants_{name}": value for name, value in wanted_by(question.text)._asdict().items()},
        "terms": len(question.terms),
        "clauses": len(question.parts) - 1,
        "question_names": sum(name.whole for name in question.names),
    }


def _best_in_passage(values: Array, places: Array) -> Array:
    best = np.full(places.max() + 1, -np.inf)
    np.maximum.at(best, places, values)
    return best[places]


def _wording(
    question: Question, hits: Sequence[Hit], lines: list[Line], places: Array
) -> dict[str, Array]:
    profiles = [profile_of(hit.chunk) for hit in hits]
    trusts = np.array([hit.score for hit in hits])
    weights = question.weights
    in_passage = question.held([frozenset(profile.counts) for profile in profiles])
    in_line = question.held([line.terms for line in lines])
    untitled = in_line * (1 - question.held([profile.title for profile in profiles])[places])
    # The share of each term that is left to a passage by the other likely ones.
    others = (1 - np.eye(len(hits))) * trusts
    left = np.prod(1 - others[:, :, None] * in_passage, axis=1)[places] * weights
    holders = ((places == np.arange(len(hits))[:, None]) @ in_line)[places]
    ordinary = weights * ~question.in_names
    related = question.loosely_held([line.terms for line in lines]) * ~question.in_names
    ends = np.flatnonzero(ordinary)[np.argsort(question.places[ordinary > 0])]
    pairs = [
        sum(question.pairs.get(pair, 0) for pair in set(pairwise(terms(line.text))))
        for line in lines
    ]
    measures = {
        "coverage": share(in_line @ weights, weights.sum()),
        "untitled_coverage": share(untitled @ weights, weights.sum()),
        "ordinary_coverage": share(in_line @ ordinary, ordinary.sum()),
        "own_coverage": share((untitled * left).sum(axis=1), left.sum(axis=1)),
        "sole_coverage": share((untitled * (holders == 1)) @ weights, weights.sum()),
        "related": share(related @ ordinary, ordinary.sum()),
        "own_related": share((related * left).sum(axis=1), (left * ~question.in_names).sum(axis=1)),
        "first_related": related[:, ends[:1]].sum(axis=1),
        "last_related": related[:, ends[-1:]].sum(axis=1),
        "pairs": share(np.array(pairs), sum(question.pairs.values())),
    }
    wanted = wanted_by(question.text)
    given = np.array([wanted.is_given_by(line.own_text) for line in lines])
    return {
        **measures,
        **{f"{n}_of_best": share(v, _best_in_passage(v, places)) for n, v in measures.items()},
        "trust": trusts[places],
        "passage_rank": places,
        "other_trust": trusts.sum() - trusts[places],
        "passage_coverage": share(in_passage @ weights, weights.sum())[places],
        "position": np.array([line.at + 4 * bool(line.hit.chunk.position) for line in lines]),
        "siblings": np.bincount(places)[places],
        "words": np.array([len(line.own_text.split()) for line in lines]),
        "gives_wanted": given,
        "passage_gives": np.bincount(places, given > 0)[places],
    }


def _linking(
    question: Question, hits: Sequence[Hit], lines: list[Line], places: Array
) -> dict[str, Array]:
    asked = {name.key for name in question.names}
    links = [frozenset(terms(hit.link or "")) for hit in hits]
    subjects = [_subject_terms(hit.chunk) for hit in hits]
    keys = [profile_of(hit.chunk).keys - asked for hit in hits]
    table = np.zeros((4, len(lines), len(hits)))
    for row, line in enumerate(lines):
        for place, hit in enumerate(hits):
            if place != line.place:
                follows = hit.linked_from == line.hit.chunk.id
                precedes = line.hit.linked_from == hit.chunk.id
                table[:, row, place] = (
                    follows and links[place] <= line.terms,
                    precedes and links[line.place] <= line.terms,
                    bool(subjects[place]) and subjects[place] <= line.terms,
                    not keys[place].isdisjoint(line.names),
                )
    trusted = (table * [hit.score for hit in hits]).max(axis=2)
    columns = dict(zip(("leads_on", "leads_here", "names_other", "shares"), trusted, strict=True))
    return {
        **columns,
        **{f"passage_{name}": _best_in_passage(v, places) for name, v in columns.items()},
        "is_linked": np.array([bool(hit.link) for hit in hits])[places],
        "new_names": np.array([len(line.names - asked) for line in lines]),
        "names_subject": np.array([subjects[line.place] <= line.terms for line in lines]),
        "subject_asked": np.array([own <= set(question.terms) for own in subjects])[places],
    }


def _subject_terms(chunk: Chunk) -> frozenset[str]:
    return frozenset(terms(" ".join(chunk.subjects[:1]).replace("_", " ")))


def _reading(
    question: Question, hits: Sequence[Hit], lines: list[Line], places: Array, reranker: Reranker
) -> dict[str, Array]:
    texts = [f"{line.hit.chunk.document.title}: {line.text}" for line in lines]
    asked = [hop_question(question, hit, hits) for hit in hits]
    hops = [(asked[line.place], text) for line, text in zip(lines, texts, strict=True)]
    whole = hops if len(question.parts) > 1 else [(question.text, text) for text in texts]
    pairs = list(dict.fromkeys([*whole, *hops]))
    logits = dict(zip(pairs, reranker.score(pairs).tolist(), strict=True))
    columns: dict[str, Array] = {}
    for name, among in (("read", whole), ("hop_read", hops)):
        scores = np.array([logits[pair] for pair in among])
        best = _best_in_passage(scores, places)
        columns |= {
            name: scores,
            f"{name}_rank": ranks(scores),
            f"{name}_behind_passage": scores - best,
            f"{name}_behind_all": scores - scores.max(),
            f"passage_{name}": best,
        }
    return columns
