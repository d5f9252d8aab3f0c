import json
import subprocess
import sys

import pytest

from tests.support.anthropic_server import claims, keep


@pytest.fixture
def ask(write, tmp_path):
    folder = write("bees.txt", "Bees swarm in spring.").parent
    command = [sys.executable, "-m", "hopcite", "ask", "When do bees swarm?", folder]

    def ask(*options):
        arguments = [*command, "--index", tmp_path / "index", *options]
        return subprocess.run(arguments, capture_output=True, text=True)

    return ask


def test_only_verified_claims_reach_stdout(ask, claude):
    written = claims(("They swarm in spring.", "swarm"), ("They number 40,000.", "swarm"))
    claude.will(plan=keep("swarm"), write=written)
    done = ask("--json")
    assert json.loads(done.stdout)["text"] == "They swarm in spring. [1]"
    assert "40,000" not in done.stdout
    assert "claude-sonnet-5-6" in done.stderr


def test_a_rejected_key_is_one_line(ask, claude):
    claude.accepted_key = "another"
    done = ask()
    assert (done.returncode, done.stdout) == (1, "")
    assert "rejected the API key" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
