"""What one job may spend on paid calls, and what it has spent."""

import contextvars
import math
import queue
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from hopcite.core.errors import ModelError
from hopcite.core.types import Usage

Result = TypeVar("Result")

POLL_SECONDS = 0.1  # how soon a waiting caller notices that it was cancelled
ATTEMPTS = 4
FIRST_BACKOFF_SECONDS = 1.0
LONGEST_BACKOFF_SECONDS = 60.0
UNBUDGETED_TIMEOUT_SECONDS = 300.0


class StoppedError(ModelError):
    """The job cannot go on for now; what it has found so far stands."""


class TransientError(StoppedError):
    """A failure that another attempt may not meet."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Budget:
    def __init__(
        self,
        max_seconds: float = math.inf,
        max_cost: float = math.inf,
        cancelled: threading.Event | None = None,
    ) -> None:
        self.max_seconds = max_seconds
        self.max_cost = max_cost
        self.cancelled = cancelled or threading.Event()
        self._started = time.monotonic()
        self._spent = Usage()
        self._lock = threading.Lock()

    @property
    def usage(self) -> Usage:
        return self._spent.model_copy(update={"seconds": time.monotonic() - self._started})

    @property
    def seconds_left(self) -> float:
        return self.max_seconds - (time.monotonic() - self._started)

    @property
    def timeout(self) -> float:
        """How long a server may stay silent."""
        left = self.seconds_left
        return max(left, POLL_SECONDS) if left < 86_400 else UNBUDGETED_TIMEOUT_SECONDS

    @property
    def dollars_left(self) -> float:
        return self.max_cost - self._spent.dollars

    def charge(self, input_tokens: int, output_tokens: int, dollars: float, calls: int = 1) -> None:
        with self._lock:
            self._spent.calls += calls
            self._spent.input_tokens += input_tokens
            self._spent.output_tokens += output_tokens
            self._spent.dollars += dollars

    def check(self) -> None:
        if self.cancelled.is_set():
            raise StoppedError("The run was cancelled.")
        if self.seconds_left <= 0:
            raise StoppedError(f"The limit of {round(self.max_seconds, 2):g} seconds was reached.")

    def afford(self, dollars: float) -> None:
        self.check()
        if dollars > self.dollars_left:
            raise StoppedError(f"The cost limit of ${self.max_cost:g} was reached.")

    def attempt(self, call: Callable[[], Result]) -> Result:
        """The one retry layer. It never waits for longer than the job has left."""
        from tenacity import RetryCallState, Retrying, retry_if_exception_type

        def backoff(state: RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            if isinstance(error, TransientError) and error.retry_after is not None:
                return error.retry_after
            return math.ldexp(
                FIRST_BACKOFF_SECONDS * random.uniform(0.35, 0.5), state.attempt_number
            )

        def give_up(state: RetryCallState) -> bool:
            longest = min(LONGEST_BACKOFF_SECONDS, self.seconds_left)
            return state.attempt_number >= ATTEMPTS or state.upcoming_sleep > longest

        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=backoff,
            stop=give_up,
            sleep=self._sleep,
            reraise=True,
        )
        result: Result = retrying(self._wait_for, call)
        return result

    def _sleep(self, seconds: float) -> None:
        self.cancelled.wait(seconds)

    def _wait_for(self, call: Callable[[], Result]) -> Result:
        """The result of `call`, which is left behind if time runs out or the job is cancelled."""
        self.check()
        outcome: queue.SimpleQueue[tuple[Result] | Exception] = queue.SimpleQueue()

        def work() -> None:
            try:
                outcome.put((call(),))
            except Exception as error:
                outcome.put(error)

        # A daemon, unlike an executor's thread, does not hold up the exit of the process.
        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
        while True:
            try:
                result = outcome.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self.check()
                continue
            if isinstance(result, Exception):
                self.check()  # a time-out at the deadline is the limit's doing
                raise result
            return result[0]
