"""Turns globs, dates and metadata into a Scope. A scope only ever gets narrower."""

import datetime
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import translate
from pathlib import Path

from hopcite.core.blocks import MetadataValue
from hopcite.core.errors import UsageError
from hopcite.core.records import Scope
from hopcite.store.protocol import Store


def narrow(
    store: Store,
    scope: Scope,
    *,
    only: str | Sequence[str] | None = None,
    after: datetime.date | str | None = None,
    before: datetime.date | str | None = None,
    where: Mapping[str, MetadataValue] | None = None,
) -> Scope:
    """Raises UsageError for a glob that matches nothing in `scope`."""
    if only:
        globs = [only] if isinstance(only, str) else only
        places = {place for glob in globs for place in _places(store, scope, glob)}
        scope = replace(scope, within=tuple(sorted(places)))
    return replace(
        scope,
        after=max(filter(None, [scope.after, _day(after)]), default=None),
        before=min(filter(None, [scope.before, _day(before)]), default=None),
        metadata=(*scope.metadata, *(where or {}).items()),
    )


def _places(store: Store, scope: Scope, glob: str) -> list[str]:
    pattern = _pattern(glob)
    places = [file.path for file in store.files(scope.within) if pattern.search(file.path)]
    places = places or [
        document.key
        for document in store.documents(Scope(within=scope.within))
        if pattern.search(document.source) or pattern.search(document.key)
    ]
    if not places:
        raise UsageError(f"No indexed document matches {glob!r}. Check the name, or ingest it.")
    return places


def _pattern(glob: str) -> re.Pattern[str]:
    """Matches the end of a path, or a folder in it, in any case; as a glob or literally."""
    if glob.startswith(("~/", "./", "../")) or glob == ".":
        glob = str(Path(glob).expanduser().resolve())
    glob = os.path.normpath(glob)
    forms = [translate(glob), translate(f"{glob}{os.sep}*"), re.escape(glob) + r"(?:\Z|[/\\])"]
    return re.compile(rf"(?:^|^memory:|[/\\])(?:{'|'.join(forms)})", re.IGNORECASE)


def _day(value: datetime.date | str | None) -> datetime.date | None:
    if isinstance(value, datetime.datetime):
        return value.date()
    if not isinstance(value, str):
        return value
    try:
        return datetime.date.fromisoformat(value)
    except ValueError:
        raise UsageError(f"{value!r} is not a date. Write it as YYYY-MM-DD.") from None
