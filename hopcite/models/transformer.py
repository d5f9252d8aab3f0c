"""Runs a small ONNX transformer, one text a call and one call a core."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hopcite.core.errors import ModelError
from hopcite.core.machine import cores
from hopcite.models.hub import ModelFiles, canonical_name, prepare

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer, Encoding

    from hopcite.core.records import Vectors

_workers = ThreadPoolExecutor(cores(), thread_name_prefix="hopcite-model")


def preload(model: object) -> None:
    """Starts loading a local model. Most of that runs outside Python, beside the caller's work."""
    if isinstance(model, Transformer):
        _ = model._tokenizer, model._session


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
    def _tokenizer(self) -> "Future[CompiledTokenizer]":
        from tokenizers import Tokenizer

        return _loading(lambda file: Tokenizer.from_file(str(file)).compile(), self.files.tokenizer)

    @cached_property
    def _session(self) -> "Future[Any]":
        from hopcite.models.runtime import open_session

        return _loading(open_session, self.files.graph)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        encode = self._tokenizer.result().encode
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

        preload(self)
        session, tokenizer = self._session.result(), self._tokenizer.result()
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


def _loading(load: Callable[[Path], Any], file: str) -> "Future[Any]":
    def loaded() -> Any:
        try:
            return load(Path(file))
        except Exception as error:  # the libraries' errors share no other base
            raise ModelError(f"Cannot load {file}. Delete it, and it is made anew.") from error

    return _workers.submit(loaded)
