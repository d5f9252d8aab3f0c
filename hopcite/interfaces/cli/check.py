"""The command `check`."""

from pathlib import Path
from typing import Annotated

import typer

from hopcite.interfaces.cli import common


def check(
    saved: Annotated[Path, typer.Argument(help="An answer or a review, saved as JSON.")],
    folder: Annotated[
        Path | None, typer.Argument(help="Where the files are, if not at their saved paths.")
    ] = None,
    index: Annotated[str | None, typer.Option(hidden=True)] = None,  # every command takes it
    as_json: common.JsonOption = False,
) -> None:
    """Confirm that saved quotes still stand in their files. Exits with 1 if any does not."""
    from hopcite.agent import checking
    from hopcite.render import wording

    report = checking.check(saved, folder)
    if as_json:
        common.print_json(report)
    else:
        for quote in (quote for quote in report.quotes if quote.verdict != "stands"):
            where = [common.short_path(quote.citation.source), wording.place(quote.citation)]
            heading = f"[{quote.number}] {quote.verdict}: {', '.join(filter(None, where))}"
            print(common.one_line(f"{heading}. {quote.note}"))
            print(f"    {common.one_line(quote.citation.quote)}")
        print(wording.check_summary(report))
    if not report.ok:
        raise typer.Exit(1)
