"""The benchmark sets, and their indexes: python -m benchmarks.sets DATA INDEXES [SET...]"""

import json
import sys
import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from hopcite import Researcher
from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.records import Sentence
from hopcite.evaluation.questions import read_questions
from hopcite.ingest.chunking import Cut
from hopcite.ingest.revision import revision_of

BUNDLES = 50
SHARED = "shared"


@dataclass(frozen=True)
class BenchmarkSet:
    folder: str
    k: int
    fitted: bool = True
    untitled: bool = False
    bundled: bool = False  # its paragraphs are run together into long, untitled documents

    @property
    def family(self):
        """Sets of one family come from the same makers, and are left out of a fit together."""
        return self.folder.removesuffix("_sentences")

    def questions(self, data):
        questions = read_questions(data / self.folder / "questions.jsonl")
        if self.bundled:
            bundle_of = self.bundles(data)
            for gold in (gold for question in questions for gold in question.gold):
                gold.doc = bundle_of[gold.doc]
        return questions

    def bundles(self, data):
        """By paragraph. Every third question has all its gold in one."""
        ids = [record["id"] for record in self.records(data, "corpus.jsonl")]
        bundle_of = {id_: f"scan_{zlib.crc32(id_.encode()) % BUNDLES:04}" for id_ in ids}
        for record in self.records(data)[::3]:
            bundle_of |= {
                gold["doc"]: bundle_of[record["gold"][0]["doc"]] for gold in record["gold"]
            }
        return bundle_of

    def untitled_corpus(self, data):
        bundle_of = self.bundles(data) if self.bundled else {}
        texts = defaultdict(list)
        for record in self.records(data, "corpus.jsonl"):
            texts[bundle_of.get(record["id"], record["id"])].append(record["text"])
        return [{"id": id_, "title": "", "text": "\n\n".join(own)} for id_, own in texts.items()]

    def records(self, data, file="questions.jsonl"):
        return [json.loads(line) for line in (data / self.folder / file).open(encoding="utf-8")]


SETS = {
    "musique": BenchmarkSet("musique", 5),
    "musique_untitled": BenchmarkSet("musique", 5, untitled=True),
    "2wiki": BenchmarkSet("2wiki", 5),
    "hotpotqa": BenchmarkSet("hotpotqa", 5),
    "hotpotqa_sentences": BenchmarkSet("hotpotqa_sentences", 5),
    "hotpotqa_sentences_untitled": BenchmarkSet("hotpotqa_sentences", 5, untitled=True),
    "hotpotqa_sentences_bundled": BenchmarkSet(
        "hotpotqa_sentences", 5, untitled=True, bundled=True
    ),
    "multihop_rag": BenchmarkSet("multihop_rag", 10),
    "financebench": BenchmarkSet("financebench", 10, fitted=False),
    "contextual_codebase": BenchmarkSet("contextual_codebase", 20, fitted=False),
}


def build(name, data, indexes, **settings):
    chosen = SETS[name]
    with Researcher(indexes / name, **settings) as researcher:
        if name == "financebench":
            researcher.ingest(data / name / "pdfs")
        elif name == "contextual_codebase":
            index_fixed_chunks(researcher, chosen.records(data, "chunks.jsonl"))
        elif chosen.untitled:
            corpus = indexes / f"{name}.jsonl"
            corpus.write_text("\n".join(map(json.dumps, chosen.untitled_corpus(data))))
            researcher.ingest(corpus)
        else:
            researcher.ingest(data / chosen.folder / "corpus.jsonl")
        print(name, researcher.status().passages, "passages", flush=True)


def build_shared(indexes):
    """Every corpus once, in one index."""
    for name, chosen in SETS.items():
        if name == chosen.folder == chosen.family:
            with Researcher(indexes / name) as researcher:
                passages = researcher.copy(indexes / SHARED).passages
    print(SHARED, passages, "passages", flush=True)


def index_fixed_chunks(researcher, records):
    """Skips the chunker alone: context, names, keywords and vectors are the product's."""
    revisions = []
    for source, group in groupby(records, lambda record: record["doc"]):
        blocks, cuts, start = [], [], 0
        for record in group:
            text, lines, at = record["text"], [], 0
            for line in text.split("\n"):
                if line.strip():
                    lines.append(Sentence(at, at + len(line), "code"))
                at += len(line) + 1
            lines = lines or [Sentence(0, len(text), "code")]
            blocks.append(Block("code", text))
            cuts.append(Cut(start, text, location=record["id"], sentences=lines))
            start += len(text)
        parsed = ParsedDocument(blocks, record=source, source=source)
        revisions.append(revision_of("memory:codebase", parsed, cuts, researcher.embedder))
    researcher.store.put(revisions)
    researcher.reembed(researcher.embedder)


if __name__ == "__main__":
    data, indexes = map(Path, sys.argv[1:3])
    indexes.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[3:] or [*SETS, SHARED]:
        build_shared(indexes) if name == SHARED else build(name, data, indexes)
