"""Indexes text and DataFrames that are handed over from Python."""

import datetime
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import UsageError
from hopcite.core.records import FileState
from hopcite.core.types import IngestReport, Skipped
from hopcite.ingest.choices import checked_metadata
from hopcite.ingest.parsing import Job, records_of
from hopcite.ingest.readers import memory
from hopcite.ingest.revision import content_digest
from hopcite.ingest.vectors import check_stamp
from hopcite.ingest.writer import Writer
from hopcite.models.protocols import Embedder
from hopcite.store.protocol import Store

if TYPE_CHECKING:
    from pandas import DataFrame

PREFIX = "memory:"
MAX_NAME_CHARS = 500


def parse_handed(
    content: "str | DataFrame",
    name: str,
    title: str,
    date: datetime.date | None,
    metadata: Mapping[str, object],
) -> tuple[str, ParsedDocument]:
    """The path that stands for it in the index, and the document."""
    if not name.strip() or len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise UsageError(f"Give it a name of one line, at most {MAX_NAME_CHARS} characters long.")
    pandas = sys.modules.get("pandas")
    if isinstance(content, str):
        parsed = memory.read_text(content)
    elif pandas and isinstance(content, pandas.DataFrame):
        parsed = memory.read_dataframe(content)
    else:
        raise UsageError(f"add takes text or a DataFrame, not {type(content).__name__}.")
    if not parsed.blocks:
        raise UsageError(f"{name} is empty: there is nothing to index.")
    parsed.source = name
    parsed.title = title or parsed.title or name
    parsed.date = date or parsed.date
    parsed.metadata |= checked_metadata(metadata)
    return PREFIX + name, parsed


def write_handed(
    store: Store, embedder: Embedder, path: str, parsed: ParsedDocument
) -> IngestReport:
    report = IngestReport(warnings=parsed.warnings)
    with store.writing():
        check_stamp(store, embedder)
        known = {state.path: state for state in store.files([path]) if state.path == path}
        writer = Writer(store, [FileState(path, 0, 0, content_digest(parsed))], known, report)
        writer.write(path, records_of([parsed], Job(path, "", 0, {}), writer.held(path), embedder))
        writer.flush()
    failures = [state for state in store.files([path], troubled=True) if state.problem]
    report.skipped = [Skipped(source=parsed.source, reason=state.problem) for state in failures]
    report.unchanged = int(not (report.added or report.updated or failures))
    return report
