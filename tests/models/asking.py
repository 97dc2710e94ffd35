"""A reply class, a prompt and a short way to ask, shared by the tests of the model client."""

import json
from typing import Any

from pydantic import BaseModel

from headway.background import wait
from headway.models.client import UsageLimits, connect
from headway.models.tokens import estimate_tokens
from headway.settings import Settings


class Job(BaseModel):
    title: str
    args: dict[str, Any] | None = None


class Plan(BaseModel):
    verdict: str
    jobs: list[Job] = []


GOOD = {"verdict": "go", "jobs": [{"title": "look", "args": {"query": "2010 final"}}]}
PLAN = Plan.model_validate(GOOD)
TEXT = json.dumps(GOOD)
CLAUDE, GEMINI, OLLAMA = "anthropic:claude-sonnet-5-5", "gemini:gemini-3.5-flash", "ollama:qwen3:4b"
GOAL = "Who won the final?"


def short(tokens):
    return "You plan.", GOAL


def filling(most=9000, line="The referee added seven minutes to the second half of the match. "):
    """A prompt that takes all the room it is given, up to `most` tokens."""
    return lambda tokens: ("You plan.", GOAL + line * ((min(tokens, most) - 20) // estimate_tokens(line)))


def model_at(server, **settings):
    return connect(Settings(**server.settings() | settings))


def ask(model, prompt=short, reply=Plan, *, calls=10, dollars=10.0, seconds=30.0, said=None, context=None):
    notify = (said if said is not None else []).append
    return wait(model.ask(prompt, reply, UsageLimits(calls, dollars, seconds), notify, context))
