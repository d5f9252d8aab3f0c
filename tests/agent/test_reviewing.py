import json
import re
import signal
from email.message import EmailMessage

import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from hopcite.agent import reviewing
from hopcite.core.errors import ModelError, UsageError
from hopcite.core.events import Notice, Progress
from hopcite.interfaces.cli.app import app
from hopcite.render.wording import cell_note, cell_status
from tests.support.anthropic_server import error

pytestmark = pytest.mark.usefixtures("word_reasoner")

NOTICE, LAW = "What notice ends it?", "Which law governs?"
COUNT = 14  # more than one search returns


@pytest.fixture
def contracts(write):
    for n in range(COUNT):
        law = " Norwegian law governs." if n % 2 else ""
        path = write(f"c{n:02}.txt", f"Deal {n} is signed. Notice is {n + 30} days.{law}")
    return path.parent


@pytest.fixture
def paying(claude, researcher, contracts):
    """A researcher whose model restates each contract's notice."""

    def write(call):
        claim = {"text": re.search(r"Notice is \d+ days.", call.prompt)[0], "essential": True}
        return {"claims": [{**claim, "cites": call.ids("Notice is")}], "status": "answered"}

    claude.will(plan=lambda call: {"keep": call.ids("Notice is"), "searches": []}, write=write)
    researcher.settings.model = None  # the default: Claude, given a key
    researcher.ingest(contracts)
    return researcher


def statuses(review):
    return [[cell_status(row, answer) for answer in row.answers] for row in review.rows]


def test_each_cell_cites_its_own_document_or_says_not_found(researcher, contracts, write):
    write("empty.txt", "")
    researcher.add("Notice is 1 day.", "elsewhere")
    review = researcher.review([NOTICE, LAW], contracts)
    expected = [["evidence", "evidence" if n % 2 else "not found"] for n in range(COUNT)]
    assert statuses(review) == [*expected, ["unread", "unread"]]
    for n, row in enumerate(review.rows[:COUNT]):
        cited = [(c.source, c.quote) for c in row.answers[0].citations]
        assert cited == [(row.source, f"Notice is {n + 30} days.")]
    assert not review.stopped
    assert researcher.check(review).ok


def test_a_folder_with_nothing_readable_says_why(researcher, write):
    (row,) = researcher.review(NOTICE, write("a.txt", "").parent).rows
    assert "empty" in row.unread


def test_ask_points_to_review_instead_of_listing(researcher, contracts):
    answer = researcher.ask("Which of the 14 deals need notice?", contracts)
    assert answer.status == "partial"
    assert f"of the {COUNT} passages" in answer.text
    assert "hopcite review" in answer.text


def test_a_message_and_its_attachment_are_reviewed_apart(researcher, write):
    message = EmailMessage()
    message["Subject"], message["From"] = "Deal", "ada@a.example"
    message.set_content("See the file.")
    message.add_attachment("Notice is 30 days.", filename="deal.txt")
    review = researcher.review(NOTICE, write("a.eml", message.as_bytes()))
    assert statuses(review) == [["not found"], ["evidence"]]


def test_not_found_in_a_long_document_says_how_much_was_read(researcher, write):
    path = write("long.txt", " ".join(f"Clause {n} sets a fee for zone {n}." for n in range(900)))
    review = researcher.review(LAW, path)
    note = cell_note(review.rows[0].answers[0])
    assert re.search(r"likeliest \d+ of \d+ passages", note)
    assert note in review._repr_html_()
    assert review.to_dataframe()["evidence 1"][0] == note


def test_resuming_asks_only_what_is_new_or_changed(researcher, contracts, write):
    first = researcher.review(NOTICE, contracts, only="c0[01].txt")
    write("c01.txt", "Notice is 99 days.")
    second = researcher.review([NOTICE, LAW], contracts, only="c0[01].txt", resume=first)
    assert second.rows[0].answers[0] == first.rows[0].answers[0]
    assert second.rows[1].answers[0].citations[0].quote == "Notice is 99 days."
    assert statuses(second) == [["evidence", "not found"]] * 2


def test_an_interrupt_keeps_the_cells_so_far(researcher, contracts):
    def interrupt(event):
        if isinstance(event, Progress) and event.stage == "reviewing" and event.done:
            signal.raise_signal(signal.SIGINT)

    cut = researcher.review(NOTICE, contracts, listener=interrupt)
    assert cut.stopped == "Interrupted."
    assert {status for (status,) in statuses(cut)} == {"evidence", "not asked"}
    assert statuses(researcher.review(NOTICE, resume=cut)) == [["evidence"]] * COUNT


def test_wrong_calls_are_refused(researcher, contracts, monkeypatch):
    researcher.ingest(contracts)
    monkeypatch.setattr(reviewing, "MAX_CELLS", COUNT)
    for questions, options, cause in [
        ([], {}, "no question"),
        ([NOTICE, " "], {}, "blank"),
        ([NOTICE, LAW], {}, "Narrow it"),
        (NOTICE, {"max_cost": float("nan")}, "max_cost"),
        (NOTICE, {"after": "2999-01-01"}, "No document"),
    ]:
        with pytest.raises(UsageError, match=cause):
            researcher.review(questions, **options)


def test_nothing_is_sent_without_a_yes_to_the_documents_and_the_cost(paying, claude):
    shown = []
    for confirm in (None, shown.append):
        with pytest.raises(UsageError, match="--model"):
            paying.review(NOTICE, confirm=confirm)
    assert claude.calls == []
    assert re.search(rf"{COUNT} documents.*c00\.txt.*roughly \$0\.\d\d", shown[0])

    review = paying.review(NOTICE, only="c0[01].txt", confirm=lambda _: True)
    assert statuses(review) == [["answered"]] * 2
    assert review.usage.calls == len(claude.calls)
    assert all(len(set(re.findall(r"c\d\d\.txt", call.prompt))) <= 1 for call in claude.calls)


def test_the_cost_limit_is_for_the_whole_review(paying):
    events, named = [], {"model": "claude-sonnet-5-6"}
    cut = paying.review(NOTICE, max_cost=0.02, listener=events.append, **named)
    assert "stops at $0.02" in next(event.text for event in events if isinstance(event, Notice))
    assert "limit of $0.02" in cut.stopped
    assert 0 < cut.usage.dollars <= 0.02
    assert statuses(cut)[-1] == ["not asked"]
    whole = paying.review(NOTICE, only="c0[0-5].txt", resume=cut, **named)
    assert whole.rows[0].answers == cut.rows[0].answers
    assert statuses(whole) == [["answered"]] * 6


def test_a_failing_service_stops_the_review_and_is_never_not_found(paying, claude):
    claude.will(plan=error(429, "rate_limit_error", retry_after=3600))
    review = paying.review(NOTICE, confirm=lambda _: True)
    assert review.stopped
    assert {status for (status,) in statuses(review)} == {"partial", "not asked"}
    claude.accepted_key = "another"
    with pytest.raises(ModelError):
        paying.review(NOTICE, confirm=lambda _: True)


@pytest.fixture
def command(tmp_path, monkeypatch, embedder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hopcite.models.embedders.load_embedder", lambda _: embedder)
    return lambda *words: CliRunner().invoke(app, ["review", *map(str, words)], color=True)


def test_the_command_prints_and_saves_text_as_text(command, write):
    folder = write("a.txt", "=Notice(\x1b[2J30) " + "and so on " * 30).parent
    printed = command(NOTICE, folder, "-q", LAW).stdout
    assert "=Notice(" in printed
    assert "2. not found" in printed
    assert "\x1b" not in printed
    result = command(NOTICE, "--save", "r.xlsx", "--json")
    assert json.loads(result.stdout)["questions"] == [NOTICE]
    cell = load_workbook("r.xlsx")["Review"]["B2"]
    assert (cell.data_type, cell.value[:8]) == ("s", "=Notice(")
    assert command(NOTICE, "--save", "r.doc").exit_code == 2


def test_the_command_keeps_a_review_that_it_cannot_save(command, write, tmp_path):
    (tmp_path / "r.csv").mkdir()
    result = command(NOTICE, write("a.txt", "Notice is 30 days."), "--save", "r.csv")
    assert result.exit_code == 1
    kept = result.stderr.split("--resume ")[1].strip()
    resumed = json.loads(command(NOTICE, "--resume", kept, "--json").stdout)
    assert resumed["rows"] == json.loads((tmp_path / kept).read_text())["rows"]
