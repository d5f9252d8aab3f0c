"""What a server offers its callers, who can narrow its scope and budget but never widen them."""

import datetime
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from hopcite.agent.parts import PathLike
from hopcite.agent.reading import scope_of
from hopcite.agent.researcher import Researcher
from hopcite.agent.searching import Day, Globs, Where
from hopcite.core.errors import UsageError
from hopcite.core.events import Listener
from hopcite.core.records import Scope
from hopcite.core.types import Answer, DocumentInfo, IngestReport, Model, Skipped
from hopcite.ingest.listing import resolved
from hopcite.tools.scope import narrow

# How a caller narrows the scope, over MCP and HTTP alike.
Glob = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00]*$")]
Only = Annotated[
    list[Glob] | None,
    Field(max_length=200, description="Search only these: file names, folders or globs"),
]
After = Annotated[datetime.date | None, Field(description="Only documents dated on or after")]
Before = Annotated[datetime.date | None, Field(description="Only documents dated on or before")]


class Listing(Model):
    total: int  # documents that match, on all pages
    documents: list[DocumentInfo]
    unread: list[Skipped]


@dataclass
class Service:
    researcher: Researcher
    paths: Sequence[PathLike] = ()  # if any, the only ones that are synced or searched
    only: Globs = None
    after: Day = None
    before: Day = None
    where: Where = None
    web: bool = False
    _answered: set[str] = field(default_factory=set)
    _syncing: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.paths = list(map(resolved, self.paths))

    def check_ready(self) -> None:
        """Raises at start-up what every question would otherwise raise."""
        self.researcher.check_services(None, self.web)
        if not self.paths:  # otherwise the first sync may yet bring what the scope names
            if not self.web:
                self.researcher.require_documents()
            self.scope()

    def scope(self, only: Globs = None, after: Day = None, before: Day = None) -> Scope:
        """Worked out for each call, so that it takes in files added since the start."""
        store, scope = self.researcher.store, scope_of(self.paths)
        scope = narrow(
            store, scope, only=self.only, after=self.after, before=self.before, where=self.where
        )
        return narrow(store, scope, only=only, after=after, before=before)

    def ask(
        self,
        question: str,
        scope: Scope,
        listener: Listener,
        cancelled: threading.Event | None = None,
        follow_up: str | None = None,
        max_seconds: float | None = None,
    ) -> Answer:
        # An answer from elsewhere may hold text from outside this server's scope.
        if follow_up and follow_up not in self._answered:
            raise UsageError("This server gave no answer with that id. Ask a new question.")
        limit = self.researcher.settings.max_seconds
        answer = self.researcher.ask(
            question,
            scope=scope,
            web=self.web,
            max_seconds=min(limit, max_seconds or limit),
            follow_up=follow_up,
            listener=listener,
            cancelled=cancelled,
        )
        self._answered.add(answer.id)
        return answer

    def documents(self, scope: Scope, matching: str, offset: int, limit: int) -> Listing:
        words = matching.casefold().replace("*", " ").split()

        def matches(name: str) -> bool:
            return all(word in name.casefold() for word in words)

        everything = self.researcher.documents(scope=scope)
        found = [each for each in everything if matches(f"{each.source} {each.title}")]
        unread = [each for each in self.researcher.coverage(scope).unread if matches(each.source)]
        return Listing(total=len(found), documents=found[offset : offset + limit], unread=unread)

    def sync(self, listener: Listener) -> IngestReport:
        if not self.paths:
            raise UsageError("This server has no folder to sync. Start it with one.")
        if not self._syncing.acquire(blocking=False):
            raise UsageError("A sync is already running.")
        try:
            return self.researcher.ingest(self.paths, listener=listener)
        finally:
            self._syncing.release()
