"""Shorthands for the tests of the readers."""

import io
import tempfile
import zipfile
from pathlib import Path

from hopcite.ingest.readers.registry import read


def read_all(name, content):
    """The documents of a file. `content` is text, bytes, or an object with `save`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        if hasattr(content, "save"):
            content.save(str(path))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(path))


def read_one(name, content):
    (document,) = read_all(name, content)
    return document


def texts(document, kind=None):
    return [block.text for block in document.blocks if kind in (None, block.kind)]


def rows(name, content):
    return texts(read_one(name, content), "table_row")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(saveable):
    buffer = io.BytesIO()
    saveable.save(buffer)
    with zipfile.ZipFile(buffer) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
