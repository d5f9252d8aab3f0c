"""Runs a small ONNX transformer, one text a call and one call a core."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hopcite.core.errors import ModelError
from hopcite.models.hub import ModelFiles, canonical_name, prepare

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer, Encoding

    from hopcite.core.records import Vectors

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_workers = ThreadPoolExecutor(_CORES, thread_name_prefix="hopcite-model")
_loading = threading.Lock()


class Transformer:
    """Loads on first use. Unbatched, an int8 model's result for a text depends on no other."""

    def __init__(self, name: str, classify: bool = False) -> None:
        self.name = canonical_name(name)
        self._classify = classify

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    @cached_property
    def files(self) -> ModelFiles:
        return prepare(self.name, self._classify)

    @cached_property
    def _tokenizer(self) -> "CompiledTokenizer":
        from tokenizers import Tokenizer

        return Tokenizer.from_file(self.files.tokenizer).compile()

    @cached_property
    def _session(self) -> Any:
        from hopcite.models.runtime import open_session

        graph = Path(self.files.graph)
        try:
            return open_session(graph)
        except Exception as error:  # the runtime's errors share no other base
            raise ModelError(f"Cannot load {graph}. Delete it, and it is made anew.") from error

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        encode = self._tokenizer.encode
        return [
            len(encode(text, add_special_tokens=False, padding=None, truncation=None))
            for text in texts
        ]

    def run(
        self,
        inputs: Sequence[str] | Sequence[tuple[str, str]],
        max_tokens: int,
        reduce: "Callable[[Vectors], Vectors]",
    ) -> "Vectors":
        from tokenizers import Truncation

        with _loading:
            session, tokenizer = self._session, self._tokenizer
        names = [given.name for given in session.get_inputs()]
        limit = Truncation(max_tokens)

        def infer(encoding: "Encoding") -> "Vectors":
            feed = {
                "input_ids": encoding.ids,
                "token_type_ids": encoding.type_ids,
                "attention_mask": encoding.attention_mask,
            }
            arrays = {name: np.array([feed[name]], dtype=np.int64) for name in names}
            return reduce(session.run(None, arrays)[0][0])

        encodings = [
            tokenizer.encode(text, encode_special_tokens=True, padding=None, truncation=limit)
            for text in inputs
        ]
        results = map(infer, encodings) if len(inputs) < 2 else _workers.map(infer, encodings)
        return np.array(list(results), dtype=np.float32)
