"""Results as a terminal shows them. Documents' words are printed as text, never as markup."""

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence

import typer

from hopcite.core.types import Answer, Citation, IndexStatus, IngestReport, Passage, Skipped
from hopcite.interfaces.cli.common import one_line, short_path
from hopcite.render import wording

MAX_WIDTH = 100
MAX_LISTED = 20


def print_answer(answer: Answer) -> None:
    _heading(f"{wording.STATUS_LABELS[answer.status]}. {wording.STATUS_NOTES[answer.status]}")
    if not wording.only_quotes(answer):
        print()
        for text, numbers in wording.numbered_claims(answer):
            _paragraphs(text + "".join(f" [{number}]" for number in numbers))
    for number, citation in enumerate(answer.citations, 1):
        print()
        _heading(f"[{number}] {_place(citation)}", "cyan")
        _paragraphs(citation.quote, "    ")
    _section("Missing", answer.missing)
    _section("Warnings", answer.warnings)
    _section("Unread", _reasons(answer.coverage.unread))
    print()
    print(one_line(f"{wording.effort(answer)} · id {answer.id}"))


def print_passages(passages: Sequence[Passage]) -> None:
    if not passages:
        print("No passage matches.")
    for number, passage in enumerate(passages, 1):
        link = f" (through {passage.link})" if passage.link else ""
        _heading(f"{number}. {_place(passage)}{link}", "cyan")
        _paragraphs(passage.text, "    ")
        print()


def print_report(report: IngestReport) -> None:
    print(
        f"Documents: {report.added:,} added, {report.updated:,} updated, "
        f"{report.removed:,} removed, {report.unchanged:,} unchanged."
    )
    if report.usage.calls:
        calls = wording.counted(report.usage.calls, "call")
        print(f"Summaries: {calls}, ${report.usage.dollars:.4f}.")
    _section("Skipped", _reasons(report.skipped))
    _section("Warnings", report.warnings)


def print_status(status: IndexStatus) -> None:
    print(f"Index      {one_line(short_path(status.index))} (format {status.format_version})")
    print(f"Embedder   {one_line(status.embedder or 'none yet')}")
    print(f"Documents  {status.documents:,}")
    waiting = f" ({status.unembedded:,} not yet embedded; hopcite reembed finishes them)"
    print(f"Passages   {status.passages:,}{waiting if status.unembedded else ''}")
    _section("Unread", _reasons(status.unread))
    if not status.documents:
        print("\nThe index is empty. Run: hopcite ingest FOLDER")


def _place(item: Citation | Passage) -> str:
    parts = [short_path(item.source), wording.place(item)]
    if not os.path.isabs(item.source) and item.title not in (item.source, item.location):  # noqa: PTH117
        parts.insert(1, item.title)  # a record's id says little
    return ", ".join(filter(None, parts))


def _reasons(skipped: Sequence[Skipped]) -> list[str]:
    return [f"{short_path(item.source)}: {item.reason}" for item in skipped]


def _section(title: str, lines: Sequence[str]) -> None:
    if lines:
        print()
        _heading(title, "yellow")
    for line in lines[:MAX_LISTED]:
        print(f"  - {one_line(line)}")
    if len(lines) > MAX_LISTED:
        print(f"  and {len(lines) - MAX_LISTED:,} more; --json lists them all")


def _heading(text: str, colour: str | None = None) -> None:
    styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(typer.style(one_line(text), fg=colour, bold=True) if styled else one_line(text))


def _paragraphs(text: str, indent: str = "") -> None:
    """Wraps only on a terminal, so that a quote in a file or a pipe stays exact."""
    width = min(shutil.get_terminal_size().columns, MAX_WIDTH) - len(indent)
    for line in wording.printable(text).split("\n"):
        wrapped = textwrap.wrap(line, max(width, 20)) if sys.stdout.isatty() else [line]
        for piece in wrapped or [""]:
            print(indent + piece if piece else "")
