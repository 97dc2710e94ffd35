"""`agent.research_loop()`: the research alone, with no check, no record and no files."""

import asyncio
import json
from pathlib import Path
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from tests.graph.script import CUP, MARATHON, on, researcher
from tests.standins.model import bad_key
from tests.standins.script import answer, cite, search, tasks

PLAN = tasks(search("World Cup finals"))


def test_the_loop_returns_a_draft_with_its_evidence_and_leaves_no_run_or_file(world):
    agent = world.agent(researcher)
    output = agent.research_loop().invoke({"goal": CUP})
    result = json.loads(json.dumps(output))["result"]
    cited = result["draft"].removeprefix("Spain won in 2010. [").removesuffix("]")
    assert "Spain" in result["evidence"][cited]["text"]
    assert (list(output), result["stopped"], result["usage"]["model_calls"]) == (["result"], "", 2)
    assert agent.runs() == []
    assert [path for path in Path("home").rglob("*") if path.suffix in (".md", ".html")] == []


def test_the_draft_is_not_checked(world):
    result = (
        world.agent(PLAN, answer("Italy won in 1066 [E1].")).research_loop().invoke({"goal": CUP})["result"]
    )
    assert (result["draft"], len(world.model.prompts)) == ("Italy won in 1066 [E1].", 2)


def test_the_sections_of_a_report_are_joined(world):
    outline = answer("", sections=[{"heading": "Winner"}, {"heading": "Year"}])
    agent = world.agent(PLAN, outline, lambda prompt: f"Spain won {cite(prompt, 'Spain')}.")
    result = agent.research_loop().invoke({"goal": CUP})["result"]
    assert (result["draft"].count("Spain won"), result["usage"]["model_calls"]) == (2, 4)
    assert result["draft"].index("Winner") < result["draft"].index("Year")


def test_an_outage_returns_the_evidence_and_the_reason(world):
    result = world.agent(PLAN, bad_key()).research_loop().invoke({"goal": CUP})["result"]
    assert (result["draft"], bool(result["evidence"]), "key" in result["stopped"]) == ("", True, True)


def test_goals_at_once_or_on_one_thread_keep_their_evidence_apart(world):
    agent, goals = world.agent(researcher), [{"goal": CUP}, {"goal": MARATHON}]
    at_once = asyncio.run(agent.research_loop().abatch(goals))
    loop = agent.research_loop(InMemorySaver())
    for outputs in (at_once, [loop.invoke(goal, on("mine")) for goal in goals]):
        assert ["Kirui" in str(output["result"]["evidence"]) for output in outputs] == [False, True]


def test_a_paused_loop_goes_on_in_another_agent_from_the_same_saver_and_store(world):
    saver, store = InMemorySaver(), InMemoryStore()
    agent = world.agent(PLAN, {"question": "Which year?"}, researcher, ask=True)
    paused = agent.research_loop(saver, store).invoke({"goal": "Who won?"}, on("mine"))
    assert paused["__interrupt__"][0].value["text"] == "Which year?"
    output = world.agent(ask=True).research_loop(saver, store).invoke(Command(resume="2010"), on("mine"))
    assert output["result"]["draft"].startswith("Spain won")
    assert len(world.web.asked("searxng")) == 1


def test_the_loop_is_a_node_of_a_parent_graph(world):
    class Parent(TypedDict):
        goal: str
        result: dict[str, Any]

    builder = StateGraph(Parent).add_node("research", world.agent(researcher).research_loop())
    state = builder.add_edge(START, "research").compile().invoke({"goal": CUP})
    assert state["result"]["draft"].startswith("Spain won")


def test_a_call_takes_settings_as_its_context(world):
    world.agent(researcher).research_loop().invoke({"goal": CUP}, context={"persona": "Be a pundit."})
    assert "Be a pundit." in world.model.prompts[0]
