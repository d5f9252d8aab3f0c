import subprocess
import sys
from pathlib import Path

import docx
import pytest

from hopcite.core.errors import UnreadableError
from hopcite.ingest.readers import archive, registry
from tests.support.reading import read_all, unzipped, zipped

ENCRYPTED = archive.COMPOUND_FILE + bytes(600) + "EncryptedPackage".encode("utf-16-le")
CONTAINERS = ["docx", "pptx", "xlsx", "ods", "epub"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        *[(f"a.{suffix}", b"", "it is empty") for suffix in ("txt", "jsonl", "eml", "docx")],
        *[(f"a.{suffix}", " \n\n", "holds no text") for suffix in ("md", "csv", "html", "jsonl")],
        *[(f"a.{suffix}", ENCRYPTED, "password") for suffix in ("docx", "pptx", "xlsx", "xls")],
        *[(f"a.{suffix}", zipped({"a": "b"})[:-9], "damaged") for suffix in CONTAINERS],
        ("a.xls", archive.COMPOUND_FILE + bytes(600), "damaged"),
        ("a.docx", archive.COMPOUND_FILE + bytes(600), "97-2003"),
        ("a.docx", zipped({"a": "b"}), "not the Office file"),
        ("a.txt", bytes(range(256)) * 4, "binary"),
        ("a.json", "{oops", "not valid JSON"),
        ("a.json", "[" * 150 + "{}, 1" + "]" * 150, "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.md", ">" * 500 + " deep", "nested"),
        ("a.csv", "a" + "," * 20_000 + "\n" + "b,c\n" * 1000, "cells"),
        ("a.exe", "x", "no reader for .exe"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_each_kind_of_bad_file_has_its_reason(name, content, reason):
    with pytest.raises(UnreadableError, match=reason):
        read_all(name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UnreadableError, match="cannot be opened"):
        list(registry.read(tmp_path / "gone.txt"))


def test_size_and_expansion_limits(monkeypatch):
    monkeypatch.setattr(registry, "MAX_TEXT_BYTES", 1_000_000)
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 1_000_000)
    with pytest.raises(UnreadableError, match="larger than the limit of 1 MB"):
        read_all("a.txt", "a" * 1_000_001)
    members = unzipped(docx.Document())
    members["word/document.xml"] += b" " * 1_000_000
    with pytest.raises(UnreadableError, match="unpacks to more than the limit of 1 MB"):
        read_all("a.docx", zipped(members))


def test_suffixes():
    assert registry.is_readable(Path("A.Pdf")) and registry.needs_isolation(Path("A.Pdf"))
    assert registry.is_readable(Path("a.md")) and not registry.needs_isolation(Path("a.md"))
    assert not registry.is_readable(Path("prod.env"))


def test_parsers_load_only_when_needed():
    code = "import sys, hopcite.ingest.readers.memory; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"chardet", "markdown_it", "pandas", "pypdfium2", "python_calamine", "selectolax"}
    assert heavy.isdisjoint(loaded)
