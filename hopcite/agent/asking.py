"""Researcher's `ask`, in its plain, awaited, streamed and subgraph forms."""

import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any


from hopcite.agent.conversation import followed_up
from hopcite.agent.indexing import Indexing
from hopcite.agent.parts import PathLike
from hopcite.agent.searching import Day, Globs, Where, checked_question
from hopcite.core.events import Event, Finished, Listener, ignore
from hopcite.core.reasoner import Turn
from hopcite.core.records import EVERYTHING, Scope
from hopcite.core.types import Answer
from hopcite.graphs.checkpoints import Checkpoints, Record
from hopcite.models.chat_budget import Budget
from hopcite.tools.scope import narrow

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


class Asking(Indexing):
    def ask(
        self,
        question: str = "",
        paths: PathLike | Sequence[PathLike] | None = None,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
        model: "str | BaseChatModel | None" = None,
        web: bool = False,
        max_hops: int | None = None,
        max_seconds: float | None = None,
        max_cost: float | None = None,
        follow_up: str | None = None,
        resume: str | None = None,
        listener: Listener = ignore,
        cancelled: threading.Event | None = None,
    ) -> Answer:
        from hopcite.agent.extractive import ExtractiveReasoner
        from hopcite.graphs import research
        from hopcite.graphs.run import Run

        question = checked_question(question)
        if paths:
            scope, _ = self.sync_for(question, paths, listener)
        self.require_documents()
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        reasoner = ExtractiveReasoner(self.retriever)
        checkpoints = self._once("checkpoints", lambda: Checkpoints(self.settings, self.index))
        record = Record(scope=scope, turn=Turn(question=question))
        if follow_up:
            record = followed_up(self.store, checkpoints.load(follow_up), question, scope)
        return research.answer(
            Run(
                record,
                checkpoints,
                self.store,
                self.retriever,
                None,
                reasoner,
                reasoner,
                "none",
                Budget(),
                max_hops or 4,
                self.coverage(record.scope),
                listener,
            )
        )

    async def aask(self, *args: Any, **options: Any) -> Answer:
        import asyncio

        return await asyncio.to_thread(self.ask, *args, **options)

    def stream(self, *args: Any, **options: Any) -> Iterator[Event]:
        events: list[Event] = []
        answer = self.ask(*args, **options, listener=events.append)
        yield from [*events, Finished(answer=answer)]
