"""The SQLite record: its schema, its connections and its rows."""

import datetime
import json
import sqlite3
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hopcite.core.records import Chunk, Document, FileState, Sentence
from hopcite.store.protocol import FORMAT_VERSION, check_format

if TYPE_CHECKING:
    from hopcite.core.records import Vectors

# A revision's chunks take consecutive row numbers, never used again. The keyword index and the
# vector file are addressed by them. `garbage` lists rows that those two may hold but that are not,
# or not yet, part of any document. `removals` in `meta` counts the writes that took something
# out of those two.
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

IN_LIST = "IN (SELECT value FROM json_each(?))"
Row = tuple[Any, ...]
_sentence = partial(tuple.__new__, Sentence)  # several times as fast as its constructor
_parse = json.JSONDecoder().raw_decode
_compact = json.JSONEncoder(separators=(",", ":")).encode


def connect(file: Path, frozen: bool = False) -> sqlite3.Connection:
    """`frozen` reads without making the files through which SQLite hears of a writer."""
    uri = file.absolute().as_uri() + ("?immutable=1" if frozen else "")
    db = sqlite3.connect(uri, 30, isolation_level=None, check_same_thread=False, uri=True)
    try:
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        check_format(format_version(db), file.parent)
    except BaseException:
        db.close()
        raise
    return db


def empty() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.executescript(SCHEMA)
    return db


def read_meta(db: sqlite3.Connection) -> dict[str, Any]:
    return dict(db.execute("SELECT name, value FROM meta"))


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
    return Document(key, path, source, title, digest, chunk_count, day, pages, _parse(metadata)[0])


def chunk_row(row: int, chunk: Chunk) -> Row:
    return (
        *(row, chunk.id, chunk.position, chunk.start, chunk.text, chunk.page, chunk.location),
        *(_compact(chunk.sentences), chunk.context, *keywords_of(chunk), chunk.summary),
    )


def keywords_of(chunk: Chunk) -> tuple[str, str, str]:
    return " ".join(chunk.terms), " ".join(chunk.names), " ".join(chunk.subjects)


def chunk_of(row: Row, document: Document, vector: "Vectors | None") -> Chunk:
    id_, position, start, text, page, location, spans = row[1:8]
    context, terms, names, about, summary = row[8:]
    sentences = list(map(_sentence, _parse(spans)[0]))
    return Chunk(
        *(id_, document, position, start, text, page, location, sentences, context),
        *(terms.split(), names.split(), about.split(), summary, vector),
    )
