"""The command `review`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

import typer

from hopcite.core.errors import HopciteError, UsageError
from hopcite.interfaces.cli import common

if TYPE_CHECKING:
    from hopcite.core.reports import Review


def review(
    question: Annotated[str, typer.Argument(help="What to ask of each document.")],
    paths: common.PathsArgument = None,
    also: Annotated[
        list[str] | None,
        typer.Option("--also", "-q", metavar="QUESTION", help="Another column. Repeatable."),
    ] = None,
    save: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write the table: .xlsx, .csv, .html or .json."),
    ] = None,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
    only: common.OnlyOption = None,
    after: common.AfterOption = None,
    before: common.BeforeOption = None,
    where: common.WhereOption = None,
    model: common.ModelOption = None,
    embedder: common.EmbedderOption = None,
    max_cost: common.MaxCostOption = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the cells of a review saved as JSON.")
    ] = None,
    yes: common.YesOption = False,
) -> None:
    """Put the same questions to every document, and make a table of cited answers."""
    from hopcite.agent.checking import load_saved
    from hopcite.agent.reviewing import DEFAULT_TOTAL_COST
    from hopcite.core.reports import Review
    from hopcite.render import export

    destinations = [export.checked_destination(Review, path) for path in save or ()]
    earlier = load_saved(resume) if resume else None
    if not isinstance(earlier, Review | None):
        raise UsageError(f"{resume} holds an answer, not a review.")
    researcher = common.open_researcher(index, embedder=embedder)
    with researcher:
        with common.progress() as listener:
            result = researcher.review(
                [question, *(also or ())],
                paths,
                only=only,
                after=after,
                before=before,
                where=common.pairs(where),
                model=model,
                max_cost=DEFAULT_TOTAL_COST if max_cost is None else max_cost,
                resume=earlier,
                confirm=common.confirmer(yes),
                listener=listener,
            )
        problem, kept = result.stopped, None
        for path in destinations:
            try:
                common.say(f"Saved {researcher.save(result, path)}")
                kept = path if path.suffix.lower() == ".json" else kept
            except HopciteError as error:  # such as a sheet that is open in Excel
                problem = f"{problem} {error}".strip()
    if as_json:
        common.print_json(result)
    else:
        _print(result, rows=bool(problem) or not destinations)
    if problem:
        kept = kept or export.save(result, f"review-{uuid4().hex[:8]}.json")
        raise HopciteError(f"{problem} To carry on, run the command again with --resume {kept}")


def _print(result: "Review", rows: bool) -> None:
    from hopcite.render import wording

    for row in result.rows if rows else ():
        print(common.one_line(f"{common.short_path(row.source)}  {wording.row_note(row)}"))
        for number, answer in enumerate([] if row.unread else row.answers, 1):
            places = dict.fromkeys(map(wording.place, answer.citations if answer else []))
            where, note = "; ".join(filter(None, places)), wording.cell_note(answer)
            text = wording.cell_text(row, answer) + (f" ({where})" if where else "")
            print(f"  {number}. {common.one_line(f'{text} {note}')}")
        print()
    for column, question in enumerate(result.questions):
        statuses = Counter(wording.cell_status(row, row.answers[column]) for row in result.rows)
        tally = ", ".join(f"{count:,} {status}" for status, count in sorted(statuses.items()))
        print(common.one_line(f"{column + 1}. {question} {tally}"))
    if calls := result.usage.calls:
        cost = f"${result.usage.dollars:.2f}"
        print(common.one_line(f"{wording.counted(calls, 'call')} to {result.model}, {cost}"))
