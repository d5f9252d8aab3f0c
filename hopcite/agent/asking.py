"""Researcher's `ask`, in its plain, awaited, streamed and subgraph forms."""

import datetime
import queue
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from hopcite.agent.conversation import common_scope, followed_up, resumed
from hopcite.agent.indexing import Indexing, Paths, listed
from hopcite.agent.searching import Day, Globs, Where, checked_question
from hopcite.core.errors import UsageError
from hopcite.core.events import Event, Finished, Listener, Notice, ignore
from hopcite.core.reasoner import Turn
from hopcite.core.records import EVERYTHING, Scope
from hopcite.core.settings import Settings
from hopcite.core.types import Answer
from hopcite.graphs.checkpoints import Checkpoints, Record, new_id
from hopcite.models.chat import Chat, Role, open_chat
from hopcite.models.chat_budget import Budget
from hopcite.models.chat_langchain import tracing
from hopcite.tools.scope import narrow

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from hopcite.graphs.research import Graph
    from hopcite.graphs.run import Run

    ModelChoice = str | BaseChatModel | None

OPEN_SUBGRAPH_RUNS = 256


class Asking(Indexing):
    def ask(
        self,
        question: str = "",
        paths: Paths | None = None,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
        model: "ModelChoice" = None,
        web: bool = False,
        max_hops: int | None = None,
        max_seconds: float | None = None,
        max_cost: float | None = None,
        follow_up: str | Answer | None = None,
        resume: str | None = None,
        listener: Listener = ignore,
        cancelled: threading.Event | None = None,
    ) -> Answer:
        """Answer from the index or, given `paths`, sync those and answer from them alone.

        `follow_up` and `resume` take the id of an earlier answer. Reaching a limit, or setting
        `cancelled`, gives a `partial` answer with the evidence found so far.
        """
        question = checked_question(question) if question or not resume else ""
        if follow_up and resume:
            raise UsageError("Give --follow-up or --resume, not both.")
        limits = self._limits(max_hops=max_hops, max_seconds=max_seconds, max_cost=max_cost)
        self.check_services(model, web)
        warnings = []
        paths = None if paths is None else listed(paths)
        if paths:
            synced, report = self.sync_text(paths, listener, lambda: self._warm_up(model))
            scope, warnings = common_scope(self.store, synced, scope), report.warnings
        if not web:
            self.require_documents()
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        is_filtered = scope.after or scope.before or scope.metadata
        if is_filtered and not web and not self.store.counts(scope).documents:
            raise UsageError(
                "No document has those dates or metadata. Undated documents match no date."
            )
        if resume:
            record = resumed(self.store, self._checkpoints.load(resume), question, scope)
        elif follow_up:
            earlier = follow_up.id if isinstance(follow_up, Answer) else follow_up
            record = followed_up(self.store, self._checkpoints.load(earlier), question, scope)
        else:
            record = Record(scope=scope, turn=Turn(question=question))
        if paths:
            self.embed_for(record.turn.question, record.scope, listener)

        self._warm_up(model)
        from hopcite.graphs.research import answer

        run = self._open_run(record, model, web, limits, listener, cancelled)
        run.warnings += [*warnings, *self._undated(record.scope)]
        with tracing(self.settings.tracing):
            result = answer(run)
        cited = () if paths else dict.fromkeys(c.path for c in result.citations if c.path)
        result.warnings += [
            f"{PurePath(path).name} has changed since it was indexed. Ingest it, and ask again."
            for path in cited
            if self._state(path) == "changed"
        ]
        return result

    async def aask(self, *args: Any, **options: Any) -> Answer:
        """`ask`, awaited. Cancelling the task stops the run."""
        import asyncio

        cancelled = options.setdefault("cancelled", threading.Event())
        try:
            return await asyncio.to_thread(Asking.ask, self, *args, **options)
        except asyncio.CancelledError:
            cancelled.set()
            raise

    def stream(self, *args: Any, **options: Any) -> Iterator[Event]:
        """The events of `ask`, ending with `Finished`. Closing the iterator stops the run."""
        events: queue.SimpleQueue[Event | BaseException] = queue.SimpleQueue()
        cancelled = options.setdefault("cancelled", threading.Event())

        def work() -> None:
            try:
                events.put(Finished(answer=self.ask(*args, **options, listener=events.put)))
            except BaseException as error:
                events.put(error)

        threading.Thread(target=work, daemon=True).start()
        event = None
        try:
            while not isinstance(event, Finished):
                if isinstance(event := events.get(), BaseException):
                    raise event
                yield event
        finally:
            if not isinstance(event, Finished):
                cancelled.set()

    def as_graph(
        self,
        *,
        only: Globs = None,
        scope: Scope = EVERYTHING,
        model: "ModelChoice" = None,
        web: bool = False,
    ) -> "Graph":
        """The compiled graph, to invoke or to add as a node: {"question"} in, {"answer"} out."""
        from hopcite.graphs.research import build_graph, step_limit
        from hopcite.graphs.state import Question

        self.check_services(model, web)

        @lru_cache(maxsize=OPEN_SUBGRAPH_RUNS)
        def run_of(question: str, run_id: str) -> "Run":
            if not web:
                self.require_documents()
            turn = Turn(question=checked_question(question))
            record = Record(id=run_id, scope=narrow(self.store, scope, only=only), turn=turn)
            return self._open_run(record, model, web, self.settings, ignore, None)

        graph = build_graph(lambda s: run_of(s["question"], s.get("run_id") or new_id()), Question)
        return graph.with_config(step_limit(self.settings.max_hops))

    def chat(
        self, role: Role = "strong", model: "ModelChoice" = None, budget: Budget | None = None
    ) -> Chat | None:
        """The language model that `ask` would use in this role; None if it would use none."""
        if isinstance(model, str):
            return open_chat(self.settings.model_copy(update={"model": model}), None, role, budget)
        return open_chat(self.settings, self.chat_model if model is None else model, role, budget)

    def model_name(self, model: "ModelChoice" = None) -> str:
        chat = self.chat(model=model)
        return chat.name if chat else "none"

    @property
    def _checkpoints(self) -> Checkpoints:
        return self._once("checkpoints", lambda: Checkpoints(self.settings, self.index))

    def _undated(self, scope: Scope) -> list[str]:
        if not (scope.after or scope.before):
            return []
        anytime = replace(scope, after=None, before=None)
        dated = self.store.counts(replace(anytime, after=datetime.date.min)).documents
        undated = self.store.counts(anytime).documents - dated
        return [f"Undated documents were left out: {undated:,}."] if undated else []

    def _warm_up(self, model: "ModelChoice") -> None:
        """The models load in the background while LangGraph is imported."""
        from hopcite.models.transformer import preload

        preload(self.embedder)
        if not self.chat(model=model):
            preload(self.reranker)
        import hopcite.graphs.research  # noqa: F401

    def _limits(self, **given: float | None) -> Settings:
        chosen = {name: value for name, value in given.items() if value is not None}
        try:
            return Settings(**{**dict(self.settings), **chosen}) if chosen else self.settings
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{first['loc'][0]}: {first['msg']}.") from None

    def check_services(self, model: "ModelChoice", web: bool) -> None:
        """Refuses a missing key before any time goes into reading files."""
        self.chat(model=model)
        if web:
            from hopcite.tools.web import tavily_key

            tavily_key()

    def _open_run(
        self,
        record: Record,
        model: "ModelChoice",
        web: bool,
        limits: Settings,
        listener: Listener,
        cancelled: threading.Event | None,
    ) -> "Run":
        from hopcite.agent.extractive import ExtractiveReasoner
        from hopcite.graphs.run import Run

        budget = Budget(limits.max_seconds, limits.max_cost, cancelled)
        retriever = self.retriever
        extractive = ExtractiveReasoner(retriever)
        run = Run(
            record=record,
            checkpoints=self._checkpoints,
            store=self.store,
            retriever=retriever,
            reasoner=extractive,
            fallback=extractive,
            budget=budget,
            max_hops=limits.max_hops,
            coverage=self.coverage(record.scope),
            listener=listener,
        )
        if web:
            from hopcite.tools.web import Web, tavily_key

            url = self.settings.tavily_url
            run.web = Web(tavily_key(), url, retriever, budget, record.paid, record.pages)
        strong, cheap = self.chat("strong", model, budget), self.chat("cheap", model, budget)
        if strong and cheap:
            from hopcite.agent.language.reasoner import LanguageReasoner

            for chat in (strong, cheap):
                chat.paid, chat.on_paid = record.paid, run.save
            run.reasoner = LanguageReasoner(strong, cheap, retriever, extractive)
            run.model = strong.name
            listener(Notice(text=_announcement(strong, record.id)))
        return run


def _announcement(chat: Chat, run_id: str) -> str:
    unpriced = "" if chat.backend.price else " Its price is unknown, so no cost limit applies."
    return (
        f"Using {chat.name}: the question, file names and retrieved passages go to "
        f"{chat.backend.destination}.{unpriced} Run {run_id}."
    )
