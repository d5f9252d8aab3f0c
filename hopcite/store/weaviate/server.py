"""The connection to one index on a Weaviate server, and the calls that outgrow one request."""

import re
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from weaviate import WeaviateClient
from weaviate.classes.config import ConsistencyLevel
from weaviate.classes.data import DataObject
from weaviate.classes.init import Auth
from weaviate.classes.query import Filter
from weaviate.collections import Collection
from weaviate.collections.classes.filters import FilterReturn
from weaviate.collections.classes.internal import Object
from weaviate.config import AdditionalConfig, GrpcConfig
from weaviate.connect import ConnectionParams, ProtocolParams
from weaviate.exceptions import (
    InsufficientPermissionsError,
    UnexpectedStatusCodeError,
    WeaviateBaseError,
    WeaviateBatchError,
    WeaviateInsertManyAllFailedError,
)

from hopcite.core.errors import StoreError, UsageError
from hopcite.core.settings import Settings
from hopcite.store.batching import batched
from hopcite.store.weaviate import schema

Item = TypeVar("Item")
Result = TypeVar("Result")
Row = Object[Any, Any]
Where = FilterReturn | None

MAX_RESULTS = 10_000  # of one request, by the server's default
PAGE = 2_000
BATCH_OBJECTS = 500
BATCH_CHARS = 4_000_000
GRPC_PORT = 50051
MAX_CONCURRENT_REQUESTS = 512
_NO_PROXY = GrpcConfig(channel_options=[("grpc.enable_http_proxy", 0)])


class Server:
    def __init__(self, url: str, settings: Settings) -> None:
        self._addresses, self._name = _parse(url, settings.weaviate_grpc)
        self.url = url
        self._settings = settings
        self._client: WeaviateClient | None = None
        self._exists = False
        self._opening = threading.RLock()
        self._pool = ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS, "weaviate")

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turns the client's errors into one line."""
        try:
            yield
        except WeaviateBaseError as error:
            if is_refusal(error):
                raise StoreError(
                    f"Weaviate refused access to {self.url}. Check HOPCITE_WEAVIATE_API_KEY."
                ) from error
            cause = " ".join(str(error).split())[:300]
            raise StoreError(f"A request to Weaviate at {self.url} failed: {cause}") from error

    def exists(self) -> bool:
        with self._opening:
            self._exists = self._exists or schema.exists(self.client(), self._name)
            return self._exists

    def create(self) -> None:
        with self._opening:
            if not self.exists():
                schema.create(self.client(), self._name, self._settings)

    def collection(self, part: schema.Part) -> Collection[Any, Any]:
        collection = self.client().collections.use(self._name + part)
        return collection.with_consistency_level(ConsistencyLevel.QUORUM)

    def together(self, call: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Sends the requests at once, so that they take one round trip between them."""
        return list(self._pool.map(call, items))

    def count(self, part: schema.Part, where: Where) -> int:
        if not self.exists():
            return 0
        return self.collection(part).aggregate.over_all(filters=where).total_count or 0

    def fetch(
        self, part: schema.Part, where: Where, vector: str | None = None, limit: int = sys.maxsize
    ) -> list[Row]:
        """The server's cursor takes no filter, so long lists are read in ranges of `slot`."""
        if not (limit and self.exists()):
            return []
        fetch = partial(
            self.collection(part).query.fetch_objects,
            include_vector=[vector] if vector else False,
            return_properties=schema.RETURNED[part],
        )
        rows = fetch(filters=where, limit=min(limit, PAGE)).objects
        if len(rows) < PAGE or limit == PAGE:
            return rows
        step = max(1, schema.SLOTS * PAGE // (2 * max(PAGE, self.count(part, where))))
        rows, start = [], 0
        while start < schema.SLOTS and len(rows) < limit:
            slot = partial(Filter.by_property, "slot")
            inside = all_of(where, slot().greater_or_equal(start), slot().less_than(start + step))
            page = fetch(filters=inside, limit=PAGE).objects
            if len(page) == PAGE:
                step //= 2
            else:
                rows += page
                start += step
        return rows[:limit]

    def fetch_any(
        self,
        part: schema.Part,
        name: str,
        values: Iterable[str],
        where: Where = None,
        vector: str | None = None,
    ) -> list[Row]:
        """The objects whose property `name` holds one of `values`."""
        groups = batched(dict.fromkeys(values), BATCH_OBJECTS)
        pages = (self.fetch(part, all_of(holds(name, group), where), vector) for group in groups)
        return list({row.uuid: row for page in pages for row in page}.values())

    def write(self, part: schema.Part, objects: Iterable[DataObject[Any, None]]) -> None:
        """Adds or overwrites. Raises if the server turns any object down."""
        for batch in _requests(objects):
            try:
                errors = self.collection(part).data.insert_many(batch).errors
            except WeaviateInsertManyAllFailedError as error:
                raise WeaviateBatchError(error.message) from error
            if errors:
                first = next(iter(errors.values())).message
                raise WeaviateBatchError(f"{len(errors)} of {len(batch)} objects failed: {first}")

    def delete(self, part: schema.Part, where: FilterReturn) -> None:
        while (outcome := self.collection(part).data.delete_many(where)).matches:
            if outcome.failed:
                raise WeaviateBatchError(f"{outcome.failed} objects could not be deleted")

    def delete_any(self, part: schema.Part, name: str, values: Iterable[str]) -> None:
        for group in batched(values, BATCH_OBJECTS):
            self.delete(part, holds(name, group))

    def close(self) -> None:
        with self._opening:
            if self._client:
                self._client.close()
            self._client = None

    def client(self) -> WeaviateClient:
        with self._opening:
            self._client = self._client or self._connect()
            return self._client

    def _connect(self) -> WeaviateClient:
        # Without this check the client would retry a wrong gRPC address for a minute.
        _reach(self._addresses.http, "Check the index's URL, and that the server is running.")
        _reach(self._addresses.grpc, "Set HOPCITE_WEAVIATE_GRPC to its gRPC host:port.")
        key = self._settings.weaviate_api_key
        client = WeaviateClient(
            self._addresses,
            auth_client_secret=Auth.api_key(key.get_secret_value()) if key else None,
            additional_config=AdditionalConfig(grpc_config=_NO_PROXY),
            skip_init_checks=True,  # one of them calls the public package index
        )
        try:
            client.connect()
        except BaseException:
            client.close()
            raise
        return client


def holds(name: str, values: Sequence[str]) -> FilterReturn:
    return Filter.by_property(name).contains_any(list(values))


def all_of(*conditions: Where) -> Where:
    given = [condition for condition in conditions if condition is not None]
    return Filter.all_of(given) if given else None


def is_refusal(error: BaseException) -> bool:
    return isinstance(error, UnexpectedStatusCodeError) and (
        isinstance(error, InsufficientPermissionsError) or error.status_code in (401, 403)
    )


def _parse(url: str, grpc: str | None) -> tuple[ConnectionParams, str]:
    def address(text: str, secure: bool, default_port: int) -> ProtocolParams:
        parts = urlsplit(f"//{text}")
        return ProtocolParams(
            host=parts.hostname or "", port=parts.port or default_port, secure=secure
        )

    if "@" in url:
        raise UsageError("Leave credentials out of the index's URL. Set HOPCITE_WEAVIATE_API_KEY.")
    try:
        parts = urlsplit(url)
        secure = parts.scheme == "https"
        http = address(parts.netloc, secure, 443 if secure else 80)
        rpc = (
            address(grpc, secure, GRPC_PORT)
            if grpc
            else http.model_copy(update={"port": GRPC_PORT})
        )
        addresses = ConnectionParams(http=http, grpc=rpc)
    except ValueError:
        raise UsageError(
            f"Cannot read the address {url}. Write it as https://host:port/Collection, and "
            "HOPCITE_WEAVIATE_GRPC as host:port with a port of its own."
        ) from None
    name = parts.path.strip("/")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,199}", name) or parts.query or parts.fragment:
        raise UsageError(
            f"{url} must end in a collection's name, made of letters, digits and underscores, "
            "such as /Reports."
        )
    return addresses, name[0].upper() + name[1:]


def _reach(address: ProtocolParams, advice: str) -> None:
    try:
        socket.create_connection((address.host, address.port), timeout=5).close()
    except (OSError, UnicodeError) as error:
        where = f"{address.host}:{address.port}"
        raise StoreError(f"Cannot reach Weaviate at {where} ({error}). {advice}") from error


def _requests(objects: Iterable[DataObject[Any, None]]) -> Iterator[list[DataObject[Any, None]]]:
    batch: list[DataObject[Any, None]] = []
    chars = 0
    for item in objects:
        batch.append(item)
        chars += len(item.properties["payload"])
        if len(batch) == BATCH_OBJECTS or chars > BATCH_CHARS:
            yield batch
            batch, chars = [], 0
    if batch:
        yield batch
