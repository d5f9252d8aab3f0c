"""Runs blocking work in a thread, and hands its events to a coroutine."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hopcite.core.events import Event, Listener

Result = TypeVar("Result")
Work = Callable[[Listener, threading.Event], Result]

_workers = ThreadPoolExecutor(32, "hopcite-call")


async def events_then_result(work: Work[Result]) -> AsyncGenerator[Event | Result, None]:
    """If the consumer goes away, `work`'s flag is set, and it is interrupted at its next event."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[Event | None] = asyncio.Queue()
    abandoned = threading.Event()

    def listener(event: Event) -> None:
        if abandoned.is_set():
            raise asyncio.CancelledError
        loop.call_soon_threadsafe(queue.put_nowait, event)

    result = loop.run_in_executor(_workers, work, listener, abandoned)
    result.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while event := await queue.get():
            yield event
        yield result.result()
    finally:
        abandoned.set()
        result.cancel()
