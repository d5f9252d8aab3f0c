import json

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tracers.context import _tracing_v2_is_enabled

from hopcite import Researcher
from hopcite.core.errors import UsageError
from tests.support.anthropic_server import KEY, Call
from tests.support.stories import ANSWER, QUESTION, STEPS


class ScriptedChat(BaseChatModel):
    """Wraps its JSON in a fence and some chatter, as models without a JSON mode do."""

    script: dict
    calls: list
    traced: bool = False

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, **_):
        self.calls.append(call := Call(messages[0].content, messages[1].content))
        self.traced |= bool(_tracing_v2_is_enabled())
        text = f"Here it is:\n```json\n{json.dumps(self.script[call.step][0](call))}\n```"
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


def test_a_chat_model_object_replaces_claude_untraced(analyst, claude, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", claude.url)
    monkeypatch.setenv("LANGSMITH_API_KEY", "dummy")
    model = ScriptedChat(script=claude.script, calls=[])
    answer = analyst.ask(QUESTION, model=model)
    assert (answer.claims[0].text, answer.model) == (ANSWER[0], "ScriptedChat")
    assert [call.step for call in model.calls] == STEPS
    assert "schema" in model.calls[0].system
    assert not model.traced
    assert not claude.keys


def test_a_chat_model_object_writes_the_summaries(tmp_path, embedder, claude, write):
    model = ScriptedChat(script=claude.script, calls=[])
    with Researcher(tmp_path / "index", model=model, embedder=embedder) as researcher:
        researcher.ingest(write("a.txt", "Yeast."), summaries=True)
    assert ([call.step for call in model.calls], claude.keys) == (["summarise"], [])


def test_a_failing_chat_model_gives_partial(analyst, claude):
    def fail(_):
        raise RuntimeError(f"quota of {KEY}")

    answer = analyst.ask(
        QUESTION, model=ScriptedChat(script={**claude.script, "write": [fail]}, calls=[])
    )
    assert (answer.status, len(answer.citations)) == ("partial", 3)
    assert "quota of [key]" in answer.stopped


def test_a_local_server_gets_the_schema_as_text_and_never_anthropics_key(analyst, claude):
    analyst.settings.base_url, claude.accepted_key = claude.url, "unused"
    with pytest.raises(UsageError, match="--model"):
        analyst.ask(QUESTION)
    answer = analyst.ask(QUESTION, model="local")
    assert (answer.status, answer.usage.dollars) == ("answered", 0)
    assert all("schema" in c.system and c.body["model"] == "local" for c in claude.calls)
    assert KEY not in claude.keys


def test_models_by_role(analyst, claude):
    analyst.settings.cheap_model = "claude-haiku-4-5"
    analyst.ask(QUESTION, model="claude-opus-5-6")
    models = [call.body["model"] for call in claude.calls]
    assert models == [*["claude-opus-5-6"] * 4, "claude-haiku-4-5"]


def test_none_sends_nothing_and_a_name_needs_a_key(analyst, claude, monkeypatch):
    assert analyst.ask(QUESTION, model="none").model == "none"
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UsageError, match="needs ANTHROPIC_API_KEY"):
        analyst.ask(QUESTION, model="claude-sonnet-5-6")
    assert not claude.keys
