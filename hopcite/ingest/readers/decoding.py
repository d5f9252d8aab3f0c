"""Bytes to text."""

from hopcite.core.errors import UnreadableError


def decode(data: bytes) -> str:
    """The text of a file in whatever encoding it was saved, with `\\n` for every line end."""
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    if match is None:
        raise UnreadableError("it holds binary data, not text")
    return normalise_line_ends(str(match))


def normalise_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
