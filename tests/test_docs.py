"""Runs each page's ```python and ```sh blocks, in order, beside a copy of examples/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.support.servers import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TESTS_OR_INSTALLS = re.compile(r"\./run test|\.ci/run|\b(pipx?|uv tool|apt-get) install|\buv sync")


def script_of(text):
    """One program, so that a Python block sees the names of those before it."""
    steps = []
    for block in MarkdownIt().parse(text):
        if block.type != "fence" or TESTS_OR_INSTALLS.search(block.content):
            continue
        if block.info == "python":
            steps.append(block.content)
        elif block.info == "sh":
            command = ["bash", "-exc", block.content.replace("./run ", "hopcite ")]
            steps.append(f"__import__('subprocess').run({command!r}, check=True)\n")
    return "\n".join(steps)


def run(script, folder):
    (folder / "page.py").write_text(script, encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "page.py"],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


SCRIPTS = {page.name: script_of(page.read_text(encoding="utf-8")) for page in PAGES}


@pytest.mark.parametrize("page", [name for name, script in SCRIPTS.items() if script])
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns(".*"))
    result = run(SCRIPTS[page], tmp_path)
    assert result.returncode == 0, result.stderr


def test_the_readme_shows_the_real_answer(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns(".*"))
    blocks = MarkdownIt().parse(PAGES[0].read_text(encoding="utf-8"))
    shown = next(block.content for block in blocks if block.info == "text")
    printed = run(SCRIPTS["README.md"], tmp_path).stdout
    for line in re.sub(r"\[\d\]", "", shown).splitlines():  # another processor may add a quote
        assert line in printed


def test_blocks_run_in_order_until_one_fails(tmp_path):
    blocks = [
        ("python", "name = 'made'"),
        ("sh", "pip install nothing"),
        ("console", "false"),
        ("sh", "echo hello > made"),
        ("python", "print(open(name).read())"),
        ("sh", "false\necho too far"),
    ]
    result = run(script_of("".join(f"```{kind}\n{code}\n```\n" for kind, code in blocks)), tmp_path)
    assert (result.returncode, result.stdout.strip()) == (1, "hello")
