"""`agent.graph` inside a user's own graph."""

import asyncio
import operator
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, Send

from headway import UsageError
from tests.graph.script import CUP, MARATHON, on, researcher
from tests.standins.script import search, tasks


class Parent(TypedDict, total=False):
    goal: str
    answer: str
    status: str
    run_id: str
    answers: Annotated[list[str], operator.add]


@dataclass
class User:
    user_id: str
    max_calls: int = 0  # Headway has a setting of this name, and would refuse this value.


def around(node, state=Parent, context_schema=None, **options):
    builder = StateGraph(state, context_schema).add_node("research", node)
    return builder.add_edge(START, "research").compile(**options)


def listed(agent):
    return sorted((record["goal"], record["status"]) for record in agent.runs())


def test_the_graph_returns_only_its_output_keys(world):
    output = world.agent(researcher).graph.invoke({"goal": CUP}, on("mine"))
    assert output.keys() >= {"run_id", "status", "reason", "answer", "sources", "files", "usage"}
    assert not output.keys() & {"head", "guard", "tasks", "next", "evidence", "draft"}


@pytest.mark.parametrize("store", [None, InMemoryStore()], ids=["no store", "a store"])
@pytest.mark.parametrize("checkpointer", [None, InMemorySaver], ids=["no saver", "a saver"])
def test_a_run_inside_a_parent_is_listed_and_shown_whatever_the_parent_stores(world, store, checkpointer):
    agent = world.agent(researcher)
    parent = around(agent.graph, store=store, checkpointer=checkpointer and checkpointer())
    state = parent.invoke({"goal": CUP}, on("chat") if checkpointer else None)
    assert state["answer"].startswith("Spain won in 2010")
    assert listed(agent) == [(CUP, "complete")]
    assert agent.show(state["run_id"]).answer == state["answer"]
    assert store is None or store.list_namespaces() == []


@pytest.mark.parametrize(("schema", "context"), [(User, User("ada")), (None, {"user_id": "ada"})])
@pytest.mark.parametrize("is_called_by_a_node", [False, True])
def test_a_parents_context_is_not_taken_for_settings(world, schema, context, is_called_by_a_node):
    graph = world.agent(researcher).graph
    node = (lambda state: graph.invoke({"goal": state["goal"]})) if is_called_by_a_node else graph
    assert around(node, context_schema=schema).invoke({"goal": CUP}, context=context)["status"] == "complete"


def test_a_node_can_give_settings_for_its_own_call(world):
    graph = world.agent(researcher).graph
    parent = around(lambda state: graph.invoke(state, context={"persona": "Be a pundit."}), Parent, User)
    assert parent.invoke({"goal": CUP}, context=User("ada"))["status"] == "complete"
    assert "Be a pundit." in world.model.prompts[0]


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
@pytest.mark.parametrize("is_async", [False, True])
def test_two_calls_at_once_are_two_runs_with_their_own_evidence(world, checkpointer, is_async):
    agent = world.agent(researcher)
    builder = StateGraph(Parent)
    builder.add_node("research", lambda job: {"answers": [agent.graph.invoke(job)["answer"]]})
    builder.add_conditional_edges(START, lambda _: [Send("research", {"goal": g}) for g in (CUP, MARATHON)])
    parent = builder.compile(checkpointer and checkpointer())
    state = asyncio.run(parent.ainvoke({}, on("chat"))) if is_async else parent.invoke({}, on("chat"))
    cup, marathon = state["answers"]
    assert ("Spain" in cup, "Boston" in cup, "Kirui" in marathon) == (True, False, True)
    assert listed(agent) == [(CUP, "complete"), (MARATHON, "complete")]


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_two_calls_in_one_node_are_two_runs(world, checkpointer):
    agent = world.agent(researcher)

    def both(state):
        return {"answers": [agent.graph.invoke({"goal": goal})["answer"] for goal in (CUP, MARATHON)]}

    state = around(both, checkpointer=checkpointer and checkpointer()).invoke({}, on("chat"))
    assert [answer.split()[0] for answer in state["answers"]] == ["Spain", "Kirui"]
    assert listed(agent) == [(CUP, "complete"), (MARATHON, "complete")]


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_two_calls_on_one_thread_are_two_runs(world, checkpointer):
    agent = world.agent(researcher)
    parent = around(agent.graph, checkpointer=checkpointer and checkpointer())
    first, second = (parent.invoke({"goal": goal}, on("chat")) for goal in (CUP, MARATHON))
    assert listed(agent) == [(CUP, "complete"), (MARATHON, "complete")]
    assert [agent.show(state["run_id"]).answer.split()[0] for state in (first, second)] == ["Spain", "Kirui"]


def test_a_parents_chat_gets_one_answer_for_each_question(world):
    parent = around(world.agent(researcher).graph, MessagesState, checkpointer=InMemorySaver())
    for goal in (CUP, MARATHON):
        state = asyncio.run(parent.ainvoke({"messages": [("user", goal)]}, on("chat")))
    assert [message.text.split()[0] for message in state["messages"]] == ["Who", "Spain", "Who", "Kirui"]


def test_a_parents_goal_wins_over_its_chat(world):
    class Both(MessagesState):
        goal: str
        answer: str

    state = around(world.agent(researcher).graph, Both).invoke(
        {"goal": MARATHON, "messages": [("user", CUP)]}
    )
    assert (state["answer"].split()[0], len(state["messages"])) == ("Kirui", 1)


def test_a_question_pauses_the_parent_and_is_answered_there(world):
    agent = world.agent(tasks(search("World Cup finals")), {"question": "Which year?"}, researcher, ask=True)
    saver = InMemorySaver()
    paused = around(agent.graph, checkpointer=saver).invoke({"goal": "Who won?"}, on("chat"))
    assert paused["__interrupt__"][0].value["text"] == "Which year?"
    with pytest.raises(UsageError, match="Resume that graph on its thread chat"):
        agent.resume("last", "2010")

    restarted = around(world.agent(ask=True).graph, checkpointer=saver)
    assert restarted.invoke(Command(resume="2010"), on("chat"))["status"] == "complete"
    assert (listed(agent), len(world.web.asked("searxng"))) == ([("Who won?", "complete")], 1)


def test_a_run_inside_a_parent_can_be_followed_up_and_deleted_but_not_forked(world):
    agent = world.agent(researcher)
    run_id = around(agent.graph).invoke({"goal": CUP})["run_id"]
    assert agent.follow_up(run_id, "Who was it again?").status == "complete"
    with pytest.raises(UsageError, match="inside another graph"):
        agent.fork(run_id)
    agent.delete(run_id)
    assert listed(agent) == [("Who was it again?", "complete")]


def test_a_parent_streams_the_runs_events(world):
    parent = around(world.agent(researcher).graph)
    events = [event for _, event in parent.stream({"goal": CUP}, stream_mode="custom", subgraphs=True)]
    steps = [event["step"]["node"] for event in events if event["kind"] == "step"]
    assert (steps[:3], steps[-1]) == (["plan", "act", "reflect"], "finish")


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_agent_run_inside_a_node_is_an_ordinary_run(world, checkpointer):
    agent = world.agent(tasks(search("World Cup finals")), {"question": "Which year?"}, researcher, ask=True)

    def node(state):
        return {"status": agent.run(state["goal"], id="inner").status}

    parent = around(node, Parent, User, checkpointer=checkpointer and checkpointer(), store=InMemoryStore())
    assert parent.invoke({"goal": CUP}, on("chat"), context=User("ada"))["status"] == "waiting"
    assert agent.resume("inner", "2010").status == "complete"
    assert listed(agent) == [(CUP, "complete")]
