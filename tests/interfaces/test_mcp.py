import asyncio
import json
import threading

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hopcite.core.events import DraftWritten, Notice, Progress
from hopcite.interfaces.mcp_server import create_server
from hopcite.interfaces.service import Service
from tests.support.anthropic_server import HANG
from tests.support.results import COMMAND, MAKER, OWNER, QUESTION, answer_saying, write_folder
from tests.support.servers import environment, serving

TOKEN = "a-token-for-the-tests"

pytestmark = pytest.mark.usefixtures("word_reasoner")


async def result(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def error(client, tool, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert reply.is_error
    return reply.content[0].text


def talk(server, conversation):
    async def run():
        async with Client(server) as client:
            return await conversation(client)

    return asyncio.run(run())


def test_over_stdio_twenty_calls_at_once_match_one_at_a_time(write, tmp_path):
    arguments = [*COMMAND[1:], "mcp", str(write_folder(write))]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment(tmp_path))
    questions = [QUESTION, "When do bees swarm?", "Who owns Veltmark Energy?", "Was spring wet?"]

    async def conversation(client):
        async def call(number):
            question = questions[number % 4]
            if number % 5 < 2:
                return await result(client, "search", query=question)
            answer = await result(client, "ask", question=question)
            return {**answer, "id": None, "usage": None}

        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["ask", "search", "read", "documents"]
        assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
        while (await result(client, "search", query="bees"))["unembedded"]:
            await asyncio.sleep(0.05)
        assert await asyncio.gather(*map(call, range(20))) == [await call(n) for n in range(20)]
        answer = await result(client, "ask", question=QUESTION)
        cited = {citation["quote"]: citation["id"] for citation in answer["citations"]}
        assert {MAKER, OWNER} <= set(cited)
        assert (await result(client, "read", id=cited[MAKER]))["after"] == " Summer was dry."

    talk(server, conversation)


def test_over_http_the_token_is_needed(write, tmp_path):
    async def listing(url):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            return await result(client, "documents")

    with serving(tmp_path, "mcp", write_folder(write), "--http", HOPCITE_TOKEN=TOKEN) as url:
        assert httpx2.post(url, json={}).status_code == 401
        assert asyncio.run(listing(url))["total"] == 2


def test_a_caller_cannot_widen_the_scope(researcher, write):
    researcher.ingest(write_folder(write).parent)
    (secret,) = researcher.search("bonus", only="secret")
    elsewhere = researcher.ask("Who is paid the bonus?")

    async def conversation(client):
        seen = [
            await result(client, "search", query="Drover battery bonus", only=["*"]),
            await result(client, "ask", question="Who is paid the bonus?", only=["*.txt"]),
            await result(client, "read", id=secret.id),
            await result(client, "documents"),
        ]
        assert "Zanzibar" not in json.dumps(seen)
        assert "pay.txt" not in json.dumps(seen)
        assert "No indexed" in await error(client, "search", query="bonus", only=["pay.txt"])
        assert "no answer" in await error(client, "ask", question="Why?", follow_up=elsewhere.id)

    talk(create_server(Service(researcher, only="open")), conversation)


def test_limits_only_go_down_and_drafts_stay_inside(researcher, monkeypatch):
    calls, messages = [], []

    def ask(question, listener, **options):
        calls.append(options)
        listener(DraftWritten(text="unverified"))
        listener(Notice(text="Planning"))
        return answer_saying("x")

    async def progress(done, total, message):
        messages.append(message)

    async def conversation(client):
        greedy = {"question": "q", "max_seconds": 9999, "web": True, "max_cost": 99}
        await client.call_tool("ask", greedy, progress_callback=progress)
        await result(client, "ask", question="q", max_seconds=2)

    monkeypatch.setattr(researcher, "ask", ask)
    talk(create_server(Service(researcher)), conversation)
    assert calls[0]["max_seconds"] == researcher.settings.max_seconds
    assert calls[1]["max_seconds"] <= 2
    assert not calls[0]["web"]
    assert "max_cost" not in calls[0]
    assert messages == ["Planning"]


def test_the_deadline_returns_the_evidence_so_far(claude, researcher, write):
    claude.will(plan=HANG)
    researcher.settings.model = "claude-sonnet-5-6"
    researcher.ingest(write_folder(write))
    server = create_server(Service(researcher))
    answer = talk(server, lambda client: result(client, "ask", question=QUESTION, max_seconds=1))
    assert (answer["status"], "seconds" in answer["stopped"]) == ("partial", True)
    assert MAKER in answer["text"]


def test_files_edited_while_it_runs_are_synced(researcher, write, monkeypatch):
    monkeypatch.setattr("hopcite.interfaces.background_sync.RECHECK_SECONDS", 0)
    server = create_server(Service(researcher, [write("a.txt", "The fee is 5.").parent]))

    async def conversation(client):
        async def texts():
            return [p["text"] for p in (await result(client, "search", query="fee"))["passages"]]

        assert await texts() == ["The fee is 5."]
        write("a.txt", "The fee is 60.")
        for _ in range(200):  # the first sync may still be embedding
            if await texts() == ["The fee is 60."]:
                break
            await asyncio.sleep(0.05)
        assert await texts() == ["The fee is 60."]

    talk(server, conversation)


def test_search_fits_its_token_limit(researcher, write):
    researcher.ingest(write("a.txt", " ".join(f"Fee {n} is due in May." for n in range(400))))
    server = create_server(Service(researcher))
    found = talk(server, lambda client: result(client, "search", query="fee", max_tokens=1000))
    assert len(found["passages"]) + found["left_out"] == 8
    assert 0 < len(found["passages"]) < 8
    assert len(json.dumps(found)) <= 3000


@pytest.mark.parametrize("stuck", [True, False])
def test_a_first_sync_that_is_slow_or_fails_is_reported(researcher, tmp_path, monkeypatch, stuck):
    release = threading.Event()

    def ingest(paths, listener):
        listener(Progress(stage="reading", done=1, total=9))
        release.wait()

    if stuck:
        monkeypatch.setattr(researcher, "ingest", ingest)
    server = create_server(Service(researcher, [tmp_path / "nowhere"]))
    seconds = 0.05 if stuck else 30
    said = talk(server, lambda client: error(client, "ask", question="q", max_seconds=seconds))
    release.set()
    assert ("Reading 1 of 9" if stuck else "no file or folder") in said
