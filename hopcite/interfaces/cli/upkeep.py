"""The commands that fill, describe and empty the index."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hopcite.core.errors import HopciteError
from hopcite.interfaces.cli import common

if TYPE_CHECKING:
    from hopcite.agent.indexing import Indexing
    from hopcite.core.types import IndexStatus


def ingest(
    paths: Annotated[list[str], typer.Argument(help="Files or folders.")],
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
    metadata: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Tag these documents for --where. Repeatable."),
    ] = None,
    summaries: Annotated[
        bool | None,
        typer.Option(
            "--summaries/--no-summaries",
            help="Send whole documents to the language model, to describe each passage. "
            "Remembered for these paths.",
        ),
    ] = None,
    embedder: common.EmbedderOption = None,
    yes: common.YesOption = False,
) -> None:
    """Add and update files; drop those gone from a given folder."""
    from hopcite.ingest.listing import resolved
    from hopcite.interfaces.cli.printing import print_report

    with _open(index, embedder) as researcher, common.progress() as listener:
        report = researcher.ingest(
            paths,
            summaries=summaries,
            metadata=common.pairs(metadata),
            confirm=common.confirmer(yes),
            listener=listener,
        )
    (common.print_json if as_json else print_report)(report)
    for path in paths:
        if not report.removed and not Path(resolved(path)).exists():
            raise HopciteError(f"{path} is missing. Mount it, or add --yes to drop its documents.")


def status(index: common.IndexOption = None, as_json: common.JsonOption = False) -> None:
    """Show what the index holds, and what went unread."""
    with _open(index) as researcher:
        _show(researcher.status(), as_json)


def remove(
    paths: Annotated[list[str], typer.Argument(help="Paths, globs or sources.")],
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Drop documents from the index. The files themselves stay."""
    with _open(index) as researcher:
        report = researcher.remove(paths)
    if as_json:
        common.print_json(report)
    else:
        print(f"Documents: {report.removed:,} removed.")


def reembed(
    embedder: common.EmbedderOption = None,
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Switch to another embedding model, or finish missing vectors."""
    with _open(index, embedder) as researcher, common.progress() as listener:
        result = researcher.reembed(listener=listener)
    _show(result, as_json)


def copy(
    destination: Annotated[str, typer.Argument(help="A folder or a Weaviate URL.")],
    index: common.IndexOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Copy the index elsewhere, with its vectors."""
    with _open(index) as researcher, common.progress() as listener:
        result = researcher.copy(destination, listener=listener)
    _show(result, as_json)


def _open(index: str | None, embedder: str | None = None) -> "Indexing":
    from hopcite.agent.indexing import Indexing

    return Indexing(index, embedder=embedder)


def _show(result: "IndexStatus", as_json: bool) -> None:
    from hopcite.interfaces.cli.printing import print_status

    (common.print_json if as_json else print_status)(result)
