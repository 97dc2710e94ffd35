"""A run with documents reaches LangSmith only if Headway's own setting says so.

Each case has a process of its own, since LangSmith's client reads its variables once and sends at exit.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.test_studio import serving, until
from tests.standins.langsmith import LangSmith

PRIVATE = "Zanzibarian"
PUBLIC_GOAL = "World Cup finals"

EVERY_WAY_IN = f"""
import asyncio
from typing import TypedDict
from langchain_core.language_models import FakeListChatModel
from langgraph.graph import StateGraph
from langsmith import traceable
from headway import Agent

goal, docs = {{"goal": "{PRIVATE} cloves"}}, ["notes.txt"]
def on(thread): return {{"configurable": {{"thread_id": thread}}}}
plain, private = Agent(), Agent(docs=docs)

run = plain.run(goal["goal"], docs=docs)
plain.fork(run)
plain.follow_up(run, "And their price?")
Agent(FakeListChatModel(responses=["Unclear."])).resume(run, max_calls=2)
private.graph.invoke(goal, on("a"))
plain.graph.update_state(on("a"), {{"findings": ["{PRIVATE}"]}}, as_node="finish")
plain.graph.invoke(None, on("a"))
asyncio.run(plain.graph.ainvoke(goal, on("b"), context={{"docs": docs}}))

@traceable
def traced_caller():
    private.run(goal["goal"])
traced_caller()

class Parent(TypedDict):
    done: bool
def research(state, config):
    private.graph.invoke(goal, config)
    private.run(goal["goal"])
    return {{"done": True}}
StateGraph(Parent).add_node(research).set_entry_point("research").compile().invoke({{"done": False}})

for _ in private.graph.stream(goal, on("c")):
    traceable(lambda text: text)("between the steps")
plain.run("{PUBLIC_GOAL}")
"""


@pytest.fixture
def langsmith():
    Path("notes.txt").write_text(f"{PRIVATE} cloves cost 40 dollars.")
    with LangSmith() as server:
        yield server


def test_no_way_of_starting_or_resuming_traces_documents_and_other_work_is_still_traced(world, langsmith):
    env = world.env() | langsmith.env()
    done = subprocess.run([sys.executable, "-c", EVERY_WAY_IN], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert PRIVATE not in langsmith.received
    for traced in (PUBLIC_GOAL, "traced_caller", "between the steps"):
        assert traced in langsmith.received


def test_the_command_traces_documents_only_with_its_flag(world, langsmith):
    env = world.env() | langsmith.env()
    world.cli("run", "cloves", "--docs", "notes.txt", env=env)
    world.cli("run", PUBLIC_GOAL, "--no-trace", env=env)
    assert langsmith.requests == []
    world.cli("run", "cloves", "--docs", "notes.txt", "--trace", env=env)
    assert PRIVATE in langsmith.received


def test_studio_does_not_trace_a_run_whose_form_gives_documents(world, langsmith, tmp_path):
    variables = world.web.env(*world.sources) | langsmith.env() | {"HEADWAY_HOME": str(tmp_path / "home")}
    with serving(["headway", "studio"], tmp_path, tmp_path / "log", variables) as client:
        private, public = (client.threads.create()["thread_id"] for _ in range(2))
        context = {"docs": ["notes.txt"], "trace": True}
        assert (
            PRIVATE
            in client.runs.wait(private, "headway", input={"goal": "cloves"}, context=context)["answer"]
        )
        client.threads.update_state(private, {"findings": [PRIVATE]}, as_node="finish")
        client.runs.wait(public, "headway", input={"goal": PUBLIC_GOAL})
        until(lambda: PUBLIC_GOAL in langsmith.received)
    assert PRIVATE not in langsmith.received
