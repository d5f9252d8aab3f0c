"""Progress events. The library reports them; interfaces decide how they look."""

from collections.abc import Callable
from typing import Literal

from hopcite.core.types import Answer, Hop, Model


class Progress(Model):
    type: Literal["progress"] = "progress"
    stage: str  # "reading", "summarising", "embedding", "reviewing", ...
    done: int
    total: int


class Notice(Model):
    type: Literal["notice"] = "notice"
    text: str


class HopFound(Model):
    type: Literal["hop"] = "hop"
    hop: Hop


class DraftWritten(Model):
    """Text that has not been verified, and may not survive."""

    type: Literal["draft"] = "draft"
    text: str


class Finished(Model):
    type: Literal["answer"] = "answer"
    answer: Answer


Event = Progress | Notice | HopFound | DraftWritten | Finished
Listener = Callable[[Event], None]
Confirm = Callable[[str], bool]  # asked a yes-or-no question before anything costly or destructive


def ignore(event: Event) -> None:
    """The listener that shows nothing."""
