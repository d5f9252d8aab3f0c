"""Keeps an MCP server's folders indexed, since its callers have no tool to sync them."""

import threading
import time

from hopcite.core.errors import HopciteError
from hopcite.core.events import Event, Progress
from hopcite.interfaces.service import Service
from hopcite.render.wording import progress

RECHECK_SECONDS = 5.0


class BackgroundSync:
    """Syncs in a thread, so that neither a client's handshake nor a deadline waits for it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._searchable = threading.Event()
        self._checking = threading.Lock()
        self._checked_at = 0.0
        self._thread: threading.Thread | None = None
        self._state = ""
        self._error = ""
        if service.paths:
            self._start()

    def wait(self, seconds: float) -> None:
        """Until the text of the files, as they now are, can be searched."""
        if not self._thread:
            return
        with self._checking:
            if not self._thread.is_alive() and self._is_due():
                self._start()
        if not self._searchable.wait(seconds):
            raise HopciteError(f"The documents are being indexed. {self._state}. Try again soon.")
        if self._error:
            raise HopciteError(self._error)

    def _is_due(self) -> bool:
        if self._error:
            return True
        if time.monotonic() - self._checked_at < RECHECK_SECONDS:
            return False
        changed = self._service.researcher.has_changed(self._service.paths)
        self._checked_at = time.monotonic()
        return changed

    def _start(self) -> None:
        self._searchable.clear()
        self._state, self._error = "Starting", ""
        self._thread = threading.Thread(target=self._sync, daemon=True)
        self._thread.start()

    def _sync(self) -> None:
        try:
            self._service.sync(self._watch)
        except (HopciteError, OSError) as error:
            self._error = str(error)
        finally:
            self._searchable.set()

    def _watch(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._state = progress(event)
            if event.stage == "embedding":
                self._searchable.set()
