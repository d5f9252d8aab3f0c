import json
import re
import threading
import time

import pytest

from hopcite.core.errors import ModelError, UsageError
from hopcite.core.events import Notice
from hopcite.core.records import EVERYTHING
from hopcite.ingest import summaries as module
from tests.support.anthropic_server import Stream, error, summaries
from tests.support.indexes import findable

SPEND_CAP = error(429, "rate_limit_error", code="enforced_spend_limit_reached")


def manual(sections):
    return "\n\n".join(
        f"# Part {n}\n\n" + " ".join(f"Valve {n} of line {m} is checked weekly." for m in range(20))
        for n in range(sections)
    )


def chunks(researcher):
    keys = [document.key for document in researcher.store.documents(EVERYTHING)]
    return [chunk for _, held in researcher.store.revisions(keys) for chunk in held]


def passages_paid_for(claude):
    paid = (call.prompt for call in claude.calls if call.usage)
    return [text for prompt in paid for text in re.findall("^> (.*)", prompt, re.M)]


def test_summary_is_indexed_for_keywords_and_vectors_and_never_quoted(empty, write, embedder):
    report = empty.ingest(write("a.txt", "Yeast turns sugar into alcohol."), summaries=True)
    assert (report.usage.calls, report.warnings) == (1, [])
    assert findable(empty.store, ["zymurgi"])[0]
    assert "zymurgy" in embedder.embedded[-1]
    answer = empty.ask("What does yeast turn sugar into?", model="none")
    assert answer.citations
    assert "zymurgy" not in answer.model_dump_json()


def test_nothing_is_sent_unless_asked(empty, write, claude):
    empty.ingest(write("a.txt", "Yeast."))
    assert not claude.calls


def test_estimate_comes_before_the_first_request(empty, write, claude):
    told = []

    def listener(event):
        if isinstance(event, Notice):
            told.append((event.text, len(claude.calls)))

    empty.ingest(write("a.md", manual(30)), summaries=True, listener=listener)
    [(text, calls)] = told
    assert calls == 0
    assert re.search(r"claude-haiku-5-5 for 30 passages.*\$0\.01", text)


def test_a_large_bill_needs_a_yes(empty, write, claude, monkeypatch):
    monkeypatch.setattr(module, "CONFIRM_ABOVE_DOLLARS", 0)
    path = write("a.txt", "Yeast.")
    assert "--yes" in empty.ingest(path, summaries=True).warnings[0]
    assert not claude.calls
    assert empty.ingest(path, confirm=lambda _: True).usage.calls == 1


def test_choice_is_remembered_until_withdrawn(empty, write, claude):
    folder = write("a.txt", "Yeast.").parent
    empty.ingest(folder, summaries=True)
    write("b.txt", "Hops.")
    empty.ingest(folder)
    write("c.txt", "Malt.")
    empty.ingest(folder, summaries=False)
    empty.ingest(folder)
    assert passages_paid_for(claude) == ["Yeast.", "Hops."]


def test_with_no_key(empty, write, monkeypatch):
    folder = write("a.txt", "Yeast.").parent
    empty.ingest(folder, summaries=True)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert not empty.ingest(folder).warnings
    write("b.txt", "Hops.")
    report = empty.ingest(folder)
    assert report.added == 1
    assert "ANTHROPIC_API_KEY" in report.warnings[0]
    with pytest.raises(UsageError, match="ANTHROPIC_API_KEY"):
        empty.ingest(folder, summaries=True)


def test_copies_renames_and_edits_pay_only_for_new_text(empty, write, claude):
    path = write("a.md", manual(30))
    empty.ingest(path.parent, summaries=True)
    write("copy.md", manual(30))
    assert empty.ingest(path.parent).usage.calls == 0
    path.rename(path.with_name("renamed.md"))
    assert empty.ingest(path.parent).usage.calls == 0
    write("copy.md", manual(30).replace("Valve 15 of line 3 ", "Tap 15 of line 3 "))
    empty.ingest(path.parent)
    assert len(passages_paid_for(claude)) == 30 + 3  # the edited passage and its neighbours
    assert all(chunk.summary and chunk.vector is not None for chunk in chunks(empty))


def test_a_spend_cap_keeps_what_was_bought(empty, write, claude):
    path = write("a.md", manual(50))
    claude.will(summarise=[summaries(), SPEND_CAP])
    report = empty.ingest(path, summaries=True)
    assert "spend limit" in report.warnings[0]
    assert sum(bool(chunk.summary) for chunk in chunks(empty)) == 20
    assert empty.status().unembedded == 0
    claude.will(summarise=summaries())
    empty.ingest(path)
    assert len(passages_paid_for(claude)) == 50
    assert all(chunk.summary for chunk in chunks(empty))


def test_an_interrupt_loses_no_reply(empty, write, claude):
    def interrupt(event):
        if getattr(event, "stage", "") == "summarising":
            raise KeyboardInterrupt

    path = write("a.md", manual(50))
    with pytest.raises(KeyboardInterrupt):
        empty.ingest(path, summaries=True, listener=interrupt)
    empty.ingest(path)
    assert len(passages_paid_for(claude)) == 50
    assert all(chunk.summary for chunk in chunks(empty))


def test_a_refusal_skips_its_window_alone(empty, write, claude):
    claude.will(summarise=[Stream(stop_reason="refusal"), summaries()])
    report = empty.ingest(write("a.md", manual(30)), summaries=True)
    assert "a.md: some passages got no summary" in report.warnings[0]
    assert sum(bool(chunk.summary) for chunk in chunks(empty)) == 10


def test_a_model_that_cannot_keep_the_format_is_soon_given_up(empty, write, claude, monkeypatch):
    monkeypatch.setattr(module, "CONCURRENCY", 1)
    claude.will(summarise={"summaries": []})
    report = empty.ingest(write("a.md", manual(120)), summaries=True)
    assert "malformed" in report.warnings[-1]
    assert len(claude.calls) == 2 * module.FAILURES_IN_A_ROW


def test_a_rejected_key_is_an_error(empty, write, claude):
    claude.accepted_key = "another"
    with pytest.raises(ModelError, match="rejected the API key"):
        empty.ingest(write("a.txt", "Yeast."), summaries=True)


def test_long_documents_cache_an_outline_and_keep_requests_few_and_small(empty, write, claude):
    running, most, lock = [0], [0], threading.Lock()

    def slowly(call):
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        time.sleep(0.05)
        with lock:
            running[0] -= 1
        return summaries()(call)

    claude.will(summarise=slowly)
    empty.ingest(write("short.md", manual(40)), summaries=True)
    largest = max(len(call.prompt) for call in claude.calls)
    claude.calls.clear()
    empty.ingest(write("long.md", manual(200).replace("Valve", "Crane")), summaries=True)
    assert len(claude.calls) == 10
    assert max(len(call.prompt) for call in claude.calls) < 1.1 * largest
    assert all(call.usage["cache_read_input_tokens"] for call in claude.calls[1:])
    assert most[0] <= module.CONCURRENCY


def test_short_documents_share_a_request_only_within_a_folder(empty, write, claude):
    for name in ("a/1.txt", "a/2.txt", "b/1.txt"):
        path = write(name, f"Notes of {name}.")
    empty.ingest(path.parent.parent, summaries=True)
    assert sorted(call.prompt.count("## Passage") for call in claude.calls) == [1, 2]


def test_summaries_go_with_their_text(empty, write, claude):
    records = [{"id": name, "text": f"About {name}."} for name in ("hops", "malt")]
    lines = write("r.jsonl", "\n".join(map(json.dumps, records)))
    single = write("b/a.txt", "Yeast.")
    empty.ingest(lines.parent, summaries=True)
    single.unlink()
    empty.ingest(lines.parent, confirm=lambda _: True)
    empty.remove("hops")
    assert not [memo for memo in empty.store.all_memos() if "zymurgy" in memo.value]
    empty.ingest(lines.parent)
    assert sorted(passages_paid_for(claude)[3:]) == ["About hops."]
