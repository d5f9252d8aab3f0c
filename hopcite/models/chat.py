"""A language model that answers in validated JSON, within a budget."""

import hashlib
import json
import os
import re
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from hopcite.core.errors import UsageError
from hopcite.core.settings import Settings
from hopcite.core.types import Usage
from hopcite.models.chat_anthropic import ANTHROPIC_URL, AnthropicBackend
from hopcite.models.chat_budget import Budget, StoppedError
from hopcite.models.chat_keys import api_key
from hopcite.models.chat_langchain import LangChainBackend
from hopcite.models.chat_protocol import Backend, Reply, Request, estimated_tokens

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Role = Literal["strong", "cheap"]
Shape = TypeVar("Shape", bound=BaseModel)

STRONG_MODEL, CHEAP_MODEL = "claude-sonnet-5-6", "claude-haiku-5-5"
MAX_TOKENS = 8_000  # thinking counts towards it
FEWEST_TOKENS = 1_000  # with less to spend, a call is not worth making
ECHOED_CHARS = 4_000


class BadReplyError(StoppedError):
    """The model declined, or its reply was still unusable after one repair."""


@dataclass
class Chat:
    backend: Backend
    budget: Budget = field(default_factory=Budget)
    paid: MutableMapping[str, str] | None = None  # keeps replies, so that none is bought twice
    on_paid: Callable[[], object] = lambda: None

    @property
    def name(self) -> str:
        return self.backend.name

    @property
    def usage(self) -> Usage:
        return self.budget.usage

    def structured(
        self,
        system: str,
        prompt: str,
        schema: type[Shape],
        *,
        shared: str = "",
        context: object = None,
    ) -> Shape:
        """The model's reply as a `schema`, whose validators are given `context`.

        `shared` goes before `prompt` and is cached. An unusable reply is repaired once.
        """
        if not self.backend.enforces_schema:
            system = f"{system}\n\n{_format_of(schema)}"
        key = hashlib.sha256(ascii((system, shared, prompt)).encode()).hexdigest()
        if self.paid and key in self.paid:
            return schema.model_validate_json(self.paid[key], context=context)
        request = Request(system, shared, prompt, schema, MAX_TOKENS)
        for _ in range(2):
            reply = self._send(request)
            try:
                result = _parsed(reply, schema, context)
            except ValueError as error:
                problem = _problem(error)
                repair = (
                    f"{prompt}\n\nYour last reply was rejected: {problem}\n"
                    f"It began: {reply.text[:ECHOED_CHARS]!r}\n{_format_of(schema)}"
                )
                request = replace(request, prompt=repair, max_tokens=2 * MAX_TOKENS)
                continue
            if self.paid is not None:
                self.paid[key] = result.model_dump_json()
                self.on_paid()
            return result
        how = "cut off" if reply.ending == "truncated" else "malformed"
        raise BadReplyError(f"The reply of {self.name} was {how}, even after a repair.")

    def _send(self, request: Request) -> Reply:
        reply = self.budget.attempt(lambda: self.backend.send(self._afforded(request), self.budget))
        if reply.ending == "refused":
            raise BadReplyError(f"{self.name} declined to answer.")
        return reply

    def _afforded(self, request: Request) -> Request:
        """Shortens the reply allowed, so that even the longest keeps within the budget."""
        if not (price := self.backend.price):
            return request
        texts = (request.system, request.shared, request.prompt, _format_of(request.schema))
        sent = estimated_tokens(*texts)
        self.budget.afford(price.of(sent, FEWEST_TOKENS))
        affordable = (self.budget.dollars_left - price.of(sent, 0)) / price.of(0, 1)
        return replace(request, max_tokens=int(min(request.max_tokens, affordable)))


def open_chat(
    settings: Settings, chat_model: "BaseChatModel | None", role: Role, budget: Budget | None = None
) -> Chat | None:
    """None if no language model was chosen. Nothing is sent yet."""
    budget = budget or Budget()
    if chat_model is not None:
        return Chat(LangChainBackend(chat_model, settings.tracing), budget)
    name = settings.model
    if name and name.lower() == "none":
        return None
    if settings.base_url:
        if not name:
            raise UsageError("HOPCITE_BASE_URL is set. Name the server's model with --model.")
        url, key, cheap = settings.base_url, "unused", name  # Anthropic's key is not for it
    elif key := api_key("ANTHROPIC_API_KEY"):
        url, name = os.environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC_URL, name or STRONG_MODEL
        cheap = CHEAP_MODEL if name.startswith("claude-") else name
    elif name:
        raise UsageError(f"{name} needs ANTHROPIC_API_KEY, or HOPCITE_BASE_URL for a local server.")
    else:
        return None
    if not re.match(r"https?://[^/\s]", url):
        raise UsageError("The model server's base URL must begin with http:// or https://.")
    if role == "cheap":
        return Chat(AnthropicBackend(settings.cheap_model or cheap, url, key, "low"), budget)
    return Chat(AnthropicBackend(name, url, key, "medium"), budget)


def _format_of(schema: type[BaseModel]) -> str:
    described = json.dumps(schema.model_json_schema(), separators=(",", ":"))
    return f"Reply with one JSON object and nothing else. Its schema: {described}"


def _parsed(reply: Reply, schema: type[Shape], context: object) -> Shape:
    if reply.ending == "truncated":
        raise ValueError("it was cut off. Be briefer.")
    text = reply.text.rpartition("</think>")[2] if "<think>" in reply.text[:20] else reply.text
    return schema.model_validate_json(text[text.find("{") : text.rfind("}") + 1], context=context)


def _problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    faults = (f"{'.'.join(map(str, fault['loc']))} {fault['msg']}" for fault in error.errors()[:5])
    return "; ".join(fault.strip() for fault in faults)
