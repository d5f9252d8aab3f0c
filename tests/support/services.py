"""Fixtures for the loopback services, and a small fictional case to research."""

import pytest

from hopcite import Researcher
from hopcite.models import chat_budget
from tests.support import anthropic_server, tavily_server
from tests.support.anthropic_server import claims, keep

QUESTION = "Where does the person who solved the Harbour case live?"
SOLVED, LIVES = "Ingrid Solheim solved the Harbour case", "Solheim lives in Tromsø"
ANSWER = ("Ingrid Solheim lives in Tromsø.", SOLVED, LIVES)
EASY = {"plan": keep(SOLVED, LIVES), "write": claims(ANSWER)}


@pytest.fixture
def claude(monkeypatch):
    with anthropic_server.AnthropicServer() as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", anthropic_server.KEY)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setattr(chat_budget, "FIRST_BACKOFF_SECONDS", 0.001)
        yield server


@pytest.fixture
def tavily(monkeypatch):
    with tavily_server.TavilyServer() as server:
        monkeypatch.setenv("TAVILY_API_KEY", tavily_server.KEY)
        monkeypatch.setenv("HOPCITE_TAVILY_URL", server.url)
        monkeypatch.setattr(chat_budget, "FIRST_BACKOFF_SECONDS", 0.001)
        yield server


@pytest.fixture
def open_researcher(tmp_path, embedder):
    """Opens the test's index with default settings, reading the environment as it then is."""
    opened = []

    def open_(**settings):
        opened.append(Researcher(tmp_path / "index", embedder=embedder, **settings))
        return opened[-1]

    yield open_
    for researcher in opened:
        researcher.close()


@pytest.fixture
def case(open_researcher, write):
    """A researcher whose index answers QUESTION in two hops."""
    write("case.txt", f"{SOLVED} in 2019. The stolen cargo was worth 4,350,000 kroner.")
    path = write("people.txt", f"Ms. {LIVES}. She keeps two huskies.")
    researcher = open_researcher()
    researcher.ingest(path.parent)
    return researcher


def add_ledgers(researcher, count):
    """Documents that only a search for "ledger N" finds first, so that each round finds more."""
    words = ["amber", "birch", "cedar", "delta", "ember", "fjord"][:count]
    for word in words:
        parts = (f"# Part {n}\n\nThe {word} ledger notes {word} entry {n}." for n in range(6))
        researcher.add("\n\n".join(parts), f"{word}.md")
    return [{"question": f"{word} ledger", "files": [f"{word}.md"]} for word in words]
