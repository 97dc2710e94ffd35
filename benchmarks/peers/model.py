"""The model stand-in. One script drives every contestant, and is put in the form that each one expects."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.peers.pages import Fact
from tests.standins import script as headway
from tests.standins import verifier
from tests.standins.model import KEY, MODEL, completion, error, tokens
from tests.standins.server import Reply, Request, Server


@dataclass(frozen=True)
class Call:
    tool: str  # search or read
    target: str  # the query or the URL
    purpose: str


@dataclass(frozen=True)
class Answer:
    facts: Sequence[Fact] = ()


@dataclass(frozen=True)
class Latency:
    call: float = 0.0
    token: float = 0.0  # for each token of input
    web: float = 0.0


Script = Callable[[str, int], list[Call] | Answer]
"""From the prompt, and the number of rounds before it, to the next move."""

NO_ANSWER = "I have nothing more to add."


def prompt_of(request: Request) -> str:
    contents = [message.get("content") or "" for message in request.json["messages"]]
    return "\n\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)


def characters(requests: Sequence[Request]) -> int:
    return sum(len(request.body.decode()) for request in requests)


class Model(Server):
    """Refuses every request after `limit` of them, which stops an agent that would never stop."""

    def __init__(self, script: Script, latency: Latency, limit: int | None = None) -> None:
        self.script, self.latency, self.limit = script, latency, limit
        self.rounds = 0
        super().__init__()

    def env(self) -> dict[str, str]:
        names = {"HEADWAY_MODEL": MODEL, "MODEL": MODEL.partition(":")[2]}
        return names | {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": KEY}

    def respond(self, request: Request) -> Reply:
        if self.limit and len(self.requests) > self.limit:
            return error(401, "Stopped by the benchmark.")
        size, prompt, body = tokens(request.body.decode()), prompt_of(request), request.json
        time.sleep(self.latency.call + self.latency.token * size)
        if verifier.is_request(prompt):
            return completion(verifier.by_words(prompt), usage=(size, 100))
        if "response_format" in body:
            reply = _for_headway(Answer() if headway.is_write_up(prompt) else self._move(prompt), prompt)
            return completion(reply, usage=(size, 100))
        if "tools" not in body:  # A summary of the history, or a last word at a step limit.
            return completion(NO_ANSWER, usage=(size, 100))
        return self._for_peer(self._move(prompt), body, size)

    def _move(self, prompt: str) -> list[Call] | Answer:
        self.rounds += 1
        return self.script(prompt, self.rounds - 1)

    def _for_peer(self, move: list[Call] | Answer, body: dict[str, Any], size: int) -> Reply:
        if isinstance(move, Answer):
            text = " ".join(fact.answer for fact in move.facts) or NO_ANSWER
            if all(tool["function"]["name"] != "final_answer" for tool in body["tools"]):
                return completion(text, usage=(size, 100))
            functions = [("final_answer", {"answer": text})]
        else:
            functions = [(call.tool, _arguments(call)) for call in move]
        calls = [
            {
                "id": f"call_{self.rounds}_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for n, (name, arguments) in enumerate(functions)
        ]
        return completion(None, "tool_calls", usage=(size, 100), tool_calls=calls)


def _arguments(call: Call) -> dict[str, str]:
    return {"query" if call.tool == "search" else "url": call.target}


def _for_headway(move: list[Call] | Answer, prompt: str) -> object:
    if isinstance(move, Answer):
        cited = (f"{fact.answer[:-1]} {headway.cite(prompt, fact.evidence)}." for fact in move.facts)
        return headway.answer(" ".join(cited) or NO_ANSWER)
    # A real model keeps notes as it goes, and they bring their passages back into later prompts.
    newest = sorted(headway.passages(prompt), key=lambda id: int(id[1:]))[-1:]
    findings = [f"This passage bears on the goal and will be needed for the answer [{id}]." for id in newest]
    return headway.tasks(*(headway.task(c.tool, c.purpose, **_arguments(c)) for c in move), findings=findings)
