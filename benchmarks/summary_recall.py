"""Recall with and without summaries, on a random sample of contextual_codebase's files.

    python -m benchmarks.summary_recall DATA FOLDER [--chunks N]

The summaries come from the model that `ingest --summaries` would use. FOLDER keeps both indexes,
so a second run pays for nothing.
"""

import argparse
import random
from itertools import groupby
from pathlib import Path
from statistics import fmean

from benchmarks.sets import SETS, index_fixed_chunks
from hopcite import Researcher
from hopcite.core.events import ignore
from hopcite.core.types import IngestReport
from hopcite.evaluation.metrics import paired_interval, retrieval_scores
from hopcite.ingest.summaries import summarise

SEED = 4
CODEBASE = SETS["contextual_codebase"]


def sampled(data, chunks):
    """Whole files, until they hold this many chunks."""
    records = CODEBASE.records(data, "chunks.jsonl")
    files = [list(group) for _, group in groupby(records, lambda record: record["doc"])]
    random.Random(SEED).shuffle(files)
    sample = []
    while files and len(sample) < chunks:
        sample += files.pop()
    return sample


def add_summaries(researcher):
    if not (chat := researcher.chat("cheap")):
        raise SystemExit("This benchmark needs a language model. Set ANTHROPIC_API_KEY.")
    report, paths = IngestReport(), list({document.path for document in researcher.documents()})
    summarise(researcher.store, paths, chat, report, None, ignore)
    if report.warnings:
        raise SystemExit("\n".join(report.warnings))
    researcher.reembed()


def recalls(researcher, questions, k):
    return [retrieval_scores(researcher.search(q.question, k), q.gold)["recall"] for q in questions]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chunks", type=int, default=200)
    args = parser.parse_args()
    sample = sampled(args.data, args.chunks)
    files = {record["doc"] for record in sample}
    questions = [q for q in CODEBASE.questions(args.data) if {g.doc for g in q.gold} <= files]
    print(f"{len(files)} files, {len(sample)} chunks, {len(questions)} questions")
    with Researcher(args.folder / "with") as rich, Researcher(args.folder / "without") as plain:
        if not rich.status().documents:
            index_fixed_chunks(rich, sample)
        add_summaries(rich)
        if not plain.status().documents:
            index_fixed_chunks(plain, sample)
        for k in (1, 3, 5, 20):
            before, after = recalls(plain, questions, k), recalls(rich, questions, k)
            low, high = paired_interval(after, before)
            print(
                f"recall@{k}: {100 * fmean(before):.1f} without, {100 * fmean(after):.1f} with "
                f"(95% interval of the gain: {100 * low:+.1f} to {100 * high:+.1f})"
            )
