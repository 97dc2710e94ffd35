import asyncio
import json
from collections.abc import Callable

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from headway.guard.middleware import LoopGuardMiddleware

GOAL = {"messages": [("user", "Who won the World Cup?")]}
THREAD = {"configurable": {"thread_id": "one"}}


class Scripted(BaseChatModel):
    """Replies with `script(n, tools offered)`: a text, or a list of (tool, arguments)."""

    script: Callable
    offers: list = []  # noqa: RUF012
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self.bind(offered=[each.name for each in tools])

    def _generate(self, messages, stop=None, run_manager=None, offered=(), **kwargs):
        n = len(self.offers)
        assert n < 40, "the guard did not stop the run"
        assert_valid(messages)
        self.offers.append(list(offered))
        self.prompts.append(messages)
        reply = self.script(n, offered)
        if isinstance(reply, str):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(reply))])
        calls = [{"name": name, "args": args, "id": f"{n}-{i}"} for i, (name, args) in enumerate(reply)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def assert_valid(messages):
    waiting = set()
    for message in messages:
        if isinstance(message, ToolMessage):
            waiting.remove(message.tool_call_id)
        else:
            assert not waiting
            waiting = {call["id"] for call in getattr(message, "tool_calls", [])}
    assert not waiting


def dead_tools(sent, raises=False):
    def fail(text):
        sent.append(text)
        if raises:
            raise RuntimeError(text)
        return f"Error: {text}"

    @tool
    def search(query: str) -> str:
        """Search the web."""
        return fail("202 Ratelimit")

    @tool
    def browse(url: str) -> str:
        """Open a page."""
        return fail("Executable doesn't exist")

    return [search, browse]


@tool
def wiki(query: str) -> str:
    """Read an encyclopedia."""
    return f"The encyclopedia's article on {query}."


def never_gives_up(n, offered):
    return (
        [("browse", {"url": f"https://site{n}.test/"})] if n % 2 else [("search", {"query": f"wording {n}"})]
    )


def guarded(script, tools, **options):
    model = Scripted(script=script)
    return model, create_agent(model, tools, middleware=[LoopGuardMiddleware()], **options)


@pytest.fixture(params=["invoke", "ainvoke"])
def run(request):
    def run(agent, *args):
        result = agent.invoke(*args) if request.param == "invoke" else asyncio.run(agent.ainvoke(*args))
        return result if "__interrupt__" in result else assert_valid(result["messages"]) or result

    return run


@pytest.mark.parametrize("raises", [True, False])
@pytest.mark.parametrize("others", [[], [wiki]])
def test_a_model_that_never_gives_up_is_stopped_with_a_labelled_answer(run, raises, others):
    sent = []
    model, agent = guarded(never_gives_up, dead_tools(sent, raises) + others)
    answer = run(agent, GOAL)["messages"][-1]
    assert len(model.offers) <= 7
    assert len(sent) <= 5
    assert model.offers[-1] == []
    assert answer.text.startswith("[Unverified: not backed by any tool result.")
    assert answer.response_metadata["loop_guard"] == "unverified"


def test_parallel_calls_to_dead_tools_are_refused_without_being_run(run):
    sent = []
    model, agent = guarded(
        lambda n, _: never_gives_up(2 * n, _) + never_gives_up(2 * n + 1, _), [*dead_tools(sent), wiki]
    )
    messages = run(agent, GOAL)["messages"]
    assert len(sent) == 6
    assert model.offers[3] == ["wiki"]
    assert "withdrew" in messages[-2].text


def test_a_model_that_moves_on_to_a_working_tool_answers_without_a_label(run):
    def script(n, offered):
        if "encyclopedia" in model.prompts[-1][-1].text:
            return "Spain."
        return [
            (offered[0], {"url": f"https://a.test/{n}"} if offered[0] == "browse" else {"query": f"q{n}"})
        ]

    model, agent = guarded(script, [*dead_tools([]), wiki], system_prompt="Be brief.")
    assert run(agent, GOAL)["messages"][-1].text == "Spain."
    assert model.prompts[-1][0].text.startswith("Be brief.")
    assert "'search' failed" in model.prompts[-1][0].text


def test_an_answer_from_memory_is_labelled_even_if_the_model_gives_up_by_itself(run):
    _, agent = guarded(lambda n, offered: "Spain." if n else never_gives_up(n, offered), dead_tools([]))
    text = run(agent, GOAL)["messages"][-1].text
    assert text.startswith("[Unverified")
    assert text.endswith("Spain.")


def test_repeating_a_call_that_works_ends_as_partly_backed(run):
    model, agent = guarded(lambda n, offered: [("wiki", {"query": "cup"})] if offered else "Spain.", [wiki])
    assert run(agent, GOAL)["messages"][-1].text.startswith("[Partial")
    assert len(model.offers) == 8


def test_healthy_work_is_left_alone(run):
    faces = iter([3, 3, 5, 3, 1, 5, 5, 3, 6, 1])

    @tool
    def roll() -> int:
        """Roll a die."""
        return next(faces)

    steps = [[("roll", {})]] * 10 + [[("wiki", {"query": f"final {year}"})] for year in range(15)] + ["Done."]
    model, agent = guarded(lambda n, _: steps[n], [roll, wiki])
    assert run(agent, GOAL)["messages"][-1].text == "Done."
    assert next(faces, None) is None
    assert all(prompt[0].type == "human" for prompt in model.prompts)


def test_counts_are_plain_json_and_start_afresh_each_turn(run):
    model, agent = guarded(never_gives_up, dead_tools([]), checkpointer=InMemorySaver())
    run(agent, GOAL, THREAD)
    kept = agent.get_state(THREAD).values["loop_guard"]
    assert json.loads(json.dumps(kept)) == kept
    assert kept["counts"]["withdrawn"]
    first = len(model.offers)
    run(agent, GOAL, THREAD)
    assert model.offers[first : first + 3] == [["search", "browse"]] * 3


def test_interrupts_and_commands_pass_through_and_the_counts_outlive_the_pause(run):
    @tool
    def ask(runtime: ToolRuntime) -> Command:
        """Ask the person."""
        reply = ToolMessage(interrupt("Which year?"), tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [reply]})

    steps = [*([("search", {"query": f"q{n}"})] for n in range(3)), [("ask", {})], "Spain."]
    model, agent = guarded(lambda n, _: steps[n], [*dead_tools([]), ask], checkpointer=InMemorySaver())
    assert run(agent, GOAL, THREAD)["__interrupt__"][0].value == "Which year?"
    messages = run(agent, Command(resume="2010"), THREAD)["messages"]
    assert [message.text for message in messages[-2:]] == ["2010", "Spain."]
    assert "search" not in model.offers[-1]


def test_a_structured_response_survives_the_write_up(run):
    class Winner(BaseModel):
        name: str

    def script(n, offered):
        return [("Winner", {"name": "Spain"})] if offered == ["Winner"] else never_gives_up(n, offered)

    _, agent = guarded(script, dead_tools([]), response_format=ToolStrategy(Winner))
    result = run(agent, GOAL)
    assert result["structured_response"] == Winner(name="Spain")
    assert result["messages"][-1].text.startswith("[Unverified")


def test_a_key_in_an_exceptions_url_stays_out_of_the_messages(run):
    @tool
    def search(query: str) -> str:
        """Search the web."""
        raise ConnectionError("for url 'https://a.test/?q=cup&api_key=hunter2'")

    _, agent = guarded(lambda n, offered: "Sorry." if n else never_gives_up(n, offered), [search])
    text = run(agent, GOAL)["messages"][-2].text
    assert "ConnectionError" in text
    assert "hunter2" not in text
