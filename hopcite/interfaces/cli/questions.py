"""The commands `ask` and `search`."""

from pathlib import Path
from typing import Annotated

import typer

from hopcite.core.errors import UsageError
from hopcite.interfaces.cli import common


def ask(
    question: Annotated[str, typer.Argument(help="What you want to find out.")],
    paths: Annotated[
        list[str] | None, typer.Argument(help="Files or folders to sync and answer from alone.")
    ] = None,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
    only: common.OnlyOption = None,
    after: common.AfterOption = None,
    before: common.BeforeOption = None,
    where: common.WhereOption = None,
    model: common.ModelOption = None,
    embedder: common.EmbedderOption = None,
    web: Annotated[
        bool, typer.Option("--web", help="Search the web too. Needs TAVILY_API_KEY.")
    ] = False,
    max_hops: Annotated[int | None, typer.Option(help="Rounds of searching, at most.")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="Time to search, at most.")] = None,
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
    """Answer a question, with the exact words that each statement rests on."""
    from hopcite.interfaces.cli.printing import print_answer

    if save and not save.expanduser().parent.is_dir():
        raise UsageError(f"There is no folder {save.parent} to save in. Create it first.")
    researcher = common.open_researcher(index, model=model, embedder=embedder)
    with researcher, common.progress() as listener:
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
        from hopcite.render import export

        export.save(answer, save.expanduser())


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
