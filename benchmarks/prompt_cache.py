"""The share of a five-round run's input that each provider's prompt cache can reuse.

    python -m benchmarks.prompt_cache

A scripted model searches, reads three pages one by one and answers. The requests that the provider's real
client sends are recorded, and the provider's documented rules are applied to them, starting from an empty
cache. Tokens are counted as four bytes each, and a response schema counts as the start of the prompt.
The cost is relative to sending everything uncached, with reads at 0.1 and writes at the provider's rate.
"""

import json
import os.path
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import openai
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from headway import Agent
from tests.standins import verifier
from tests.standins.model import KEY, completion, tokens
from tests.standins.script import answer, cite, read, search, tasks
from tests.standins.server import Reply, Request, Server
from tests.standins.web import Web

TOWNS = {"Arden": 4120, "Belmoor": 9875, "Corvale": 6230}
GOAL = "Compare the population, trade and history of the towns of Arden, Belmoor and Corvale."
READ_RATE = 0.1


@dataclass(frozen=True)
class Block:
    text: str
    is_breakpoint: bool = False


Prompt = list[Block]
# From the earlier prompts and the current one to the tokens that are read from and written to the cache.
CacheRule = Callable[[list[Prompt], Prompt], tuple[int, int]]


def page(town: str) -> str:
    """An article of about 5,000 characters."""
    chance = random.Random(town)
    goods = ["wool", "salt", "timber", "copper", "barley", "glass", "linen", "slate"]
    events = ["a flood", "a new bridge", "a fire", "the railway", "a royal charter", "a long strike"]

    def sentence() -> str:
        return (
            f"In {chance.randint(1500, 1990)} the trade of {town} in {chance.choice(goods)} changed after "
            f"{chance.choice(events)}, and {chance.randint(20, 900)} households took up other work."
        )

    history = "".join(f"<p>{' '.join(sentence() for _ in range(5))}</p>" for _ in range(9))
    lead = f"<p>The town of {town} has a population of {TOWNS[town]}.</p>"
    return f"<title>{town}</title><article><h1>{town}</h1>{lead}<h2>History</h2>{history}</article>"


def blocks_of(body: dict[str, Any]) -> Prompt:
    """A request of either API as one sequence of text blocks."""
    blocks = [Block(json.dumps(body["response_format"]))] if "response_format" in body else []
    for content in [body.get("system", []), *(message["content"] for message in body["messages"])]:
        for block in [{"text": content}] if isinstance(content, str) else content:
            blocks.append(
                Block(block["text"], "cache_control" in block or "prompt_cache_breakpoint" in block)
            )
    return blocks


def text_of(prompt: Prompt) -> str:
    return "".join(block.text for block in prompt)


def openai_model(server: Server, name: str) -> Any:
    """A model with OpenAI's own address, whose requests all go to the stand-in."""

    async def redirect(request: Any) -> None:
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=server.server_port)

    http = openai.DefaultAsyncHttpxClient(event_hooks={"request": [redirect]}, trust_env=False)
    return ChatOpenAI(model=name, base_url="https://api.openai.com/v1", api_key=KEY, http_async_client=http)


def record(name: str) -> list[dict[str, Any]]:
    """The bodies of the six requests that the run sends to this model. The last is the verifier's."""

    def reply(number: int, prompt: str) -> dict[str, Any]:
        if "</claims>" in prompt:
            return verifier.by_words(prompt)
        if number == 0:
            return tasks(search("towns population trade history"))
        if number <= len(TOWNS):
            return tasks(read(web.page_url(list(TOWNS)[number - 1])))
        return answer(f"Corvale has a population of 6230 {cite(prompt, 'population of 6230')}.")

    def respond(request: Request) -> Reply:
        text = json.dumps(reply(len(server.requests) - 1, text_of(blocks_of(request.json))))
        if "/messages" not in request.path:
            return completion(text, usage=None)
        message = {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": name,
            "stop_reason": "end_turn",
        }
        usage = {"input_tokens": 0, "output_tokens": 0}
        return Reply(message | {"content": [{"type": "text", "text": text}], "usage": usage})

    pages = {town: page(town) for town in TOWNS}
    with Web(pages) as web, Server(respond) as server, tempfile.TemporaryDirectory() as home:
        if name.startswith("claude"):
            model = ChatAnthropic(model=name, base_url=server.url, api_key=KEY)
        else:
            model = openai_model(server, name)
        run = Agent(model, home=home, **web.settings("searxng")).run(GOAL)
    assert (run.status, len(server.requests)) == ("complete", 6), (run.reason, len(server.requests))
    return [request.json for request in server.requests]


def automatic(minimum: int, step: int = 1) -> CacheRule:
    """The longest prefix that an earlier prompt shares is reused, and writing it is free."""

    def rule(earlier: list[Prompt], prompt: Prompt) -> tuple[int, int]:
        prefixes = (os.path.commonprefix([text_of(old), text_of(prompt)]) for old in earlier)  # noqa: RUF071
        shared = max(map(tokens, prefixes), default=0) // step * step
        return shared if shared >= minimum else 0, 0

    return rule


def at_breakpoints(minimum: int) -> CacheRule:
    """A prefix is written at each breakpoint, and reused at a later one that follows the same blocks."""

    def prefixes(prompt: Prompt) -> set[tuple[str, ...]]:
        ends = [number + 1 for number, block in enumerate(prompt) if block.is_breakpoint]
        marked = [prompt[:end] for end in ends if tokens(text_of(prompt[:end])) >= minimum]
        return {tuple(block.text for block in blocks) for blocks in marked}

    def longest(candidates: set[tuple[str, ...]]) -> int:
        return max((tokens("".join(prefix)) for prefix in candidates), default=0)

    def rule(earlier: list[Prompt], prompt: Prompt) -> tuple[int, int]:
        reused = longest(prefixes(prompt) & {prefix for old in earlier for prefix in prefixes(old)})
        return reused, longest(prefixes(prompt)) - reused

    return rule


def with_implicit_breakpoint(body: dict[str, Any]) -> Prompt:
    """Unless it is in explicit mode, OpenAI puts a breakpoint at the end of the last message."""
    *start, last = blocks_of(body)
    is_explicit = body.get("prompt_cache_options", {}).get("mode") == "explicit"
    return [*start, Block(last.text, last.is_breakpoint or not is_explicit)]


def print_row(label: str, prompts: list[Prompt], rule: CacheRule) -> None:
    outcomes = [rule(prompts[:number], prompt) for number, prompt in enumerate(prompts)]
    total = sum(tokens(text_of(prompt)) for prompt in prompts)
    reused, written = (sum(column) / total for column in zip(*outcomes, strict=True))
    cost = 1 - reused * (1 - READ_RATE) + written * 0.25  # a paid write costs 1.25 times the usual rate
    print(f"| {label} | {total:,} | {reused:.0%} | {written:.0%} | {cost:.2f} |")


def main() -> None:
    newer = [with_implicit_breakpoint(body) for body in record("gpt-6-luna")]
    claude = [blocks_of(body) for body in record("claude-sonnet-5-5")]
    unmarked = [blocks_of(body) for body in record("gpt-5.4-mini")]
    print("| cache | input tokens | reused | written at 1.25× | cost of input |")
    print("| --- | --- | --- | --- | --- |")
    print_row("GPT-5.6 and later: breakpoints, from 1,024 tokens", newer, at_breakpoints(1024))
    print_row("Claude Sonnet 5.5: breakpoints, from 512", claude, at_breakpoints(512))
    print_row("Earlier GPT: any prefix, from 1,024, in steps of 128", unmarked, automatic(1024, 128))
    # Gemini is sent the same messages and schema as the earlier GPT models.
    print_row("Gemini 3.5 Flash: any prefix, from 4,096", unmarked, automatic(4096))
    print_row("Any prefix of any length", unmarked, automatic(0))


if __name__ == "__main__":
    main()
