"""Confirms, from the source files alone, that saved quotes still stand."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from pydantic import TypeAdapter

from hopcite.agent.parts import PathLike
from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.reports import CheckedQuote, CheckReport, Review, Verdict
from hopcite.core.text import UNSPACED, sentence_spans
from hopcite.core.types import Answer, Citation
from hopcite.ingest.parsing import Failure, Job
from hopcite.ingest.pool import read_safely
from hopcite.ingest.readers.registry import is_readable
from hopcite.ingest.revision import document_key

MAX_SAVED_BYTES = 256 * 2**20
LONG_SENTENCE_CHARS = 200  # a longer one may have been divided between passages

Finding = tuple[Verdict, str, int | None]

_JOINED = re.compile(rf"[^\W{UNSPACED}]{{2}}|\d[.,]")


def load_saved(path: PathLike) -> Answer | Review:
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SAVED_BYTES + 1)
    except OSError as error:
        raise HopciteError(f"Cannot open {path}: {error.strerror}.") from None
    if len(data) > MAX_SAVED_BYTES:
        raise HopciteError(f"{path} is over {MAX_SAVED_BYTES >> 20} MB: too large for an answer.")
    try:
        # json reads the UTF-16 and byte-order marks that a shell's ">" may have written.
        return TypeAdapter(Answer | Review).validate_python(json.loads(data))
    except (ValueError, RecursionError):
        raise HopciteError(f"{path} is not an answer or a review saved as JSON.") from None


def check(saved: Answer | Review | PathLike, folder: PathLike | None = None) -> CheckReport:
    """With `folder`, look for the files there instead of at their saved paths."""
    citations = (saved if isinstance(saved, Answer | Review) else load_saved(saved)).citations
    candidates = None if folder is None else _files_by_name(Path(folder).expanduser())
    by_path: dict[str, list[tuple[int, Citation]]] = defaultdict(list)
    for number, citation in enumerate(citations, 1):
        by_path[citation.path].append((number, citation))
    quotes = []
    for path, cited in by_path.items():
        documents = _read(path, candidates)
        for number, citation in cited:
            found = _find(citation, documents) if isinstance(documents, dict) else documents
            verdict, note, page = found
            quotes.append(
                CheckedQuote(
                    number=number, citation=citation, verdict=verdict, note=note, page=page
                )
            )
    quotes.sort(key=lambda quote: quote.number)
    return CheckReport(ok=all(quote.verdict == "stands" for quote in quotes), quotes=quotes)


def _files_by_name(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. Check the path.")
    files = defaultdict(list)
    for parent, _, names in os.walk(folder.resolve()):
        for name in names:
            files[name].append(Path(parent, name))
    return files


def _read(
    path: str, candidates: dict[str, list[Path]] | None
) -> dict[str, ParsedDocument] | Finding:
    """The file's documents by source, or why there are none. `path` may come from anyone."""
    if not path or path.startswith("memory:"):
        return "unchecked", "It is from a web page or handed-over text, not a file.", None
    if candidates is not None:
        files = _namesakes(path, candidates)
    elif re.match(r"[/\\][/\\?]", path):  # merely opening one sends Windows credentials to its host
        return "unchecked", "It is on a network share. Name the folder that holds it.", None
    else:
        files = [Path(path)]
    if len(files) > 1:
        return "unchecked", "Several files in the folder have its name.", None
    if not files or not os.path.isfile(files[0]):  # noqa: PTH113  (Path's raises on odd names)
        return "missing", "The file is gone.", None
    if not is_readable(files[0]):
        return "unchecked", "It is not a kind of file that hopcite reads.", None
    job = Job(path, str(files[0]), files[0].stat().st_size, {})
    documents = {}
    for parsed in read_safely(job):
        if isinstance(parsed, Failure):
            return "unchecked", f"The file cannot be read: {parsed.reason}.", None
        documents[parsed.source or document_key(path, parsed)] = parsed
    return documents


def _namesakes(path: str, candidates: dict[str, list[Path]]) -> list[Path]:
    """The files whose paths end most like `path`, on whichever system that was written."""
    parts = PureWindowsPath(path).parts[::-1]
    files = candidates.get(parts[0], []) if parts else []
    for depth, part in enumerate(parts, 1):
        if not (closer := [file for file in files if file.parts[-depth:][0] == part]):
            break
        files = closer
    return files


def _find(citation: Citation, documents: dict[str, ParsedDocument]) -> Finding:
    if citation.source not in documents:
        return "missing", "The file no longer holds this document.", None
    quote = _spaced(citation.quote)
    blocks = [block for block in documents[citation.source].blocks if _holds(block, quote)]
    if not blocks:
        return "changed", "The source no longer has these words.", None
    if any(_is_at(block, citation) for block in blocks):
        return "stands", "", citation.page
    block = blocks[0]
    now = f"page {block.page}" if block.page else "!".join(filter(None, [block.part, block.cells]))
    return "moved", f"It is now at {now or 'another place'}.", block.page


def _is_at(block: Block, citation: Citation) -> bool:
    in_part = not block.part or re.match(rf"{re.escape(block.part)}($|!| > )", citation.location)
    in_cells = not block.cells or citation.location.rpartition("!")[2] == block.cells
    return block.page == citation.page and bool(in_part) and in_cells


def _holds(block: Block, quote: str) -> bool:
    """As a whole sentence or row, so that "Fee: 18" is not found in "Fee: 180"."""
    if not quote or quote not in _spaced(block.text):
        return False
    return any(unit == quote or _is_piece(quote, unit) for unit in map(_spaced, _units(block)))


def _is_piece(quote: str, unit: str) -> bool:
    if len(unit) <= LONG_SENTENCE_CHARS:
        return False
    spans = (match.span() for match in re.finditer(re.escape(quote), unit))
    return any(
        not any(at and _JOINED.fullmatch(unit, at - 1, at + 1) for at in span) for span in spans
    )


def _units(block: Block) -> Iterator[str]:
    yield block.text
    if block.kind == "code":
        yield from block.text.split("\n")
    if block.kind == "paragraph":
        yield from (block.text[start:end] for start, end in sentence_spans(block.text))


def _spaced(text: str) -> str:
    return " ".join(text.split())
