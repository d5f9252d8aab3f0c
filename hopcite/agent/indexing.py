"""Researcher's methods that fill, describe and empty the index."""

import datetime
import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from hopcite.agent.parts import PathLike, resolve_index
from hopcite.agent.searching import Day, Globs, Searching, Where
from hopcite.core.blocks import MetadataValue
from hopcite.core.errors import HopciteError, StoreError, UsageError
from hopcite.core.events import Confirm, Listener, Notice, Progress, ignore
from hopcite.core.records import EVERYTHING, Scope
from hopcite.core.types import Coverage, DocumentInfo, Documents, IndexStatus, IngestReport
from hopcite.store.protocol import FORMAT_VERSION
from hopcite.tools.scope import narrow

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from pandas import DataFrame

    from hopcite.core.reports import SourceState
    from hopcite.ingest.changes import Changes
    from hopcite.ingest.choices import Choice
    from hopcite.models.chat import Chat
    from hopcite.models.protocols import Embedder

Paths = PathLike | Iterable[PathLike]

EMBED_BEFORE_ANSWERING = 300  # with more passages waiting, a question embeds only its likeliest
LIKELIEST_SHARE = 1 / 15  # of the scope: embedding these takes a third as long as reading it did
FEWEST_LIKELIEST = 128
MOST_LIKELIEST = 1_000
NEEDS_MODEL = "needs a language model. Set ANTHROPIC_API_KEY, or use --no-summaries."


def _nothing() -> None:
    pass


class Indexing(Searching):
    def ingest(
        self,
        paths: Paths,
        *,
        summaries: bool | None = None,
        metadata: Mapping[str, MetadataValue] | None = None,
        confirm: Confirm | None = None,
        listener: Listener = ignore,
    ) -> IngestReport:
        """Make the index match these files and folders.

        `metadata` and `summaries` are remembered for them. `summaries=True` sends whole documents
        to the language model. `confirm` is asked before a missing or emptied folder is dropped,
        and before summaries that would cost over $5.
        """
        from hopcite.ingest.choices import Choice, checked_metadata

        started = time.monotonic()
        given = Choice(None if metadata is None else checked_metadata(metadata), summaries)
        if summaries and not self._summariser():
            raise UsageError(f"--summaries {NEEDS_MODEL}")
        changes, report = self._sync(paths, given, confirm, listener, retry_crashed=True)
        self._summarise(changes, report, confirm, listener)
        self._embed(Scope(within=tuple(changes.listing.roots)), listener)
        report.usage.seconds = time.monotonic() - started
        return report

    def sync_text(
        self, paths: Paths, listener: Listener = ignore, meanwhile: Callable[[], object] = _nothing
    ) -> tuple[Scope, IngestReport]:
        """Sync `paths` for a question, without vectors. `meanwhile` runs while files are read."""
        from hopcite.ingest.choices import Choice

        changes, report = self._sync(
            paths, Choice(), None, listener, meanwhile, retry_crashed=False
        )
        scope = Scope(within=tuple(changes.listing.roots))
        if not self.store.counts(scope).documents:
            why = next((f"{s.source}: {s.reason}" for s in report.skipped), "Check the path")
            where = ", ".join(changes.listing.roots)
            raise HopciteError(f"No document in {where} can be read. {why}.")
        return scope, report

    def embed_for(self, question: str, scope: Scope, listener: Listener = ignore) -> None:
        """Embed as much of `scope` as this question should wait for."""
        from hopcite.ingest.vectors import FIRST_BATCH, embed_chunks

        counts = self.store.counts(scope)
        chunks, waiting = [], counts.unembedded
        if not waiting:
            return
        if waiting > EMBED_BEFORE_ANSWERING:
            limit = max(FEWEST_LIKELIEST, min(int(counts.chunks * LIKELIEST_SHARE), MOST_LIKELIEST))
            chunks = self.retriever.likeliest(question, scope, limit)
            waiting = FIRST_BATCH  # so that even a repeated question gets a little further
        chunks = chunks or self.store.unembedded(scope, waiting)
        try:
            for start in range(0, len(chunks), FIRST_BATCH):
                listener(Progress(stage="embedding", done=start, total=len(chunks)))
                embed_chunks(self.store, self.embedder, chunks[start : start + FIRST_BATCH], {})
        except StoreError as error:  # busy or read-only: the text can still be searched
            listener(Notice(text=f"No vectors were added. {error}"))
        listener(Progress(stage="embedding", done=len(chunks), total=len(chunks)))

    def add(
        self,
        content: "str | DataFrame",
        name: str,
        *,
        title: str = "",
        date: datetime.date | str | None = None,
        metadata: Mapping[str, MetadataValue] | None = None,
        listener: Listener = ignore,
    ) -> IngestReport:
        """Index text (read as Markdown) or a DataFrame. The same `name` again replaces it."""
        from hopcite.ingest.handed import parse_handed, write_handed

        day = narrow(self.store, EVERYTHING, after=date).after
        path, parsed = parse_handed(content, name, title, day, metadata or {})
        report = write_handed(self.store, self.embedder, path, parsed)
        if report.updated:
            self._forget([path])
        self._embed(Scope(within=(path,)), listener)
        return report

    def remove(self, paths: Paths) -> IngestReport:
        """Drop documents from the index by path, glob or source. No file is touched."""
        from hopcite.agent.removal import find_removal

        removal = find_removal(self.store, _some(paths))
        with self.store.writing():
            self._forget(removal.paths)
            return IngestReport(removed=removal.apply(self.store))

    def reembed(
        self,
        embedder: "PathLike | Embeddings | Embedder | None" = None,
        *,
        listener: Listener = ignore,
    ) -> IndexStatus:
        """Switch the index to another embedder. Run again, it carries on where it stopped."""
        from hopcite.ingest.vectors import stamp_of
        from hopcite.models.embedders import load_embedder

        self.require_documents()
        choice = os.fspath(embedder) if isinstance(embedder, os.PathLike) else embedder
        if choice := choice or self.chosen_embedder:
            stamp = stamp_of(load_embedder(choice))  # fails before any vector is dropped
            with self.store.writing():
                if self.store.embedding() != stamp:
                    self.store.reset_vectors(stamp)
            self.chosen_embedder = choice
        self._embed(EVERYTHING, listener)
        return self.status()

    def copy(self, destination: PathLike, *, listener: Listener = ignore) -> IndexStatus:
        """Copy the index, vectors and all, to another folder or a Weaviate URL."""
        from hopcite.store.copying import copy_index

        self.require_documents()
        if resolve_index(destination) == self.index:
            raise UsageError(f"{self.index} is the index itself. Name another destination.")
        with Indexing(**{**dict(self.settings), "index": destination}) as other:
            copy_index(self.store, other.store, listener)
            return other.status()

    def status(self) -> IndexStatus:
        coverage, stamp = self.coverage(), self.store.embedding()
        return IndexStatus(
            index=self.index,
            format_version=FORMAT_VERSION,
            embedder=stamp.model if stamp else None,
            documents=coverage.documents,
            passages=coverage.passages,
            unembedded=coverage.unembedded,
            unread=coverage.unread,
        )

    def coverage(self, scope: Scope = EVERYTHING) -> Coverage:
        """What a search of `scope` can see, and the files in it that went unread."""
        from hopcite.ingest.changes import unread

        counts = self.store.counts(scope)
        troubled = sorted(self.store.files(scope.within, troubled=True), key=lambda s: s.path)
        return Coverage(
            documents=counts.documents,
            passages=counts.chunks,
            unembedded=counts.unembedded,
            unread=[unread(state) for state in troubled],
        )

    def documents(
        self,
        *,
        only: Globs = None,
        after: Day = None,
        before: Day = None,
        where: Where = None,
        scope: Scope = EVERYTHING,
    ) -> Documents:
        scope = narrow(self.store, scope, only=only, after=after, before=before, where=where)
        stale = {state.path for state in self.store.files(troubled=True) if state.stale}
        return Documents(
            DocumentInfo(
                source=document.source,
                path=document.path,
                title=document.title,
                date=document.date,
                pages=document.pages,
                passages=document.chunk_count,
                metadata=document.metadata,
                stale=document.path in stale,
            )
            for document in sorted(self.store.documents(scope), key=lambda d: d.key)
        )

    def _sync(
        self,
        paths: Paths,
        given: "Choice",
        confirm: Confirm | None,
        listener: Listener,
        meanwhile: Callable[[], object] = _nothing,
        *,
        retry_crashed: bool,
    ) -> "tuple[Changes, IngestReport]":
        from hopcite.ingest.changes import find_changes
        from hopcite.ingest.listing import resolved
        from hopcite.ingest.sync import agreed_removals, apply_changes, describe, note_times

        locations = list(dict.fromkeys(map(resolved, _some(paths))))
        store, embedder, report = self.store, self.embedder, IngestReport()
        changes = find_changes(store, locations, self.index, given, retry_crashed)
        gone = agreed_removals(changes, confirm, report)
        if changes.has_news or gone:
            with store.writing():
                if changes.is_outdated(store):
                    return self._sync(
                        locations, given, confirm, listener, meanwhile, retry_crashed=retry_crashed
                    )
                edited = [s.path for _, s in changes.to_read if s.path in changes.known]
                self._forget([*edited, *gone])
                apply_changes(store, changes, gone, embedder, report, listener, meanwhile)
        elif changes.touched:
            note_times(store, changes)
        describe(store, changes, report)
        return changes, report

    def _changes(self, paths: Iterable[PathLike]) -> "Changes":
        from hopcite.ingest.changes import find_changes
        from hopcite.ingest.choices import Choice
        from hopcite.ingest.listing import resolved

        locations = list(map(resolved, paths))
        return find_changes(self.store, locations, self.index, Choice(), retry_crashed=False)

    def _state(self, path: str) -> "SourceState":
        from hopcite.ingest.changes import content_of

        if path.startswith("memory:"):
            return "current"
        changes = self._changes([path])
        if path not in changes.listing.files or path not in changes.known:
            return "missing"
        indexed = changes.known[path]
        edited = any(content_of(now) != content_of(indexed) for _, now in changes.to_read)
        return "changed" if edited or indexed.stale else "current"

    def _summariser(self) -> "Chat | None":
        from hopcite.models.chat import open_chat

        return open_chat(self.settings, self.chat_model, "cheap")

    def _summarise(
        self, changes: "Changes", report: IngestReport, confirm: Confirm | None, listener: Listener
    ) -> None:
        paths = {*changes.known, *(state.path for _, state in changes.to_read)}
        if not (chosen := list(filter(changes.choices.summaries, paths))):
            return
        from hopcite.ingest.summaries import summarise, unsummarised

        if not (lacking := unsummarised(self.store, chosen)):
            return
        if chat := self._summariser():
            summarise(self.store, lacking, chat, report, confirm, listener)
        else:
            report.warnings.append(f"New text got no summaries: that {NEEDS_MODEL}")

    def _embed(self, scope: Scope, listener: Listener) -> None:
        from hopcite.ingest.vectors import embed_scope

        if self.store.counts(scope).unembedded:
            embed_scope(self.store, self.embedder, scope, listener)

    def _forget(self, paths: Collection[str]) -> None:
        """Drops the saved runs that quote these files."""
        if paths:
            from hopcite.graphs.checkpoints import forget

            forget(self.settings, self.index, list(paths))


def listed(paths: Paths) -> list[str]:
    if hasattr(paths, "columns"):
        raise UsageError("A DataFrame is no path. Index it with add(frame, name).")
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _some(paths: Paths) -> list[str]:
    if not (given := listed(paths)):
        raise UsageError("No path was given. Name a file or a folder.")
    return given
