"""What every command shares: options, prompts, progress, printing and error handling.

Nothing heavy is imported until it is used, so that `--help` and `--json` start quickly.
"""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hopcite.core.errors import HopciteError, UsageError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from hopcite.agent.researcher import Researcher
    from hopcite.core.events import Confirm, Listener


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False)


PathsArgument = Annotated[
    list[str] | None, typer.Argument(help="Files or folders to sync and answer from alone.")
]
IndexOption = Annotated[
    str | None,
    _option("--index", "PATH", "Folder or Weaviate URL. Default: HOPCITE_INDEX, or .hopcite."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to any prompt.")]
OnlyOption = Annotated[
    list[str] | None, _option("--only", "GLOB", "Use only the files that match. Repeatable.")
]
AfterOption = Annotated[
    str | None, _option("--after", "YYYY-MM-DD", "Use only documents dated then or later.")
]
BeforeOption = Annotated[
    str | None, _option("--before", "YYYY-MM-DD", "Use only documents dated then or earlier.")
]
WhereOption = Annotated[
    list[str] | None,
    _option("--where", "NAME=VALUE", "Use only documents with this metadata. Repeatable."),
]
EmbedderOption = Annotated[
    str | None, _option("--embedder", "NAME", "Embedding model: a hub name or a folder.")
]
ModelOption = Annotated[
    str | None, _option("--model", "NAME", "Language model; none answers with quotes alone.")
]
WebOption = Annotated[bool, typer.Option("--web", help="Search the web too. Needs TAVILY_API_KEY.")]
MaxHopsOption = Annotated[int | None, _option("--max-hops", "N", "Rounds of searching, at most.")]
MaxSecondsOption = Annotated[
    float | None, _option("--max-seconds", "N", "Time for a question, at most.")
]
MaxCostOption = Annotated[
    float | None, _option("--max-cost", "DOLLARS", "Stop before spending more than this.")
]


def open_researcher(index: str | None, **settings: Any) -> "Researcher":
    from hopcite.agent.researcher import Researcher

    return Researcher(index, **settings)


def pairs(given: Sequence[str] | None) -> dict[str, str] | None:
    """Reads repeated NAME=VALUE options."""
    found: dict[str, str] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise UsageError(f"{pair!r} is not of the form NAME=VALUE.")
        if found.setdefault(name, value) != value:
            raise UsageError(f"{name!r} is given two values. Give it one.")
    return found or None


def one_line(text: str) -> str:
    """With nothing left in it that a terminal would act on."""
    from hopcite.render.wording import printable

    return " ".join(printable(text).split())


def short_path(source: str) -> str:
    """Relative to the working folder, where that is shorter."""
    if not os.path.isabs(source):  # noqa: PTH117
        return source
    with contextlib.suppress(ValueError, OSError):  # another drive; a deleted working folder
        return min(source, os.path.relpath(source), key=len)
    return source


def say(text: str) -> None:
    """One line on stderr."""
    print(one_line(text), file=sys.stderr, flush=True)


def print_json(result: "BaseModel | Sequence[BaseModel]") -> None:
    import json

    if isinstance(result, Sequence):
        fields: object = [item.model_dump(mode="json") for item in result]
    else:
        fields = result.model_dump(mode="json")
    print(json.dumps(fields, indent=2), flush=True)


def confirmer(yes: bool) -> "Confirm":
    """Says yes for --yes, asks on a terminal, and otherwise says no."""

    def confirm(question: str) -> bool:
        if yes or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return yes
        from hopcite.interfaces.cli.progress import Display

        Display.clear()
        return typer.confirm(one_line(question), err=True)

    return confirm


@contextlib.contextmanager
def progress() -> "Iterator[Listener]":
    """A listener that shows bars, notices and hops on stderr."""
    from hopcite.interfaces.cli.progress import Display

    try:
        yield Display()
    finally:
        Display.clear()


@contextlib.contextmanager
def reporting_errors() -> Iterator[None]:
    """Ends an expected failure with one line and its exit code. Wraps every command."""
    try:
        yield
        sys.stdout.flush()
    except HopciteError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except (KeyboardInterrupt, typer.Abort):
        _fail("Interrupted. What was finished is kept; run the command again to carry on.", 1)
    except BrokenPipeError:
        _drop_output()
        raise SystemExit(1) from None
    except MemoryError:
        _fail("The machine ran out of memory. Close other programs, and try again.", 1)
    except OSError as error:
        _drop_output()
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)


def _fail(message: str, code: int) -> None:
    say(f"hopcite: {message}")
    raise SystemExit(code)


def _drop_output() -> None:
    """Otherwise Python tries the unwritten output again at exit, and complains."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
