"""Measures how ingestion's time and memory grow with ten times the pages, rows or files.

    python -m benchmarks.growth [--scale 1.0] [--real-embedder]

Each run has a process of its own. Vectors come from an instant stand-in unless --real-embedder
is given, since the model's steady cost per passage would hide everything else.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from typing import Any

from benchmarks.kills import NAMES, prose
from hopcite.agent.indexing import Indexing
from tests.support.embedders import HashEmbedder


class ForgetfulEmbedder(HashEmbedder):
    def embed_passages(self, texts: Sequence[str]) -> Any:
        return self.embed_queries(texts)


def pdf_pages(folder: Path, count: int) -> None:
    from fpdf import FPDF

    pdf = FPDF()
    pdf.set_font("Helvetica", size=11)
    for page in range(count):
        pdf.add_page()
        for line in range(40):
            pdf.text(20, 20 + 6 * line, prose(f"{page} {line}", 2))
    pdf.output(str(folder / "report.pdf"))


def csv_rows(folder: Path, count: int) -> None:
    rows = (f"C{n},{NAMES[n % 5]},{n * 37 % 9973},approved\n" for n in range(count))
    (folder / "claims.csv").write_text("Claim,Holder,Amount,Status\n" + "".join(rows))


def jsonl_records(folder: Path, count: int) -> None:
    rows = ({"id": n, "title": f"Log {n}", "text": prose(str(n), 8)} for n in range(count))
    (folder / "log.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def text_files(folder: Path, count: int) -> None:
    for number in range(count):
        (folder / f"note{number}.txt").write_text(prose(str(number), 8))


SIZES = {pdf_pages: 100, csv_rows: 10_000, jsonl_records: 5_000, text_files: 2_000}


def opened(home: Path, real: bool) -> Indexing:
    return Indexing(home / "index", embedder=None if real else ForgetfulEmbedder())


def measure(home: Path, real: bool) -> None:
    """Runs in a process of its own, and prints its figures."""
    seconds = []
    with opened(home, real) as researcher:
        for _ in range(2):
            started = time.perf_counter()
            report = researcher.ingest(home / "docs")
            seconds.append(time.perf_counter() - started)
            assert not report.skipped, report.skipped
    unit = 2**20 if sys.platform == "darwin" else 2**10
    peak = max(getrusage(who).ru_maxrss for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    print(json.dumps([*seconds, peak / unit]))


def tenfold(scale: float, real: bool) -> None:
    print("| Input | Count | Seconds | Unchanged, seconds | Largest process, MB | Time ratio |")
    print("|---|---|---|---|---|---|")
    for make, size in SIZES.items():
        first = None
        for count in (round(size * scale), 10 * round(size * scale)):
            with tempfile.TemporaryDirectory() as home:
                (Path(home) / "docs").mkdir()
                make(Path(home) / "docs", count)
                time.sleep(2)  # younger files are hashed again
                command = [sys.executable, "-m", "benchmarks.growth", "--measure", home]
                output = subprocess.check_output(command + ["--real-embedder"] * real)
            seconds, again, peak = json.loads(output)
            first = first or seconds
            figures = f"{seconds:.2f} | {again:.3f} | {peak:.0f} | {seconds / first:.1f}"
            print(f"| {make.__name__.replace('_', ' ')} | {count:,} | {figures} |", flush=True)


def one_at_a_time(count: int, real: bool) -> None:
    seconds = []
    with tempfile.TemporaryDirectory() as home, opened(Path(home), real) as researcher:
        text_files(Path(home), count)
        for number in range(count):
            started = time.perf_counter()
            researcher.ingest(Path(home) / f"note{number}.txt")
            seconds.append(time.perf_counter() - started)
    tenth = count // 10
    first, last = (1000 * sum(part) / tenth for part in (seconds[:tenth], seconds[-tenth:]))
    print(f"\n{count:,} files, a call each: {first:.1f} ms for the first {tenth}, ", end="")
    print(f"{last:.1f} ms for the last {tenth}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every count")
    parser.add_argument("--real-embedder", action="store_true")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure, options.real_embedder)
    else:
        tenfold(options.scale, options.real_embedder)
        one_at_a_time(max(10, round(1000 * options.scale)), options.real_embedder)


if __name__ == "__main__":
    main()
