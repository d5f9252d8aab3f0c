"""JSON and JSONL: records that are documents, and any other shape as labelled rows."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

from hopcite.core.blocks import Block, ParsedDocument
from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers.decoding import encoding_of, normalise_line_ends, one_line
from hopcite.ingest.readers.fields import date_of, metadata_of
from hopcite.ingest.readers.limits import MAX_TEXT_BYTES, MEGABYTE, check_nesting, check_size

ROWS_PER_DOCUMENT = 5000  # of JSONL in other shapes, so that memory stays bounded
PROBLEMS_SHOWN = 10
PROSE_LENGTH = 300  # a longer string is quoted by sentence
ROW_LENGTH = 600
_INDENTED_JSON = re.compile(r"\s*(\[\s*[{\n]|\{\n)")
_NAMING_FIELDS = ("name", "title", "id", "_id", "key")


def parse_json(text: str) -> Iterator[ParsedDocument]:
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise UnreadableError(f"it is not valid JSON: {error}") from error
        yield from _read_lines(text.split("\n"))  # JSONL under the other suffix
        return
    if isinstance(value, list) and value and all(map(_is_document, value)):
        yield from _read_records(enumerate(value, 1), "item", [])
    else:
        fields = metadata_of(value) if isinstance(value, dict) else {}
        yield ParsedDocument(list(_rows(value)), str(fields.get("title", "")), date_of(fields))


def read_jsonl(stream: IO[bytes]) -> Iterator[ParsedDocument]:
    encoding = encoding_of(stream.read(MEGABYTE) + stream.readline(MEGABYTE))
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, errors="replace") as text:
        is_one_value = _INDENTED_JSON.match(text.read(100))  # JSON under the other suffix
        text.seek(0)
        if is_one_value:
            whole = text.read(MAX_TEXT_BYTES + 1)
            check_size(len(whole), MAX_TEXT_BYTES)
            yield from parse_json(whole)
        else:
            yield from _read_lines(iter(lambda: text.readline(MAX_TEXT_BYTES + 1), ""))


def _read_lines(lines: Iterable[str]) -> Iterator[ParsedDocument]:
    problems: list[str] = []

    def values() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines, 1):
            check_size(len(line), MAX_TEXT_BYTES)
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            if "\ufffd" in line:
                problems.append(f"line {number} holds characters that could not be decoded")
            try:
                yield number, json.loads(line, strict=False)
            except (ValueError, RecursionError):
                problems.append(f"line {number} is not valid JSON and was not read")

    return _read_records(values(), "line", problems)


def _read_records(
    records: Iterable[tuple[int, Any]], unit: str, problems: list[str]
) -> Iterator[ParsedDocument]:
    """Holds each document back until the next, so that the last can carry the problems."""
    held = None
    for document in _documents(records, unit, problems):
        if held:
            yield held
        held = document
    if len(problems) > PROBLEMS_SHOWN:
        problems[PROBLEMS_SHOWN:] = [f"{len(problems) - PROBLEMS_SHOWN:,} more such problems"]
    if held:
        held.warnings = problems
        yield held
    elif problems:
        raise UnreadableError(f"it holds no readable record: {problems[0]}")


def _documents(
    records: Iterable[tuple[int, Any]], unit: str, problems: list[str]
) -> Iterator[ParsedDocument]:
    seen: set[str] = set()
    rest = ParsedDocument([])
    for number, value in records:
        place = f"{unit} {number}"
        if not _is_document(value):
            if len(rest.blocks) >= ROWS_PER_DOCUMENT:
                yield rest
                rest = ParsedDocument([], record=f"from {place}")
            try:
                rest.blocks += list(_rows(value))
            except UnreadableError as error:
                problems.append(f"{place} was not read: {error}")
            continue
        document = _document(value)
        if not document.blocks:
            problems.append(f"{place} has no text")
            continue
        if document.record in seen:
            renamed = f"{document.record} ({place})"
            problems.append(f"{place} repeats the id {document.record!r}; kept as {renamed!r}")
            document.record = document.source = renamed
        document.record = document.record or place
        seen.add(document.record)
        yield document
    if rest.blocks:
        yield rest


def _is_document(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("text"), str)


def _document(record: dict[str, Any]) -> ParsedDocument:
    nested = record.get("metadata")
    fields = metadata_of({**nested, **record} if isinstance(nested, dict) else record)
    name = str(fields.pop("id" if "id" in fields else "_id", ""))
    title = one_line(str(fields.pop("title", "")))
    blocks = _paragraphs(str(fields.pop("text"))) or _paragraphs(title)
    return ParsedDocument(blocks, title, date_of(fields), name, name, fields)


def _paragraphs(text: str) -> list[Block]:
    lines = map(str.strip, normalise_line_ends(text).split("\n"))
    return [Block("paragraph", line) for line in lines if line]


def _rows(value: Any, path: tuple[str, ...] = (), depth: int = 1) -> Iterator[Block]:
    """Each object as "owner > key | field: value | ...", so that a row alone says whose it is."""
    check_nesting(depth)
    if isinstance(value, list) and not metadata_of({"": value}):
        for item in value:
            yield from _rows(item, path, depth + 1)
        return
    fields = value if isinstance(value, dict) else {"": value}
    scalars = {
        key: json.dumps(item) if isinstance(item, bool) else one_line(str(item))
        for key, item in metadata_of(fields).items()
    }
    pairs = {key: f"{key}: {text}" if key else text for key, text in scalars.items() if text}
    naming = next((key for name in _NAMING_FIELDS for key in pairs if key.lower() == name), None)
    inner = path if naming is None else (*path, scalars[naming][:80])
    row, length = [" > ".join(path)], 0
    for pair in (pair for pair in pairs.values() if len(pair) <= PROSE_LENGTH):
        if length > ROW_LENGTH:
            yield Block("table_row", " | ".join(filter(None, row)))
            row, length = [" > ".join(inner)], 0
        row.append(pair)
        length += len(pair)
    if length:
        yield Block("table_row", " | ".join(filter(None, row)))
    for key, item in fields.items():
        if len(pairs.get(key, "")) > PROSE_LENGTH:
            prose = item if isinstance(item, str) else scalars[key]
            owner = " > ".join(filter(None, (*inner, key)))
            yield from _paragraphs(f"{owner}: {prose}" if owner else prose)
        elif key not in scalars and item and isinstance(item, dict | list):
            yield from _rows(item, (*inner, key[:80]), depth + 1)
