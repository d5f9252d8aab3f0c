"""Measures the embedded store at several sizes, on a generated corpus.

    python -m benchmarks.scale build FOLDER [PASSAGES...]
    python -m benchmarks.scale measure FOLDER [PASSAGES...] [--cpu]

The sizes default to 10,000, 100,000 and 1,000,000 passages. Each measurement has a process of its
own. Times are medians by the wall clock or, with --cpu, by the CPU time of the process.
"""

import argparse
import datetime
import gc
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from statistics import mean, median

import numpy as np

from benchmarks import generated
from hopcite import Researcher
from hopcite.core.records import EVERYTHING, Scope, TextQuery
from hopcite.core.text import terms
from hopcite.ingest.names import name_key
from hopcite.ingest.vectors import stamp_of
from hopcite.store.batching import batched
from hopcite.store.embedded.store import EmbeddedStore

SIZES = [10_000, 100_000, 1_000_000]
QUESTIONS = 100
REPEATS = 7
BATCH_DOCUMENTS = 2_500


def build(index, passages):
    embedder, random = generated.TopicEmbedder(), np.random.default_rng(0)
    asked = set(random.choice(passages, QUESTIONS, replace=False).tolist())
    questions, done = [], 0
    with closing(EmbeddedStore(index)) as store, store.writing():
        store.reset_vectors(stamp_of(embedder))
        for batch in batched(_revisions_up_to(passages), BATCH_DOCUMENTS):
            chunks = [chunk for revision in batch for chunk in revision.chunks]
            vectors = embedder.embed_terms(chunk.terms for chunk in chunks)
            for row, (chunk, vector) in enumerate(zip(chunks, vectors, strict=True), done):
                chunk.vector = vector
                if row in asked:
                    questions.append(generated.question(chunk, random))
            store.put(batch, [generated.file_of(revision) for revision in batch])
            done += len(chunks)
            print(f"{done:,} passages, {time.process_time():.0f} CPU s", file=sys.stderr)
    _questions_file(index).write_text(json.dumps(questions))


def _revisions_up_to(passages):
    for revision in generated.revisions():
        yield revision
        if (passages := passages - len(revision.chunks)) <= 0:
            return


def _questions_file(index):
    return index.with_suffix(".json")


def measure(index, cpu):
    """Each figure by name. A cold start includes that of the interpreter."""
    figures = _in_process("warm", index, cpu) | _in_process("recall", index, cpu)
    figures["Cold start to first result, ms"] = median(
        _timed(cpu, _in_process, "cold", index, cpu, at) for at in range(REPEATS)
    )
    figures |= _in_process("add", index, cpu)
    figures["On disk, MB"] = sum(f.stat().st_size for f in index.rglob("*")) / 1e6
    return figures


def cold(researcher, questions, cpu, at):
    return len(researcher.search(questions[at]))


def warm(researcher, questions, cpu):
    """No question is asked twice, so none is answered from what the last one loaded."""
    first, plain, named, scoped = questions[:10], questions[10:50], questions[50:75], questions[75:]
    for question in first:
        researcher.search(question)
    named = [f"{question[:-1]} at {generated.COMMON_NAME}?" for question in named]
    by_name = [TextQuery(tuple(terms(text)), (name_key(generated.COMMON_NAME),)) for text in named]

    def each(call, items, **options):
        return median(_timed(cpu, call, item, **options) for item in items)

    return {
        "Warm search, ms": each(researcher.search, plain),
        "Warm search with a name in half the corpus, ms": each(researcher.search, named),
        "Warm search within 5% of the dates, ms": each(
            researcher.search, scoped, scope=_days(0.05)
        ),
        "Looking up that name, ms": each(
            researcher.store.search_text, [[query] for query in by_name], scope=EVERYTHING
        ),
        "Peak memory while searching, MB": _peak_megabytes(),
    }


def add(researcher, questions, cpu):
    """The whole `ingest` of a new file of 20 passages, which is then removed."""
    chunks = (chunk for revision in generated.revisions(seed=1) for chunk in revision.chunks)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(REPEATS + 1)]
        for file in files:
            file.write_text("\n\n".join(chunk.text for chunk in islice(chunks, 20)))
        times = [_timed(cpu, researcher.ingest, file) for file in files]
        researcher.remove(files)
    return {"Adding one file, ms": median(times[1:])}


def recall(researcher, questions, cpu):
    """Against the cosines of every stored vector in scope."""
    store, queries = researcher.store, researcher.embedder.embed_queries(questions)
    scopes = {
        "no scope": EVERYTHING,
        "5% of the dates": _days(0.05),
        "one folder": Scope(within=(generated.folder(3),)),
    }
    figures = {}
    for name, scope in scopes.items():
        tenths = np.partition(_best_cosines(store, scope, queries), -10)[:, -10]
        results = store.search_vectors(queries, scope, 10)
        figures[f"Vector recall@10, {name}"] = mean(
            sum(float(match.chunk.vector @ query) >= tenth - 1e-6 for match in matches) / 10
            for query, tenth, matches in zip(queries, tenths, results, strict=True)
        )
    return figures


def _best_cosines(store, scope, queries):
    """Each query's ten best in every block of the scope."""
    with store._reading() as now:
        blocks = batched(now.select(scope).rows, 50_000)
        vectors = ([v for v in now.vectors.read(rows) if v is not None] for rows in blocks)
        return np.hstack([np.sort(queries @ np.array(v).T)[:, -10:] for v in vectors if v])


def _days(share):
    return Scope(before=generated.FIRST_DAY + datetime.timedelta(generated.DAYS * share))


def _timed(cpu, call, *arguments, **options):
    clock = _cpu_seconds if cpu else time.perf_counter
    started = clock()
    call(*arguments, **options)
    return 1000 * (clock() - started)


def _cpu_seconds():
    return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])


def _peak_megabytes():
    """Counts the pages of mapped files too."""
    return getrusage(RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _in_process(step, index, *arguments):
    code = "import sys, benchmarks.scale as scale; scale.run_step(sys.argv[1])"
    command = [sys.executable, "-c", code, json.dumps([step, str(index), *arguments])]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def run_step(call):
    name, index, *arguments = json.loads(call)
    step = {step.__name__: step for step in (cold, warm, add, recall)}[name]
    questions = json.loads(_questions_file(Path(index)).read_text())
    with Researcher(index, model="none", embedder=generated.TopicEmbedder()) as researcher:
        print(json.dumps(step(researcher, questions, *arguments)))


def report(columns):
    sizes = list(columns)
    print(f"| Passages | {' | '.join(f'{size:,}' for size in sizes)} | Last / first |")
    print("|---" * (len(sizes) + 2) + "|")
    for name in columns[sizes[0]]:
        values = [columns[size][name] for size in sizes]
        digits = 3 if "recall" in name else 1 if min(values) < 10 else 0
        cells = " | ".join(f"{value:,.{digits}f}" for value in values)
        print(f"| {name} | {cells} | {values[-1] / values[0]:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["build", "measure"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=SIZES)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    indexes = {size: options.folder.resolve() / str(size) for size in options.sizes}
    if options.step == "measure":
        report({size: measure(index, options.cpu) for size, index in indexes.items()})
        return
    gc.disable()  # each batch is a million small objects, which it would walk again and again
    for size, index in indexes.items():
        if not _questions_file(index).exists():
            build(index, size)


if __name__ == "__main__":
    main()
