"""What the user chose for a file or folder at ingest, remembered for later syncs."""

import datetime
import json
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from hopcite.core.blocks import MetadataValue
from hopcite.core.errors import UsageError
from hopcite.ingest.listing import places
from hopcite.store.protocol import Store

Metadata = dict[str, MetadataValue]

MAX_METADATA_CHARS = 10_000
_PREFIX = "choice:"  # of both key and owner, so that a file's other memos never displace it


@dataclass(frozen=True, slots=True)
class Choice:
    """None leaves a field to an earlier ingest, or to the folder above."""

    metadata: Metadata | None = None
    summaries: bool | None = None


class Choices:
    """The choices that bear on `paths`, with `given` laid over them for `roots`."""

    def __init__(self, store: Store, roots: list[str], paths: Iterable[str], given: Choice) -> None:
        keys = {_PREFIX + place for path in (*roots, *paths) for place in places(path)}
        saved = {
            key.removeprefix(_PREFIX): Choice(**json.loads(value))
            for key, value in store.memos(list(keys)).items()
        }
        self._store = store
        self._chosen = dict(saved)
        named = set(roots)
        for place in {*saved, *roots}:
            if named.isdisjoint(places(place)):
                continue
            old = saved.get(place, Choice())
            self._chosen[place] = Choice(
                given.metadata if place in named and given.metadata is not None else old.metadata,
                old.summaries if given.summaries is None else given.summaries,
            )
        self._chosen = {place: new for place, new in self._chosen.items() if new != Choice()}
        self.unsaved = {p: new for p, new in self._chosen.items() if new != saved.get(p)}

    def metadata(self, path: str) -> Metadata:
        return {k: v for choice in self._above(path) for k, v in (choice.metadata or {}).items()}

    def summaries(self, path: str) -> bool:
        said = [choice.summaries for choice in self._above(path) if choice.summaries is not None]
        return bool(said) and said[-1]

    def save(self) -> None:
        for place, choice in self.unsaved.items():
            self._store.put_memos(_PREFIX + place, {_PREFIX + place: json.dumps(asdict(choice))})

    def _above(self, path: str) -> list[Choice]:
        chosen = self._chosen
        return [chosen[place] for place in places(path) if place in chosen] if chosen else []


def forget_choices(store: Store, paths: Iterable[str]) -> None:
    if keys := list(store.memos([_PREFIX + path for path in paths])):
        store.remove(files=keys)


def checked_metadata(metadata: Mapping[str, object]) -> Metadata:
    checked = {name: _checked_value(name, value) for name, value in metadata.items()}
    if len(json.dumps(checked, ensure_ascii=False)) > MAX_METADATA_CHARS:
        raise UsageError(f"The metadata is over {MAX_METADATA_CHARS:,} characters. Shorten it.")
    return checked


def _checked_value(name: object, value: object) -> MetadataValue:
    if not isinstance(name, str) or not name or "=" in name:
        raise UsageError(f"{name!r} cannot name metadata. Use text with no = in it.")
    if isinstance(value, str | bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise UsageError(f"Metadata {name!r} must be text, a number, a date or a boolean: {value!r}.")
