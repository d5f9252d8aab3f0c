"""Embedders: a local model by name or folder, or any LangChain Embeddings."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np

from hopcite.core.errors import ModelError
from hopcite.models.protocols import Embedder
from hopcite.models.transformer import Transformer

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from numpy.typing import ArrayLike

    from hopcite.core.records import Vectors

_LANGCHAIN = "langchain:"


def load_embedder(choice: "str | Embeddings | Embedder") -> Embedder:
    if not isinstance(choice, str):
        if hasattr(choice, "embed_passages"):
            return cast(Embedder, choice)
        return LangChainEmbedder(choice)
    if choice.startswith(_LANGCHAIN):
        raise ModelError(
            f"The index was embedded with {choice}. Pass that object as Researcher(embedder=...), "
            "or switch with: hopcite reembed --embedder NAME"
        )
    return _local_embedder(choice)


@lru_cache(maxsize=2)
def _local_embedder(name: str) -> "LocalEmbedder":
    return LocalEmbedder(name)


class LocalEmbedder(Transformer):
    @property
    def dimensions(self) -> int:
        return self.files.dimensions

    @property
    def window(self) -> int:
        return self.files.window

    def embed_passages(self, texts: Sequence[str]) -> "Vectors":
        return self._embed([self.files.passage_prefix + text for text in texts])

    def embed_queries(self, texts: Sequence[str]) -> "Vectors":
        return self._embed([self.files.query_prefix + text for text in texts])

    def _embed(self, texts: Sequence[str]) -> "Vectors":
        return unit_rows(self.run(texts, self.files.max_tokens, self._pool), self.dimensions)

    def _pool(self, states: "Vectors") -> "Vectors":
        if self.files.pooling == "max_tokens":
            return cast("Vectors", states.max(axis=0))
        token = {"cls_token": 0, "lasttoken": -1}.get(self.files.pooling)
        return cast("Vectors", states.mean(axis=0) if token is None else states[token])


class LangChainEmbedder:
    window = 350  # unknown, so chunks are bounded by their characters

    def __init__(self, embeddings: "Embeddings") -> None:
        self._embeddings = embeddings
        details = (getattr(embeddings, n, None) for n in ("model", "model_name", "size"))
        labels = [str(detail) for detail in details if isinstance(detail, str | int)]
        self.name = _LANGCHAIN + "/".join([type(embeddings).__name__, *labels])

    @cached_property
    def dimensions(self) -> int:
        return len(self._embeddings.embed_query("dimensions"))

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(text.encode()) // 4 + 1 for text in texts]

    def embed_passages(self, texts: Sequence[str]) -> "Vectors":
        return unit_rows(self._embeddings.embed_documents(list(texts)), self.dimensions)

    def embed_queries(self, texts: Sequence[str]) -> "Vectors":
        return unit_rows([self._embeddings.embed_query(text) for text in texts], self.dimensions)


def unit_rows(rows: "ArrayLike", dimensions: int) -> "Vectors":
    vectors = np.asarray(rows, dtype=np.float32).reshape(-1, dimensions)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return cast("Vectors", vectors / np.maximum(lengths, 1e-12))
