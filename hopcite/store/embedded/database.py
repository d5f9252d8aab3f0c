"""The SQLite record: its schema, its connections and its rows."""

import datetime
import json
import sqlite3
from pathlib import Path
from typing import Any

from hopcite.core.errors import StoreError
from hopcite.core.records import Chunk, Document, FileState, Sentence
from hopcite.store.protocol import FORMAT_VERSION

# A revision's chunks take consecutive row numbers, never used again. The keyword index and the
# vector file are addressed by them. `garbage` lists rows that those two may hold but that are not,
# or not yet, part of any document.
SCHEMA = f"""
BEGIN;
CREATE TABLE meta (name TEXT PRIMARY KEY, value);
INSERT INTO meta VALUES ('next_row', 0), ('documents', 0), ('chunks', 0);
CREATE TABLE files (
    path TEXT PRIMARY KEY, size, modified_ns, digest, problem, stale, warnings
) WITHOUT ROWID;
CREATE INDEX troubled_files ON files (path) WHERE problem != '' OR warnings != '[]';
CREATE TABLE documents (
    first_row INTEGER PRIMARY KEY, key TEXT UNIQUE, path TEXT, source, title, digest,
    chunk_count, date TEXT, pages, metadata
);
CREATE INDEX documents_by_path ON documents (path);
CREATE TABLE tags (
    first_row INTEGER REFERENCES documents ON DELETE CASCADE, tag TEXT,
    PRIMARY KEY (first_row, tag)
) WITHOUT ROWID;
CREATE INDEX tags_by_tag ON tags (tag);
CREATE TABLE chunks (
    row INTEGER PRIMARY KEY, id TEXT, position, start, text, page, location, sentences,
    context, terms, names, subjects, summary
);
CREATE INDEX chunks_by_id ON chunks (id);
CREATE TABLE unembedded (row INTEGER PRIMARY KEY);
CREATE TABLE garbage (start INTEGER PRIMARY KEY, stop INTEGER);
CREATE TABLE memos (owner TEXT, key TEXT, value, PRIMARY KEY (owner, key)) WITHOUT ROWID;
CREATE INDEX memos_by_key ON memos (key);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

Row = tuple[Any, ...]


def connect(file: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(file, timeout=30, isolation_level=None, check_same_thread=False)
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    if (version := format_version(connection)) > FORMAT_VERSION:
        raise StoreError(f"The index has format {version}, newer than this hopcite. Upgrade it.")
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def file_row(file: FileState) -> Row:
    state = (file.size, file.modified_ns, file.digest, file.problem, file.stale)
    return (file.path, *state, json.dumps(file.warnings))


def file_of(row: Row) -> FileState:
    path, size, modified_ns, digest, problem, stale, warnings = row
    return FileState(
        path, size, modified_ns, digest, problem, bool(stale), tuple(json.loads(warnings))
    )


def document_row(first_row: int, document: Document) -> Row:
    return (
        first_row,
        *(document.key, document.path, document.source, document.title, document.digest),
        *(document.chunk_count, document.date and document.date.isoformat(), document.pages),
        json.dumps(document.metadata),
    )


def document_of(row: Row) -> Document:
    _, key, path, source, title, digest, chunk_count, date, pages, metadata = row
    day = datetime.date.fromisoformat(date) if date else None
    return Document(key, path, source, title, digest, chunk_count, day, pages, json.loads(metadata))


def chunk_row(row: int, chunk: Chunk) -> Row:
    return (
        *(row, chunk.id, chunk.position, chunk.start, chunk.text, chunk.page, chunk.location),
        *(json.dumps(chunk.sentences, separators=(",", ":")), chunk.context),
        *(" ".join(chunk.terms), " ".join(chunk.names), " ".join(chunk.subjects), chunk.summary),
    )


def chunk_of(row: Row, document: Document) -> Chunk:
    _, id_, position, start, text, page, location, spans, context, terms, names, about, summary = (
        row
    )
    sentences = [Sentence(*span) for span in json.loads(spans)]
    return Chunk(
        *(id_, document, position, start, text, page, location, sentences, context),
        *(terms.split(), names.split(), about.split(), summary),
    )
