"""Works out what `remove` was asked to drop. All of it must match before any of it goes."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from hopcite.core.errors import UsageError
from hopcite.core.records import EVERYTHING, Document, Scope
from hopcite.ingest.changes import UNFINISHED
from hopcite.ingest.choices import forget_choices
from hopcite.ingest.listing import places, resolved, spelled
from hopcite.store.protocol import Store
from hopcite.tools.scope import narrow


@dataclass(slots=True)
class Removal:
    named: set[str] = field(default_factory=set)  # files and folders
    files: set[str] = field(default_factory=set)
    records: dict[str, str] = field(default_factory=dict)  # key: the file that holds it

    @property
    def paths(self) -> set[str]:
        return {*self.files, *self.records.values()}

    def apply(self, store: Store) -> int:
        """Returns how many documents went."""
        count = store.counts(Scope(within=(*self.files, *self.records))).documents
        # Consent to summaries goes first. The marks make the next ingest read these files again.
        emptied = {place for path in self.files for place in _from(self.named, places(path))}
        forget_choices(store, emptied)
        if self.records:
            holders = store.files(sorted(set(self.records.values())))
            store.put([], [replace(state, digest=UNFINISHED) for state in holders])
            for state in holders:  # the summaries of the records go with them
                store.put_memos(state.path, {}, replace=True)
        store.remove(keys=list(self.records), files=list(self.files))
        return count

    def add(self, documents: list[Document]) -> None:
        for document in documents:
            if document.key == document.path:
                self.files.add(document.path)
            else:
                self.records[document.key] = document.path


def find_removal(store: Store, targets: list[str]) -> Removal:
    removal = Removal()
    for target in targets:
        path = spelled(resolved(target))
        if states := store.files([path]):
            removal.named.add(path)
            removal.files.update(state.path for state in states)
        elif documents := _by_source(store, target, path):
            removal.add(documents)
        else:
            _add_matches(store, target, removal)
    return removal


def _by_source(store: Store, source: str, key: str) -> list[Document]:
    documents = [d for d in store.documents(EVERYTHING) if source == d.source or key == d.key]
    _refuse_ambiguous(source, sorted({document.path for document in documents}))
    return documents


def _add_matches(store: Store, glob: str, removal: Removal) -> None:
    matches = narrow(store, EVERYTHING, only=glob).within or ()
    files = {state.path for state in store.files(matches)}
    if not re.search(r"[*?\[]", glob):
        name = PurePath(glob).name.lower()
        _refuse_ambiguous(glob, sorted({_up_to(name, match) for match in matches}))
    removal.files |= files
    if keys := tuple(match for match in matches if match not in files):
        removal.add(list(store.documents(Scope(within=keys))))


def _up_to(name: str, path: str) -> str:
    return next((place for place in places(path) if PurePath(place).name.lower() == name), path)


def _refuse_ambiguous(target: str, found: list[str]) -> None:
    if len(found) > 1:
        raise UsageError(
            f"{target!r} could mean {found[0]} or {found[1]}. Give the whole path, or a glob."
        )


def _from(named: set[str], chain: list[str]) -> list[str]:
    """The end of a chain of places, from the first that was named."""
    return next((chain[i:] for i, place in enumerate(chain) if place in named), chain[-1:])
