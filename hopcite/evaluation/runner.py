"""Runs labelled questions through search and ask, and adds up the scores."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import TypeVar

from hopcite.agent.researcher import Researcher
from hopcite.core.errors import UsageError
from hopcite.core.events import Listener, Progress, ignore
from hopcite.core.records import EVERYTHING, Scope
from hopcite.core.types import Model, Passage
from hopcite.evaluation.configurations import CONFIGURATIONS, FULL
from hopcite.evaluation.judge import judged_scores
from hopcite.evaluation.metrics import Scores, answer_scores, paired_interval, retrieval_scores
from hopcite.evaluation.questions import Gold, Labelled
from hopcite.models.chat import Chat

Item = TypeVar("Item")


class Miss(Model):
    id: str
    question: str
    gold: list[Gold] = []  # evidence that search did not return
    answer: str = ""


class RetrievalResult(Model):
    scores: Scores
    seconds: float  # a question
    passage_chars: float
    recall_behind_full: tuple[float, float] | None = None  # paired 95 percent interval
    misses: list[Miss]


class AnswerResult(Model):
    model: str
    scores: Scores
    seconds: float  # a question
    calls: int
    dollars: float  # in all, the judge's too
    misses: list[Miss]


class Evaluation(Model):
    questions: int
    k: int
    retrieval: dict[str, RetrievalResult]
    answers: AnswerResult | None
    warnings: list[str]


def evaluate(
    researcher: Researcher,
    questions: Sequence[Labelled],
    *,
    k: int = 5,
    configurations: Sequence[str] = (FULL,),
    answers: bool = True,
    judge: Chat | None = None,
    scope: Scope = EVERYTHING,
    listener: Listener = ignore,
) -> Evaluation:
    if unknown := [name for name in configurations if name not in CONFIGURATIONS]:
        raise UsageError(f"No configuration {unknown[0]!r}. Choose: {', '.join(CONFIGURATIONS)}.")
    researcher.search(questions[0].question, k, scope=scope)  # checks the call, and warms up
    labelled = [question for question in questions if question.gold]
    retrieval, recalls = {}, {}
    for name in configurations if labelled else ():
        retrieval[name], recalls[name] = _searched(researcher, name, labelled, k, scope, listener)
    for name in recalls.keys() - {FULL} if FULL in recalls else ():
        retrieval[name].recall_behind_full = paired_interval(recalls[FULL], recalls[name])
    return Evaluation(
        questions=len(questions),
        k=k,
        retrieval=retrieval,
        answers=_answered(researcher, questions, judge, scope, listener) if answers else None,
        warnings=_unindexed(researcher, labelled, scope),
    )


def mean_scores(rows: Iterable[Scores]) -> Scores:
    """Each score's mean over the questions that it applies to."""
    columns: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return {name: fmean(values) for name, values in columns.items()}


def _searched(
    researcher: Researcher,
    name: str,
    questions: Sequence[Labelled],
    k: int,
    scope: Scope,
    listener: Listener,
) -> tuple[RetrievalResult, list[float]]:
    search, retriever = CONFIGURATIONS[name], researcher.retriever
    rows, lengths, misses = [], [], []
    started = time.perf_counter()
    for question in _tracked(questions, f"searching ({name})", listener):
        passages = [Passage.of(hit) for hit in search(retriever, question.question, scope, k)]
        rows.append(retrieval_scores(passages, question.gold))
        lengths += [len(passage.text) for passage in passages]
        if lost := [item for item in question.gold if not any(map(item.is_in, passages))]:
            misses.append(Miss(id=question.id, question=question.question, gold=lost))
    result = RetrievalResult(
        scores=mean_scores(rows),
        seconds=(time.perf_counter() - started) / len(questions),
        passage_chars=fmean(lengths or [0]),
        misses=misses,
    )
    return result, [row["recall"] for row in rows]


def _answered(
    researcher: Researcher,
    questions: Sequence[Labelled],
    judge: Chat | None,
    scope: Scope,
    listener: Listener,
) -> AnswerResult:
    rows, usages, misses = [], [], []
    for question in _tracked(questions, "answering", listener):
        answer = researcher.ask(question.question, scope=scope)
        usages.append(answer.usage)
        scores = answer_scores(answer, question)
        rows.append(scores | (judged_scores(judge, answer) if judge else {}))
        if 0 in (scores.get("contains_answer"), scores.get("abstained_when_unanswerable")):
            misses.append(Miss(id=question.id, question=question.question, answer=answer.text))
    paid = [*usages, judge.usage] if judge else usages
    return AnswerResult(
        model=answer.model,
        scores=mean_scores(rows),
        seconds=fmean(usage.seconds for usage in usages),
        calls=sum(usage.calls for usage in paid),
        dollars=sum(usage.dollars for usage in paid),
        misses=misses,
    )


def _unindexed(researcher: Researcher, questions: Sequence[Labelled], scope: Scope) -> list[str]:
    """A mistyped label would otherwise pass for a miss."""
    absent = {item.doc for question in questions for item in question.gold}
    for document in researcher.store.documents(scope):
        steps = document.source.replace("\\", "/").split("/")
        absent -= {document.source, *("/".join(steps[at:]) for at in range(len(steps)))}
    names = ", ".join(sorted(absent)[:5])
    return (
        [f"{len(absent)} gold documents are not in the index, such as {names}."] if absent else []
    )


def _tracked(items: Sequence[Item], stage: str, listener: Listener) -> Iterator[Item]:
    for done, item in enumerate(items):
        listener(Progress(stage=stage, done=done, total=len(items)))
        yield item
    listener(Progress(stage=stage, done=len(items), total=len(items)))
