"""Scopes in which a question can, or cannot, be answered."""

import random
from functools import cache

from benchmarks.sets import SETS
from hopcite.core.records import EVERYTHING, Scope
from hopcite.evaluation.metrics import contains

WHOLE, NO_GOLD, NO_LAST_HOP, FEW, FEW_WRONG = "whole", "no gold", "no last hop", "few", "few wrong"
ANSWERABLE = (WHOLE, FEW)


@cache
def document_keys(store):
    return {document.source: document.key for document in store.documents(EVERYTHING)}


def scope_for(case, situation, store):
    """FEW and FEW_WRONG stand for a small folder, with and without the gold documents."""
    if situation == WHOLE:
        return EVERYTHING
    keys = document_keys(store)
    gold = list(dict.fromkeys(keys[item.doc] for item in case.question.gold))
    if situation == NO_GOLD:
        return Scope(without=tuple(gold))
    if situation == NO_LAST_HOP:
        return Scope(without=(_last_hop(case, gold, store),))
    draw = random.Random(case.question.id)
    others = set(draw.sample(sorted(keys.values()), draw.choice([1, 1, 3, 10, 30]))) - set(gold)
    return Scope(within=tuple(sorted(others | set(gold if situation == FEW else ()))))


def _last_hop(case, gold, store):
    """MuSiQue lists it last. Elsewhere it is the last document that holds the answer."""
    if SETS[case.set_name].family != "musique":
        for document, chunks in reversed(store.revisions(gold)):
            if any(contains(chunk.text, case.question.answers) for chunk in chunks):
                return document.key
    return gold[-1]
