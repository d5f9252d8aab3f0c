"""What search needs to know of a chunk, whatever the question. Worked out once."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from hopcite.core.records import Chunk
from hopcite.core.text import terms
from hopcite.ingest.names import SHORT


@dataclass(slots=True)
class Profile:
    counts: Counter[str]
    sequence: str  # its terms, each between spaces
    sentences: list[frozenset[str]]
    title: frozenset[str]
    label: frozenset[str]  # terms of its context line and file name
    keys: frozenset[str]  # of its names and subjects
    subjects: frozenset[str]
    name_count: int
    subject_terms: frozenset[str]  # of the name that it is most surely about


@lru_cache(maxsize=1024)
def label_terms(*parts: str) -> frozenset[str]:
    return frozenset(terms(" ".join(parts)))


@lru_cache(maxsize=2048)
def profile_of(chunk: Chunk) -> Profile:
    return Profile(
        counts=Counter(chunk.terms),
        sequence=" ".join(["", *chunk.terms, ""]),
        sentences=[frozenset(terms(chunk.quote(sentence))) for sentence in chunk.sentences],
        title=label_terms(chunk.document.title),
        label=label_terms(PurePath(chunk.document.source).stem, chunk.context),
        keys=frozenset([*chunk.names, *chunk.subjects]),
        subjects=frozenset(chunk.subjects),
        name_count=sum(not key.startswith(SHORT) for key in chunk.names),
        subject_terms=label_terms(*(key.replace("_", " ") for key in chunk.subjects[:1])),
    )
