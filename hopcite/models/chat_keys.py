"""Reads API keys, and keeps them out of messages."""

import os
import re

from hopcite.core.errors import ModelError


def api_key(variable: str) -> str:
    """Empty if it is not set."""
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[!-~]*", key):
        raise ModelError(f"{variable} holds a space or other character that no key has. Reset it.")
    return key


def redacted(message: object) -> str:
    """A service's own words as one short line, without any key that it echoed."""
    text = str(message)
    for name, value in os.environ.items():
        if name.endswith(("_KEY", "_TOKEN")) and len(value.strip()) > 3:
            text = text.replace(value.strip(), "[key]")
    return " ".join(re.sub(r"\b(?:sk|tvly)-\S+", "[key]", text).split())[:300].rstrip(".")
