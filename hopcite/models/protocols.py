"""What the rest of hopcite needs of an embedder and a reranker."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from hopcite.core.records import Vectors


class Embedder(Protocol):
    name: str

    @property
    def dimensions(self) -> int: ...

    @property
    def window(self) -> int:
        """Tokens of a passage that the model reads."""

    def count_tokens(self, texts: Sequence[str]) -> list[int]: ...

    def embed_passages(self, texts: Sequence[str]) -> "Vectors":
        """One row of unit length a text."""

    def embed_queries(self, texts: Sequence[str]) -> "Vectors": ...


class Reranker(Protocol):
    def score(self, pairs: Sequence[tuple[str, str]]) -> "Vectors":
        """For each query and passage, a logit that the passage answers the query."""
