"""A cross-encoder, which reads a query and a passage together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hopcite.models.transformer import Transformer

if TYPE_CHECKING:
    from hopcite.core.records import Vectors


class CrossEncoder(Transformer):
    def __init__(self, name: str) -> None:
        super().__init__(name, classify=True)

    def score(self, pairs: Sequence[tuple[str, str]]) -> "Vectors":
        return self.run(pairs, self.files.max_tokens, lambda logits: logits.reshape(-1)[-1])
