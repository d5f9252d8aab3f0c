import pytest

from hopcite import Researcher
from hopcite.models import chat_budget
from tests.support import tavily_server
from tests.support.stories import FILES, script_happy_path


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(chat_budget, "FIRST_BACKOFF_SECONDS", 0.001)


@pytest.fixture
def claude(claude):
    script_happy_path(claude)
    return claude


@pytest.fixture
def tavily(monkeypatch):
    with tavily_server.TavilyServer() as server:
        monkeypatch.setenv("HOPCITE_TAVILY_URL", server.url)
        monkeypatch.setenv("TAVILY_API_KEY", tavily_server.KEY)
        yield server


@pytest.fixture
def empty(tmp_path, embedder, claude, tavily):
    """A researcher with both keys set and nothing indexed."""
    with Researcher(tmp_path / "index", embedder=embedder) as researcher:
        yield researcher


@pytest.fixture
def analyst(empty, write, monkeypatch):
    """Its first search returns one passage, so that the story takes two more rounds."""
    monkeypatch.setattr("hopcite.graphs.nodes.FIRST_PASSAGES", 1)
    paths = [write(name, text) for name, text in FILES.items()]
    empty.ingest(paths[0].parent)
    return empty
