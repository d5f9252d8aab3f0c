"""Chooses the store for an index location."""

import warnings
from pathlib import Path

from hopcite.core.errors import MissingExtraError
from hopcite.core.settings import Settings
from hopcite.store.protocol import Store


def is_remote(index: str) -> bool:
    return index.lower().startswith(("http://", "https://"))


def open_store(index: str, settings: Settings) -> Store:
    """Opening creates nothing: an index that does not exist reads as an empty one."""
    if not is_remote(index):
        from hopcite.store.embedded.store import EmbeddedStore

        return EmbeddedStore(Path(index))
    try:
        with warnings.catch_warnings():  # importing the client turns on every warning there is
            from hopcite.store.weaviate.store import WeaviateStore
    except ModuleNotFoundError as error:
        raise MissingExtraError("A Weaviate index", "weaviate") from error
    return WeaviateStore(index, settings)
