import os
from contextlib import ExitStack, closing
from uuid import uuid4

import pytest

from hopcite.core.settings import Settings
from hopcite.store.opening import open_store
from tests.support.revisions import STAMP


@pytest.fixture
def settings():
    """Any weaviate setting can be given as HOPCITE_TEST_WEAVIATE_GRPC and the like."""
    names = [name for name in Settings.model_fields if name.startswith("weaviate_")]
    return Settings(**{name: os.environ.get(f"HOPCITE_TEST_{name.upper()}") for name in names})


@pytest.fixture
def weaviate_url(settings):
    if not (server := os.environ.get("HOPCITE_TEST_WEAVIATE_URL")):
        pytest.skip("set HOPCITE_TEST_WEAVIATE_URL to test against a Weaviate server")
    from hopcite.store.weaviate.schema import Part
    from hopcite.store.weaviate.server import Server

    name = f"Test{uuid4().hex}"
    url = f"{server.rstrip('/')}/{name}"
    yield url
    with closing(Server(url, settings)) as connection:
        connection.client().collections.delete([name + part for part in Part])


@pytest.fixture(params=["embedded", "weaviate"])
def index(request, tmp_path):
    if request.param == "embedded":
        return str(tmp_path / "index")
    return request.getfixturevalue("weaviate_url")


@pytest.fixture
def connect(index, settings):
    """Opens the index once more, as another machine or process would."""
    with ExitStack() as stack:
        yield lambda where=index: stack.enter_context(closing(open_store(where, settings)))


@pytest.fixture
def store(connect):
    store = connect()
    with store.writing():
        store.reset_vectors(STAMP)
        yield store
