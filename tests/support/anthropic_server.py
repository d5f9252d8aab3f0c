"""A loopback Messages API that enforces the documented rules, and a scripted model behind it.

`script[step]` is a list of replies for that step, used in order; the last one repeats. A reply is
a dict (sent as JSON), a string, a Response, a Stream, HANG, or a function from the Call to one.
"""

import json
import re
from dataclasses import dataclass

from tests.support.loopback import Loopback, Response

KEY = "sk-ant-loopback-0123456789"
HANG = object()
BYTES_PER_TOKEN = 4
CACHE_MINIMUM = 512
MODELS = ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5", "claude-haiku-4-5", "local")
FIELDS = {"model", "max_tokens", "system", "messages", "output_config", "stream"}
STEPS = {
    "failed their check": "repair",
    "You plan": "plan",
    "You judge the progress": "assess",
    "You answer": "write",
    "You check": "check",
    "You write context": "summarise",
}


@dataclass
class Stream:
    text: str = ""
    stop_reason: str | None = "end_turn"  # None: the stream closes early
    error: str = ""  # the type of an error event that ends it


@dataclass
class Call:
    system: str
    prompt: str
    body: dict | None = None
    usage: dict | None = None

    @property
    def step(self):
        return next((step for words, step in STEPS.items() if words in self.system), "other")

    def ids(self, *phrases):
        """For each phrase, the id of the first sentence shown that holds it."""
        lines = re.findall(r"^\[(\d+\.\d+)\] (.*)$", self.prompt, re.M)
        return [next(id_ for id_, text in lines if phrase in text) for phrase in phrases]


def error(status, kind, message="No.", code=None, retry_after=None):
    details = {"details": {"error_code": code}} if code else {}
    body = {"type": "error", "error": {"type": kind, "message": message, **details}}
    return Response(body, status, {} if retry_after is None else {"retry-after": str(retry_after)})


def keep(*phrases, searches=(), **fields):
    """A reply to plan or assess. A search is its question, or a dict."""
    listed = [{"question": s} if isinstance(s, str) else s for s in searches]
    return lambda call: {"keep": call.ids(*phrases), "searches": listed, **fields}


def claims(*texts_and_phrases, status="answered", **fields):
    """A reply to write. Each claim is its text, then phrases of the sentences that it cites."""
    return lambda call: {
        "claims": [
            {"text": text, "cites": call.ids(*phrases), "essential": place == 0}
            for place, (text, *phrases) in enumerate(texts_and_phrases)
        ],
        "status": status,
        **fields,
    }


def verdicts(rejected=None, answers_question=True):
    """A reply to check, which passes all but the claims that hold the words `rejected`."""

    def reply(call):
        listed = re.findall(r"^(\d+)\. (.*)$", call.prompt.partition("<claims>")[2], re.M)
        return {
            "verdicts": [
                {"claim": int(number), "supported": not (rejected and rejected in text)}
                for number, text in listed
            ],
            "answers_question": answers_question,
        }

    return reply


def summaries(text="A passage on zymurgy."):
    def reply(call):
        numbers = re.findall(r"^## Passage (\d+)", call.prompt, re.M)
        return {"summaries": [{"passage": int(number), "text": text} for number in numbers]}

    return reply


class AnthropicServer(Loopback):
    def __init__(self):
        super().__init__()
        self.script = {"check": [verdicts()], "summarise": [summaries()]}
        self.calls = []
        self.keys = []
        self.accepted_key = KEY
        self._cached = set()

    @property
    def steps(self):
        return [call.step for call in self.calls]

    def will(self, **replies):
        self.script.update({k: v if isinstance(v, list) else [v] for k, v in replies.items()})

    def respond(self, path, headers, body):
        key = headers.get("Authorization", "").removeprefix("Bearer ")
        self.keys.append(key)
        if key != self.accepted_key:
            return error(401, "authentication_error", f"invalid key {key}")
        if path != "/v1/messages" or body["model"] not in MODELS:
            return error(404, "not_found_error")
        if problem := _broken_rule(headers, body):
            return error(400, "invalid_request_error", problem)
        blocks = body["messages"][-1]["content"]
        call = Call(body["system"], "\n".join(block["text"] for block in blocks), body)
        with self.lock:
            self.calls.append(call)
            replies = self.script[call.step]
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            prefix = body["system"] + "".join(b["text"] for b in blocks if "cache_control" in b)
            was_cached = prefix in self._cached
        reply = reply(call) if callable(reply) else reply
        if reply is HANG:
            self.closing.wait()
            return None
        if isinstance(reply, Response):
            return reply
        if not isinstance(reply, Stream):
            reply = Stream(reply if isinstance(reply, str) else json.dumps(reply))
        cacheable = prefix != body["system"] and _tokens(prefix) >= CACHE_MINIMUM
        cached = _tokens(prefix) if cacheable else 0
        self._cached.add(prefix)  # only once a response begins
        sent = _tokens(call.system + call.prompt + json.dumps(body["output_config"]))
        call.usage = {
            "input_tokens": sent - cached,
            "cache_read_input_tokens": cached if was_cached else None,
            "cache_creation_input_tokens": None if was_cached else cached,
            "output_tokens": _tokens(reply.text),
        }
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(call, reply))
        return Response("".join(events), headers={"Content-Type": "text/event-stream"})


def _tokens(text):
    return len(text.encode()) // BYTES_PER_TOKEN


def _broken_rule(headers, body):
    output = body.get("output_config", {})
    blocks = [block for message in body["messages"] for block in message["content"]]
    rules = {
        "anthropic-version is required": headers.get("anthropic-version"),
        "this server only streams": body.get("stream"),
        "a field is not permitted": body.keys() <= FIELDS,
        "max_tokens is out of range": 1 <= body["max_tokens"] <= 128_000,
        "prefill is not supported": body["messages"][-1]["role"] == "user",
        "text blocks must not be empty": all(block["text"].strip() for block in blocks),
        "too many cache breakpoints": sum("cache_control" in block for block in blocks) <= 4,
        "this model takes no effort": "effort" not in output or "-5-" in body["model"],
        "the schema is not supported": _is_strict(output.get("format", {}).get("schema", {})),
    }
    return next((rule for rule, kept in rules.items() if not kept), None)


def _is_strict(schema):
    if not isinstance(schema, dict):
        return True
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return False
    bounds = {"minimum", "maximum", "minLength", "maxLength", "maxItems"}
    return bounds.isdisjoint(schema) and all(map(_is_strict, schema.values()))


def _events(call, reply):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"]}
    usage = {**call.usage, "output_tokens": 1}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    thinking = {"type": "thinking", "thinking": "", "signature": "s"}
    yield {"type": "content_block_start", "index": 0, "content_block": thinking}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}}
    delta = {"type": "text_delta", "text": reply.text}
    yield {"type": "content_block_delta", "index": 1, "delta": delta}
    if reply.error:
        yield error(200, reply.error).body
    elif reply.stop_reason:
        yield {"type": "content_block_stop", "index": 1}
        usage = {"output_tokens": call.usage["output_tokens"]}
        yield {"type": "message_delta", "delta": {"stop_reason": reply.stop_reason}, "usage": usage}
        yield {"type": "message_stop"}
