"""LangChain middleware that adds the loop guard to any `create_agent` or deepagents agent."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp, is_invalid_resume
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command
from typing_extensions import TypedDict

from headway.guard.calls import Call, Seen
from headway.guard.counts import no_counts, refusal, withdraw, withdrawn_tools
from headway.guard.observations import observed
from headway.guard.rules import STEPWISE, judge
from headway.state import GuardCounts

REFUSED = "Not run, because the loop guard withdrew it:"
CHANGE = "Loop guard: {reason} Take a different approach, or answer with what you have."
WITHDRAWN = "Loop guard: these are withdrawn, and will be refused."
WRITE_UP = (
    "Loop guard: {reason} No more tools will be run. Give your final answer now. "
    "Say which parts come from tool results, which from your own memory, and what is missing."
)
NOT_BACKED = "[Unverified: not backed by any tool result. {reason}]"
PARTLY_BACKED = "[Partial: only partly backed by tool results. {reason}]"
NO_ANSWER = "The model gave no answer."
URL_SECRETS = re.compile(r"(?<=[?&])([\w-]*(?:key|token|secret|password|signature)=)[^&\s'\"]+", re.I)

ToolResult = ToolMessage | Command[Any]


class Guard(TypedDict):
    """What the middleware keeps in the agent's state, under `loop_guard`."""

    counts: GuardCounts
    state: str  # the state of the latest verdict
    reason: str
    since: str | None  # id of the message that began this turn
    judged: str | None  # id of the last message judged


class GuardState(AgentState[Any]):
    # Private, so that sub-agents neither inherit their parent's counts nor overwrite them.
    loop_guard: NotRequired[Annotated[Guard, PrivateStateAttr]]


class LoopGuardMiddleware(AgentMiddleware[GuardState, Any, Any]):
    """Withdraws failing tools and repeated calls, and ends a stuck run with a labelled answer."""

    state_schema = GuardState

    def before_agent(self, state: GuardState, runtime: Runtime[Any]) -> dict[str, Any]:
        return {"loop_guard": _initial_guard(state["messages"][-1].id if state["messages"] else None)}

    def before_model(self, state: GuardState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        guard = _guard(state)
        rounds = _rounds(state["messages"], guard["since"])
        if not rounds or rounds[-1][0] == guard["judged"]:
            return None
        seen = Seen()
        for _, calls in rounds[:-1]:
            for call in calls:
                seen.add(call)
        judged, calls = rounds[-1]
        counts, verdict = judge(guard["counts"], seen, calls, STEPWISE)
        counts = withdraw(counts, verdict)
        return {
            "loop_guard": Guard(
                counts=counts, state=verdict.state, reason=verdict.reason, since=guard["since"], judged=judged
            )
        }

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return _labelled_response(request, handler(_guarded_request(request)))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return _labelled_response(request, await handler(_guarded_request(request)))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        try:
            return _refusal_message(request) or handler(request)
        except Exception as error:
            if _is_control_flow(error):
                raise
            return _exception_message(request.tool_call, error)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        try:
            return _refusal_message(request) or await handler(request)
        except Exception as error:
            if _is_control_flow(error):
                raise
            return _exception_message(request.tool_call, error)


def _initial_guard(since: str | None) -> Guard:
    return Guard(counts=no_counts(), state="progress", reason="", since=since, judged=None)


def _guard(state: Mapping[str, Any]) -> Guard:
    """The guard's state. A thread that was paused before the middleware was added has none yet."""
    return state.get("loop_guard") or _initial_guard(None)


def _rounds(messages: Sequence[AnyMessage], since: str | None) -> list[tuple[str | None, list[Call]]]:
    """The answered tool calls of this turn, grouped under the id of the message that requested them."""
    start = next((n + 1 for n, message in enumerate(messages) if message.id == since), 0)
    rounds: list[tuple[str | None, list[Call]]] = []
    asked: dict[str | None, ToolCall] = {}
    for message in messages[start:]:
        if isinstance(message, AIMessage) and message.tool_calls:
            asked = {call["id"]: call for call in message.tool_calls}
            rounds.append((message.id, []))
        elif isinstance(message, ToolMessage) and message.tool_call_id in asked:
            rounds[-1][1].append(_call(asked[message.tool_call_id], message))
    return rounds


def _call(call: ToolCall, reply: ToolMessage) -> Call:
    failed = reply.status == "error"
    if failed and reply.text.startswith(REFUSED):
        return Call(call["name"], call["args"], "blocked", refused=True)
    # Images and files count as results too. Their block ids are left out, since those differ each time.
    others = [repr({**block, "id": None}) for block in reply.content_blocks if block["type"] != "text"]
    return observed(call["name"], call["args"], "\n".join([reply.text, *others]), failed)


def _available_tools(request: ModelRequest[Any]) -> list[BaseTool | dict[str, Any]]:
    dead = withdrawn_tools(_guard(request.state)["counts"])
    return [tool for tool in request.tools if _name(tool) not in dead]


def _name(tool: BaseTool | dict[str, Any]) -> object:
    return tool.get("function", tool).get("name") if isinstance(tool, dict) else tool.name


def _must_answer(request: ModelRequest[Any]) -> bool:
    guard = _guard(request.state)
    no_tool_left = bool(request.tools) and not _available_tools(request)
    return guard["state"] == "exhausted" or no_tool_left


def _guarded_request(request: ModelRequest[Any]) -> ModelRequest[Any]:
    """The request without withdrawn tools, and with a note that tells the model why."""
    guard = _guard(request.state)
    if _must_answer(request):
        return _with_system_note(request, WRITE_UP.format(**guard)).override(tools=[], tool_choice=None)
    if withdrawn := guard["counts"]["withdrawn"]:
        request = _with_system_note(request, "\n- ".join([WITHDRAWN, *withdrawn.values()]))
    if guard["state"] == "stuck":
        request = _with_system_note(request, CHANGE.format(**guard))
    if len(offered := _available_tools(request)) < len(request.tools):
        request = request.override(tools=offered, tool_choice=None)  # It may name a withdrawn tool.
    return request


def _with_system_note(request: ModelRequest[Any], note: str) -> ModelRequest[Any]:
    content = request.system_message.content if request.system_message else ""
    if isinstance(content, str):
        return request.override(system_message=SystemMessage(f"{content}\n\n{note}".lstrip()))
    return request.override(system_message=SystemMessage([*content, {"type": "text", "text": note}]))


def _labelled_response(request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
    """Add a warning to the final answer of a run whose tools failed. Return others unchanged."""
    guard = _guard(request.state)
    counts = guard["counts"]
    reply = next((message for message in response.result if isinstance(message, AIMessage)), AIMessage(""))
    structured = response.structured_response
    tools_failed = counts["warnings"] or (counts["barren"] and not counts["found"])
    answered = structured is not None or not (reply.tool_calls or reply.invalid_tool_calls)
    if not (_must_answer(request) or (tools_failed and answered)):
        return response
    label = (PARTLY_BACKED if counts["found"] else NOT_BACKED).format(**guard)
    text = reply.text.strip() or (NO_ANSWER if structured is None else str(structured))
    # The message is built anew, since providers also keep tool calls in content and in additional_kwargs.
    answer = AIMessage(
        f"{label}\n\n{text}",
        id=reply.id,
        name=reply.name,
        usage_metadata=reply.usage_metadata,
        response_metadata={
            **reply.response_metadata,
            "loop_guard": "partial" if counts["found"] else "unverified",
        },
    )
    return ModelResponse([answer], structured)


def _refusal_message(request: ToolCallRequest) -> ToolMessage | None:
    call = request.tool_call
    why = refusal(_guard(request.state)["counts"], call["name"], call["args"])
    return _error_message(call, f"{REFUSED} {why}") if why else None


def _is_control_flow(error: Exception) -> bool:
    return isinstance(error, GraphBubbleUp) or is_invalid_resume(error)


def _exception_message(call: ToolCall, error: Exception) -> ToolMessage:
    # HTTP clients quote the whole URL in their errors, including any API key in it.
    return _error_message(call, URL_SECRETS.sub(r"\1…", f"Error: {type(error).__name__}: {error}"))


def _error_message(call: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error")
