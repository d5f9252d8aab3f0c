"""Finds the files under the paths that the user named."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.types import Skipped

_SYSTEM_FILES = frozenset({"thumbs.db", "desktop.ini", "$recycle.bin", "lost+found"})


class Entry(NamedTuple):
    path: str  # as the index spells it
    location: str  # as the file system does
    size: int
    modified_ns: int


@dataclass(slots=True)
class Listing:
    roots: list[str]
    files: dict[str, Entry] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)  # roots that do not exist
    empty: set[str] = field(default_factory=set)  # folders with nothing in them
    unlistable: dict[str, str] = field(default_factory=dict)  # path: why
    links: dict[str, str] = field(default_factory=dict)  # path: target

    def passed_over(self) -> list[Skipped]:
        return [Skipped(source=path, reason=why) for path, why in sorted(self.unlistable.items())]

    def unfollowed_links(self) -> list[str]:
        reached = {place for path in self.files for place in places(path)} if self.links else set()
        return sorted(link for link, target in self.links.items() if target not in reached)

    def add(self, location: str, status: os.stat_result) -> None:
        # The change time also moves when a tool replaces a file and restores its old date.
        modified_ns = max(status.st_mtime_ns, status.st_ctime_ns)
        path = spelled(location)
        self.files[path] = Entry(path, location, status.st_size, modified_ns)


def spelled(location: str) -> str:
    """A name that is not valid UTF-8 is kept with its odd bytes escaped."""
    return os.fsencode(location).decode(errors="backslashreplace")


def resolved(path: str | os.PathLike[str]) -> str:
    name = os.fspath(path)
    if not name or "\0" in name:
        raise UsageError(f"{name!r} is not a path. Name a file or a folder.")
    return os.path.realpath(os.path.expanduser(name))  # noqa: PTH111  (Path's raises on "~$a.doc")


def places(path: str) -> list[str]:
    """The folders above a path, outermost first, and then the path itself."""
    parent = os.path.dirname(path)  # noqa: PTH120  (speed)
    return [path] if parent in ("", path) else [*_folders(parent), path]


@lru_cache(maxsize=4_096)
def _folders(folder: str) -> tuple[str, ...]:
    return (*(str(above) for above in PurePath(folder).parents[::-1] if above.parts), folder)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def list_files(locations: Sequence[str], index: str) -> Listing:
    """Walks resolved paths, passing over hidden files, links, devices and the index itself."""
    listing = Listing([spelled(location) for location in locations])
    for location in locations:
        if index in places(location):
            raise UsageError(f"{location} is part of the index. Keep the index in its own folder.")
        try:
            status = Path(location).stat()
        except (FileNotFoundError, NotADirectoryError):
            listing.missing.add(spelled(location))
            continue
        except OSError as error:
            raise HopciteError(f"Cannot open {spelled(location)}: {error.strerror}.") from None
        if Path(location).is_dir():
            _walk(location, index, listing)
        elif Path(location).is_file():
            listing.add(location, status)
        else:
            raise UsageError(f"{location} is a pipe or a device. Save its content to a file first.")
    return listing


def add_hidden(listing: Listing, indexed: Iterable[str]) -> None:
    """A hidden file that was once named outright is still synced with the folder around it."""
    for path in indexed:
        if path in listing.files or not any(map(is_hidden, path.split(os.sep))):  # noqa: PTH206
            continue
        try:
            if Path(path).is_file() and resolved(path) == path:
                listing.add(path, Path(path).stat())
        except OSError as error:
            listing.unlistable[path] = f"it cannot be opened: {error.strerror}"


def _walk(root: str, index: str, listing: Listing) -> None:
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as found:
                children = [child for child in found if not is_hidden(child.name)]
            if not children:
                listing.empty.add(spelled(folder))
        except OSError as error:
            listing.unlistable[spelled(folder)] = f"the folder cannot be listed: {error.strerror}"
            continue
        for child in children:
            try:
                if child.is_symlink():
                    listing.links[spelled(child.path)] = spelled(resolved(child.path))
                elif child.is_dir() and child.path != index:
                    folders.append(child.path)
                elif child.is_file():
                    listing.add(child.path, child.stat())
            except FileNotFoundError:
                continue
            except OSError as error:
                listing.unlistable[spelled(child.path)] = f"it cannot be opened: {error.strerror}"
