"""All that one run of the graph needs and that is no part of its state."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hopcite.core.errors import HopciteError
from hopcite.core.events import Listener
from hopcite.core.reasoner import Notes, Reasoner, Research, SubQuestion
from hopcite.core.records import Chunk, Hit
from hopcite.core.types import Coverage
from hopcite.graphs.checkpoints import Checkpoints, Record
from hopcite.graphs.state import Search, State
from hopcite.models.chat_budget import Budget
from hopcite.store.protocol import Store

if TYPE_CHECKING:
    from hopcite.tools.retriever import Retriever
    from hopcite.tools.web import Web


@dataclass
class Run:
    record: Record
    checkpoints: Checkpoints
    store: Store
    retriever: "Retriever"
    reasoner: Reasoner
    fallback: Reasoner  # needs no model: it quotes the evidence when the run is stopped
    budget: Budget
    max_hops: int
    coverage: Coverage
    listener: Listener
    model: str = "none"
    web: "Web | None" = None
    warnings: list[str] = field(default_factory=list)
    _chunks: dict[str, Chunk] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def costs_money(self) -> bool:
        return self.model != "none" or self.web is not None

    def hold(self, chunks: Sequence[Chunk]) -> None:
        with self._lock:
            self._chunks.update((chunk.id, chunk) for chunk in chunks)
            self.record.paths = self.record.paths | {c.document.path for c in chunks}

    def look_up(self, ids: Sequence[str]) -> list[Chunk]:
        """Those that are still in the scope, or on a page that was fetched."""
        paged = [chunk for chunk in self.web.chunks() if chunk.id in ids] if self.web else []
        return [*self.store.chunks(ids, self.record.scope), *paged]

    def chunks(self, ids: Sequence[str]) -> list[Chunk]:
        if absent := [id_ for id_ in ids if id_ not in self._chunks]:
            self.hold(self.look_up(absent))
            if any(id_ not in self._chunks for id_ in absent):
                raise HopciteError(
                    "Passages that this run found have changed, or came from the web and --web is "
                    "off. Ask the question afresh."
                )
        return [self._chunks[id_] for id_ in ids]

    def hits(self, search: Search) -> list[Hit]:
        chunks = self.chunks([found["id"] for found in search["found"]])
        return [
            Hit(chunk, found["score"], tuple(found["tools"]), found["link"], found["linked_from"])
            for chunk, found in zip(chunks, search["found"], strict=True)
        ]

    def research(self, state: State) -> Research:
        hits: dict[str, Hit] = {}
        latest: list[Hit] = []
        for search in state["searches"]:
            latest = self.hits(search)
            for hit in latest:
                hits.setdefault(hit.chunk.id, hit)
        return Research(
            question=state["question"],
            scope=self.record.scope,
            hits=list(hits.values()),
            latest=latest,
            asked=[SubQuestion(**search["asked"]) for search in state["searches"]],
            history=self.record.history,
            notes=Notes(**state["notes"]),
            web=self.web is not None,
            day=self.record.day,
        )

    def save(self) -> bool:
        try:
            self.checkpoints.save(self.record)
        except OSError as error:
            self.warnings.append(
                f"This answer cannot be resumed or followed up: {self.checkpoints.folder} is not "
                f"writable ({error.strerror}). Set HOPCITE_STATE_DIR."
            )
            return False
        return True
