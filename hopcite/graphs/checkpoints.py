"""What is kept of a run, so that it can be resumed or followed up.

Each run has a record, and a run that pays for calls also has a LangGraph checkpoint file.
"""

import datetime
import hashlib
import re
import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from pydantic import Field

from hopcite.core.errors import UsageError
from hopcite.core.reasoner import Turn
from hopcite.core.records import Scope
from hopcite.core.settings import Settings
from hopcite.core.types import Model

KEEP_DAYS = 7
SWEEP_SECONDS = 3_600


def new_id() -> str:
    return secrets.token_hex(6)


class Record(Model):
    id: str = Field(default_factory=new_id)
    scope: Scope
    turn: Turn
    day: datetime.date = Field(default_factory=datetime.date.today)
    history: list[Turn] = []
    paths: set[str] = set()  # the files that it read from, or that its history did
    paid: dict[str, str] = {}  # replies that cost money, by a digest of the request
    pages: dict[str, str] = {}  # web pages as JSON, by URL


class Checkpoints:
    def __init__(self, settings: Settings, index: str) -> None:
        state = (settings.state_dir or user_state_path("hopcite")).expanduser()
        self.folder = state / "runs" / hashlib.sha256(index.encode()).hexdigest()[:16]
        self._swept = 0.0
        self._saving = threading.Lock()

    def load(self, run_id: str) -> Record:
        with suppress(OSError, ValueError):
            path = self.folder / f"{run_id}.json"
            if re.fullmatch("[0-9a-f]+", run_id) and not _expired(path):
                return Record.model_validate_json(path.read_bytes())
        raise UsageError(
            f"This index has no answer with the id {run_id!r}. Answers are kept for {KEEP_DAYS} "
            "days, or until a file that they used changes. Ask the question afresh."
        )

    def save(self, record: Record) -> None:
        with self._saving:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self.folder / f"{record.id}.tmp"
            draft.write_text(record.model_dump_json(), encoding="utf-8")
            draft.replace(draft.with_suffix(".json"))
            if time.time() - self._swept > SWEEP_SECONDS:
                self._swept = time.time()
                self._sweep()

    def graph_file(self, run_id: str) -> Path:
        return self.folder / f"{run_id}.sqlite"

    def forget(self, paths: set[str]) -> None:
        for path in self.folder.glob("*.json"):
            with suppress(FileNotFoundError, ValueError):
                if not paths.isdisjoint(Record.model_validate_json(path.read_bytes()).paths):
                    for ending in (".sqlite", ".sqlite-wal", ".sqlite-shm", ".json"):
                        path.with_suffix(ending).unlink(missing_ok=True)

    def _sweep(self) -> None:
        for path in self.folder.parent.glob("*/*"):  # of every index: some no longer exist
            with suppress(OSError):
                if _expired(path):
                    path.unlink()


def forget(settings: Settings, index: str, paths: Iterable[str]) -> None:
    """Delete every run that read from one of these files."""
    if gone := set(paths):
        Checkpoints(settings, index).forget(gone)


def _expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > KEEP_DAYS * 86_400
