import asyncio
import json
import subprocess
import sys
import threading
from typing import Any

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.fake_chat_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from langgraph.graph import StateGraph

from headway.errors import UsageError
from headway.models.client import connect
from headway.settings import Settings
from tests.models.asking import GOOD, PLAN, ask, model_at
from tests.standins.model import KEY, ModelServer, error, no_quota


class Plain(BaseChatModel):
    """Synchronous, and takes no options."""

    answer: Any
    _llm_type = property(lambda self: "plain")

    def _generate(self, messages, stop=None, run_manager=None):
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.answer(messages)))])


class Awaiting(Plain):
    async def _agenerate(self, messages, stop=None, run_manager=None):
        return await self.answer()


def test_an_object_with_no_schema_option_is_shown_the_schema():
    chat = Plain(answer=lambda messages: json.dumps(GOOD) if '"verdict"' in messages[0].content else "?")
    asked = ask(connect(Settings(), chat))
    assert (asked.value, asked.usage["model_calls"], asked.usage["cost_usd"]) == (PLAN, 1, None)


def test_a_fake_keeps_its_place_across_runs():
    chat = FakeListChatModel(responses=["one", "two", "three"])
    assert [ask(connect(Settings(), chat), reply=None).value for _ in range(2)] == ["one", "two"]
    assert chat.i == 2


async def cancels_itself():
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    "chat",
    [
        GenericFakeChatModel(messages=iter([])),
        Plain(answer=lambda messages: sys.exit(3)),
        Awaiting(answer=lambda: asyncio.sleep(0)),
        Awaiting(answer=cancels_itself),
    ],
    ids=["StopIteration", "SystemExit", "returns None", "CancelledError"],
)
def test_whatever_an_object_does_is_a_failure_with_a_kind(chat):
    asked = ask(connect(Settings(), chat), calls=3)
    assert (asked.failure.kind, asked.usage["model_calls"]) == ("bad_response", 3)


def test_an_object_that_never_returns_holds_up_neither_the_run_nor_the_exit(request):
    script = """
import threading
from tests.models.test_model_objects import *
chat = Plain(answer=lambda messages: threading.Event().wait())
print(ask(connect(Settings(), chat), seconds=0.1).failure.kind)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=request.config.rootpath, capture_output=True)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"budget", b"")


def test_a_users_client_keeps_its_options_and_loses_its_retries():
    secret = "own-secret-value"
    with ModelServer(GOOD, no_quota(), error(401, f"Not {secret}")) as server:
        options = {"extra_body": {"top_k": 5}, "seed": 7, "streaming": True}
        chat = ChatOpenAI(model="gpt-6-luna", base_url=f"{server.url}/v1", api_key=secret, **options)
        good, quota, key = (ask(connect(Settings(), chat)) for _ in range(3))
    assert (good.value, quota.failure.kind, len(server.requests)) == (PLAN, "quota", 3)
    assert {"top_k", "seed", "response_format"} <= set(server.requests[0].json)
    assert secret not in key.failure.message and chat.root_async_client.max_retries == 2


def test_a_bound_client_is_priced_and_capped():
    with ModelServer(GOOD) as server:
        chat = ChatOpenAI(model="gpt-6-luna", base_url=f"{server.url}/v1", api_key=KEY).bind(seed=7)
        assert ask(connect(Settings(), chat), dollars=0.001).value == PLAN
    assert {"seed", "max_completion_tokens"} <= set(server.requests[0].json)


def test_a_graph_that_streams_messages_gets_a_traced_call_and_no_stream():
    started = threading.Event()

    class Tracer(BaseCallbackHandler):
        def on_chat_model_start(self, *args, **kwargs):
            started.set()

    chat = GenericFakeChatModel(messages=iter(["several words that could be streamed"]))
    with ModelServer(GOOD) as server:

        def node(state):
            return {"said": [ask(model_at(server)).value, ask(connect(Settings(), chat), reply=None).value]}

        graph = StateGraph(dict).add_node(node).set_entry_point("node").compile()
        events = list(graph.stream({}, {"callbacks": [Tracer()]}, stream_mode=["messages", "updates"]))
    assert events == [("updates", {"node": {"said": [PLAN, "several words that could be streamed"]}})]
    assert started.is_set()


def test_something_that_is_no_model_is_refused():
    with pytest.raises(UsageError, match="LangChain chat model"):
        connect(Settings(), 42)
