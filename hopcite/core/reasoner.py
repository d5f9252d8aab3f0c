"""The judgement that the research graph is handed."""

from dataclasses import dataclass, field
from typing import Protocol

from hopcite.core.records import LOCAL_TOOLS, Hit, Scope, Tool
from hopcite.core.types import Model, Status


class SubQuestion(Model):
    text: str
    words: str = ""  # what to search for, if not `text`
    tools: list[Tool] = list(LOCAL_TOOLS)
    only: list[str] = []  # globs; they narrow the caller's scope and never widen it
    chained: bool = False  # follow links from passage to passage
    after: list[str] = []  # ids of passages that this search continues from
    entity: str | None = None


class SentenceRef(Model):
    passage_id: str
    sentence: int  # index into the chunk's sentences


class DraftClaim(Model):
    text: str
    support: list[SentenceRef]


class Draft(Model):
    status: Status
    claims: list[DraftClaim] = []
    missing: list[str] = []
    warnings: list[str] = []


class Assessment(Model):
    missing: list[str] = []
    follow_ups: list[SubQuestion] = []  # none: go on to write


@dataclass
class Research:
    """What is known so far."""

    question: str
    scope: Scope
    hits: list[Hit] = field(default_factory=list)  # in the order found, the first search's first
    asked: list[SubQuestion] = field(default_factory=list)  # the question itself comes first


class Reasoner(Protocol):
    def plan(self, research: Research) -> list[SubQuestion]:
        """Searches to run now, given what chain search found for the question itself."""

    def assess(self, research: Research) -> Assessment: ...

    def write(self, research: Research) -> Draft: ...

    def verify(self, research: Research, draft: Draft) -> Draft:
        """The draft, less whatever its citations do not support."""
