"""`hopcite eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hopcite.interfaces.cli import common

if TYPE_CHECKING:
    from hopcite.evaluation.runner import Evaluation, Miss

SHOWN_MISSES = 10


def eval_(
    questions: Annotated[Path, typer.Argument(help="JSONL: question, answers, answerable, gold.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Ingest these first, and search them alone.")
    ] = None,
    k: Annotated[int, typer.Option("-k", help="Passages that search may return.")] = 5,
    compare: Annotated[bool, typer.Option("--compare", help="Run every configuration.")] = False,
    config: Annotated[
        list[str] | None, typer.Option("--config", help="Run this beside full. Repeatable.")
    ] = None,
    answers: Annotated[bool, typer.Option(help="Score answers as well as retrieval.")] = True,
    model: Annotated[str, typer.Option(help="Language model that answers.")] = "none",
    judge: Annotated[
        str | None, typer.Option(help="Language model that grades faithfulness and relevance.")
    ] = None,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Score search and ask on questions whose evidence is known."""
    from hopcite.core.records import EVERYTHING, Scope
    from hopcite.evaluation.configurations import CONFIGURATIONS, FULL
    from hopcite.evaluation.questions import read_questions
    from hopcite.evaluation.runner import evaluate
    from hopcite.ingest.listing import resolved
    from hopcite.models.chat import open_chat

    labelled = read_questions(questions)
    with common.open_researcher(index, model=model) as researcher, common.progress() as listener:
        judging = researcher.settings.model_copy(update={"model": judge or "none"})
        grader = open_chat(judging, None, "strong")
        if paths:
            researcher.ingest(paths, listener=listener)
        result = evaluate(
            researcher,
            labelled,
            k=k,
            configurations=list(
                dict.fromkeys(CONFIGURATIONS if compare else [FULL, *(config or [])])
            ),
            answers=answers,
            judge=grader,
            scope=Scope(within=tuple(resolved(str(p)) for p in paths)) if paths else EVERYTHING,
            listener=listener,
        )
    for warning in result.warnings:
        common.say(warning)
    if as_json:
        common.print_json(result)
    else:
        _print_retrieval(result)
        _print_answers(result)


def _print_retrieval(result: "Evaluation") -> None:
    if not result.retrieval:
        return
    heads = [f"recall@{result.k}", f"all@{result.k}", "MRR", "precision", "ms"]
    print(f"{'Retrieval':12}{''.join(f'{head:>11}' for head in heads)}")
    for name, found in result.retrieval.items():
        figures = [*(100 * score for score in found.scores.values()), 1000 * found.seconds]
        line = f"{name:12}{''.join(f'{figure:11.1f}' for figure in figures)}"
        if gap := found.recall_behind_full:
            line += f"   full is {100 * gap[0]:+.1f} to {100 * gap[1]:+.1f} in recall"
        print(line)
    _print_misses("Evidence missed", next(iter(result.retrieval.values())).misses)


def _print_answers(result: "Evaluation") -> None:
    if not (answers := result.answers):
        return
    print(
        f"\nAnswers (model: {common.one_line(answers.model)}): {answers.seconds:.2f} s a question, "
        f"{answers.calls} calls, ${answers.dollars:.2f}"
    )
    for name, score in answers.scores.items():
        print(f"  {name.replace('_', ' '):30}{100 * score:6.1f}")
    _print_misses("Answers missed", answers.misses)


def _print_misses(heading: str, misses: "list[Miss]") -> None:
    if misses:
        rest = "; --json lists all" if len(misses) > SHOWN_MISSES else ""
        print(f"\n{heading} ({len(misses)}{rest})")
    for miss in misses[:SHOWN_MISSES]:
        places = [f"{item.doc} p. {item.page}" if item.page else item.doc for item in miss.gold]
        lacks = f" Lacks: {', '.join(places)}" if places else ""
        print("  " + common.one_line(f"{miss.id}: {miss.question}{lacks}"))
