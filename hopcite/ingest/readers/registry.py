"""Which reader takes which file. Each is imported when its first file comes."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from hopcite.core.blocks import ParsedDocument
from hopcite.core.errors import HopciteError, UnreadableError
from hopcite.core.saved import is_saved_result
from hopcite.ingest.readers.decoding import decode
from hopcite.ingest.readers.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES, check_size


class _Format(NamedTuple):
    suffixes: str
    module: str
    function: str
    takes_text: bool = False
    isolated: bool = True  # its parser is native or complex enough to crash or hang


_CODE = (
    "py pyi js jsx mjs cjs ts tsx vue svelte java kt kts scala groovy c h cc cpp cxx hpp hh cs go "
    "rs rb php swift m mm dart lua pl r jl hs ml ex exs erl clj zig sh bash zsh ps1 bat sql css "
    "scss proto graphql tf toml yaml yml xml cmake gradle sas do vb f90"
)
_JSONL = _Format("jsonl ndjson", "structured", "read_jsonl", isolated=False)
_MAIL = _Format("eml", "mail", "parse_mail")
_FORMATS = {
    f".{suffix}": entry
    for entry in (
        _Format("txt", "text", "parse_text_file", True, isolated=False),
        _Format("text log rst adoc org tex ics", "text", "parse_text", True, isolated=False),
        _Format(_CODE, "text", "parse_code", True, isolated=False),
        _Format("md markdown mdx qmd rmd", "markdown", "parse_markdown", True, isolated=False),
        _Format("csv tsv tab psv", "delimited", "parse_delimited", True, isolated=False),
        _Format("json", "structured", "parse_json", True, isolated=False),
        _Format("ipynb", "notebook", "parse_notebook", True, isolated=False),
        _Format("html htm xhtml", "html", "parse_html", True),
        _Format("mht mhtml", "mail", "parse_web_archive"),
        _Format("pdf", "pdf.reader", "read_pdf"),
        _Format("docx docm", "docx", "parse_docx"),
        _Format("pptx pptm ppsx", "pptx", "parse_pptx"),
        _Format("xlsx xlsm", "xlsx", "parse_xlsx"),
        _Format("xls", "xls", "parse_xls"),
        _Format("ods", "ods", "parse_ods"),
        _Format("epub", "epub", "parse_epub"),
        _JSONL,
        _MAIL,
    )
    for suffix in entry.suffixes.split()
}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), ".docx"),
    **dict.fromkeys((".ppt", ".odp"), ".pptx"),
    **dict.fromkeys((".xlsb", ".numbers"), ".xlsx"),
    ".msg": ".eml",
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_readable(path: PurePath) -> bool:
    return path.suffix.lower() in _FORMATS


def needs_isolation(path: PurePath) -> bool:
    return is_readable(path) and _FORMATS[path.suffix.lower()].isolated


def read(path: Path) -> Iterator[ParsedDocument]:
    """The documents in a file: at least one, or an UnreadableError that says why not."""
    try:
        with path.open("rb") as stream:
            yield from _read_stream(path.name, stream, depth=0)
    except OSError as error:
        raise UnreadableError(f"it cannot be opened: {error.strerror}") from error


def storable(document: ParsedDocument) -> ParsedDocument:
    """Drops NUL and lone surrogates, which no database takes."""
    mend = partial(_UNSTORABLE.sub, "")
    for block in document.blocks:
        if "\0" in block.text or not block.text.isascii():
            block.text = mend(block.text)
    document.title, document.record = mend(document.title), mend(document.record)
    document.source = mend(document.source)
    document.metadata = {
        mend(name): mend(value) if isinstance(value, str) else value
        for name, value in document.metadata.items()
    }
    return document


def _read_stream(name: str, stream: IO[bytes], depth: int) -> Iterator[ParsedDocument]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in _FORMATS:
        advice = f"; save it as {_SAVE_AS[suffix]}" if suffix in _SAVE_AS else ""
        kind = suffix or "files without a suffix"
        raise UnreadableError(f"there is no reader for {kind}{advice}")
    has_text = False
    warnings: list[str] = []  # of documents without text, for the next that has some
    try:
        for document in _parse(_FORMATS[suffix], stream, depth):
            if document.blocks or has_text:
                has_text = True
                document.warnings[:0], warnings = warnings, []
                yield storable(document)
            else:
                warnings += document.warnings
    except (HopciteError, ImportError, MemoryError):
        raise
    except RecursionError as error:
        raise UnreadableError("it is nested too deeply to be read") from error
    except Exception as error:  # parsers meet bad input with every kind of exception
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise UnreadableError(f"it is damaged, or not a {suffix} file: {cause}") from error
    if not has_text:
        raise UnreadableError("; ".join(warnings) or "it holds no text")


def _parse(entry: _Format, stream: IO[bytes], depth: int) -> Iterable[ParsedDocument]:
    size = stream.seek(0, io.SEEK_END)
    if size == 0:
        raise UnreadableError("it is empty")
    stream.seek(0)
    parse = getattr(import_module(f"{__package__}.{entry.module}"), entry.function)
    if entry is _JSONL:
        parsed = parse(stream)
    else:
        check_size(size, MAX_TEXT_BYTES if entry.takes_text else MAX_FILE_BYTES)
        content = decode(stream.read()) if entry.takes_text else stream.read()
        if isinstance(content, str) and is_saved_result(content):
            raise UnreadableError("it is a result that hopcite saved, not a source")
        if entry is _MAIL:
            parsed = parse(content, partial(_read_attachment, depth=depth + 1), depth)
        else:
            parsed = parse(content)
    return [parsed] if isinstance(parsed, ParsedDocument) else parsed


def _read_attachment(name: str, data: bytes, depth: int) -> Iterator[ParsedDocument]:
    return _read_stream(name, io.BytesIO(data), depth)
