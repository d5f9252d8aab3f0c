"""The commands `ask` and `search`."""

from pathlib import Path
from typing import Annotated

import typer

from hopcite.interfaces.cli import common


def ask(
    question: Annotated[str, typer.Argument(help="What you want to find out.")] = "",
    paths: common.PathsArgument = None,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
    only: common.OnlyOption = None,
    after: common.AfterOption = None,
    before: common.BeforeOption = None,
    where: common.WhereOption = None,
    model: common.ModelOption = None,
    embedder: common.EmbedderOption = None,
    web: common.WebOption = False,
    max_hops: common.MaxHopsOption = None,
    max_seconds: common.MaxSecondsOption = None,
    max_cost: common.MaxCostOption = None,
    follow_up: Annotated[
        str | None, typer.Option(metavar="ID", help="Build on an earlier answer.")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Carry on with a run that stopped short.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the answer to this file.")
    ] = None,
) -> None:
    """Answer a question, quoting the words behind each statement."""
    from hopcite.interfaces.cli.printing import print_answer

    if save:
        from hopcite.core.types import Answer
        from hopcite.render import export

        export.checked_destination(Answer, save)
    researcher = common.open_researcher(index, model=model, embedder=embedder)
    with researcher:
        with common.progress() as listener:
            answer = researcher.ask(
                question,
                paths or None,
                only=only,
                after=after,
                before=before,
                where=common.pairs(where),
                web=web,
                max_hops=max_hops,
                max_seconds=max_seconds,
                max_cost=max_cost,
                follow_up=follow_up,
                resume=resume,
                listener=listener,
            )
        (common.print_json if as_json else print_answer)(answer)
        if save:
            researcher.save(answer, save)


def search(
    query: Annotated[str, typer.Argument(help="A question, or words to look for.")],
    k: Annotated[int, typer.Option("-k", help="How many passages.")] = 10,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
    only: common.OnlyOption = None,
    after: common.AfterOption = None,
    before: common.BeforeOption = None,
    where: common.WhereOption = None,
    embedder: common.EmbedderOption = None,
) -> None:
    """Rank passages across documents, following names. No language model."""
    from hopcite.agent.searching import Searching
    from hopcite.interfaces.cli.printing import print_passages

    with Searching(index, embedder=embedder) as researcher:
        passages = researcher.search(
            query, k, only=only, after=after, before=before, where=common.pairs(where)
        )
    (common.print_json if as_json else print_passages)(passages)
