"""Researcher's ways to look at what is indexed."""

import re
from typing import TYPE_CHECKING

from hopcite.agent.asking import Asking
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


class Reading(Asking):
    def read(
        self, cited: str | Citation | Passage, reach: int = 1, *, scope: Scope = EVERYTHING
    ) -> Excerpt:
        """A citation or passage, or its id, with `reach` passages of text on each side."""
        name = (cited if isinstance(cited, str) else cited.id).strip()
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

    def _excerpt(self, name: str, chunk: Chunk, start: int, end: int, reach: int) -> Excerpt:
        from hopcite.ingest.revision import stored_text

        around = self.store.neighbours([chunk], reach)[0] if reach else []
        up_to = [*(other for other in around if other.position < chunk.position), chunk]
        text = stored_text([*up_to, *around[len(up_to) - 1 :]])
        offset = len(stored_text(up_to)) - len(chunk.text)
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
        )

    def _state(self, path: str) -> SourceState:
        from hopcite.ingest.changes import content_of, find_changes
        from hopcite.ingest.choices import Choice

        if path.startswith("memory:"):
            return "current"
        changes = find_changes(self.store, [path], self.index, Choice(), retry_crashed=False)
        if path not in changes.listing.files or path not in changes.known:
            return "missing"
        indexed = changes.known[path]
        edited = any(content_of(now) != content_of(indexed) for _, now in changes.to_read)
        return "changed" if edited or indexed.stale else "current"
