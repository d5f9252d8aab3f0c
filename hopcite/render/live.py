"""Progress in a notebook cell, drawn as it happens and cleared when the result is in."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from hopcite.core.events import Event, HopFound, Listener, Notice, Progress
from hopcite.render.answer import hop_item
from hopcite.render.html import styled
from hopcite.render.markup import Content, Html, tag
from hopcite.render.sources import with_short_sources
from hopcite.render.wording import progress

REDRAW_SECONDS = 0.2


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def live_progress() -> Iterator[Listener]:
    view = _View()
    try:
        yield view.show
    finally:
        view.close()


class _View:
    def __init__(self) -> None:
        self._lines: list[Html] = []
        self._hops: list[Html] = []
        self._stage = ""
        self._drawn_at = 0.0
        self._lock = threading.Lock()
        display = import_module("IPython.display").display
        self._handle = display(self._bundle(_bar("Working")), raw=True, display_id=True)

    def show(self, event: Event) -> None:
        with self._lock:
            bar = _bar("Working")
            match event:
                case Progress(stage=stage):
                    if stage == self._stage and time.monotonic() - self._drawn_at < REDRAW_SECONDS:
                        return
                    self._stage = stage
                    bar = _bar(progress(event), event.done, event.total)
                case HopFound():
                    self._hops.append(hop_item(with_short_sources(event.hop)))
                case Notice():
                    self._lines.append(tag("p.hc-quiet", event.text))
            self._drawn_at = time.monotonic()
            if self._handle:
                self._handle.update(self._bundle(bar), raw=True)

    def close(self) -> None:
        with self._lock:
            handle, self._handle = self._handle, None
            handle.update({"text/html": "", "text/plain": ""}, raw=True)

    def _bundle(self, bar: Content) -> dict[str, str]:
        html = styled(self._lines, tag("ol.hc-hops", self._hops), bar)
        return {"text/html": str(html), "text/plain": "Working…"}


def _bar(label: str, done: int | None = None, total: int | None = None) -> Html:
    return tag("p", tag("progress", value=done, max=total), " ", tag("small", label))
