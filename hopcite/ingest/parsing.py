"""Reads one file into revisions, in this process or in a worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from hopcite.core.blocks import MetadataValue, ParsedDocument
from hopcite.core.errors import HopciteError, MissingExtraError, UnreadableError
from hopcite.core.records import Revision
from hopcite.ingest.readers.registry import read
from hopcite.ingest.revision import build_revision, content_digest, document_key
from hopcite.models.protocols import Embedder


@dataclass(slots=True)
class Job:
    path: str
    location: str
    size: int
    metadata: dict[str, MetadataValue]


class Record(NamedTuple):
    key: str
    revision: Revision | None  # None if the index already holds this version
    warnings: list[str]


class Failure(NamedTuple):
    reason: str
    kind: Literal["lasting", "passing", "crash"] = "lasting"


Held = dict[str, tuple[str, dict[str, MetadataValue]]]  # key: the indexed digest and metadata
Outcome = Iterable[Record | Failure]  # a failure comes last


def parse_file(job: Job) -> Iterator[ParsedDocument | Failure]:
    try:
        yield from read(Path(job.location))
    except Exception as error:
        yield _failure(error)


def records_of(
    items: Iterable[ParsedDocument | Record | Failure], job: Job, held: Held, embedder: Embedder
) -> Iterator[Record | Failure]:
    """Chunks whichever of `items` are parsed documents."""
    try:
        for item in items:
            yield _record(item, job, held, embedder) if isinstance(item, ParsedDocument) else item
    except Exception as error:
        yield _failure(error)


def _record(parsed: ParsedDocument, job: Job, held: Held, embedder: Embedder) -> Record:
    parsed.metadata = {**parsed.metadata, **job.metadata}
    key = document_key(job.path, parsed)
    unchanged = key in held and held[key] == (content_digest(parsed), parsed.metadata)
    revision = None if unchanged else build_revision(job.path, parsed, embedder)
    return Record(key, revision, parsed.warnings)


def _failure(error: Exception) -> Failure:
    """Raises errors that are not the file's fault, such as a model that will not load."""
    if isinstance(error, UnreadableError | MissingExtraError):
        return Failure(str(error), "passing" if isinstance(error.__cause__, OSError) else "lasting")
    if isinstance(error, HopciteError):
        raise error
    if isinstance(error, MemoryError):
        return Failure("reading it takes more memory than is allowed", "crash")
    if isinstance(error, OSError):
        return Failure(f"it cannot be opened: {error.strerror or error}", "passing")
    detail = " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return Failure(f"its reader failed ({detail})", "crash")
