"""Researcher's `review`: the same questions, put to every document in a scope."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hopcite.agent.conversation import common_scope
from hopcite.agent.indexing import Paths, listed
from hopcite.agent.reading import Reading, scope_of
from hopcite.agent.review_plan import describe_plan
from hopcite.agent.review_run import Cell, ReviewRun
from hopcite.agent.searching import Day, Globs, Where, checked_question
from hopcite.core.errors import UsageError
from hopcite.core.events import Confirm, Listener, Notice, ignore
from hopcite.core.records import EVERYTHING, Document, Scope
from hopcite.core.reports import Review, ReviewRow
from hopcite.core.types import Answer
from hopcite.tools.scope import narrow

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

MAX_CELLS = 20_000
DEFAULT_TOTAL_COST = 10.0


class Reviewing(Reading):
    def review(
        self,
        questions: str | Sequence[str],
        paths: Paths | None = None,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
        model: "str | BaseChatModel | None" = None,
        max_cost: float = DEFAULT_TOTAL_COST,
        resume: Review | None = None,
        confirm: Confirm | None = None,
        listener: Listener = ignore,
    ) -> Review:
        """A row for each document, and in each cell a cited answer or `not_found`.

        A language model is used only if it is named in this call or `confirm` says yes. `max_cost`
        is for the whole review. On an interrupt, or at that limit, the cells so far come back with
        `stopped` set; pass that review as `resume` to fill in the rest.
        """
        started = time.monotonic()
        given = [questions] if isinstance(questions, str) else questions
        asked = list(dict.fromkeys(map(checked_question, given)))
        if not asked:
            raise UsageError("There is no question. Say what to ask of each document.")
        if not max_cost >= 0:
            raise UsageError(f"max_cost must be zero or more, not {max_cost}.")
        chat = self.chat(model=model)
        if paths:
            locations = listed(paths)
            for warning in self.ingest(locations, listener=listener).warnings:
                listener(Notice(text=warning))
            scope = common_scope(self.store, scope_of(locations), scope)
        else:
            self.require_documents()
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        review = Review(questions=asked, rows=[], model=chat.name if chat else "none")
        cells = self._lay_out(review, scope, resume)
        if chat and cells:
            plan = describe_plan(cells, chat.backend, max_cost)
            if model is not None:
                listener(Notice(text=plan))
            elif not (confirm and confirm(f"{plan}\nGo ahead?")):
                raise UsageError(
                    f"A review sends text from every document in scope to {review.model}. To "
                    "allow that, name the model (--model, or model=). The name none sends nothing."
                )

        def ask(cell: Cell, dollars: float, cancelled: threading.Event) -> Answer:
            return self.ask(
                asked[cell.column],
                scope=cell.scope,
                model=model,
                max_cost=dollars,
                cancelled=cancelled,
                listener=ignore,
            )

        ReviewRun(review, ask, max_cost, self.settings.max_cost, listener).fill(cells)
        review.usage.seconds = time.monotonic() - started
        return review

    def _lay_out(self, review: Review, scope: Scope, earlier: Review | None) -> list[Cell]:
        """Adds the rows, with the answers that still hold, and lists the cells left to fill."""
        documents = sorted(self.store.documents(scope), key=lambda document: document.key)
        if (count := len(documents) * len(review.questions)) > MAX_CELLS:
            raise UsageError(f"A review holds {MAX_CELLS:,} cells, not {count:,}. Narrow it.")
        problems = {file.source: file.reason for file in self.coverage(scope).unread}
        kept = _answers_of(earlier) if earlier and earlier.model == review.model else {}
        cells = []
        for document, alone in zip(documents, self._each_alone(documents), strict=True):
            answers = [kept.get((document.source, document.digest, q)) for q in review.questions]
            row = ReviewRow(
                source=document.source,
                digest=document.digest,
                note=problems.get(document.path, ""),
                answers=answers,
            )
            review.rows.append(row)
            cells += [
                Cell(row, column, alone, document.chunk_count)
                for column, answer in enumerate(answers)
                if not answer
            ]
        with_text = {d.path for d in self.store.documents(Scope(within=tuple(problems)))}
        review.rows += [
            ReviewRow(source=path, unread=reason, answers=[None] * len(review.questions))
            for path, reason in problems.items()
            if path not in with_text
        ]
        if not review.rows:
            raise UsageError("No document is in that scope. Check the paths, dates and metadata.")
        return cells

    def _each_alone(self, documents: list[Document]) -> list[Scope]:
        """A message's key is its file's path, which would also select its attachments."""
        inside: dict[str, list[str]] = defaultdict(list)
        for other in self.store.documents(Scope(within=tuple(d.key for d in documents))):
            if other.key != other.path:
                inside[other.path].append(other.key)
        return [Scope(within=(d.key,), without=tuple(inside.get(d.key, ()))) for d in documents]


def _answers_of(review: Review) -> dict[tuple[str, str, str], Answer]:
    return {
        (row.source, row.digest, question): answer
        for row in review.rows
        for question, answer in zip(review.questions, row.answers, strict=False)
        if answer and not answer.stopped
    }
