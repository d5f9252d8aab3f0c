"""The folder of an index: what it holds, who may read it, and who is writing."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hopcite.core.errors import StoreError
from hopcite.store.protocol import BusyError

DATABASE = "index.sqlite"
KEYWORDS = "keywords"
WRITER_WAIT_SECONDS = 10
_LEAST_FREE_BYTES = 100_000  # SQLite needs some even to read
_LOCK = "writer.lock"
_LEFT_BY_THE_SYSTEM = {".DS_Store", "lost+found"}


class DamageError(StoreError):
    """A part that can be made again from the database is missing or unreadable."""

    def __init__(self, part: Path) -> None:
        super().__init__(
            f"{part} is missing or damaged. To rebuild the index from its text, run: "
            f"hopcite copy NEW_FOLDER --index {part.parent}"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder if need be, and keeps other writers out. The lock dies with its process."""
    from filelock import FileLock, Timeout

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {entry.name for entry in folder.iterdir()} - _LEFT_BY_THE_SYSTEM
    if names and not names & {DATABASE, _LOCK}:
        raise StoreError(f"{folder} holds other files. Give the index a new or empty folder.")
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=WRITER_WAIT_SECONDS)
    except Timeout:
        raise BusyError(f"Another process is writing to {folder}. Try again after it.") from None
    try:
        yield
    finally:
        lock.release()


def make_private(folder: Path) -> None:
    with suppress(PermissionError):  # someone else's folder, or a drive without permissions
        folder.chmod(0o700)
    (folder / ".gitignore").write_text("*\n")


def is_read_only(folder: Path) -> bool:
    return not os.access(folder, os.W_OK)


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES


def writable_view(folder: Path, user: object) -> Path:
    """A folder of links to these files, which lasts as long as `user`."""
    view = Path(tempfile.mkdtemp(prefix="hopcite-"))
    weakref.finalize(user, shutil.rmtree, view, ignore_errors=True)
    for file in folder.iterdir():
        if file.suffix != ".lock":
            (view / file.name).symlink_to(file.absolute())
    return view


def delete_old_vectors(folder: Path, current: Collection[Path]) -> None:
    for file in {*folder.glob("vectors-*"), *folder.glob("sketches-*")} - {*current}:
        with suppress(PermissionError):  # Windows, while a reader has it mapped; left for next time
            file.unlink()
