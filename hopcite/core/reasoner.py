"""The judgement that the research graph is handed."""

import datetime
from dataclasses import dataclass, field
from typing import Protocol

from hopcite.core.records import LOCAL_TOOLS, Hit, Scope, Tool
from hopcite.core.types import Model, Status


class SubQuestion(Model):
    text: str
    words: str = ""  # what to search for, if not `text`
    tools: list[Tool] = list(LOCAL_TOOLS)
    only: list[str] = []  # globs; they narrow the caller's scope and never widen it
    documents: list[str] = []  # keys of documents in the caller's scope, to search beside `only`
    chained: bool = False  # follow links from passage to passage
    after: list[str] = []  # ids of passages that this search continues from
    entity: str | None = None  # the name, found earlier, that this search follows
    around: list[str] = []  # ids of passages whose neighbours to read, in place of a search


class SentenceRef(Model):
    passage_id: str
    sentence: int  # index into the chunk's sentences


class DraftClaim(Model):
    text: str
    support: list[SentenceRef]
    essential: bool = True  # without it the question is not answered
    workings: list[str] = []  # "14.2 = (1,142 - 1,000) / 10": arithmetic that code did for it
    fault: str = ""  # why it cannot stand, if that is known before verification


class DraftLink(Model):
    """A name that leads from one cited passage to another."""

    entity: str
    origin_id: str


class Draft(Model):
    status: Status
    claims: list[DraftClaim] = []
    missing: list[str] = []
    warnings: list[str] = []
    tally: bool = False  # it counts or lists items gathered from separate passages or rows
    links: dict[str, DraftLink] = {}  # by passage; they replace the search's own guesses


class Assessment(Model):
    missing: list[str] = []
    follow_ups: list[SubQuestion] = []  # none: go on to write


class Notes(Model):
    """What a reasoner carries from one step to the next. The graph saves changes to it."""

    read: int = 0  # how many of the hits it has judged
    kept: list[SentenceRef] = []  # the sentences that matter, strongest first
    established: list[str] = []
    later: list[str] = []  # sub-questions that wait for an earlier answer
    warnings: list[str] = []


class Turn(Model):
    """An earlier question of the conversation."""

    question: str
    answer: str = ""
    passage_ids: list[str] = []


@dataclass
class Research:
    """What is known so far."""

    question: str
    scope: Scope
    hits: list[Hit] = field(default_factory=list)  # in the order found, the first search's first
    latest: list[Hit] = field(default_factory=list)  # the last search's own, as it scored them
    asked: list[SubQuestion] = field(default_factory=list)  # the question itself comes first
    history: list[Turn] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    web: bool = False  # searches may use the web
    day: datetime.date = field(default_factory=datetime.date.today)  # on which it was asked


class Reasoner(Protocol):
    def plan(self, research: Research) -> Assessment:
        """Judges what chain search found for the question itself."""

    def assess(self, research: Research) -> Assessment:
        """Judges each later round that found something new."""

    def write(self, research: Research) -> Draft: ...

    def verify(self, research: Research, draft: Draft) -> Draft:
        """The draft, less whatever its citations do not support."""
