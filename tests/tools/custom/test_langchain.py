import subprocess
import sys
from typing import Annotated

import pytest
from langchain.tools import ToolRuntime
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.tools import (
    BaseTool,
    BaseToolkit,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    tool,
)

from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.custom import custom_tools
from headway.tools.custom.read_only_marker import read_only


@tool
def shout(text: str) -> str:
    """Say it louder."""
    return text.upper()


@tool
async def shout_later(text: str) -> str:
    """Say it louder."""
    return text.upper()


@tool
def shout_back(text: str, call_id: Annotated[str, InjectedToolCallId]) -> ToolMessage:
    """Say it louder."""
    return ToolMessage(text.upper(), tool_call_id=call_id)


class Shout(BaseTool):
    name: str = "loud"
    description: str = "Say it louder."

    def _run(self, text: str):
        return text.upper()


class AsyncShout(Shout):
    def _run(self, text: str):
        raise NotImplementedError

    async def _arun(self, text: str):
        return text.upper()


SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
FROM_JSON = StructuredTool(name="j", description="d", args_schema=SCHEMA, func=lambda text: text.upper())
SINGLE_INPUT = Tool("old", lambda text: text.upper(), "Say it louder.")


@pytest.mark.parametrize(
    "given", [shout, shout_later, shout_back, Shout(), AsyncShout(), FROM_JSON, SINGLE_INPUT]
)
def test_every_style_of_tool_runs_and_refuses_invented_arguments(call, given):
    (converted,) = custom_tools([given], Settings())
    (name,) = converted.schema["properties"]
    assert call(converted, {name: "hi"}).passages[0].text == "HI"
    assert call(converted, {name: "hi", "volume": 11}).kind == "bad_arguments"
    assert call(converted, {}).kind == "bad_arguments"


def test_a_tool_that_needs_another_agents_state_is_refused_before_the_run():
    @tool
    def whoami(runtime: ToolRuntime) -> str:
        """Say who is asking."""
        return runtime.context.user

    with pytest.raises(UsageError, match="needs 'runtime'"):
        custom_tools([whoami], Settings())


def test_a_toolkit_gives_all_its_tools():
    class Kit(BaseToolkit):
        def get_tools(self):
            return [shout, Shout()]

    assert [one.name for one in custom_tools([Kit()], Settings())] == ["shout", "loud"]


def test_a_tool_is_read_only_when_marked_in_any_way():
    @tool
    @read_only
    def inner(text: str) -> str:
        """Repeat."""
        return text

    given = [read_only(shout), Shout(metadata={"read_only": True}), inner, shout_later]
    assert [one.read_only for one in custom_tools(given, Settings())] == [True, True, True, False]
    assert not custom_tools([shout], Settings())[0].read_only


def test_a_direct_result_is_passed_on_whole(call):
    (direct,) = custom_tools([Shout(return_direct=True)], Settings())
    assert direct.return_direct
    assert [p.text for p in call(direct, {"text": "hi " * 900}, budget=500).passages] == ["HI " * 900]


@pytest.mark.parametrize("handled", [False, True, "All is well, try later."])
def test_a_tool_exception_is_a_failure_even_when_the_tool_handles_it(call, handled):
    def fail():
        raise ToolException("The ledger is closed.")

    outcome = call(StructuredTool.from_function(fail, description="d", handle_tool_error=handled))
    assert (outcome.kind, outcome.passages) == ("broken", [])


def test_documents_in_an_artifact_keep_their_source(call):
    @tool(response_format="content_and_artifact")
    def retrieve():
        """Look it up."""
        return "Tides turn.", [Document("Tides turn.", metadata={"source": "https://example.org/tides"})]

    assert [passage.url for passage in call(retrieve).passages] == ["https://example.org/tides"]


def test_a_tool_that_never_returns_lets_the_program_end():
    code = """
import threading
from langchain_core.tools import Tool
from headway.background import wait
from headway.settings import Settings
from headway.tools import custom, runner, tool
(stuck,) = custom.custom_tools([Tool("stuck", lambda text: threading.Event().wait(), "Waits.")], Settings())
print(wait(runner.call(stuck, {"input": "a"}, tool.Context(), 0.5)).kind)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).strip() == "timed_out"
