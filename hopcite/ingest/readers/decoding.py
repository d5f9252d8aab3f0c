"""Bytes to text."""

import re

from hopcite.core.errors import UnreadableError

# What editors and spreadsheets save. Other Latin code pages are left out, since on short files
# they win over cp1252 and turn "£5" into "Ł5".
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")  # hints for line breaking


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise UnreadableError("it holds binary data, not text")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def decode(data: bytes) -> str:
    """The text of a file in whatever encoding it was saved, with one kind of line end."""
    return normalise_line_ends(data.decode(encoding_of(data), errors="replace"))


def normalise_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str) -> str:
    return " ".join((text if text.isascii() else _INVISIBLE.sub("", text)).split())


def superscript(text: str) -> str:
    """Marks a raised number, so that 10 with footnote 2 does not read as 102."""
    return f"^{text.lstrip()}" if text.strip().lstrip("-−")[:1].isdigit() else text
