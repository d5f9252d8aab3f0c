"""The program that a worker process runs: pickled jobs in, pickled outcomes out."""

import contextlib
import ctypes
import gc
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

MAX_MEMORY = 4 * 2**30
_PR_SET_PDEATHSIG = 1


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a parser prints must not get into the replies
    _limit_self()
    gc.set_threshold(100_000)  # parsing makes many objects and few cycles
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    from hopcite.core.errors import HopciteError
    from hopcite.ingest.parsing import parse_file, records_of

    embedder = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    _send(replies, "ready")
    while True:
        job, held = requests.get()
        parsed = parse_file(job)
        try:
            _send(replies, list(records_of(parsed, job, held, embedder) if embedder else parsed))
        except HopciteError as error:
            _send(replies, error)


def _send(replies: BinaryIO, message: object) -> None:
    replies.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    replies.flush()


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent goes, however it goes."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _limit_self() -> None:
    if sys.platform == "linux":
        import resource

        # Works even while a parser that has hung keeps other threads from running.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the document
        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


if __name__ == "__main__":
    serve()
