"""The example questions against the real services: pytest -m live."""

import os
from pathlib import Path

import pytest

from hopcite import Researcher
from hopcite.evaluation.metrics import contains
from hopcite.evaluation.questions import read_questions

EXAMPLES = Path(__file__).parents[1] / "examples"


def needs(key):
    return pytest.mark.skipif(not os.environ.get(key), reason=f"{key} is not set")


pytestmark = [pytest.mark.live, needs("ANTHROPIC_API_KEY")]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return tmp_path_factory.mktemp("index")


@pytest.mark.parametrize("asked", read_questions(EXAMPLES / "questions.jsonl"), ids=lambda q: q.id)
def test_example_question(index, asked):
    with Researcher(index) as researcher:
        answer = researcher.ask(asked.question, EXAMPLES / "corpus")
    assert not answer.stopped
    if asked.answerable:
        assert answer.status == "answered"
        assert contains(answer.claims[0].text, asked.answers)
    else:
        assert answer.status in ("not_found", "partial")


def test_summaries(tmp_path):
    with Researcher(tmp_path) as researcher:
        report = researcher.ingest(EXAMPLES / "corpus", summaries=True)
        assert report.usage.calls
        assert not report.warnings
        assert researcher.ingest(EXAMPLES / "corpus").usage.calls == 0


@needs("TAVILY_API_KEY")
def test_web(tmp_path):
    with Researcher(tmp_path) as researcher:
        answer = researcher.ask("In which city is the European Central Bank based?", web=True)
    assert "Frankfurt" in answer.text
    assert all(citation.source.startswith("http") for citation in answer.citations)
