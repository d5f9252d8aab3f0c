"""Fills a review's cells, a few at a time, within one budget."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from hopcite.core.errors import HopciteError
from hopcite.core.events import Listener, Notice, Progress
from hopcite.core.records import Scope
from hopcite.core.reports import Review, ReviewRow
from hopcite.core.types import Answer

AT_ONCE = 4
MAX_CUT_IN_A_ROW = 3  # then the fault lies with the service, not with a document


class Cell(NamedTuple):
    row: ReviewRow
    column: int
    scope: Scope
    passages: int


@dataclass
class ReviewRun:
    review: Review
    ask: Callable[[Cell, float, threading.Event], Answer]
    total_cost: float
    cell_cost: float
    listener: Listener
    _running: dict[Future[None], float] = field(default_factory=dict)  # the dollars each may spend
    _cut_in_a_row: int = 0
    _cancelled: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def fill(self, cells: list[Cell]) -> None:
        try:
            with ThreadPoolExecutor(AT_ONCE, "hopcite-review") as pool:
                try:
                    self._work_through(deque(cells), pool)
                except KeyboardInterrupt:
                    self.review.stopped = "Interrupted."
                    self.listener(
                        Notice(text="Finishing the cells in hand. Interrupt to drop them.")
                    )
        except KeyboardInterrupt:
            self._cancelled.set()
        except HopciteError as error:
            if not any(any(row.answers) for row in self.review.rows):
                raise
            self.review.stopped = str(error)
        answers = [cell.row.answers[cell.column] for cell in cells]
        reasons = [answer.stopped if answer else "Interrupted." for answer in answers]
        reason = next(filter(None, reasons), "")
        self.review.stopped = reason and (self.review.stopped or reason)

    def _work_through(self, waiting: deque[Cell], pool: ThreadPoolExecutor) -> None:
        total = len(waiting)
        while True:
            done = total - len(waiting) - len(self._running)
            self.listener(Progress(stage="reviewing", done=done, total=total))
            while waiting and not self.review.stopped and (dollars := self._share()) is not None:
                self._running[pool.submit(self._answer, waiting.popleft(), dollars)] = dollars
            if not self._running:
                return
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                del self._running[future]
                future.result()

    def _share(self) -> float | None:
        """What the next cell may spend; None if it must wait for those that are running."""
        if len(self._running) >= AT_ONCE:
            return None
        if self.review.model == "none":
            return self.cell_cost
        free = self.total_cost - self.review.usage.dollars - sum(self._running.values())
        if free >= self.cell_cost:
            return self.cell_cost
        return None if self._running else max(free, 0)

    def _answer(self, cell: Cell, dollars: float) -> None:
        answer = self.ask(cell, dollars, self._cancelled)
        with self._lock:
            usage = self.review.usage
            for name in ("calls", "input_tokens", "output_tokens", "dollars"):
                setattr(usage, name, getattr(usage, name) + getattr(answer.usage, name))
            cell.row.answers[cell.column] = answer
            self._cut_in_a_row = self._cut_in_a_row + 1 if answer.stopped else 0
            if answer.stopped and dollars < self.cell_cost:
                self.review.stopped = f"The review's limit of ${self.total_cost:.2f} was reached."
            elif self._cut_in_a_row >= MAX_CUT_IN_A_ROW:
                self.review.stopped = answer.stopped
