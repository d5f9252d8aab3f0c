"""The three collections of an index. An object's record is its `payload`; the rest finds it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from weaviate import WeaviateClient
from weaviate.classes.config import (
    Configure,
    DataType,
    Property,
    ReplicationDeletionStrategy,
    StopwordsPreset,
    Tokenization,
)
from weaviate.collections import Collection
from weaviate.exceptions import WeaviateBaseError

from hopcite.core.errors import StoreError
from hopcite.core.settings import Settings
from hopcite.store.protocol import FORMAT_VERSION, check_format


class Part(StrEnum):
    """What follows the index's name in a collection's. Chunks are created last."""

    STATE = "_state"  # files, memos, the embedding stamp, and writes under way
    DOCUMENTS = "_documents"
    CHUNKS = ""


SLOTS = 2**40  # `slot` spreads objects evenly over this range, for paging
RETURNED = {
    Part.STATE: ["payload"],
    Part.DOCUMENTS: ["payload", "key", "revision"],
    Part.CHUNKS: ["payload", "key", "revision"],
}
_DESCRIPTION = "hopcite index, format "


def vector_name(generation: int) -> str:
    """Each embedding model gets a vector index of its own, since one cannot change its size."""
    return f"v{generation}"


def exists(client: WeaviateClient, name: str) -> bool:
    if not client.collections.exists(name):
        return False
    description = client.collections.use(name).config.get(simple=True).description
    found = re.fullmatch(rf"{_DESCRIPTION}(\d+)", description or "")
    if not found:
        raise StoreError(f"The collection {name} is not hopcite's. Choose another name.")
    check_format(int(found[1]), name)
    return True


def create(client: WeaviateClient, name: str, settings: Settings) -> None:
    for part in [part for part in Part if not exists(client, name + part)]:
        searched = part is Part.CHUNKS
        with _unless_done(lambda: exists(client, name + part)):  # noqa: B023
            client.collections.create(
                name + part,
                description=f"{_DESCRIPTION}{FORMAT_VERSION}",
                properties=_properties(part),
                vector_config=Configure.Vectors.self_provided(
                    name=vector_name(0),
                    vector_index_config=None if searched else Configure.VectorIndex.flat(),
                ),
                inverted_index_config=Configure.inverted_index(
                    stopwords_preset=StopwordsPreset.NONE
                ),
                sharding_config=Configure.sharding(
                    desired_count=settings.weaviate_shards if searched else 1
                ),
                replication_config=Configure.replication(
                    factor=settings.weaviate_replicas,
                    deletion_strategy=ReplicationDeletionStrategy.TIME_BASED_RESOLUTION,
                ),
            )


def add_vectors(chunks: Collection[Any, Any], generation: int) -> None:
    name = vector_name(generation)
    with _unless_done(lambda: name in (chunks.config.get().vector_config or {})):
        chunks.config.add_vector(vector_config=Configure.Vectors.self_provided(name=name))


@contextmanager
def _unless_done(done: Callable[[], bool]) -> Iterator[None]:
    """Lets a change of schema fail if another writer made it first."""
    try:
        yield
    except WeaviateBaseError:
        if not done():
            raise


def _properties(part: Part) -> list[Property]:
    def label(name: str, data_type: DataType = DataType.TEXT) -> Property:
        return Property(
            name=name, data_type=data_type, tokenization=Tokenization.FIELD, index_searchable=False
        )

    def ordered(name: str) -> Property:
        return Property(
            name=name, data_type=DataType.INT, index_filterable=False, index_range_filters=True
        )

    common = [
        Property(
            name="payload", data_type=DataType.TEXT, index_filterable=False, index_searchable=False
        ),
        ordered("slot"),
        label("key"),
        label("places", DataType.TEXT_ARRAY),
    ]
    scoped = [*common, label("revision"), label("tags", DataType.TEXT_ARRAY), ordered("day")]
    return {
        Part.STATE: [
            *common,
            label("kind"),
            label("owner"),
            Property(name="troubled", data_type=DataType.BOOL),
        ],
        Part.DOCUMENTS: [*scoped, label("owner")],
        Part.CHUNKS: [
            *scoped,
            label("passage"),
            label("spot"),
            Property(name="generation", data_type=DataType.INT),
            Property(name="tokens", data_type=DataType.TEXT, tokenization=Tokenization.WHITESPACE),
        ],
    }[part]
