"""The state as LangGraph and Studio see it: Headway's own, with a chat for those who prefer one."""

from typing import Annotated

from langchain_core.messages import AnyMessage
from langgraph.graph import add_messages
from langgraph.managed import RemainingSteps
from typing_extensions import TypedDict

from headway.state import State


class Input(TypedDict, total=False):
    """Either is enough."""

    goal: str
    messages: Annotated[list[AnyMessage], add_messages]


class GraphState(State, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    last_message: str  # the id of the latest chat message that was taken as a goal
    chatting: bool
    remaining_steps: RemainingSteps
