"""Opens a run's record. A follow-up or a resumed run never sees more than its first question."""

from dataclasses import replace

from hopcite.core.errors import UsageError
from hopcite.core.reasoner import Turn
from hopcite.core.records import Scope
from hopcite.graphs.checkpoints import Record
from hopcite.store.protocol import Store

TURNS_KEPT = 6


def followed_up(store: Store, earlier: Record, question: str, scope: Scope) -> Record:
    scope = common_scope(store, earlier.scope, scope)
    history = [*earlier.history, earlier.turn][-TURNS_KEPT:]
    if not _same_documents(store, earlier.scope, scope):
        if not store.counts(scope).documents:
            raise UsageError(
                f"Answer {earlier.id} covered none of these documents. Ask without --follow-up."
            )
        history = [turn if _lies_in(store, turn, scope) else _unanswered(turn) for turn in history]
    turn, paths, pages = Turn(question=question), earlier.paths, earlier.pages
    return Record(scope=scope, turn=turn, history=history, paths=paths, pages=pages)


def resumed(store: Store, record: Record, question: str, scope: Scope) -> Record:
    if question and question != record.turn.question:
        raise UsageError(f"Run {record.id} is of another question. Repeat it, or drop --resume.")
    if not _same_documents(store, record.scope, common_scope(store, record.scope, scope)):
        raise UsageError(f"Run {record.id} covered other documents. Ask without --resume.")
    return record


def common_scope(store: Store, first: Scope, second: Scope) -> Scope:
    """The documents that are in both."""
    both = Scope(
        within=second.within if first.within is None else first.within,
        without=tuple(dict.fromkeys(first.without + second.without)),
        after=max(filter(None, [first.after, second.after]), default=None),
        before=min(filter(None, [first.before, second.before]), default=None),
        metadata=tuple(dict.fromkeys(first.metadata + second.metadata)),
    )
    if second.within in (None, both.within):
        return both
    places = set(second.within or ())
    keys = [doc.key for doc in store.documents(both) if not places.isdisjoint(doc.places)]
    return replace(both, within=tuple(sorted(keys)))


def _same_documents(store: Store, scope: Scope, part: Scope) -> bool:
    return scope == part or store.counts(scope).documents == store.counts(part).documents


def _lies_in(store: Store, turn: Turn, scope: Scope) -> bool:
    return len(store.chunks(turn.passage_ids, scope)) == len(turn.passage_ids)


def _unanswered(turn: Turn) -> Turn:
    return Turn(question=turn.question)
