"""hopcite beside LlamaIndex, in one run: python -m benchmarks.speed DATA [--peer ENVIRONMENT]

The peer's environment is made from PyPI if it does not exist. Needs uv.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import onnx
import pypdfium2

from benchmarks.sets import SETS
from hopcite import Researcher
from hopcite.core.records import EVERYTHING
from hopcite.core.settings import DEFAULT_EMBEDDER, Settings
from hopcite.evaluation.configurations import CONFIGURATIONS
from hopcite.ingest.revision import embedding_text
from hopcite.models.embedders import load_embedder
from hopcite.models.hub import prepare

PEER_PACKAGES = """llama-index-core llama-index-readers-file llama-index-embeddings-huggingface
    llama-index-embeddings-fastembed llama-index-vector-stores-faiss
    faiss-cpu fastembed pymupdf""".split()  # noqa: SIM905
QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1", "HOPCITE_MODEL": "none"}
CORPORA = {"financebench": "pdfs", "musique": "corpus.jsonl"}
WARM_UP, QUESTIONS, COLD_RUNS = 3, 40, 3


def timed(*command):
    """When it started, how long it took, and its last line of output."""
    started = time.time()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return started, time.time() - started, done.stdout.rstrip().rpartition("\n")[2]


def tokens_in(texts):
    embedder = load_embedder(DEFAULT_EMBEDDER)
    return sum(min(count, embedder.window) for count in embedder.count_tokens(texts))


def recall(questions, found):
    def is_found(gold, places):
        return any(gold.is_from(source) and gold.page in (None, page) for source, page in places)

    pairs = zip(questions, found, strict=True)
    return 100 * fmean(fmean(is_found(gold, own) for gold in q.gold) for q, own in pairs)


def run_hopcite(corpus, questions, k, home):
    command, texts = Path(sys.executable).with_name("hopcite"), [q.question for q in questions]
    index = ("--index", home / "hopcite")
    figures = {
        "ingest s": timed(command, "ingest", corpus, *index)[1],
        "first result s": timed(command, "ask", texts[0], corpus, "--index", home / "new")[1],
        "cold search s": median(timed(command, "search", t, *index)[1] for t in texts[:COLD_RUNS]),
    }
    with Researcher(home / "hopcite") as researcher:
        found, seconds = warm_times(lambda text: researcher.search(text, k), texts)
        retriever, store = researcher.retriever, researcher.store
        _, reranking = warm_times(
            lambda t: CONFIGURATIONS["reranked"](retriever, t, EVERYTHING, k), texts
        )
        revisions = store.revisions([document.key for document in store.documents(EVERYTHING)])
    return figures | {
        "warm search ms": 1000 * seconds,
        "own reranked hybrid ms": 1000 * reranking,
        "recall": recall(questions, [[(p.source, p.page) for p in own] for own in found]),
        "tokens embedded": tokens_in([embedding_text(c) for _, own in revisions for c in own]),
    }


def warm_times(search, texts):
    found, seconds = [], []
    for text in texts:
        started = time.perf_counter()
        found.append(search(text))
        seconds.append(time.perf_counter() - started)
    return found, median(seconds[WARM_UP:])


def run_peer(python, setup, corpus, questions, k, home):
    peer = (python, Path(__file__).with_name("peer.py"), setup, home / setup)
    texts = [question.question for question in questions]
    (home / "questions.json").write_text(json.dumps(texts))
    started, _, output = timed(*peer, "ingest", corpus, texts[0])
    built = json.loads(output)
    cold = median(timed(*peer, "search", text)[1] for text in texts[:COLD_RUNS])
    warm = json.loads(timed(*peer, "warm", home / "questions.json", k)[2])
    found = [[(s, page_of(setup, corpus, s, page)) for s, page in own] for own in warm["found"]]
    return {
        "ingest s": built["finished"] - started,
        "first result s": built["first_result"] - started,
        "cold search s": cold,
        "warm search ms": 1000 * median(warm["seconds"][WARM_UP:]),
        "recall": recall(questions, found),
        "tokens embedded": tokens_in(built["texts"]),
    }


def page_of(setup, corpus, source, page):
    """The default reader gives a page's label, which need not be its number."""
    if page and setup == "default":
        document = pypdfium2.PdfDocument(corpus / source)
        labels = [document.get_page_label(at) or str(at + 1) for at in range(len(document))]
        return labels.index(page) + 1 if page in labels else None
    return page and int(page)


def prepare_peer(environment, home):
    """Installs the peer, and lays out hopcite's model files as FastEmbed expects them."""
    python = environment / "bin/python"
    if not python.exists():
        subprocess.run(["uv", "venv", environment], check=True)
        install = [
            "uv",
            "pip",
            "install",
            "--compile-bytecode",
            "--link-mode=copy",
            "--python",
            python,
        ]
        subprocess.run([*install, *PEER_PACKAGES], check=True)
    models = {"embedder": prepare(DEFAULT_EMBEDDER), "reranker": prepare(Settings().reranker, True)}
    for role, files in models.items():
        source = Path(files.tokenizer).parent
        shutil.copytree(source, home / role, ignore=shutil.ignore_patterns("*.safetensors"))
        (home / role / "onnx").mkdir(exist_ok=True)
        original = source / "onnx/model_quantized.onnx"
        shutil.copy(original if original.exists() else files.graph, home / role / "onnx/model.onnx")
    reranker = onnx.load(home / "reranker/onnx/model.onnx")
    [logits] = reranker.graph.output  # FastEmbed wants one axis fewer
    reranker.graph.node.append(onnx.helper.make_node("Flatten", [logits.name], ["logits"]))
    logits.name = "logits"
    onnx.save(reranker, home / "reranker/onnx/model.onnx")
    os.environ.update(QUIET, PEER_MODELS=str(home))
    return python


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path, default=Path(tempfile.gettempdir(), "llamaindex"))
    parser.add_argument("--setups", nargs="*", default=["default", "fast"])
    parser.add_argument("--sets", nargs="+", default=list(CORPORA))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        python = prepare_peer(options.peer, Path(scratch))
        for name in options.sets:
            corpus, home = options.data / name / CORPORA[name], Path(scratch, name)
            job = (corpus, SETS[name].questions(options.data)[:QUESTIONS], SETS[name].k, home)
            home.mkdir()
            show(name, "hopcite", run_hopcite(*job))
            for setup in options.setups:
                show(name, setup, run_peer(python, setup, *job))


def show(name, contender, figures):
    cells = (f"{label} {value:,.2f}" for label, value in figures.items())
    print(f"{name} | {contender} | " + " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
