"""Runs `hopcite serve` or `hopcite mcp --http` on a free loopback port."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.results import COMMAND

ROOT = Path(__file__).parents[2]


def environment(folder, **extra):
    """For fixtures wider than one test, which the clean environment does not reach."""
    ours = ("HOPCITE_", "ANTHROPIC_", "TAVILY_", "LANGSMITH_", "LANGCHAIN_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    places = {"HOPCITE_STATE_DIR": str(folder / "state"), "HOPCITE_INDEX": str(folder / "index")}
    return {**kept, **places, "PYTHONPATH": str(ROOT), **extra}


@contextmanager
def serving(folder, *arguments, **extra):
    command = [*COMMAND, *map(str, arguments), "--port", "0"]
    env = environment(folder, **extra)
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"http://\S+", said)):
                line = process.stderr.readline()
                assert line, said
                said += line
            yield address[0]
        finally:
            process.kill()
