"""Recall just after `ask PATH` has read a new folder, beside that of the finished index.

    python -m benchmarks.early DATA INDEXES [SET...]

Each question starts with no vectors. Those that it asks for are taken from the finished index.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.sets import SETS
from hopcite import Researcher
from hopcite.core.records import EVERYTHING
from hopcite.evaluation.metrics import retrieval_scores
from hopcite.ingest.revision import embedding_text


def measure(name, data, researcher):
    store, k = researcher.store, SETS[name].k
    questions = [question for question in SETS[name].questions(data) if question.gold]
    revisions = store.revisions([document.key for document in store.documents(EVERYTHING)])
    vectors = {embedding_text(chunk): chunk.vector for _, chunks in revisions for chunk in chunks}
    researcher.embedder.embed_passages = lambda texts: np.array([vectors[text] for text in texts])

    def recall(question):
        return (
            100 * retrieval_scores(researcher.search(question.question, k), question.gold)["recall"]
        )

    finished, early, embedded = fmean(map(recall, questions)), [], []
    for question in questions:
        with store.writing():
            store.reset_vectors(store.embedding())
        researcher.embed_for(question.question, EVERYTHING)
        counts = store.counts(EVERYTHING)
        embedded.append(counts.chunks - counts.unembedded)
        early.append(recall(question))
    print(
        f"{name}: recall@{k} {fmean(early):.1f} with {fmean(embedded):,.0f} of {counts.chunks:,} "
        f"passages embedded; {finished:.1f} with all"
    )


def main():
    data, indexes, *names = sys.argv[1:]
    for name in names or ["financebench"]:
        with tempfile.TemporaryDirectory() as home:
            copy = shutil.copytree(Path(indexes, name), Path(home, "index"))
            with Researcher(copy) as researcher:
                measure(name, Path(data), researcher)


if __name__ == "__main__":
    main()
