"""Reads files in worker processes, so that a parser that hangs or crashes costs one file.

multiprocessing would import the caller's script again, and cannot end a single task.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import HopciteError
from hopcite.core.machine import cores, has_ocr
from hopcite.ingest.parsing import Failure, Held, Job, Outcome, parse_file, records_of
from hopcite.ingest.readers.registry import is_readable, needs_isolation
from hopcite.models.embedders import LocalEmbedder
from hopcite.models.protocols import Embedder

BASE_SECONDS = 60.0
SECONDS_PER_MB = 60.0
OCR_ALLOWANCE = 5
LARGE_TEXT_BYTES = 1_000_000
COMMAND = [sys.executable, "-P", "-m", "hopcite.ingest.worker"]


def time_limit(size: int) -> float:
    return BASE_SECONDS + SECONDS_PER_MB * size / 1e6 * (OCR_ALLOWANCE if has_ocr() else 1)


def needs_worker(job: Job) -> bool:
    """Large text gets a worker's limits too, unless it is read a line at a time."""
    path = Path(job.location)
    whole = is_readable(path) and path.suffix.lower() not in (".jsonl", ".ndjson")
    return needs_isolation(path) or (whole and job.size > LARGE_TEXT_BYTES)


def read_safely(job: Job) -> Iterable[ParsedDocument | Failure]:
    """Reads one file, in a worker of its own if it needs one."""
    if not needs_worker(job):
        return parse_file(job)
    with contextlib.closing(_Worker(None)) as worker:
        return worker.read(job, {})


class Pool:
    """Starts on `jobs` at once, biggest first; iterate for their outcomes as they finish."""

    def __init__(self, jobs: Sequence[Job], held: Callable[[str], Held], embedder: Embedder):
        self._waiting = sorted(jobs, key=lambda job: job.size)
        self._count = len(jobs)
        self._held = held
        self._embedder = embedder
        size = min(cores(), len(jobs))
        self._finished: queue.SimpleQueue[tuple[Job, list[Any]] | Exception] = queue.SimpleQueue()
        self._room = threading.Semaphore(2 * size)  # bounds the outcomes kept in memory
        self._lock = threading.Lock()
        self._workers: list[_Worker] = []
        self._closed = False
        self._threads = [threading.Thread(target=self._feed, daemon=True) for _ in range(size)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.process.kill()
        self._room.release(len(self._threads) + 1)
        for thread in self._threads:
            thread.join()

    def outcomes(self, wait: bool) -> Iterator[tuple[Job, Outcome]]:
        """All that are left, or only those that are ready."""
        while self._count and (wait or not self._finished.empty()):
            finished = self._finished.get()
            if isinstance(finished, Exception):
                raise finished
            self._count -= 1
            self._room.release()
            job, items = finished
            yield job, records_of(items, job, self._held(job.path), self._embedder)

    def _feed(self) -> None:
        worker = None
        try:
            while self._room.acquire():
                with self._lock:
                    if self._closed or not self._waiting:
                        return
                    job = self._waiting.pop()
                    if not worker:
                        worker = _Worker(self._embedder)
                        self._workers.append(worker)
                self._finished.put((job, worker.read(job, self._held(job.path))))
                if worker.process.returncode is not None:
                    worker = None
        except Exception as error:
            self._finished.put(error)
        finally:
            if worker:
                worker.close()


class _Worker:
    def __init__(self, embedder: Embedder | None) -> None:
        # The caller's own model may not survive pickling: then the parent does the chunking.
        self._embedder = embedder if type(embedder) is LocalEmbedder else None
        self._ready = False
        self._timed_out = False
        self.process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def read(self, job: Job, held: Held) -> list[Any]:
        limit = time_limit(job.size)
        timer = threading.Timer(limit, self._time_out)
        timer.daemon = True
        try:
            self._ready = self._ready or self._exchange(self._embedder) == "ready"
            timer.start()
            reply: list[Any] | HopciteError = self._exchange((job, held))
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            if not self._ready:
                command = " ".join(COMMAND)
                raise HopciteError(f"A reader did not start. To see why, run: {command}") from None
            if self._timed_out:
                return [Failure(f"reading it took more than {limit:,.0f} seconds", "crash")]
            return [Failure(f"it crashed its reader (code {self.process.returncode})", "crash")]
        finally:
            timer.cancel()
        if self._timed_out:  # just as it finished
            self.close()
        if isinstance(reply, HopciteError):
            raise reply
        return reply

    def close(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.process:
            self.process.kill()

    def _time_out(self) -> None:
        self._timed_out = True
        self.process.kill()

    def _exchange(self, message: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)


def _environment() -> dict[str, str]:
    """The parent's import path, less the current folder, whose files may be anybody's."""
    home = str(Path(__file__).parents[2])
    here = os.path.realpath(os.curdir)
    folders = [entry for entry in sys.path if Path(entry).is_absolute()]
    folders = [entry for entry in folders if os.path.realpath(entry) != here]
    one_thread = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]
    return {
        **os.environ,
        **dict.fromkeys(one_thread, "1"),
        "PYTHONPATH": os.pathsep.join(map(str, [*folders, home])),
    }
