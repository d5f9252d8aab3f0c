"""What a service can do wrong, met through the real SDK."""

import json
import logging
import os
import threading
import time
import traceback
from pathlib import Path

import pytest

from hopcite.core.errors import HopciteError, ModelError, UsageError
from hopcite.graphs import checkpoints
from hopcite.models.chat_budget import ATTEMPTS, Budget
from tests.support import tavily_server
from tests.support.anthropic_server import HANG, KEY, Stream, claims, error, verdicts
from tests.support.loopback import Response
from tests.support.stories import ANSWER, FILES, PLAN, QUESTION, STEPS, quotes, script_happy_path

BUSY = error(429, "rate_limit_error", retry_after=0)
EVENTS = {"Content-Type": "text/event-stream"}
PASSING = {
    "429": (BUSY, "rate_limit_error"),
    "529": (error(529, "overloaded_error"), "overloaded_error"),
    "proxy page": (Response("<html>Bad gateway</html>", 502), "did not answer"),
    "error in the stream": (Stream('{"cl', error="overloaded_error"), "overloaded_error"),
    "stream cut short": (Stream('{"cl', stop_reason=None), "cut short"),
    "empty stream": (Response("", headers=EVENTS), "cut short"),
    "garbled stream": (Response("event: message_start\ndata: {\n\n", headers=EVENTS), "malformed"),
}
LASTING = {
    "spend cap": (error(429, "rate_limit_error", code="enforced_spend_limit_reached"), "spend", 1),
    "an hour's wait": (error(429, "rate_limit_error", retry_after=3600), "rate_limit", 1),
    "refusal": (Stream("No.", stop_reason="refusal"), "declined", 1),
    "truncated": (Stream('{"claims": [', stop_reason="max_tokens"), "cut off", 2),
    "malformed": ("Moira, I think.", "malformed", 2),
    "empty": ("", "malformed", 2),
    **{name: (reply, words, ATTEMPTS) for name, (reply, words) in PASSING.items()},
}


def state_files():
    return [path for path in Path(os.environ["HOPCITE_STATE_DIR"]).rglob("*") if path.is_file()]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(analyst, claude, fault):
    claude.will(write=[PASSING[fault][0], claims(ANSWER)])
    assert analyst.ask(QUESTION).status == "answered"
    assert claude.steps.count("write") == 2


@pytest.mark.parametrize("fault", LASTING)
def test_a_lasting_fault_gives_partial_with_the_evidence(analyst, claude, fault):
    reply, words, requests = LASTING[fault]
    claude.will(write=reply)
    answer = analyst.ask(QUESTION)
    assert (answer.status, len(answer.citations)) == ("partial", 3)
    assert words in answer.stopped
    assert f"--resume {answer.id}" in answer.text
    assert claude.steps.count("write") == requests


def test_retry_after_is_obeyed(analyst, claude, monkeypatch):
    waits = []
    monkeypatch.setattr(Budget, "_sleep", lambda _, seconds: waits.append(seconds))
    claude.will(plan=[error(429, "rate_limit_error", retry_after=7), PLAN])
    assert (analyst.ask(QUESTION).status, waits) == ("answered", [7])


def test_a_silent_server_is_timed_out_and_retried(analyst, claude, monkeypatch):
    monkeypatch.setattr("hopcite.models.chat_budget.UNBUDGETED_TIMEOUT_SECONDS", 1)
    claude.will(write=[HANG, claims(ANSWER)])
    assert analyst.ask(QUESTION, max_seconds=float("inf")).status == "answered"


def test_the_time_limit_ends_a_call_under_way(analyst, claude):
    claude.will(plan=HANG)
    answer = analyst.ask("When do bees swarm?", max_seconds=0.5)
    assert (answer.status, quotes(answer)) == ("partial", [FILES["bees.txt"]])
    assert "0.5 seconds" in answer.stopped


def test_cancelling_ends_a_call_under_way(analyst, claude):
    cancelled = threading.Event()
    claude.will(write=lambda _: cancelled.set() or HANG)
    assert "cancelled" in analyst.ask(QUESTION, cancelled=cancelled).stopped


def test_an_unknown_tool_then_cut_off_json_gives_the_extractive_plan(analyst, claude):
    unknown = {"keep": [], "searches": [{"question": "Bees?", "tools": ["sql"]}]}
    claude.will(
        plan=[unknown, Stream('{"keep": [', stop_reason="max_tokens")],
        assess={"keep": ["1.1"], "searches": []},
        write=claims(("Bees swarm in spring.", "swarm")),
    )
    answer = analyst.ask("When do bees swarm?")
    assert answer.status == "answered"
    assert "extractive plan" in answer.warnings[0]
    assert claude.steps.count("plan") == 2
    assert "searches.0.tools.0" in claude.calls[1].prompt


def test_an_unknown_model_is_an_error(analyst):
    with pytest.raises(ModelError, match="has no model claude-nonesuch"):
        analyst.ask(QUESTION, model="claude-nonesuch")


@pytest.mark.parametrize("failing", range(len(STEPS)))
def test_resuming_pays_for_no_call_twice(analyst, claude, failing):
    def busy_later(reply):
        return lambda call: BUSY if len(claude.calls) > failing else reply(call)

    claude.will(**{step: busy_later(replies[0]) for step, replies in claude.script.items()})
    first = analyst.ask(QUESTION)
    assert first.status == "partial"
    assert ANSWER[0] not in first.model_dump_json()
    script_happy_path(claude)
    claude.will(check=verdicts())
    analyst.close()
    answer = analyst.ask(resume=first.id)
    assert (answer.status, len(answer.hops)) == ("answered", 3)
    assert analyst.ask(resume=first.id).text == answer.text
    assert [call.step for call in claude.calls if call.usage] == STEPS


def test_an_interrupt_between_a_call_and_its_checkpoint_pays_once(analyst, claude):
    ids = []

    def listener(event):
        if event.type == "notice":
            ids.append(event.text.split()[-1].rstrip("."))
        if event.type == "draft":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyst.ask(QUESTION, listener=listener)
    assert analyst.ask(resume=ids[0]).status == "answered"
    assert claude.steps == STEPS


def test_what_cannot_be_resumed(analyst):
    run_id = analyst.ask(QUESTION).id
    for options, words in [
        ({"resume": "../../x"}, "no answer with the id"),
        ({"resume": run_id, "question": "Why?"}, "another question"),
        ({"resume": run_id, "only": "bees.txt"}, "other documents"),
        ({"resume": run_id, "follow_up": run_id}, "not both"),
    ]:
        with pytest.raises(UsageError, match=words):
            analyst.ask(**options)


def test_checkpoints_hold_no_passage_and_go_with_their_files(analyst):
    analyst.ask(QUESTION)
    assert {path.suffix for path in state_files()} == {".json", ".sqlite"}
    assert not any(b"She lives in Leith" in path.read_bytes() for path in state_files())
    analyst.remove("deal.txt")
    assert not state_files()


def test_checkpoints_expire(analyst):
    run_id = analyst.ask(QUESTION).id
    long_ago = time.time() - (checkpoints.KEEP_DAYS + 1) * 86_400
    for path in state_files():
        os.utime(path, (long_ago, long_ago))
    with pytest.raises(UsageError, match="7 days"):
        analyst.ask(resume=run_id)
    analyst.close()
    analyst.ask(QUESTION, model="none")
    assert not any(run_id in path.name for path in state_files())


def test_an_unwritable_state_folder_costs_only_a_warning(analyst, write):
    analyst.settings.state_dir = write("a-file", "")
    analyst.close()
    answer = analyst.ask(QUESTION)
    assert answer.status == "answered"
    assert "HOPCITE_STATE_DIR" in answer.warnings[0]


def test_no_key_in_a_log_checkpoint_answer_or_error(analyst, claude, tavily, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    for name in ("anthropic", "httpx2", "httpcore2", "urllib3"):
        caplog.set_level(logging.DEBUG, name)
    tavily.faults["/search"] = [tavily_server.failure(432, f"{tavily_server.KEY} is spent")]
    claude.will(write=error(529, "overloaded_error", f"too busy for {KEY}"))
    seen = [analyst.ask(QUESTION, web=True).model_dump_json()]
    assert seen[0].count("[key]") >= 2
    claude.accepted_key = "another"
    with pytest.raises(ModelError, match="rejected the API key") as raised:
        analyst.ask(QUESTION)
    seen += traceback.format_exception(raised.value)
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{KEY}\nx")
    with pytest.raises(HopciteError, match="ANTHROPIC_API_KEY holds") as raised:
        analyst.ask(QUESTION)
    seen += [*traceback.format_exception(raised.value), caplog.text]
    seen += [path.read_bytes().decode("latin-1") for path in state_files()]
    assert KEY not in json.dumps(seen)
    assert tavily_server.KEY not in json.dumps(seen)
    assert claude.keys.count(KEY) == len(claude.calls) + 1  # a rejected key is not tried again
