"""Builds a researcher's parts, each when it is first needed."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from pydantic import ValidationError

from hopcite.core.errors import HopciteError, StoreError, UsageError
from hopcite.core.records import EVERYTHING
from hopcite.core.settings import DEFAULT_EMBEDDER, Settings
from hopcite.models.protocols import Embedder, Reranker
from hopcite.store.opening import is_remote, open_store
from hopcite.store.protocol import Store

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

    from hopcite.tools.retriever import Retriever

Part = TypeVar("Part")
PathLike = str | os.PathLike[str]


def resolve_index(index: PathLike) -> str:
    location = os.fspath(index)
    return location if is_remote(location) else str(Path(location).expanduser().resolve())


class Parts:
    def __init__(
        self,
        index: PathLike | None = None,
        *,
        model: "str | BaseChatModel | None" = None,
        embedder: "PathLike | Embeddings | Embedder | None" = None,
        **settings: Any,
    ) -> None:
        """`settings` are the fields of `Settings`. Nothing is opened or loaded yet."""
        given = {"index": index, "model": model, "embedder": embedder, **settings}
        given = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
        self.chat_model: BaseChatModel | None = _take_object(given, "model")
        self.chosen_embedder: str | Embeddings | Embedder | None = _take_object(given, "embedder")
        try:
            self.settings = Settings(**{k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"Setting {first['loc'][0]}: {first['msg']}.") from None
        self.chosen_embedder = self.chosen_embedder or self.settings.embedder
        self.index = resolve_index(self.settings.index)
        self._built: dict[str, object] = {}
        self._building = threading.RLock()

    @property
    def store(self) -> Store:
        return self._once("store", lambda: open_store(self.index, self.settings))

    @property
    def embedder(self) -> Embedder:
        """The index's embedder. Refuses a choice that differs from the index's stamp."""
        from hopcite.models.embedders import load_embedder

        stamp = self.store.embedding()
        choice = self.chosen_embedder or (stamp.model if stamp else DEFAULT_EMBEDDER)
        label = choice if isinstance(choice, str) else id(choice)
        embedder = self._once(f"embedder {label}", lambda: load_embedder(choice))
        if stamp and stamp.model != embedder.name:
            raise StoreError(
                f"The index was embedded with {stamp.model}, not {embedder.name}. "
                f"To switch, run: hopcite reembed --embedder {embedder.name}"
            )
        return embedder

    @property
    def reranker(self) -> Reranker:
        from hopcite.models.reranker import CrossEncoder

        return self._once("reranker", lambda: CrossEncoder(self.settings.reranker))

    @property
    def retriever(self) -> "Retriever":
        from hopcite.models.transformer import preload

        preload(self.embedder)
        from hopcite.tools.retriever import Retriever

        return Retriever(self.store, self.embedder, self.reranker)

    def require_documents(self) -> None:
        if not self.store.counts(EVERYTHING).documents:
            raise HopciteError(
                f"The index at {self.index} is empty. Run hopcite ingest FOLDER on it."
            )

    def close(self) -> None:
        with self._building:
            if "store" in self._built:
                self.store.close()
            self._built.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _once(self, name: str, build: Callable[[], Part]) -> Part:
        with self._building:
            if name not in self._built:
                self._built[name] = build()
            return cast(Part, self._built[name])


def _take_object(given: dict[str, Any], name: str) -> Any:
    return None if isinstance(given[name], str) else given.pop(name)
