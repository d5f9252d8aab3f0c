"""The shapes of a model's replies. The prompts explain the fields."""

from typing import Literal, Self

from pydantic import BaseModel, ValidationInfo, model_validator

from hopcite.core.records import Tool


class Search(BaseModel):
    question: str
    words: str = ""
    tools: list[Tool] = []
    files: list[str] = []
    entity: str = ""


class Findings(BaseModel):
    keep: list[str]
    established: list[str] = []
    missing: list[str] = []
    searches: list[Search]
    later: list[str] = []
    read_around: list[int] = []


class WrittenClaim(BaseModel):
    text: str
    cites: list[str]
    essential: bool = True


class Written(BaseModel):
    claims: list[WrittenClaim]
    status: Literal["answered", "conflicting", "partial", "not_found"]
    missing: list[str] = []
    tally: bool = False


class Verdict(BaseModel):
    claim: int
    reason: str = ""
    supported: bool


class Verdicts(BaseModel):
    verdicts: list[Verdict]
    answers_question: bool

    @model_validator(mode="after")
    def _one_for_each(self, info: ValidationInfo) -> Self:
        numbers = list(range(1, (info.context or 0) + 1))
        if sorted(verdict.claim for verdict in self.verdicts) != numbers:
            raise ValueError(f"give one verdict for each of the claims {numbers}")
        return self
