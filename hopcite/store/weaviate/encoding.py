"""Records as JSON, for the `payload` of an object."""

import datetime
import json
from dataclasses import fields

from hopcite.core.records import Chunk, Document, FileState, Sentence


def encode(record: Chunk | Document | FileState) -> str:
    names = [field.name for field in fields(record) if field.name not in ("document", "vector")]
    values = {name: getattr(record, name) for name in names}
    return json.dumps(values, default=datetime.date.isoformat, separators=(",", ":"))


def decode_chunk(payload: str, document: Document) -> Chunk:
    chunk = Chunk(document=document, **json.loads(payload))
    chunk.sentences = [Sentence(*sentence) for sentence in chunk.sentences]
    return chunk


def decode_document(payload: str) -> Document:
    values = json.loads(payload)
    values["date"] = values["date"] and datetime.date.fromisoformat(values["date"])
    return Document(**values)


def decode_file(payload: str) -> FileState:
    file = FileState(**json.loads(payload))
    file.warnings = tuple(file.warnings)
    return file
