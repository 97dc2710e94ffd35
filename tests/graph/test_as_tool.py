"""`agent.as_tool()`, called directly and by a LangChain agent."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from headway import UsageError
from tests.graph.script import CUP, MARATHON, on, researcher
from tests.standins.model import bad_key


class Caller(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


def call(goal, id="1"):
    return {"type": "tool_call", "name": "research", "args": {"goal": goal}, "id": id}


def test_the_tool_returns_the_status_and_the_answer_with_the_run_as_its_artifact(world):
    agent = world.agent(researcher)
    message = agent.as_tool().invoke(call(CUP))
    run = agent.show(message.artifact["id"])
    assert message.content.startswith("Status: complete.")
    assert message.content.endswith(run.answer.strip())
    assert message.artifact == run.to_json()


def test_the_tool_takes_a_name_a_description_and_settings(world):
    tool = world.agent(researcher).as_tool("cups", "Knows football.", persona="Be a pundit.")
    assert (tool.name, tool.description, list(tool.args)) == ("cups", "Knows football.", ["goal"])
    assert "Spain won" in tool.invoke({"goal": CUP})
    assert "Be a pundit." in world.model.prompts[0]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_langchain_agent_calls_it_twice_at_once(world, is_async):
    agent = world.agent(researcher)
    replies = [AIMessage("", tool_calls=[call(CUP, "1"), call(MARATHON, "2")]), AIMessage("Done.")]
    caller = create_agent(Caller(responses=replies), [agent.as_tool()], checkpointer=InMemorySaver())
    arguments = {"messages": [("user", "Who won?")]}, on("chat")
    state = asyncio.run(caller.ainvoke(*arguments)) if is_async else caller.invoke(*arguments)
    cup, marathon = (message for message in state["messages"] if message.type == "tool")
    assert ("Spain won" in cup.text, "Kirui won" in marathon.text) == (True, True)
    assert [record["status"] for record in agent.runs()] == ["complete", "complete"]
    assert agent.fork(cup.artifact["id"]).status == "complete"


def test_a_callers_stream_of_messages_has_none_of_the_models_own_replies(world):
    replies = [AIMessage("", tool_calls=[call(CUP)]), AIMessage("Done.")]
    caller = create_agent(Caller(responses=replies), [world.agent(researcher).as_tool()])
    parts = caller.stream({"messages": [("user", "Who won?")]}, stream_mode="messages", subgraphs=True)
    assert [message.text[:7] for _, (message, _) in parts] == ["", "Status:", "Done."]


def test_a_failed_run_says_so_to_the_calling_model(world):
    assert world.agent(bad_key()).as_tool().invoke({"goal": CUP}).startswith("Status: failed.")


def test_an_empty_goal_is_an_error_for_the_calling_model(world):
    message = world.agent(researcher).as_tool().invoke(call(" "))
    assert (message.status, "The goal is empty" in message.content) == ("error", True)


def test_a_bad_setting_is_refused_when_the_tool_is_made(world):
    with pytest.raises(UsageError, match="max_cals"):
        world.agent(researcher).as_tool(max_cals=3)


def test_a_question_is_passed_on_and_the_run_can_be_resumed(world):
    agent = world.agent({"question": "Which year?"}, researcher, ask=True)
    message = agent.as_tool().invoke(call("Who won?"))
    assert message.content.startswith("Status: waiting.")
    assert "Which year?" in message.content
    assert agent.resume(message.artifact["id"], "2010").status == "complete"
