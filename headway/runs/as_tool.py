"""An agent as a LangChain tool, for another agent to call."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from headway.errors import HeadwayError
from headway.runs.run import Run

DESCRIPTION = (
    "Researches a question and returns a cited answer, headed by its status. "
    "Only the status 'complete' means that every check passed; pass on any other to the user."
)


class Arguments(BaseModel):
    goal: str = Field(description="The whole question, with all the context that it needs.")


def research_tool(
    name: str, description: str | None, run: Callable[[str], Run], arun: Callable[[str], Awaitable[Run]]
) -> BaseTool:
    def research(goal: str) -> tuple[str, dict[str, Any]]:
        try:
            return _result(run(goal))
        except HeadwayError as error:
            raise ToolException(str(error)) from error

    async def aresearch(goal: str) -> tuple[str, dict[str, Any]]:
        try:
            return _result(await arun(goal))
        except HeadwayError as error:
            raise ToolException(str(error)) from error

    return StructuredTool(
        name=name,
        description=description or DESCRIPTION,
        args_schema=Arguments,
        func=research,
        coroutine=aresearch,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def _result(run: Run) -> tuple[str, dict[str, Any]]:
    """Return the text for the calling model, and the whole run as the message's artifact."""
    body = f"{run.question['text']}\n{run.resume_command}" if run.question else run.answer
    return f"Status: {run.status}. {run.reason}\n\n{body}".strip(), run.to_json()
