"""The `hopcite` command."""

import gc
import io
import os
import sys
from collections.abc import Callable

import typer

from hopcite.interfaces.cli import check, common, mcp, questions, review, serve, upkeep
from hopcite.interfaces.cli.eval import eval_

COMMANDS: list[Callable[..., None]] = [
    questions.ask,
    upkeep.ingest,
    questions.search,
    upkeep.status,
    upkeep.remove,
    upkeep.reembed,
    upkeep.copy,
    eval_,
    review.review,
    check.check,
    mcp.mcp,
    serve.serve,
]

app = typer.Typer(
    help="Answer questions that span several documents, with exact quotes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(command.__name__.rstrip("_"))(common.reporting_errors()(command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a character
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and slow the models
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or every package is scanned
    gc.set_threshold(100_000)  # imports and documents make many objects and few cycles
    try:
        app(prog_name="hopcite")
    finally:
        gc.freeze()  # spares the exit a last collection
