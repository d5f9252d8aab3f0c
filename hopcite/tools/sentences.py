"""Describes the lines of the passages found, for the scorers that pick those to quote."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hopcite.core.records import Hit
from hopcite.core.text import terms
from hopcite.models.protocols import Reranker
from hopcite.tools.lines import Line, lines_of
from hopcite.tools.profile import profile_of
from hopcite.tools.question import Array, Question
from hopcite.tools.rows import other_rows
from hopcite.tools.scales import Features, ranks, share
from hopcite.tools.trails import Step, first_steps, later_steps
from hopcite.tools.wanted import wanted_by

PASSAGES_READ = 10
LINES_READ = 18  # by the reranker, before their names are followed
UNREAD = -12.0  # below any score of the reranker


def describe_lines(
    question: Question, hits: Sequence[Hit], reranker: Reranker
) -> tuple[list[Step], Features]:
    """The lines that were worth the reranker's time, each by its best trail, and their features."""
    hits = sorted(hits, key=lambda hit: -hit.score)[:PASSAGES_READ]
    unasked = [other_rows(question, hit.chunk) for hit in hits]
    lines = [line for line in lines_of(hits) if line.at not in unasked[line.place]]
    wanted = wanted_by(question.text)
    lines = [line for line in lines if not line.is_idle(wanted)]
    if not lines:
        return [], {}
    places = np.array([line.place for line in lines])
    columns = _wording(question, hits, lines, places) | _linking(question, hits, lines, places)
    likeliest = np.argsort(-_promise(columns), kind="stable")[:LINES_READ]
    firsts = first_steps(question, [lines[at] for at in likeliest], reranker)
    laters = later_steps(question, firsts, lines, reranker)
    best = {step.line: step for step in sorted([*firsts, *laters], key=lambda step: step.standing)}
    kept = [at for at, line in enumerate(lines) if line in best]
    steps = [best[lines[at]] for at in kept]
    return steps, {
        **{name: column[kept] for name, column in columns.items()},
        **_reading(question, steps, firsts, laters, places[kept]),
        **question_features(question),
    }


def _promise(columns: dict[str, Array]) -> Array:
    promise: Array = (0.05 + columns["trust"]) * (
        0.2
        + columns["own_coverage"]
        + columns["coverage_of_best"]
        + 3 * columns["related"] ** 2
        + columns["own_related"]
        + np.sign(columns["leads_on"])
        + 0.5 * (columns["position"] == 0)
        + 0.2 * columns["gives_wanted"]
    )
    return promise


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
    ordinary = question.ordinary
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
    subjects = [profile_of(hit.chunk).subject_terms for hit in hits]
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


def _reading(
    question: Question, steps: list[Step], firsts: list[Step], laters: list[Step], places: Array
) -> dict[str, Array]:
    def best(scores: list[tuple[Line, float]]) -> Array:
        by_line = dict(sorted(scores, key=lambda pair: pair[1]))
        return np.array([by_line.get(step.line, UNREAD) for step in steps])

    columns: dict[str, Array] = {}
    for name, scores in {
        "read": best([(step.line, step.read) for step in firsts]),
        "hop_read": best([(step.line, step.read) for step in laters]),
        "standing": np.array([step.standing for step in steps]),
        "last_read": np.array([step.read for step in steps]),
        "hop_standing": best([(step.line, step.standing) for step in laters]),
        "onward": best([(o.line, step.standing) for step in laters for o in step.trail[:-1]]),
    }.items():
        in_passage = _best_in_passage(scores, places)
        columns |= {
            name: scores,
            f"{name}_rank": ranks(scores),
            f"{name}_behind_passage": scores - in_passage,
            f"{name}_behind_all": scores - scores.max(),
            f"passage_{name}": in_passage,
        }
    ordinary = question.ordinary

    def settled(among: list[Step]) -> Array:
        return share(
            question.loosely_held([step.said for step in among]) @ ordinary, ordinary.sum()
        )

    origins = [step.origin or step for step in steps]
    so_far = settled(steps)
    return columns | {
        "depth": np.array([len(step.trail) for step in steps]),
        "origin_standing": np.array([origin.standing for origin in origins]),
        "settled": so_far,
        "settled_here": so_far - settled(origins),
        "settled_of_best": so_far - settled([*firsts, *laters]).max(),
    }
