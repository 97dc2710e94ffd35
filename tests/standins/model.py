"""An OpenAI-compatible chat completions server that answers from a script."""

import json
import threading
import time

from tests.standins import verifier as stand_in_verifier
from tests.standins.server import Reply, Server

KEY = "sk-stand-in-0123456789"
MODEL = "openai:gpt-6-luna"


def completion(content, finish_reason="stop", *, usage=(3, 2), cached=0, **message):
    """A whole HTTP reply. `usage` is (input, output) tokens, or None for a server that reports none."""
    text = json.dumps(content, ensure_ascii=False) if isinstance(content, dict | list) else content
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": text, **message},
    }
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "gpt-6-luna", "choices": [choice]}
    if usage:
        body["usage"] = {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
            "prompt_tokens_details": {"cached_tokens": cached},
        }
    return Reply(body)


def cut(text='{"assessment": "I was about to'):
    return completion(text, "length")


def refusal(text="I cannot help with that."):
    return completion(None, refusal=text)


def error(status, message="Something went wrong.", *, code=None, type=None, param=None, headers=None):
    body = {"error": {"message": message, "type": type, "param": param, "code": code}}
    return Reply(body, status, headers=headers or {})


def bad_key():
    return error(401, f"Incorrect API key provided: {KEY}.", code="invalid_api_key")


def no_quota():
    return error(
        429, "You exceeded your current quota.", code="insufficient_quota", type="insufficient_quota"
    )


def rate_limited(seconds=0):
    return error(429, "Rate limit reached.", code="rate_limit_exceeded", headers={"Retry-After": seconds})


def overflow(window=8000):
    message = f"This model's maximum context length is {window} tokens. Please shorten the messages."
    return error(400, message, code="context_length_exceeded", param="messages")


def tokens(text):
    """The stand-in's own tokenizer: four bytes a token."""
    return -(-len(text.encode()) // 4)


def prompt_of(request):
    return "\n\n".join(text_of(message["content"]) for message in request.json["messages"])


def text_of(content):
    """A message's content is text or a list of blocks."""
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


class ModelServer(Server):
    """Each reply is JSON (a dict or list), text, a raw `Reply`, or a function from the prompt to one.

    Replies are used in order and the last repeats. With a `window`, a longer prompt is refused as
    OpenAI refuses it. A reply longer than the request's output cap is cut.

    The verifier's requests are outside the script: `verifier` answers them, and `verified` keeps them.
    """

    def __init__(self, *replies, latency=0.0, window=None, verifier=stand_in_verifier.by_words):
        self.replies = list(replies)
        self.prompts = []
        self.verifier = verifier
        self.verified = []
        self.latency = latency
        self.window = window
        self.used = 0
        self.lock = threading.Lock()
        super().__init__()

    def settings(self):
        return {"model": MODEL, "openai_base_url": f"{self.url}/v1", "openai_api_key": KEY}

    def env(self):
        return {"HEADWAY_MODEL": MODEL, "OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def respond(self, request):
        if request.path != "/v1/chat/completions":
            return error(404, f"Unknown request URL: {request.path}", code="unknown_url")
        body, prompt = request.json, prompt_of(request)
        verifies = stand_in_verifier.is_request(prompt)
        (self.verified if verifies else self.prompts).append(prompt)
        size = tokens(prompt + json.dumps(body.get("response_format", "")))
        if objection := self.objection(body, size):
            return objection
        with self.lock:
            reply = self.verifier if verifies else self.replies[min(self.used, len(self.replies) - 1)]
            self.used += not verifies
        time.sleep(self.latency)
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, Reply):
            return reply
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        cap = body.get("max_completion_tokens")
        if cap and tokens(text) > cap:
            return completion(text.encode()[: cap * 4].decode(errors="ignore"), "length", usage=(size, cap))
        return completion(text, usage=(size, tokens(text)))

    def objection(self, body, size):
        for name in ("temperature", "stop", "stream"):
            if body.get(name) not in (None, False):
                return error(400, f"Unsupported value: '{name}'.", code="unsupported_value", param=name)
        if body.get("response_format", {}).get("json_schema", {}).get("strict"):
            return error(
                400, "Invalid schema: a strict object may not be free-form.", param="response_format"
            )
        return overflow(self.window) if self.window and size > self.window else None
