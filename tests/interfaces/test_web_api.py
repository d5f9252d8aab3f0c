import asyncio
import json
import threading
from contextlib import aclosing

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.events import Notice
from hopcite.interfaces.bridge import events_then_result
from hopcite.interfaces.cli.app import app
from hopcite.interfaces.service import Service
from hopcite.interfaces.web.app import create_app
from hopcite.interfaces.web.listening import listen
from hopcite.interfaces.web.locating import locate
from tests.support.results import MAKER, OWNER, QUESTION, pdf_of, write_folder

pytestmark = pytest.mark.usefixtures("word_reasoner")


def client_of(service, token=None):
    return TestClient(create_app(service, token), base_url="http://localhost:8765")


def events(response):
    lines = response.text.split("\n")
    return [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]


@pytest.fixture
def client(researcher, write):
    folder = write_folder(write)
    researcher.ingest(folder.parent)
    return client_of(Service(researcher, [folder]))


def test_hops_stream_before_the_answer(client):
    *before, last = events(client.post("/api/ask/stream", json={"question": QUESTION}))
    assert "hop" in {event["type"] for event in before}
    assert {MAKER, OWNER} <= {citation["quote"] for citation in last["answer"]["citations"]}
    follow_up = {"question": "Who owns it?", "follow_up": last["answer"]["id"]}
    assert client.post("/api/ask", json=follow_up).status_code == 200
    assert MAKER in client.post("/api/render/md", json=last["answer"]).text
    assert "/api/ask/stream" in client.get("/openapi.json").json()["paths"]


def test_bad_requests_get_one_line(client):
    assert "blank" in client.post("/api/ask", json={"question": " "}).json()["detail"]
    assert events(client.post("/api/ask/stream", json={"question": " "}))[-1]["type"] == "error"
    reply = client.post("/api/ask", json={"question": "q", "web": True})
    assert (reply.status_code, reply.json()["detail"][:4]) == (422, "web:")
    assert "only:" in client.post("/api/search", json={"query": "q", "only": ["./\0"]}).text
    assert client.post("/api/ask", json={"question": "q" * 9_000_000}).status_code == 413


def test_nothing_outside_the_scope_is_served(client, researcher):
    (secret,) = researcher.search("bonus", only="secret")
    replies = [
        client.post("/api/search", json={"query": "bonus", "only": ["*"]}),
        client.get("/api/read", params={"id": secret.id}),
        client.get("/api/open", params={"path": secret.source, "source": secret.source}),
        client.get("/api/page", params={"id": secret.id}),
        client.get("/api/documents"),
        client.get("/%2e%2e/app.py"),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 404, 200, 404]
    assert not any("Zanzibar" in reply.text or "pay.txt" in reply.text for reply in replies)


def test_sync_touches_only_the_servers_folders(client, researcher, write):
    write("open/new.txt", "Otters swim.")
    write("open/empty.txt", "")
    other = write("secret/new.txt", "Owls fly.")
    *progress, last = events(client.post("/api/sync", json={"paths": [str(other)]}))
    assert progress
    assert last["report"]["added"] == 1
    assert len(researcher.documents()) == 4
    listing = client.get("/api/documents", params={"limit": 1}).json()
    assert (listing["total"], len(listing["documents"]), len(listing["unread"])) == (3, 1, 1)
    assert "no folder" in events(client_of(Service(researcher)).post("/api/sync"))[-1]["detail"]


def test_a_quote_is_placed_on_its_page_until_the_file_changes(researcher, write):
    path = write("a.pdf", pdf_of("A cover.", f"Spring was wet.\n\n\n\n{MAKER}"))
    researcher.ingest(path)
    client = client_of(Service(researcher))
    citation = next(c for c in researcher.ask(QUESTION).citations if c.quote == MAKER)
    view = client.get("/api/page", params={"id": citation.id}).json()
    (box,) = view["boxes"]
    assert (view["page"], view["pages"]) == (2, 2)
    assert box["top"] == pytest.approx(44.5 / 297, abs=0.005)  # the fifth line of 8 mm, on A4
    assert box["left"] == pytest.approx(11 / 210, abs=0.005)
    assert client.get("/api/page", params={"id": citation.id, "number": 3}).status_code == 503
    path.write_bytes(pdf_of("Something else."))
    reply = client.get("/api/page", params={"id": citation.id})
    assert (reply.status_code, "changed" in reply.text) == (409, True)


def spelled(page, *arguments):
    return [page[run.start : run.stop] for run in sorted(locate(page, *arguments), key=min)]


@given(st.lists(st.sampled_from(["", " ", "-\r\n", "\x02"]), min_size=12, max_size=12))
def test_locating_ignores_spacing_hyphens_and_ligatures(gaps):
    middle = "".join(a + b for a, b in zip("TheﬁnalFee18", gaps, strict=True))
    assert spelled(f"Intro. {middle} End.", "The final fee: 18") == [middle.rstrip(" -\r\n\x02")]


def test_locating_repeats_interruptions_and_absence():
    assert locate("2023 Total 5. 2024 Total 5.", "Total 5", "2024 ") == [range(19, 26)]
    assert spelled("Net sales SIDEBAR rose fast", "Net sales rose fast") == [
        "Net sales",
        "rose fast",
    ]
    assert locate("Something else entirely", "Net sales rose fast") == []


def test_other_sites_and_host_names_are_refused(researcher):
    client = client_of(Service(researcher))
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert client.get("/", headers={"Host": "localhost.a.example"}).status_code == 421
    for origin in ["https://a.example", "http://localhost:9", "null"]:
        assert client.post("/api/sync", headers={"Origin": origin}).status_code == 403
    assert client.get("/", headers={"Origin": "http://localhost:8765"}).status_code == 200


def test_with_a_token_only_the_page_itself_is_public(researcher):
    client = client_of(Service(researcher), "t" * 16)
    assert client.get("/main.js").status_code == 200
    given = ["", "Bearer wrong", f"Bearer {'t' * 16}"]
    replies = [client.get("/api/documents", headers={"Authorization": each}) for each in given]
    assert [reply.status_code for reply in replies] == [401, 401, 200]


def test_listening_refuses_what_is_unsafe_or_taken(monkeypatch):
    with listen("127.0.0.1", 0, None) as taken, pytest.raises(HopciteError, match="--port"):
        listen("127.0.0.1", taken.getsockname()[1], None)
    monkeypatch.setattr("socket.create_server", None)
    for host, token in [("0.0.0.0", None), ("", None), ("127.0.0.1", "short")]:
        with pytest.raises(UsageError, match=r"(?i)token"):
            listen(host, 0, token)


@pytest.mark.parametrize("command", ["serve", "mcp"])
def test_a_missing_extra_gives_the_install_command(monkeypatch, command):
    monkeypatch.setattr(f"hopcite.interfaces.cli.{command}.find_spec", lambda name: None)
    result = CliRunner().invoke(app, [command])
    assert (result.exit_code, f'pip install ".[{command}]"' in result.stderr) == (1, True)


def test_work_stops_when_its_caller_goes_away():
    ended, outcome = threading.Event(), []

    def work(listener, cancelled):
        try:
            listener(Notice(text="first"))
            cancelled.wait()
            listener(Notice(text="second"))
            outcome.append("went on")
        finally:
            ended.set()

    async def leave_early():
        async with aclosing(events_then_result(work)) as stream:
            await anext(stream)

    asyncio.run(leave_early())
    assert ended.wait(30)
    assert outcome == []
