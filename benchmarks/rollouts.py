"""Runs chain search on labelled questions, and keeps what its scorer was shown."""

import zlib
from dataclasses import dataclass

import numpy as np

from benchmarks.sets import SETS
from benchmarks.situations import document_keys
from hopcite.core.records import EVERYTHING, Hit
from hopcite.core.types import Passage
from hopcite.evaluation.metrics import contains
from hopcite.tools.chain import Chain, Method
from hopcite.tools.scorer import as_matrix

HARD_NEGATIVES, EASY_NEGATIVES = 14, 8
FINISHED_SHARE = 0.3  # of the steps after all the gold is found, the share kept


@dataclass
class Examples:
    names: list[str]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def joined(parts):
    columns = ([getattr(part, name) for part in parts] for name in ("rows", "labels", "weights"))
    return Examples(parts[0].names, *map(np.concatenate, columns))


def untrained(features):
    """Starts the first round off: the best of the words left and the strongest link."""
    score = features["rest_hybrid"] + np.maximum(features["about_of_strongest"], 0)
    return 1 / (1 + np.exp(1 - 2 * score))


def roll_out(case, retriever, scorer, seed):
    """A candidate is right if it holds gold that no chosen passage has."""
    question, k = case.question, SETS[case.set_name].k
    random = np.random.default_rng([seed, zlib.crc32(question.id.encode())])
    chain = Chain(question.question, EVERYTHING, retriever.store, retriever.embedder, Method())
    targets = [_carrier(gold, case, retriever.store) for gold in question.gold]
    holds, parts = [], []

    def recording(features):
        for chunk in chain.pool.chunks[len(holds) :]:
            sourced = any(gold.is_from(chunk.document.source) for gold in question.gold)
            passage = sourced and Passage.of(Hit(chunk, 0.0))
            holds.append([sourced and gold.is_in(passage) for gold in targets])
        gold, scores = np.array(holds), scorer(features)
        lacking = ~gold[chain.chosen.places].any(axis=0)
        share = 1 if lacking.any() else FINISHED_SHARE
        if random.random() < share:
            labels = gold[:, lacking].any(axis=1)
            parts.append(_sampled(features, labels, scores, chain.chosen.places, random, share))
        return scores

    chain.run(recording, 3 if case.derived else k)
    return joined(parts)


def _carrier(gold, case, store):
    """Of a gold paragraph that was cut in several, the passage with an answer or the next name."""
    if gold.quote or gold.page or gold.chunk:
        return gold
    keys = document_keys(store)
    revisions = store.revisions([keys[item.doc] for item in case.question.gold])
    [chunks] = {
        r.document.key: r.chunks for r in revisions if r.document.source == gold.doc
    }.values()
    titles = [
        r.document.title.partition(" (")[0] for r in revisions if r.document.source != gold.doc
    ]
    wanted = [*case.question.answers, *(case.step_answers or titles)]
    best = max(chunks, key=lambda chunk: sum(contains(chunk.text, [text]) for text in wanted))
    return gold.model_copy(update={"chunk": best.id})


def _sampled(features, labels, scores, chosen, random, share):
    """Every right candidate, the likeliest wrong ones, and a few that stand for the others."""
    wrong = [at for at in np.argsort(-scores) if not labels[at] and at not in chosen]
    hard, easy = wrong[:HARD_NEGATIVES], wrong[HARD_NEGATIVES:]
    drawn = random.permutation(easy)[:EASY_NEGATIVES]
    kept = np.array([*np.flatnonzero(labels), *hard, *drawn], int)
    weights = np.full(len(kept), 1 / share, np.float32)
    weights[len(kept) - len(drawn) :] *= len(easy) / max(len(drawn), 1)
    names = list(features)
    return Examples(names, as_matrix(features, names).T[kept], labels[kept], weights)
