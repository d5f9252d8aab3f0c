"""Researcher's ways to look at what is indexed."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hopcite.agent.asking import Asking
from hopcite.agent.parts import PathLike
from hopcite.agent.searching import Day, Globs, Where, checked_question
from hopcite.core.errors import UsageError
from hopcite.core.records import EVERYTHING, Chunk, Scope
from hopcite.core.reports import Excerpt, SourceState
from hopcite.core.types import Citation, Passage
from hopcite.tools.scope import narrow

if TYPE_CHECKING:
    from networkx import Graph

MAX_REACH = 20
NOTES: dict[SourceState, str] = {
    "current": "",
    "changed": "The file has changed since it was indexed. This is its earlier text.",
    "missing": "The file is not at its indexed path. This is its text when it was indexed.",
    "unknown": (
        "No such passage is in scope. Its source may have changed or been removed since it was "
        "cited: search again."
    ),
}
_ID = re.compile(r"(\w{1,64})(?::(\d{1,9})-(\d{1,9}))?", re.ASCII)


def scope_of(paths: Iterable[PathLike]) -> Scope:
    """The documents under these paths; with none, all documents."""
    from hopcite.ingest.listing import resolved, spelled

    return Scope(within=tuple(spelled(resolved(path)) for path in paths) or None)


class Reading(Asking):
    def read(
        self, cited: str | Citation | Passage, reach: int = 1, *, scope: Scope = EVERYTHING
    ) -> Excerpt:
        """A citation or passage, or its id, with `reach` passages of text on each side."""
        name = str(getattr(cited, "id", cited)).strip()
        if not (parts := _ID.fullmatch(name)):
            raise UsageError(f"{name[:80]!r} is not the id of a citation or a passage.")
        if not 0 <= reach <= MAX_REACH:
            raise UsageError(f"reach must be between 0 and {MAX_REACH}, not {reach}.")
        for chunk in self.store.chunks([parts[1]], scope):
            start, end = int(parts[2] or 0), int(parts[3] or len(chunk.text))
            if start <= end <= len(chunk.text):
                return self._excerpt(name, chunk, start, end, reach)
        return Excerpt(id=name, state="unknown", note=NOTES["unknown"])

    def opening(self, path: str, source: str, *, scope: Scope = EVERYTHING) -> Excerpt:
        """The first passages of a document that `documents` lists."""
        keys = [d.key for d in self.store.documents(Scope(within=(path,))) if d.source == source]
        firsts = [chunks[0].id for _, chunks in self.store.revisions(keys) if chunks]
        return self.read(f"{firsts[0] if firsts else 'none'}:0-0", MAX_REACH, scope=scope)

    def neighbourhood(
        self,
        query: str,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
    ) -> "Graph[str]":
        """The passages near a question and the names that join them, as a networkx graph."""
        query = checked_question(query)
        self.require_documents()
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        return self.retriever.neighbourhood(query, scope)

    def has_changed(self, paths: Iterable[PathLike]) -> bool:
        """Whether these files and folders differ from what was last indexed of them."""
        changes = self._changes(paths)
        return changes.has_news or bool(changes.gone)

    def _excerpt(self, name: str, chunk: Chunk, start: int, end: int, reach: int) -> Excerpt:
        from hopcite.ingest.revision import stored_text

        around = [chunk, *self.store.neighbours([chunk], reach + 1)[0]]
        near = {other.position - chunk.position: other for other in around}
        shown = [near[step] for step in range(-reach, reach + 1) if step in near]
        earlier, later = near.get(-reach - 1), near.get(reach + 1)
        text = stored_text(shown)
        offset = len(stored_text(shown[: shown.index(chunk) + 1])) - len(chunk.text)
        exact = [s.location for s in chunk.sentences if (s.start, s.end) == (start, end)]
        document, state = chunk.document, self._state(chunk.document.path)
        return Excerpt(
            id=name,
            state=state,
            note=NOTES[state],
            source=document.source,
            path=document.path,
            title=document.title,
            date=document.date,
            page=chunk.page,
            location="".join(exact) or chunk.location,
            before=text[: offset + start],
            quote=chunk.text[start:end],
            after=text[offset + end :],
            earlier=earlier.id if earlier else None,
            later=later.id if later else None,
        )
