"""What one job may spend on paid calls, and what it has spent."""

import contextvars
import math
import queue
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from hopcite.core.errors import ModelError
from hopcite.core.types import Usage

Result = TypeVar("Result")

POLL_SECONDS = 0.1  # how soon a waiting caller notices that it was cancelled


class StoppedError(ModelError):
    """The job cannot go on for now; what it has found so far stands."""


class Budget:
    def __init__(self, max_seconds: float = math.inf, max_cost: float = math.inf) -> None:
        self.max_seconds = max_seconds
        self.max_cost = max_cost
        self.cancelled = threading.Event()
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
            raise StoppedError(f"The limit of {self.max_seconds:g} seconds was reached.")

    def sleep(self, seconds: float) -> None:
        self.cancelled.wait(min(seconds, self.seconds_left))
        self.check()

    def wait_for(self, call: Callable[[], Result]) -> Result:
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
                raise result
            return result[0]
