"""What passes between a Chat and the service behind it, and what that costs."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

from hopcite.models.chat_budget import Budget

BYTES_PER_TOKEN = 3  # errs towards too many tokens
CACHE_WRITE, CACHE_READ = 1.25, 0.1  # times the price of input


class Price(NamedTuple):
    """Dollars a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


# List prices, January 2027. The first match counts; a Claude model that is not known costs most.
_PRICES = {
    "haiku-5": Price(0.10, 0.50),
    "haiku-4": Price(1, 5),
    "sonnet-5": Price(2, 10),
    "sonnet-4": Price(3, 15),
    "opus-5-[56]": Price(4, 20),
    "opus-(5|4-[5-8])": Price(5, 25),
    "": Price(10, 50),
}


def price_of(model: str) -> Price | None:
    known = (price for name, price in _PRICES.items() if re.search(f"claude-{name}", model))
    return next(known, None)


def estimated_tokens(*texts: str) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts) // BYTES_PER_TOKEN


@dataclass(frozen=True)
class Request:
    system: str
    shared: str  # what several requests begin with, and is worth caching
    prompt: str
    schema: type[BaseModel]
    max_tokens: int


class Reply(NamedTuple):
    text: str
    ending: Literal["complete", "truncated", "refused"] = "complete"


class Backend(Protocol):
    name: str
    destination: str  # where requests go, in words for the user
    price: Price | None
    enforces_schema: bool

    def send(self, request: Request, budget: Budget) -> Reply:
        """One attempt, charged to `budget`. Raises ModelError, or a kind of it."""
