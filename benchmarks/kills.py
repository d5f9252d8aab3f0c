"""Kills an ingest, an update or a removal at random moments, and checks that nothing is lost.

    python -m benchmarks.kills [--kills 100] [--seed 0]

After each kill the index must open and hold only whole documents, each an old or a new version.
The next ingest must then end where a fresh one does, even if the folder has changed back.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from hopcite.agent.indexing import Indexing
from hopcite.ingest import writer
from tests.support.embedders import HashEmbedder
from tests.support.indexes import contents, findable, fresh_contents, passages

OPERATIONS = ["ingest", "update", "removal"]
NAMES = ["Ada Lindgren", "Port Sorrel", "Kestrel Works", "Omar Haddow", "Lake Tarn"]


def prose(seed: str, sentences: int) -> str:
    draw = random.Random(seed)
    return " ".join(
        f"{draw.choice(NAMES)} sent cargo {draw.randrange(10**6)} to {draw.choice(NAMES)}."
        for _ in range(sentences)
    )


def lay_out(folder: Path, version: int) -> None:
    """Version 1 edits, renames, deletes and adds files and records of version 0."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number in range(4 * version, 16 + 4 * version):
        name = f"moved{number}" if version and number % 5 == 0 else f"note{number}"
        edit = prose(f"edit{number}", 30) if version and number % 2 else ""
        (folder / f"{name}.md").write_text(f"# Note\n\n{prose(str(number), 70)}\n\n{edit}\n")
    records = (
        {"id": f"r{number}", "title": "Log", "text": prose(f"r{number}{version * (number % 2)}", 3)}
        for number in range(20 * version, 80 + 20 * version)
    )
    (folder / "log.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in records))


def victim(operation: str, folder: str, index: str) -> None:
    """Runs in the process that is killed."""
    writer.BATCH_CHUNKS = 30  # many commits, so that kills land in and between them
    with Indexing(index, embedder=HashEmbedder()) as researcher:
        print("ready", flush=True)
        if operation == "removal":
            researcher.remove([f"{folder}/note1*", "r7", "r8", f"{folder}/note2.md"])
        else:
            researcher.ingest(folder)
    print("done", flush=True)


def run(operation: str, folder: Path, index: Path, delay: float | None) -> float | None:
    """The seconds that the operation took, or None if it was killed first."""
    command = [sys.executable, "-m", "benchmarks.kills", "--victim", operation, folder, index]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]) as child:
        assert child.stdout and child.stdout.readline() == b"ready\n"
        started = time.monotonic()
        if delay is not None:
            time.sleep(delay)
            child.kill()
        finished = child.stdout.readline() == b"done\n"
        seconds = time.monotonic() - started
    assert finished or child.returncode == -signal.SIGKILL, f"{operation} failed by itself"
    return seconds if finished else None


class Trials:
    def __init__(self, home: Path, seed: int) -> None:
        self.folder, self.index, self.base = home / "docs", home / "index", home / "base"
        self.draw = random.Random(seed)
        self.seconds: dict[str, float] = {}
        self.text, self.whole = [], []
        for version in (1, 0):
            lay_out(self.folder, version)
            self.text.insert(0, fresh_contents(self.folder, vectors=False))
            self.whole.insert(0, fresh_contents(self.folder))
        with Indexing(self.base, embedder=HashEmbedder()) as researcher:
            researcher.ingest(self.folder)

    def prepare(self, operation: str) -> None:
        shutil.rmtree(self.index, ignore_errors=True)
        if operation != "ingest":
            shutil.copytree(self.base, self.index)
        lay_out(self.folder, int(operation == "update"))

    def kill(self, operation: str) -> None:
        """Tries until a kill lands before the operation ends."""
        while True:
            self.prepare(operation)
            usual = self.seconds.get(operation)
            delay = usual and self.draw.uniform(0, usual)
            if (seconds := run(operation, self.folder, self.index, delay)) is None:
                return
            self.seconds[operation] = seconds

    def check(self, operation: str) -> str:
        """Says how far the killed process had come."""
        with Indexing(self.index, embedder=HashEmbedder()) as researcher:
            held = contents(researcher.store, vectors=False)
            old, new = self.text
            for key, document in held.items():
                assert document in (old.get(key), new.get(key)), f"{key} is not whole"
            if operation == "update":
                assert old.keys() & new.keys() <= held.keys(), "a document was lost"
            by_keyword, by_vector = findable(researcher.store, ["cargo"])
            assert by_keyword == passages(held) >= by_vector, "search and record disagree"

            version = self.draw.randrange(2)
            lay_out(self.folder, version)
            report = researcher.ingest(self.folder, confirm=lambda _: True)
            assert not report.skipped and not researcher.status().unembedded
            assert contents(researcher.store) == self.whole[version], "it differs from a fresh one"
            assert findable(researcher.store, ["cargo"]) == [passages(self.whole[version])] * 2
        return "no text changed yet" if held == ({} if operation == "ingest" else old) else "later"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--victim", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.victim:
        return victim(*options.victim)
    tally: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOPCITE_STATE_DIR"] = home
        trials = Trials(Path(home).resolve(), options.seed)
        for number in range(options.kills):
            operation = OPERATIONS[number % len(OPERATIONS)]
            trials.kill(operation)
            tally[operation, trials.check(operation)] += 1
    for (operation, moment), count in sorted(tally.items()):
        print(f"{operation}, {moment}: {count}")
    return print(f"{options.kills} kills, nothing lost")


if __name__ == "__main__":
    main()
