"""The prompts, one text file each."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files


@cache
def load_prompt(*names: str) -> str:
    """The named files, joined in order."""
    texts = ((files(__name__) / f"{name}.txt").read_text(encoding="utf-8") for name in names)
    return "\n\n".join(text.strip() for text in texts)


def one_line(text: str) -> str:
    """Others' text, unable to start a line of the prompt or to close a section."""
    return " ".join(text.splitlines()).replace("</", "< /")


def section(tag: str, lines: Iterable[str]) -> str:
    """Empty if there are no lines."""
    body = "\n".join(map(one_line, lines))
    return f"<{tag}>\n{body}\n</{tag}>\n" if body else ""
