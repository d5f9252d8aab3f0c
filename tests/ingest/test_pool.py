import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hopcite.ingest import pool
from tests.support.indexes import contents, fresh_contents

ROOT = Path(__file__).parents[2]
NOTICE = ROOT / "examples/corpus/recall_notice.pdf"

# The real worker, around a reader that does what the file's name says.
MISBEHAVING = """
import os, re, signal, sys
from hopcite.core.blocks import Block, ParsedDocument
from hopcite.ingest import parsing, worker

def read(path):
    print("noise", flush=True)
    if path.stem == "hang":
        path.with_name(".pid").write_text(f"{os.getpid()}\\n")
        re.match("(a+)+b", "a" * 99)
    if path.stem == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if path.stem == "greedy":
        bytes(2 * worker.MAX_MEMORY)
    if path.stem == "bug":
        raise KeyError("font")
    yield ParsedDocument([Block("paragraph", f"Read by {os.getpid()}.")])

parsing.read = read
worker.serve()
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits are set on Linux")


@pytest.fixture
def misbehaving(monkeypatch):
    monkeypatch.setattr(pool, "COMMAND", [sys.executable, "-c", MISBEHAVING])
    monkeypatch.setattr(pool, "cores", lambda: 1)


@linux_only
def test_a_bad_file_costs_itself_alone(researcher, write, misbehaving, monkeypatch, capfd):
    monkeypatch.setattr(pool, "time_limit", lambda size: 0.3 if size == 5 else 60)
    for size, name in enumerate(["good", "fine", "bug", "greedy", "hang", "crash"], 1):
        folder = write(f"{name}.pdf", "x" * size).parent
    report = researcher.ingest(folder)
    reasons = {Path(item.source).stem: item.reason for item in report.skipped}
    assert report.added == 2
    assert "took more than" in reasons["hang"] and "crashed" in reasons["crash"]
    assert "memory" in reasons["greedy"] and "KeyError" in reasons["bug"]
    assert len({chunks[0][1] for _, chunks in contents(researcher.store).values()}) == 1
    assert capfd.readouterr() == ("", "")


def test_ingest_retries_a_crash_and_a_question_does_not(researcher, write, monkeypatch):
    folder = write("crash.pdf", NOTICE.read_bytes()).parent
    write("a.txt", "Apples are red.")
    with monkeypatch.context() as patch:
        patch.setattr(pool, "COMMAND", [sys.executable, "-c", MISBEHAVING])
        assert len(researcher.ingest(folder).skipped) == 1
    assert len(researcher.sync_text(folder)[1].skipped) == 1
    assert researcher.ingest(folder).added == 1


@linux_only
def test_a_hung_worker_dies_with_its_parent(write, tmp_path):
    folder = write("hang.pdf", "x").parent
    script = f"""
import sys
from hopcite.ingest import parsing, pool
pool.COMMAND = [sys.executable, "-c", {MISBEHAVING!r}]
pool.read_safely(parsing.Job("", {str(folder / "hang.pdf")!r}, 1, {{}}))
"""
    record = folder / ".pid"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        try:
            assert eventually(lambda: record.exists() and record.read_text().endswith("\n"))
        finally:
            parent.kill()
    assert eventually(lambda: has_ended(int(record.read_text())))


def test_a_script_with_no_main_guard_in_a_folder_of_modules(write, tmp_path):
    for module in ["pypdfium2", "queue", "sitecustomize"]:
        folder = write(f"{module}.py", "open('imported', 'w')").parent
    shutil.copy(NOTICE, tmp_path)
    script = tmp_path / "script.py"
    script.write_text(f"""
import sys
from hopcite import Researcher
from tests.support.embedders import HashEmbedder
researcher = Researcher({str(tmp_path / "index")!r}, embedder=HashEmbedder())
researcher.ingest("queue.py")
sys.path[:0] = ["", {str(folder)!r}]
print(researcher.ingest("../recall_notice.pdf").added)
""")
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, script], cwd=folder, env=environment) == b"1\n"
    assert not (folder / "imported").exists()


def test_a_worker_reads_as_the_parent_would(monkeypatch):
    apart = fresh_contents(NOTICE)
    monkeypatch.setattr(pool, "needs_isolation", lambda path: False)
    assert apart and apart == fresh_contents(NOTICE)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True
