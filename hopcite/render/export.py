"""Saves an answer or a review in the format that a file's suffix names."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

from hopcite.core.errors import HopciteError, UsageError
from hopcite.core.reports import Review
from hopcite.core.types import Answer
from hopcite.render.html import to_document
from hopcite.render.markdown import to_markdown
from hopcite.render.sources import with_short_sources
from hopcite.render.spreadsheet import to_csv, to_xlsx
from hopcite.render.tables import review_quotes, to_table


def _csv(result: Answer | Review) -> bytes:
    return to_csv(to_table(with_short_sources(result))).encode("utf-8-sig")  # Excel needs the mark


def _xlsx(review: Review) -> bytes:
    review = with_short_sources(review)
    return to_xlsx({"Review": to_table(review), "Quotes": review_quotes(review)})


_SHARED: dict[str, Callable[[Any], bytes]] = {
    ".html": lambda result: to_document(result).encode(),
    ".json": lambda result: f"{result.model_dump_json(indent=2)}\n".encode(),
    ".csv": _csv,
}
FORMATS: dict[type, dict[str, Callable[[Any], bytes]]] = {
    Answer: {".md": lambda answer: to_markdown(answer).encode(), **_SHARED},
    Review: {".xlsx": _xlsx, **_SHARED},
}


def checked_destination(kind: type, path: str | os.PathLike[str]) -> Path:
    """Call before long work, so that a mistyped name costs nothing."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in FORMATS[kind]:
        raise UsageError(f"Cannot save as {path.name}. End it in: {', '.join(FORMATS[kind])}")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot save {path}: its folder does not exist.")
    return path


def save(result: Answer | Review, path: str | os.PathLike[str]) -> Path:
    """An earlier file of that name stays whole until the new one is."""
    path = checked_destination(type(result), path)
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        draft.write_bytes(FORMATS[type(result)][path.suffix.lower()](result))
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise HopciteError(f"Cannot save {path}: {error.strerror}.") from None
    return path
