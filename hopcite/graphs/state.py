"""The research graph's state: JSON that holds passage ids, never their text."""

from typing import Annotated, Any, Literal, TypedDict

from langgraph.channels import UntrackedValue

from hopcite.core.records import Tool
from hopcite.core.types import Answer

Json = dict[str, Any]
Stage = Literal["begin", "plan", "assess", "write", "verify", "conclude"]


class Found(TypedDict):
    id: str
    score: float
    tools: list[Tool]
    link: str | None
    linked_from: str | None


class Search(TypedDict):
    asked: Json  # a SubQuestion
    found: list[Found]
    web_queries: list[str]
    warnings: list[str]


def collect(held: list[Search], new: list[Search]) -> list[Search]:
    """Parallel searches each add one; an empty list clears them all."""
    return [*held, *new] if new else []


class Question(TypedDict):
    question: str


class Result(TypedDict):
    answer: Annotated[Answer, UntrackedValue]  # it holds quotes, so it is never checkpointed


class State(TypedDict, total=False):
    question: str
    run_id: str
    stage: Stage  # the step that comes next, once `pending` has been searched
    rounds: int
    pending: list[Json]  # SubQuestions still to be searched
    arrivals: Annotated[list[Search], collect]
    searches: list[Search]
    notes: Json
    missing: list[str]
    draft: Json
    stopped: str  # why the run ended early


class Errand(TypedDict):
    """All that one of the parallel searches is told."""

    question: str
    run_id: str
    asked: Json
    known: list[str]  # ids of the passages already found
