"""Shows events on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import threading
import time
from typing import TYPE_CHECKING, ClassVar

from hopcite.core.events import Event, HopFound, Notice, Progress
from hopcite.core.types import Hop
from hopcite.interfaces.cli.common import one_line, say, short_path

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

LOG_SECONDS = 10.0
SOURCES_SHOWN = 3


class Display:
    _bar: ClassVar["Bars | None"] = None  # there is one terminal

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stage = ""
        self._started = self._logged = 0.0
        self._hops = 0

    def __call__(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Progress):
                self._advance(event)
            elif isinstance(event, Notice):
                self.clear()
                say(event.text)
            elif isinstance(event, HopFound):
                self.clear()
                self._hops += 1
                say(f"Hop {self._hops}: {_described(event.hop)}")

    @classmethod
    def clear(cls) -> None:
        if cls._bar:
            cls._bar.stop()
            cls._bar = None

    def _advance(self, event: Progress) -> None:
        now = time.monotonic()
        if event.stage != self._stage:
            self.clear()
            self._stage, self._started, self._logged = event.stage, now, now
        if event.done >= event.total:
            self.clear()
        elif sys.stderr.isatty():
            bar = Display._bar = Display._bar or _start_bar(event.stage)
            bar.update(bar.task_ids[0], completed=event.done, total=event.total)
        elif event.done and now - self._logged >= LOG_SECONDS:
            self._logged = now
            left = (now - self._started) * (event.total - event.done) / event.done
            say(f"{event.stage.capitalize()}: {event.done / event.total:.0%}, {left:,.0f} s left")


def _start_bar(stage: str) -> "Bars":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        speed_estimate_period=120,
    )
    bar.add_task(one_line(stage).capitalize(), total=None)
    bar.start()
    return bar


def _described(hop: Hop) -> str:
    sources = [short_path(source) for source in dict.fromkeys(hop.found)]
    more = len(sources) - SOURCES_SHOWN
    found = ", ".join(sources[:SOURCES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    link = f" (through {hop.entity})" if hop.entity and hop.entity not in hop.question else ""
    return f"{hop.question}{link} -> {found or 'nothing found'}"
