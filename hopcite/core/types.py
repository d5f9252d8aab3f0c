"""The public result types. `--json` prints their fields."""

import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from hopcite.core.blocks import MetadataValue
from hopcite.core.display import Displayable
from hopcite.core.records import Chunk, Hit, Sentence, Tool

Status = Literal["answered", "evidence", "partial", "conflicting", "not_found"]


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command pays only for the types it uses


class Passage(Model, Displayable):
    id: str
    source: str
    page: int | None
    location: str
    text: str
    score: float
    title: str = ""
    date: datetime.date | None = None
    tools: list[Tool] = []
    link: str | None = None
    linked_from: str | None = None

    @classmethod
    def of(cls, hit: Hit) -> Self:
        chunk = hit.chunk
        return cls(
            id=chunk.id,
            source=chunk.document.source,
            page=chunk.page,
            location=chunk.location,
            text=chunk.text,
            score=hit.score,
            title=chunk.document.title,
            date=chunk.document.date,
            tools=list(hit.tools),
            link=hit.link,
            linked_from=hit.linked_from,
        )


class Passages(list[Passage], Displayable):
    """A plain list that also displays itself."""


class Citation(Model):
    id: str  # "<passage id>:<start>-<end>", offsets into the passage's text
    source: str
    page: int | None
    location: str
    quote: str
    title: str = ""
    date: datetime.date | None = None
    path: str = ""  # the file that holds it; empty for a web page

    @classmethod
    def of(cls, chunk: Chunk, sentence: Sentence) -> Self:
        return cls(
            id=f"{chunk.id}:{sentence.start}-{sentence.end}",
            source=chunk.document.source,
            page=chunk.page,
            location=sentence.location or chunk.location,
            quote=chunk.quote(sentence),
            title=chunk.document.title,
            date=chunk.document.date,
            path=chunk.document.path,
        )

    @property
    def passage_id(self) -> str:
        return self.id.partition(":")[0]


class Claim(Model):
    text: str
    citation_ids: list[str]


class Link(Model):
    """A name that led from a passage of one source to a passage of another."""

    entity: str
    source: str
    target: str


class Hop(Model):
    question: str
    tools: list[Tool]
    found: list[str]  # sources, best first
    passage_ids: list[str] = []
    entity: str | None = None  # the name that linked this hop to an earlier one
    links: list[Link] = []
    web_queries: list[str] = []


class Skipped(Model):
    source: str
    reason: str


class Coverage(Model):
    documents: int = 0  # in the scope that was searched
    passages: int = 0
    passages_read: int = 0
    unembedded: int = 0
    unread: list[Skipped] = []


class Usage(Model):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    seconds: float = 0.0


class Answer(Model, Displayable):
    id: str
    question: str
    status: Status
    text: str  # "[n]" refers to the nth citation, counting from 1
    claims: list[Claim] = []
    citations: list[Citation] = []
    hops: list[Hop] = []
    missing: list[str] = []
    warnings: list[str] = []
    coverage: Coverage = Coverage()
    usage: Usage = Usage()
    model: str = "none"
    stopped: str = ""  # why the run was cut short, if it was
    passages: list[Passage] = []  # those that the citations were cut from


class IngestReport(Model, Displayable):
    """Counts are of documents: a JSONL file holds one a line."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = []
    warnings: list[str] = []
    usage: Usage = Usage()


class DocumentInfo(Model):
    source: str
    path: str
    title: str
    date: datetime.date | None
    pages: int | None
    passages: int
    metadata: dict[str, MetadataValue] = {}
    stale: bool = False


class Documents(list[DocumentInfo], Displayable):
    """A plain list that also displays itself."""


class IndexStatus(Model, Displayable):
    index: str
    format_version: int
    embedder: str | None
    documents: int
    passages: int
    unembedded: int
    unread: list[Skipped] = []
