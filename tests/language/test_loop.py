import asyncio
import threading

import pytest

from hopcite.agent.language.reasoner import CATALOGUE_DOCUMENTS
from hopcite.core.errors import UsageError
from hopcite.graphs import nodes
from tests.support.anthropic_server import claims, keep
from tests.support.stories import ANSWER, CHAIN, FILES, QUESTION, SETTLED, STEPS, quotes


def test_later_searches_build_on_earlier_ones(analyst, claude):
    answer = analyst.ask(QUESTION)
    assert (answer.status, answer.text) == ("answered", f"{ANSWER[0]} [1][2][3]")
    assert all(any(quote in text for text in FILES.values()) for quote in quotes(answer))
    assert [link.entity for hop in answer.hops for link in hop.links] == [
        "Veltmark Energy",
        "Greyfell Capital",
    ]
    assert claude.steps == STEPS
    assert "Who founded the buyer?" in claude.calls[1].prompt
    assert (answer.missing, answer.warnings) == ([], [])


def test_usage_is_what_the_server_billed(analyst, claude):
    usage = analyst.ask(QUESTION).usage
    sent = [call.usage["input_tokens"] for call in claude.calls]
    got = [call.usage["output_tokens"] for call in claude.calls]
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (5, sum(sent), sum(got))
    micro = 2 * sum(sent[:4]) + 10 * sum(got[:4]) + 0.1 * sent[4] + 0.5 * got[4]
    assert usage.dollars == pytest.approx(micro / 1e6)


def test_an_easy_question_takes_three_calls(analyst, claude):
    claude.will(plan=keep("swarm"), write=claims(("Bees swarm in spring.", "swarm")))
    assert analyst.ask("When do bees swarm?").status == "answered"
    assert claude.steps == ["plan", "write", "check"]


def test_nothing_found_lists_the_searches_and_what_is_missing(analyst, claude):
    wanted = {"searches": [{"question": "Acme sales 2023"}], "missing": ["Acme's revenue?"]}
    claude.will(plan=keep(**wanted))
    answer = analyst.ask("What was Acme's 2023 revenue?", only="bees.txt")
    assert (answer.status, answer.citations, answer.missing) == ("not_found", [], wanted["missing"])
    assert "Acme sales 2023" in answer.text
    assert "write" not in claude.steps


def test_a_round_that_finds_nothing_new_ends_the_search(analyst, claude):
    again = keep(CHAIN[0], searches=[{"question": "cells", "files": ["recall.txt"]}])
    claude.will(plan=again, write=claims(("Veltmark Energy made the cells.", CHAIN[0])))
    analyst.ask(QUESTION)
    assert claude.steps == ["plan", "write", "check"]


def test_independent_searches_run_together(analyst, claude, monkeypatch):
    meeting, search = threading.Barrier(2, timeout=20), nodes.search

    def meet(run, asked, *rest):
        if asked.documents:
            meeting.wait()
        return search(run, asked, *rest)

    monkeypatch.setattr(nodes, "search", meet)
    both = [{"question": "Who?", "files": [name]} for name in ("deal.txt", "fund.txt")]
    claude.will(plan=keep(CHAIN[0], searches=both), assess=SETTLED)
    assert analyst.ask(QUESTION).status == "answered"


def test_reading_around_a_passage(analyst, claude, write):
    analyst.ingest(write("terms.md", "# Fees\n\nThe kayak fee is below.\n\n# Sum\n\nIt is EUR 40."))
    claude.will(
        plan=keep("kayak", read_around=[1]),
        assess=keep("kayak", "EUR 40"),
        write=claims(("The kayak fee is EUR 40.", "kayak", "EUR 40")),
    )
    assert "It is EUR 40." in quotes(analyst.ask("What is the kayak fee?"))


def test_the_catalogue_is_bounded(empty, claude, write):
    lines = (f'{{"id": "r{n}", "text": "Bees of hive {n} swarm."}}' for n in range(200))
    empty.ingest(write("hives.jsonl", "\n".join(lines)))
    claude.will(plan=keep())
    empty.ask("When do bees swarm?")
    catalogue = claude.calls[0].prompt.partition("</catalogue>")[0].splitlines()[1:]
    assert len(catalogue) == CATALOGUE_DOCUMENTS


def test_strongest_evidence_stands_first_and_last(analyst, claude):
    analyst.ask(QUESTION)
    prompt = claude.calls[3].prompt
    assert sorted(CHAIN, key=prompt.index) == [CHAIN[0], CHAIN[2], CHAIN[1]]


def test_nothing_of_another_folder_is_sent(empty, claude, write):
    first = write("a/notes.txt", "The client's budget is Alpha.").parent
    second = write("b/notes.txt", "The client's budget is Beta.").parent
    reach = [{"question": "budget", "files": [str(first), "../a/*", "*"]}]
    claude.will(plan=keep("budget", searches=reach), write=claims(("It is set.", "budget is")))
    earlier = empty.ask("What is the budget?", first)
    claude.calls.clear()
    assert quotes(empty.ask("What is the budget?", second)) == ["The client's budget is Beta."]
    with pytest.raises(UsageError, match="none of these documents"):
        empty.ask("And now?", second, follow_up=earlier.id)
    assert not any("Alpha" in call.prompt or str(first) in call.prompt for call in claude.calls)


def test_a_follow_up_continues_the_conversation(analyst, claude):
    first = analyst.ask(QUESTION)
    claude.will(plan=keep("Leith"), write=claims(("Moira Tennant lives in Leith.", "Leith")))
    answer = analyst.ask("Where does she live?", follow_up=first.id)
    assert quotes(answer) == ["She lives in Leith."]
    assert f"Q: {QUESTION}\nA: {ANSWER[0]}" in claude.calls[5].prompt


def test_a_narrower_follow_up_forgets_what_lay_outside_it(analyst, claude):
    first = analyst.ask(QUESTION)
    claude.will(plan=keep())
    analyst.ask("And bees?", follow_up=first.id, only="bees.txt")
    assert "Moira" not in claude.calls[-1].prompt


def test_hop_limit_gives_partial_and_resumes(analyst, claude):
    claude.will(write=claims(("Greyfell Capital bought the maker.", *CHAIN[:2])))
    answer = analyst.ask(QUESTION, max_hops=2)
    assert (answer.status, answer.missing) == ("partial", ["Who set up Greyfell Capital?"])
    assert "hop limit of 2" in answer.text
    claude.will(write=claims(ANSWER))
    assert analyst.ask(resume=answer.id).text.startswith(ANSWER[0])
    assert claude.steps.count("plan") == 1


@pytest.mark.parametrize("limit", [0, 0.014, 0.016])
def test_cost_limit_is_never_passed(analyst, claude, limit):
    answer = analyst.ask(QUESTION, max_cost=limit)
    assert (answer.status, answer.usage.dollars <= limit) == ("partial", True)
    assert "cost limit" in answer.stopped
    assert all(call.body["max_tokens"] * 10 / 1e6 <= limit for call in claude.calls)


@pytest.mark.parametrize("model", [None, "none"])
def test_time_limit(analyst, model):
    answer = analyst.ask(QUESTION, model=model, max_seconds=1e-6)
    assert answer.status == "partial"
    assert "seconds was reached" in answer.stopped


@pytest.mark.parametrize(
    "limit", [{"max_hops": 0}, {"max_seconds": -1}, {"max_cost": -1}, {"max_cost": float("nan")}]
)
def test_senseless_limits_are_refused(analyst, limit):
    with pytest.raises(UsageError, match=next(iter(limit))):
        analyst.ask(QUESTION, **limit)


def test_stream_marks_drafts_and_ends_with_the_answer(analyst):
    events = list(analyst.stream(QUESTION))
    assert [event.type for event in events] == ["notice", "hop", "hop", "hop", "draft", "answer"]
    assert "claude-sonnet-5-6" in events[0].text


def test_inside_a_running_loop_and_as_a_subgraph(analyst):
    async def every_way():
        subgraph = await analyst.as_graph().ainvoke({"question": QUESTION})
        return analyst.ask(QUESTION), await analyst.aask(QUESTION), subgraph["answer"]

    assert {answer.text for answer in asyncio.run(every_way())} == {f"{ANSWER[0]} [1][2][3]"}
