"""Describes a set of quotes, for the scorers that judge whether it suffices."""

from collections.abc import Sequence

import numpy as np

from hopcite.core.text import terms
from hopcite.models.protocols import Reranker
from hopcite.tools.lines import Line
from hopcite.tools.profile import profile_of
from hopcite.tools.question import Array, Question
from hopcite.tools.scales import Features, share
from hopcite.tools.sentences import question_features
from hopcite.tools.wanted import wanted_by

_OF_ANSWER = (
    *("read", "hop_read", "standing", "depth", "settled", "settled_here", "trust"),
    *("own_related", "first_related", "last_related", "gives_wanted"),
)


def covered(question: Question, lines: Sequence[Line]) -> Array:
    """For each term of the question, whether a line or the label of its passage holds it."""
    sets = [line.terms | profile_of(line.hit.chunk).label for line in lines]
    holds: Array = question.held(sets).max(axis=0, initial=0)
    return holds


def describe_quotes(
    question: Question,
    lines: list[Line],
    features: Features,
    picked: list[int],
    chances: Array,
    answers: Array,
    reranker: Reranker,
) -> Features:
    quoted = [lines[at] for at in picked]
    hits = list({line.hit.chunk.id: line.hit for line in quoted}.values())
    weights, ordinary = question.weights, question.ordinary
    in_quotes = covered(question, quoted)
    passages = [frozenset(profile_of(hit.chunk).counts) for hit in hits]
    in_passages = question.held(passages).max(axis=0)
    seen = frozenset[str]().union(*passages)
    unnamed = [name.whole and not seen.issuperset(terms(name.text)) for name in question.names]
    text = " ".join(f"{line.hit.chunk.document.title}: {line.text}" for line in quoted)
    related = question.loosely_held([line.terms for line in quoted]).max(axis=0)
    wanted = wanted_by(question.text)
    trusts = sorted((hit.score for hit in hits), reverse=True)
    best = [max(chances[at] for at in picked if lines[at].hit is hit) for hit in hits]
    clauses = share(question.part_weights @ in_quotes, question.part_weights.sum(axis=1))
    whole: Features = {
        **question_features(question),
        **{f"trust_{at}": trust for at, trust in enumerate([*trusts, 0, 0][:3])},
        **{f"chance_{at}": c for at, c in enumerate([*sorted(best, reverse=True), 0, 0][:3])},
        "trust_sum": sum(trusts),
        "least_trust": trusts[-1],
        "chance_left": chances.sum() - chances[picked].sum(),
        "answer_best": answers[picked].max(),
        "answer_quoted": answers[picked].sum(),
        "answer_left": answers.sum() - answers[picked].sum(),
        "passages": len(hits),
        "hops_short": wanted.nesting - len(hits),
        "read_together": float(reranker.score([(question.text, text)])[0]),
        "coverage": share(in_quotes @ weights, weights.sum()),
        "ordinary_coverage": share(in_quotes @ ordinary, ordinary.sum()),
        "passage_coverage": share(in_passages @ weights, weights.sum()),
        "passage_ordinary": share(in_passages @ ordinary, ordinary.sum()),
        "related_coverage": share(related @ ordinary, ordinary.sum()),
        "least_clause": clauses.min(),
        "rarest_lacking": (weights * (1 - in_passages)).max(initial=0),
        "name_lacking": (question.name_weights * unnamed).max(initial=0),
        "names_lacking": sum(unnamed),
    }
    likeliest = picked[int(answers[picked].argmax())]
    for name in _OF_ANSWER:
        whole[f"answer_{name}"] = np.asarray(features[name])[likeliest]
    for name in (
        "read",
        "hop_read",
        "standing",
        "settled",
        "leads_on",
        "names_other",
        "shares",
        "gives_wanted",
    ):
        column = np.asarray(features[name])[picked]
        whole |= {f"best_{name}": column.max(), f"last_{name}": column[-1]}
    whole["least_passage_read"] = np.asarray(features["passage_standing"])[picked].min()
    is_asked = np.asarray(features["subject_asked"])
    whole["subjects_asked"] = len({lines[at].place for at in picked if is_asked[at]})
    return whole
