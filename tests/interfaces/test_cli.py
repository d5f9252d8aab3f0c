import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hopcite.interfaces.cli.app import app
from tests.support.loopback import Loopback

ROOT = Path(__file__).parents[2]

# The real command, with an instant embedder.
COMMAND = """
import sys
from hopcite.interfaces.cli.app import main
from hopcite.models import embedders
from tests.support.embedders import HashEmbedder
embedders.load_embedder = lambda choice: HashEmbedder()
main()
"""


@pytest.fixture
def run(tmp_path, monkeypatch, embedder):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hopcite.models.embedders.load_embedder", lambda choice: embedder)

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def docs(run, write):
    write("case.md", "---\ndate: 2024-05-01\n---\n# Case\n\nIngrid Solheim solved the case.")
    write("people.txt", "Ingrid Solheim lives in Tromsø.")
    run("ingest", "docs", "--metadata", "client=acme")


def spawn(*arguments, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "xterm"}
    return subprocess.Popen([sys.executable, "-c", COMMAND, *arguments], env=environment, **options)


def test_ask_shows_hops_then_numbered_quotes(run, docs, write):
    write("photo.xyz", "?")
    result = run("ask", "Where does Ingrid Solheim live?", "docs", "--save", "answer.md")
    assert "Hop 1:" in result.stderr and "Hop 1:" not in result.stdout
    assert "] docs/people.txt\n    Ingrid Solheim lives in Tromsø.\n" in result.stdout
    assert "docs/photo.xyz: there is no reader" in result.stdout
    assert "Tromsø" in Path("answer.md").read_text()


def test_json_is_all_that_stdout_holds(run, docs):
    def result(*arguments):
        return json.loads(run(*arguments, "--json").stdout)

    assert result("ingest", "docs")["unchanged"] == 2
    assert result("ask", "Where does Ingrid Solheim live?")["status"] == "evidence"
    assert len(result("search", "Solheim", "-k", 1)) == 1
    assert result("status")["documents"] == result("copy", "other")["documents"] == 2
    assert result("reembed")["unembedded"] == 0
    assert result("remove", "people.txt", "--index", "other")["removed"] == 1


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--only", "people.txt"], ["people.txt"]),
        (["--after", "2024-05-01"], ["case.md"]),
        (["--before", "2024-04-30"], []),
        (["--where", "client=acme"], ["case.md", "people.txt"]),
        (["--where", "client=other"], []),
    ],
)
def test_search_is_narrowed(run, docs, options, found):
    passages = json.loads(run("search", "Solheim", "--json", *options).stdout)
    assert sorted(Path(passage["source"]).name for passage in passages) == found


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["ingest", "typo"], 1, "no file or folder"),
        (["ask", "Who?", "typo"], 1, "no file or folder"),
        (["ask", "Who?", "--index", "new"], 1, "hopcite ingest"),
        (["search", "who", "--index", "new"], 1, "hopcite ingest"),
        (["ingest", "docs", "--index", "docs/case.md"], 1, "case.md"),
        (["ask", " "], 2, "blank"),
        (["ask", "Who?", "--save", "answer.exe"], 2, ".md"),
        (["ask", "Who?", "--max-hops", "0"], 2, "hops"),
        (["search", "who", "-k", "0"], 2, "between"),
        (["search", "who", "--only", "*.pdf"], 2, "*.pdf"),
        (["search", "who", "--after", "May"], 2, "YYYY-MM-DD"),
        (["search", "who", "--where", "client"], 2, "NAME=VALUE"),
        (["ingest", "docs", "--summaries"], 2, "ANTHROPIC_API_KEY"),
        (["remove", "typo"], 2, "typo"),
    ],
)
def test_a_failure_is_one_line(run, docs, arguments, code, says):
    result = run(*arguments, code=code)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and says in result.stderr
    assert not Path("new").exists()


def test_a_model_that_cannot_be_had_is_one_line(write, tmp_path):
    environment = {**os.environ, "HF_HOME": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}
    arguments = ["ingest", write("a.txt", "Text."), "--embedder", "nobody/nothing"]
    command = [sys.executable, "-m", "hopcite", *arguments]
    with Loopback() as hub:  # it serves no GET
        environment["HF_ENDPOINT"] = hub.url
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
    assert b"Cannot download the model nobody/nothing" in result.stderr


def test_a_rejected_key_ends_with_one_line(run, docs, claude):
    claude.accepted_key = "another"
    result = run("ask", "Where does Ingrid Solheim live?", code=1)
    assert result.stdout == "" and "Check ANTHROPIC_API_KEY" in result.stderr.splitlines()[-1]


def test_ctrl_c_is_one_line(run, write, embedder, monkeypatch):
    def interrupt(texts):
        raise KeyboardInterrupt

    monkeypatch.setattr(embedder, "embed_passages", interrupt)
    assert run("ingest", write("a.txt", "Text."), code=1).stderr.count("\n") == 1
    assert "1 not yet embedded" in run("status").stdout


def test_a_missing_folder_is_kept_without_yes(run, docs):
    Path("docs").rename("unmounted")
    assert "nothing was deleted" in run("ingest", "docs", code=1).stdout
    assert "2 removed" in run("ingest", "docs", "--yes").stdout


def test_a_terminal_is_asked_and_shown_a_bar(docs, write):
    for path in list(Path("docs").iterdir()):
        path.unlink()
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    write("../more/new.txt", "Text.")
    with spawn("ingest", "docs", "more", stdin=theirs, stderr=theirs, stdout=-1) as process:
        assert b"1 added, 0 updated, 2 removed" in process.stdout.read()
    os.close(theirs)
    shown = os.read(ours, 2**16).decode()
    os.close(ours)
    assert "Remove 2 files from the index?" in shown and "Reading" in shown


def test_markup_and_escapes_stay_text(run, write):
    write("[red]\x1b[2J.txt", "Solheim wrote [bold]this[/bold] :smile: \x1b]0;title\x07 \x9b31m.")
    write("\x1b[31m.xyz", "?")
    question = "What did Solheim write? [/]\x1b[0m"
    outputs = [run("ingest", "docs"), run("ask", question), run("search", question), run("status")]
    outputs += [run("remove", "\x1b[1m[/]", code=2), run("search", question, "--json")]
    for result in outputs:
        assert not set(result.output) & set("\x1b\x07\x9b")
    assert "[red]" in outputs[2].stdout and "[bold]this[/bold] :smile:" in outputs[2].stdout


def test_a_closed_pipe_ends_quietly(docs):
    with spawn("status", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_line(docs):
    with Path("/dev/full").open("w") as full, spawn("status", stdout=full, stderr=-1) as process:
        assert process.stderr.read() == b"hopcite: No space left on device.\n"
    assert process.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["-m", "hopcite", "--help"], {"pydantic", "numpy", "rich"}),
        (["-c", COMMAND, "search", "Solheim", "--json"], {"rich", "langgraph", "anthropic"}),
    ],
)
def test_start_up_imports_only_what_it_needs(docs, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("| ")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported and not imported & unwanted
