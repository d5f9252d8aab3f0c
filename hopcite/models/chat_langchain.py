"""A langchain-core chat model in Claude's place. It keeps its own retries; none are added."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from hopcite.core.errors import ModelError, UsageError
from hopcite.models.chat_budget import Budget, StoppedError
from hopcite.models.chat_keys import redacted
from hopcite.models.chat_protocol import Reply, Request, estimated_tokens, price_of

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


def tracing(allowed: bool) -> AbstractContextManager[None]:
    """Unless `allowed`, nothing within is sent to LangSmith, whatever the environment says."""
    if allowed:
        return nullcontext()
    from langsmith.run_helpers import tracing_context

    # langchain-core raises if the old name is set while tracing is off; the new one is its equal.
    if old := os.environ.pop("LANGCHAIN_TRACING", ""):
        os.environ.setdefault("LANGSMITH_TRACING", old)
    return tracing_context(enabled=False)


class LangChainBackend:
    enforces_schema = False

    def __init__(self, model: "BaseChatModel", traced: bool) -> None:
        kind = type(model).__name__
        if not hasattr(model, "invoke"):
            raise UsageError(f"model must be a name or a LangChain chat model, not {kind}.")
        self.name = str(getattr(model, "model_name", "") or getattr(model, "model", "") or kind)
        self.destination = f"your {kind}"
        self.price = price_of(self.name)
        self._model, self._traced = model, traced

    def send(self, request: Request, budget: Budget) -> Reply:
        from langchain_core.messages import HumanMessage, SystemMessage

        prompt = "\n\n".join(filter(None, [request.shared, request.prompt]))
        try:
            with tracing(self._traced):
                message = self._model.invoke([SystemMessage(request.system), HumanMessage(prompt)])
        except Exception as error:  # each provider has classes of its own
            lasting = getattr(error, "status_code", None) in (400, 401, 403, 404)
            failure = ModelError if lasting else StoppedError
            reason = redacted(error) or type(error).__name__
            raise failure(f"The chat model {self.name} failed: {reason}.") from None
        text, usage = str(message.text), message.usage_metadata
        sent = usage["input_tokens"] if usage else estimated_tokens(request.system, prompt)
        received = usage["output_tokens"] if usage else estimated_tokens(text)
        budget.charge(sent, received, self.price.of(sent, received) if self.price else 0.0)
        refused = message.response_metadata.get("stop_reason") == "refusal"
        return Reply(text, "refused" if refused else "complete")
