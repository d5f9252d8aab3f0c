"""Short names for sources, whose full paths are long and name the user's own folders."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeVar, cast

from pydantic import BaseModel

Result = TypeVar("Result")

_SOURCE_FIELDS = ("source", "target", "found")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:\\|\\\\")


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """A file's folder and name, and more folders where that would not tell two apart."""
    waiting = {s: re.split(r"(?<=[/\\])", s) for s in sources if _ABSOLUTE.match(s)}
    names: dict[str, str] = {}
    depth = 2
    while waiting:
        endings = {source: "".join(parts[-depth:]) for source, parts in waiting.items()}
        counts = Counter(endings.values())
        names |= {source: ending for source, ending in endings.items() if counts[ending] == 1}
        waiting = {source: parts for source, parts in waiting.items() if source not in names}
        depth += 1
    return names


def with_short_sources(result: Result) -> Result:
    """A copy for people to read."""
    return cast(Result, _renamed(result, short_names(_sources(result))))


def _sources(value: object, named: bool = False) -> Iterable[str]:
    if isinstance(value, BaseModel):
        for name, field in value:
            yield from _sources(field, name in _SOURCE_FIELDS)
    elif isinstance(value, list):
        for item in value:
            yield from _sources(item, named)
    elif named and isinstance(value, str):
        yield value


def _renamed(value: Any, names: dict[str, str], named: bool = False) -> Any:
    if isinstance(value, BaseModel):
        fields = {name: _renamed(field, names, name in _SOURCE_FIELDS) for name, field in value}
        return value.model_copy(update=fields)
    if isinstance(value, list):
        return type(value)(_renamed(item, names, named) for item in value)
    return names.get(value, value) if named else value
