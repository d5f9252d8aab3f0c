"""What a store holds and is asked."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from hopcite.core.blocks import MetadataValue

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

Tool = Literal["vector", "keyword", "graph", "web"]
LOCAL_TOOLS: tuple[Tool, ...] = ("vector", "keyword", "graph")


@dataclass(slots=True)
class FileState:
    """What ingestion last saw of a file, so that an unchanged one is not read again."""

    path: str  # resolved; for text handed over from Python, "memory:" and its name
    size: int
    modified_ns: int
    digest: str
    problem: str = ""  # why it could not be read
    stale: bool = False  # it has a problem, and an earlier version is still indexed
    warnings: tuple[str, ...] = ()  # parts of it that went unread


@dataclass(slots=True)
class Document:
    key: str  # `path`, then "#" and the record if it has one
    path: str
    source: str
    title: str
    digest: str  # of its content alone: copies share it
    chunk_count: int
    date: datetime.date | None = None
    pages: int | None = None
    metadata: dict[str, MetadataValue] = field(default_factory=dict)

    @property
    def places(self) -> list[str]:
        """Every entry of `Scope.within` that selects this document."""
        folders = [str(folder) for folder in PurePath(self.path).parents if folder.is_absolute()]
        return [*dict.fromkeys([self.key, self.path]), *folders]


class Sentence(NamedTuple):
    """The unit that is quoted: a sentence, table row or line, as offsets into its chunk's text."""

    start: int
    end: int
    kind: str = "paragraph"  # of the block it came from
    location: str = ""  # where more exact than the chunk's


@dataclass(slots=True, eq=False)
class Chunk:
    id: str  # survives a re-ingest of unchanged text
    document: Document
    position: int  # 0-based among the document's chunks
    start: int  # offset of `text` in the document's stored text
    text: str
    page: int | None
    location: str
    sentences: list[Sentence]
    context: str  # indexed with the text, never quoted
    terms: list[str]  # analysed words of context, summary and text; no spaces within one
    names: list[str]  # keys of the names it mentions; no spaces within one
    subjects: list[str]  # keys of the names it is about
    summary: str = ""  # written by a language model; indexed, never quoted
    vector: "Vectors | None" = None  # unit length

    def quote(self, sentence: Sentence) -> str:
        return self.text[sentence.start : sentence.end]


class Revision(NamedTuple):
    """One whole version of a document."""

    document: Document
    chunks: list[Chunk]


@dataclass(frozen=True, slots=True)
class Scope:
    """The documents that a search may see: those that meet every condition given."""

    within: tuple[str, ...] | None = None  # folders, files or document keys; () selects nothing
    without: tuple[str, ...] = ()  # document keys
    after: datetime.date | None = None  # inclusive; undated documents fail both bounds
    before: datetime.date | None = None
    metadata: tuple[tuple[str, MetadataValue], ...] = ()  # compared as `metadata_tag` spells them


def metadata_tag(name: str, value: MetadataValue) -> str:
    return f"{name}={str(value).lower() if isinstance(value, bool) else value}"


EVERYTHING = Scope()


@dataclass(frozen=True, slots=True)
class TextQuery:
    """BM25 over a chunk's terms, names and subjects, summed.

    If `names` or `subjects` are given, a chunk must hold one of them, and need hold no term.
    """

    terms: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    limit: int = 10


class Match(NamedTuple):
    chunk: Chunk
    score: float  # comparable within one result list only


class Frequencies(NamedTuple):
    """How many chunks of the whole index hold each word or name. Counts may lag removals."""

    chunks: int
    terms: Mapping[str, int]
    names: Mapping[str, int]


class Counts(NamedTuple):
    documents: int
    chunks: int
    unembedded: int


class EmbeddingStamp(NamedTuple):
    model: str
    dimensions: int


@dataclass(slots=True)
class Hit:
    """A chunk that retrieval chose, and how it got there."""

    chunk: Chunk
    score: float
    tools: tuple[Tool, ...] = ()
    link: str | None = None  # the name that leads here from an earlier passage, as written
    linked_from: str | None = None  # that passage's id
