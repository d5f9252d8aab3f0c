"""Claude, or any server that speaks the Messages API, through the anthropic SDK."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from hopcite.core.errors import ModelError
from hopcite.models.chat_budget import Budget, StoppedError, TransientError
from hopcite.models.chat_keys import redacted
from hopcite.models.chat_protocol import CACHE_READ, CACHE_WRITE, Reply, Request, price_of

if TYPE_CHECKING:
    from anthropic import Anthropic, APIStatusError
    from anthropic.types import Message

ANTHROPIC_URL = "https://api.anthropic.com"
CONNECT_SECONDS = 10
_TAKES_EFFORT = re.compile(r"claude-(?:[a-z]+-[5-9]|(?:opus|sonnet)-4-[6-9])")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed")


class AnthropicBackend:
    def __init__(self, name: str, url: str, key: str, effort: Literal["low", "medium"]) -> None:
        self.name = name
        self.destination = urlsplit(url).netloc.rpartition("@")[2]
        self.price = price_of(name)
        self.enforces_schema = name.startswith("claude-")
        self._url, self._key, self._effort = url, key, effort

    def send(self, request: Request, budget: Budget) -> Reply:
        import anthropic
        import httpx2

        timeout = httpx2.Timeout(budget.timeout, connect=CONNECT_SECONDS)
        messages = _client(self._url, self._key).messages
        message = None
        try:
            with messages.stream(**self._body(request), timeout=timeout) as stream:
                for _ in stream:
                    message = stream.current_message_snapshot
                    budget.check()  # leaving the stream stops the output, and its cost
        except anthropic.APIStatusError as error:
            raise self._failure(error) from None
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            timed_out = isinstance(error, anthropic.APITimeoutError | httpx2.TimeoutException)
            problem = "timed out" if timed_out else "failed"
            raise TransientError(f"The connection to {self.destination} {problem}.") from None
        except (ValueError, RuntimeError, LookupError, AttributeError):
            raise TransientError(f"{self.destination} sent a malformed stream.") from None
        finally:
            if message:
                self._charge(message, budget)
        if not (message and message.stop_reason):
            raise TransientError(f"The reply from {self.destination} was cut short.")
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason == "refusal":
            return Reply("", "refused")
        return Reply(text, "truncated" if message.stop_reason in _CUT_OFF else "complete")

    def _body(self, request: Request) -> dict[str, Any]:
        from anthropic import transform_schema

        output: dict[str, Any] = {
            "format": {"type": "json_schema", "schema": transform_schema(request.schema)}
        }
        if _TAKES_EFFORT.match(self.name):
            output["effort"] = self._effort
        shared = {"type": "text", "text": request.shared, "cache_control": {"type": "ephemeral"}}
        prompt = {"type": "text", "text": request.prompt}
        return {
            "model": self.name,
            "max_tokens": request.max_tokens,
            "system": request.system,
            "messages": [
                {"role": "user", "content": [shared, prompt] if request.shared else [prompt]}
            ],
            "output_config": output,
        }

    def _charge(self, message: "Message", budget: Budget) -> None:
        usage = message.usage
        plain, output = usage.input_tokens or 0, usage.output_tokens or 0
        written, read = usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0
        billed = plain + written * CACHE_WRITE + read * CACHE_READ
        dollars = self.price.of(billed, output) if self.price else 0.0
        budget.charge(plain + written + read, output, dollars)

    def _failure(self, error: "APIStatusError") -> ModelError:
        status, host = error.status_code, self.destination
        said = redacted(error.api_message or "no reason given")
        if status == 401:
            return ModelError(
                f"{host} rejected the API key. Check ANTHROPIC_API_KEY, or use --model none."
            )
        if status == 404:
            return ModelError(f"{host} has no model {self.name}. Check the model and the URL.")
        if status == 402 or "spend_limit" in (error.error_code or ""):
            return StoppedError(f"The account at {host} has reached its spend limit: {said}.")
        if status in (200, 408, 409, 429) or status >= 500:  # 200: an error within the stream
            retry_after = None
            with suppress(ValueError):
                retry_after = max(0.0, float(error.response.headers.get("retry-after", "")))
            kind = redacted(error.type or status)
            return TransientError(f"{host} did not answer ({kind}): {said}.", retry_after)
        return ModelError(f"{host} refused the request ({status}): {said}.")


@lru_cache(maxsize=8)
def _client(url: str, key: str) -> "Anthropic":
    from anthropic import Anthropic

    return Anthropic(api_key=key, base_url=url, max_retries=0, open_telemetry=False)
