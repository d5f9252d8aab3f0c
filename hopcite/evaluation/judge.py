"""Asks a language model whether an answer is faithful to its quotes, and to the point."""

from statistics import fmean

from pydantic import BaseModel, ValidationInfo, field_validator

from hopcite.core.types import Answer
from hopcite.evaluation.metrics import Scores
from hopcite.models.chat import Chat
from hopcite.prompts import load_prompt, section


class Grades(BaseModel):
    supported: list[bool]
    relevant: bool

    @field_validator("supported")
    @classmethod
    def one_a_claim(cls, supported: list[bool], info: ValidationInfo) -> list[bool]:
        if len(supported) != info.context:
            raise ValueError(f"must hold {info.context} values, one a claim")
        return supported


def judged_scores(chat: Chat, answer: Answer) -> Scores:
    if not answer.claims:
        return {}
    cited = {citation.id: citation for citation in answer.citations}
    lines = []
    for number, claim in enumerate(answer.claims, 1):
        lines.append(f"Claim {number}: {claim.text}")
        lines += [f"  Quote ({cited[id_].title}): {cited[id_].quote}" for id_ in claim.citation_ids]
    prompt = section("question", [answer.question]) + section("claims", lines)
    grades = chat.structured(load_prompt("judge"), prompt, Grades, context=len(answer.claims))
    return {"faithfulness": fmean(grades.supported), "relevance": float(grades.relevant)}
