"""Times each feature through the command line, Python, MCP and HTTP, on a small and a large folder.

    python benchmarks/interfaces.py SMALL LARGE [--questions SMALL.jsonl LARGE.jsonl]

Prints wall-clock milliseconds, with no language model. A command pays for starting Python and
loading the models; the other three are timed warm. Ingest (on a fresh index), review and eval run
once; the rest is the median of --repeats runs. With no labelled questions, titles stand in.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters

from hopcite import Researcher
from hopcite.evaluation.questions import read_questions
from hopcite.evaluation.runner import evaluate
from hopcite.ingest.readers.registry import is_readable

HOPCITE = [sys.executable, "-m", "hopcite"]
INTERFACES = ("command", "Python", "MCP", "HTTP")
EVAL_QUESTIONS = 10

Timings = dict[tuple[str, str], float]  # seconds, by feature and interface


@dataclass
class Bench:
    folder: Path
    scratch: Path
    repeats: int
    labelled: Path | None
    timings: Timings

    def __post_init__(self) -> None:
        self.index = self.scratch / "index"
        self.questions: list[str] = []

    def once(self, feature: str, interface: str, work: Callable[[], object]) -> None:
        self.timings[feature, interface] = seconds_of(work)

    def each(self, feature: str, interface: str, work: Callable[[str], object]) -> None:
        """Every interface gets the same questions, and the warm-up call has one of its own."""
        questions = cycle(self.questions)
        times = [seconds_of(partial(work, next(questions))) for _ in range(self.repeats + 1)]
        self.timings[feature, interface] = statistics.median(times[1:])


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(index: Path, *words: object) -> None:
    line = [*HOPCITE, *map(str, words), "--index", str(index)]
    result = subprocess.run(line, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"hopcite {words[0]} failed: {result.stderr or result.stdout}")


@contextmanager
def serving(index: Path, folder: Path) -> Iterator[Callable[..., Any]]:
    """Yields a function that posts JSON to the API of a running `hopcite serve`."""
    line = [*HOPCITE, "serve", str(folder), "--index", str(index), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        try:
            said = (re.search(rb"Serving at (\S+)", line) for line in server.stderr or ())
            url = next(filter(None, said))[1].decode()
            with httpx2.Client(base_url=f"{url}/api", timeout=None, trust_env=False) as client:

                def post(path: str, **body: object) -> httpx2.Response:
                    reply = client.post(path, json=body).raise_for_status()
                    if re.search(r'^data: ?\{"type":"error"', reply.text, re.M):
                        sys.exit(f"{path} failed: {reply.text}")
                    return reply

                yield post
        finally:
            server.terminate()


def time_formats(bench: Bench) -> None:
    """Each format's files alone, into a fresh index."""
    by_suffix = defaultdict(list)
    for path in sorted(bench.folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(bench.folder).parts)
        if path.is_file() and is_readable(path) and not hidden:
            by_suffix[path.suffix.lower()].append(path)
    for suffix, paths in sorted(by_suffix.items()):
        feature, place = f"ingest {suffix}", bench.scratch / f"format{suffix}"
        files = place / "files"
        files.mkdir(parents=True)
        seed = files / "seed.md"  # indexed first, so that the models are loaded
        seed.write_text("A first document.")
        with Researcher(place / "python") as researcher, serving(place / "http", files) as post:
            researcher.ingest(files)
            for number, path in enumerate(paths):
                shutil.copy(path, files / f"{number}-{path.name}")
            bench.once(feature, "command", partial(command, place / "command", "ingest", files))
            bench.once(feature, "Python", partial(researcher.ingest, files))
            bench.once(feature, "HTTP", partial(post, "sync"))
        shutil.rmtree(place)


def prepare(bench: Bench) -> Path:
    """Builds the index that the other features share. Returns the questions for `eval`."""
    bench.once("ingest all", "command", partial(command, bench.index, "ingest", bench.folder))
    if bench.labelled:
        lines = bench.labelled.read_text(encoding="utf-8").splitlines()[:EVAL_QUESTIONS]
    else:
        with Researcher(bench.index) as researcher:
            lines = [
                json.dumps({"question": f"What is {d.title}?", "gold": [{"doc": d.source}]})
                for d in researcher.documents()[:EVAL_QUESTIONS]
            ]
    path = bench.scratch / "questions.jsonl"
    path.write_text("\n".join(lines), encoding="utf-8")
    bench.questions = [each.question for each in read_questions(path)]
    return path


def time_commands(bench: Bench, labelled: Path) -> None:
    run, saved = partial(command, bench.index), bench.scratch / "answer.json"
    bench.each("re-sync", "command", lambda _: run("ingest", bench.folder))
    bench.each("search", "command", partial(run, "search"))
    bench.each("ask", "command", partial(run, "ask"))
    bench.each("ask and export", "command", lambda question: run("ask", question, "--save", saved))
    bench.each("check", "command", lambda _: run("check", saved))
    bench.once("review", "command", partial(run, "review", bench.questions[0]))
    bench.once("eval", "command", partial(run, "eval", labelled))


def time_python(bench: Bench, labelled: Path) -> None:
    saved = bench.scratch / "answer.json"
    with Researcher(bench.index) as researcher:
        bench.each("re-sync", "Python", lambda _: researcher.ingest(bench.folder))
        bench.each("search", "Python", researcher.search)
        bench.each("ask", "Python", researcher.ask)
        bench.each("ask and export", "Python", lambda q: researcher.save(researcher.ask(q), saved))
        bench.each("check", "Python", lambda _: researcher.check(saved))
        bench.once("review", "Python", partial(researcher.review, bench.questions[0]))
        bench.once("eval", "Python", partial(evaluate, researcher, read_questions(labelled)))
        answer, review = researcher.ask(bench.questions[0]), researcher.review(bench.questions[0])
        for result, name in [(answer, "answer.html"), (review, "review.xlsx")]:
            save = partial(researcher.save, result, bench.scratch / name)
            bench.each(f"export {name}", "Python", lambda _, save=save: save())


def time_http(bench: Bench) -> None:
    with serving(bench.index, bench.folder) as post:

        def ask(question: str) -> Any:
            return post("ask", question=question).json()

        bench.each("re-sync", "HTTP", lambda _: post("sync"))
        bench.each("search", "HTTP", lambda question: post("search", query=question))
        bench.each("ask", "HTTP", ask)
        bench.each("ask and export", "HTTP", lambda question: post("render/json", **ask(question)))
        answer = ask(bench.questions[0])
        bench.each("export answer.html", "HTTP", lambda _: post("render/html", **answer))


async def time_mcp(bench: Bench) -> None:
    arguments = [*HOPCITE[1:], "mcp", "--index", str(bench.index)]
    server = StdioServerParameters(command=HOPCITE[0], args=arguments, env=dict(os.environ))
    loop = asyncio.get_running_loop()
    async with Client(server) as client:

        def call(tool: str, **given: object) -> None:
            reply = asyncio.run_coroutine_threadsafe(client.call_tool(tool, given), loop).result()
            if reply.is_error:
                raise RuntimeError(f"{tool} failed: {reply.content}")

        await asyncio.to_thread(
            bench.each, "search", "MCP", lambda q: call("search", query=q, k=10)
        )
        await asyncio.to_thread(bench.each, "ask", "MCP", lambda q: call("ask", question=q))


def measure(folder: Path, labelled: Path | None, repeats: int, formats: bool) -> Timings:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOPCITE_MODEL="none", HOPCITE_STATE_DIR=str(Path(scratch, "state")))
        bench = Bench(folder.resolve(), Path(scratch), repeats, labelled, {})
        if formats:
            time_formats(bench)
        questions = prepare(bench)
        time_commands(bench, questions)
        time_python(bench, questions)
        asyncio.run(time_mcp(bench))
        time_http(bench)
        return bench.timings


def print_table(folders: Sequence[Path], results: Sequence[Timings]) -> None:
    print(f"| Feature (ms) | Folder | {' | '.join(INTERFACES)} |\n|---|---|{'--:|' * 4}")
    features = dict.fromkeys(feature for timings in results for feature, _ in timings)
    for feature in sorted(features, key=lambda name: not name.startswith("ingest")):
        for folder, timings in zip(folders, results, strict=True):
            times = [timings.get((feature, interface)) for interface in INTERFACES]
            if any(times):
                cells = (f"{1000 * time:,.0f}" if time else "-" for time in times)
                print(f"| {feature} | {folder.name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs=2, type=Path, metavar="FOLDER")
    parser.add_argument("--questions", nargs=2, type=Path, default=[None, None], metavar="JSONL")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--large-formats",
        action="store_true",
        help="also time each format of the large folder, which ingests it three more times",
    )
    options = parser.parse_args()
    plans = zip(options.folders, options.questions, [True, options.large_formats], strict=True)
    results = [measure(folder, given, options.repeats, formats) for folder, given, formats in plans]
    print_table(options.folders, results)


if __name__ == "__main__":
    main()
