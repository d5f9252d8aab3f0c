import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.embedders import HashEmbedder

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_environment(request, monkeypatch, tmp_path_factory):
    prefixes = ("HOPCITE_", "LANGSMITH_", "LANGCHAIN_")
    if not request.node.get_closest_marker("live"):
        prefixes += ("ANTHROPIC_", "TAVILY_")
    for name in list(os.environ):
        if name.startswith(prefixes) and not name.startswith("HOPCITE_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOPCITE_STATE_DIR", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def embedder():
    return HashEmbedder()


@pytest.fixture
def researcher(tmp_path, embedder):
    from hopcite import Researcher

    with Researcher(tmp_path / "index", model="none", embedder=embedder) as researcher:
        yield researcher


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / "docs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def word_reasoner(monkeypatch):
    from tests.support.reasoners import WordReasoner

    monkeypatch.setattr("hopcite.agent.extractive.ExtractiveReasoner", WordReasoner)


@pytest.fixture
def claude(monkeypatch):
    from tests.support.anthropic_server import KEY, AnthropicServer

    with AnthropicServer() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield server
