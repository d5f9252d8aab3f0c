"""The `hopcite` command."""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import typer

from hopcite.interfaces.cli import common, questions, upkeep

COMMANDS: list[Callable[..., None]] = [
    questions.ask,
    upkeep.ingest,
    questions.search,
    upkeep.status,
    upkeep.remove,
    upkeep.reembed,
    upkeep.copy,
]
for _name in ["eval", "review", "check", "mcp", "serve"]:
    if find_spec(f"hopcite.interfaces.cli.{_name}"):
        _module = import_module(f"hopcite.interfaces.cli.{_name}")
        COMMANDS.append(getattr(_module, _name.replace("eval", "eval_")))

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
    app(prog_name="hopcite")
