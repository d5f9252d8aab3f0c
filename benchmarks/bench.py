"""What the fit and its reports share: the cases, their indexes, and the scorers of each fold."""

import argparse
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from benchmarks.folds import read_cases
from hopcite import Researcher
from hopcite.core.machine import cores
from hopcite.tools.scorer import load_trees, shipped

_job = None


class Bench:
    def __init__(self, description, **options):
        parser = argparse.ArgumentParser(description=description)
        for name in ("data", "indexes", "models"):
            parser.add_argument(name, type=Path)
        for name, settings in options.items():
            parser.add_argument(f"--{name}", **settings)
        self.options = parser.parse_args()
        self.cases = read_cases(self.options.data)
        self.researcher = cache(lambda name: Researcher(self.options.indexes / name, model="none"))

    def scorer_file(self, without, name):
        return self.options.models / f"without-{without}" / f"{name}.npz"

    def scorers(self, without):
        """Those fitted without this fold or family; the shipped ones for None."""
        if without is None:
            return shipped
        return lambda name: _load(self.scorer_file(without, name))

    def retriever(self, case):
        """With scorers that have not seen this case."""
        retriever = self.researcher(case.set_name).retriever
        return replace(retriever, scorers=self.scorers(case.fold))


_load = cache(load_trees)


def in_parallel(work, items):
    """`work` runs in forks, so open no index before calling this."""
    global _job
    _job = work, list(items)
    count = len(_job[1])
    with get_context("fork").Pool(cores()) as pool:
        return pool.map(_do, range(count), chunksize=min(25, count // 8 + 1))


def _do(at):
    work, items = _job
    return work(items[at])
