import datetime
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopcite.core.errors import HopciteError, UsageError
from hopcite.models.chat_budget import ATTEMPTS
from hopcite.tools.web_queries import safe_query
from tests.support.anthropic_server import claims, error, keep
from tests.support.loopback import Response
from tests.support.stories import CHAIN, QUESTION, quotes
from tests.support.tavily_server import failure

URL = "https://news.example/greyfell"
FACT = "Greyfell Capital opened an office in Porto."
WHERE = "Where has Greyfell Capital opened an office?"
SECRET = "Veltmark Energy will quietly shut its northern plant after losing EUR 31.5 million."


@pytest.fixture
def tavily(tavily):
    page = f"# News\n\n{FACT} It rained."
    tavily.pages[URL] = {"title": "News", "content": FACT, "raw_content": page}
    return tavily


@pytest.fixture
def reader(claude):
    claude.will(plan=keep("Porto"), write=claims(("It is in Porto.", "Porto")))
    return claude


@pytest.mark.parametrize("model", [None, "none"])
def test_with_no_documents_a_page_is_cited_by_url_and_date(empty, reader, model):
    answer = empty.ask(WHERE, web=True, model=model)
    [citation] = answer.citations
    assert (citation.source, citation.quote, citation.date) == (URL, FACT, datetime.date.today())
    assert "retrieved" in citation.location
    assert answer.hops[0].web_queries == [WHERE]
    assert answer.usage.dollars >= 0.016


def test_a_published_date_is_preferred(empty, reader, tavily):
    tavily.pages[URL]["published_date"] = "Tue, 03 Mar 2026 10:00:00 GMT"
    assert empty.ask(WHERE, web=True).citations[0].date == datetime.date(2026, 3, 3)


def test_the_web_needs_both_the_option_and_the_key(analyst, claude, tavily, monkeypatch):
    claude.will(plan=keep(searches=[{"question": "Greyfell", "tools": ["web"]}]), assess=keep())
    analyst.ask(QUESTION)
    monkeypatch.setenv("TAVILY_API_KEY", "")
    with pytest.raises(UsageError, match="TAVILY_API_KEY"):
        analyst.ask(QUESTION, web=True)
    assert not tavily.requests


def test_a_long_question_is_cut_to_fit(empty, reader, tavily):
    answer = empty.ask("Some background comes first. " * 30 + WHERE, web=True)
    assert answer.status == "answered"
    assert len(tavily.queries[0]) < 400
    assert tavily.queries[0].endswith(WHERE)


def test_a_query_takes_names_from_documents_but_no_figure_or_sentence(empty, claude, tavily, write):
    leak = keep("quietly", searches=[{"question": SECRET, "tools": ["web"]}])
    claude.will(plan=leak, assess=keep())
    answer = empty.ask("What of the supplier?", write("memo.txt", SECRET), web=True)
    assert tavily.queries[0] == "What of the supplier?"
    assert tavily.queries[1].startswith("Veltmark Energy")
    assert not re.search("31|million|shut|northern", tavily.queries[1])
    assert [query for hop in answer.hops for query in hop.web_queries] == tavily.queries


@given(st.lists(st.sampled_from([*SECRET.split(), "news", "63", "thirty"]), max_size=120))
def test_any_query_is_short_and_holds_no_figure_or_phrase_of_the_document(words):
    sent = safe_query(" ".join(words), [SECRET], ["Any news?"])
    assert len(sent) < 400
    assert not re.search(r"\d|thirty|million", sent)
    secret = SECRET.split()
    assert not any(" ".join(secret[at : at + 4]) in sent for at in range(len(secret) - 3))


@pytest.mark.parametrize(
    ("fault", "requests"),
    [
        (failure(429), ATTEMPTS),
        (failure(500), ATTEMPTS),
        (None, None),
        (failure(432, "Over the plan's limit"), 1),
        (failure(400), 1),
        (Response({"results": "none"}), 1),
        (Response("<html>"), ATTEMPTS),
    ],
)
def test_a_web_failure_is_a_warning_beside_the_local_answer(
    analyst, tavily, fault, requests, monkeypatch
):
    if not fault:  # a time-out
        monkeypatch.setattr("hopcite.tools.web.TIMEOUT_SECONDS", 0.05)
        fault = tavily.closing.wait
    tavily.faults["/search"] = [fault] * 10
    answer = analyst.ask(QUESTION, web=True)
    assert answer.status == "answered"
    assert "A web search failed" in answer.warnings[0]
    assert requests in (None, len(tavily.requests))


def test_a_failed_search_is_not_taken_for_an_empty_one(empty, claude, tavily):
    claude.will(plan=keep())
    tavily.pages.clear()
    assert empty.ask(WHERE, web=True).status == "not_found"
    tavily.faults["/search"] = [failure(432)]
    assert empty.ask(WHERE, web=True).status == "partial"
    assert "/extract" not in dict(tavily.requests)


def test_a_rejected_key_is_an_error(empty, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-wrong")
    with pytest.raises(HopciteError, match="Tavily rejected the API key"):
        empty.ask(WHERE, web=True)


def test_a_page_that_cannot_be_extracted_is_read_from_its_excerpt(empty, reader, tavily):
    del tavily.pages[URL]["raw_content"]
    tavily.pages["file:///etc/hosts"] = {"content": "Porto"}
    answer = empty.ask(WHERE, web=True)
    assert quotes(answer) == [FACT]
    assert "excerpt" in answer.warnings[0]
    assert dict(tavily.requests)["/extract"]["urls"] == [URL]


def test_resuming_searches_nothing_twice(empty, reader, tavily):
    reader.will(write=[error(429, "rate_limit_error", retry_after=3600), *reader.script["write"]])
    first = empty.ask(WHERE, web=True)
    assert empty.ask(resume=first.id, web=True).status == "answered"
    assert len(tavily.requests) == 2


def test_a_follow_up_can_build_on_a_page(empty, reader, tavily):
    first = empty.ask(WHERE, web=True)
    assert empty.ask("And when was that?", follow_up=first.id, web=True).citations
    assert FACT in reader.calls[3].prompt


def test_files_and_pages_are_cited_together(analyst, claude):
    claude.will(plan=keep(CHAIN[0], "Porto"), write=claims(("It is in Porto.", CHAIN[0], "Porto")))
    assert [bool(c.path) for c in analyst.ask(QUESTION, web=True).citations] == [True, False]
