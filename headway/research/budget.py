"""Hard limits on calls, money and time, with the write-up always kept in reserve."""

from headway.models.client import Allowance, Failure
from headway.research.node_context import Turn
from headway.settings import flag
from headway.state import Halt, State

DEFAULT_SECONDS = 900.0
LOCAL_SECONDS = 3600.0
WRITE_UP_SHARE = 0.25  # of the time, and at most of the money
PUBLISH_SHARE = 0.02
# A round and the write-up after it, in LangGraph's steps.
STEPS_NEEDED = 9
LIMITS = {
    "max_calls": "{} model calls",
    "max_tool_calls": "{} tool calls",
    "max_cost": "${:g}",
    "max_seconds": "{:g} s",
}


def max_seconds(turn: Turn) -> float:
    model = turn.session.model
    return turn.settings.max_seconds or (LOCAL_SECONDS if model and model.is_local else DEFAULT_SECONDS)


def research_seconds(turn: Turn) -> float:
    """The time left before the write-up must begin."""
    reserved = WRITE_UP_SHARE if turn.session.model else PUBLISH_SHARE
    return max_seconds(turn) * (1 - reserved) - turn.usage["seconds"]


def calls_left(turn: Turn) -> int:
    return turn.settings.max_calls - turn.usage["model_calls"]


def tool_calls_left(turn: Turn) -> int:
    return turn.settings.max_tool_calls - turn.usage["tool_calls"]


def for_writing(turn: Turn, share: int = 1) -> Allowance:
    """All that is left, or an equal part of it for one of several branches."""
    usage = turn.usage
    dollars = turn.settings.max_cost - (usage["cost_usd"] or 0.0)
    seconds = max_seconds(turn) * (1 - PUBLISH_SHARE) - usage["seconds"]
    return Allowance(calls=calls_left(turn) // share, dollars=dollars / share, seconds=seconds)


def for_research(turn: Turn) -> Allowance:
    assert turn.session.model
    left = for_writing(turn)
    write_up = turn.session.model.reserve(turn.settings.evidence_chars // 2)
    reserved = min(write_up, turn.settings.max_cost / 2)
    # If the plan runs out of time, a search by keyword still gives the write-up something to cite.
    for_a_search = 0 if turn.usage["tool_calls"] else min(turn.settings.tool_timeout, max_seconds(turn) / 10)
    return Allowance(left.calls - 1, left.dollars - reserved, research_seconds(turn) - for_a_search)


def spent(state: State, turn: Turn, *, needs_model: bool = True) -> Halt | None:
    """Why research cannot go on, if it cannot."""
    if research_seconds(turn) <= 0:
        return out_of("max_seconds", turn)
    if needs_model and turn.session.model and calls_left(turn) <= 1:
        return out_of("max_calls", turn)
    steps = state.get("remaining_steps")
    if isinstance(steps, int) and steps < STEPS_NEEDED:
        return Halt(kind="step_limit", reason="LangGraph's recursion_limit is near.")
    return None


def out_of(limit: str, turn: Turn) -> Halt:
    at = max_seconds(turn) if limit == "max_seconds" else getattr(turn.settings, limit)
    reason = f"The budget of {LIMITS[limit].format(at)} ({flag(limit)}) is spent."
    return Halt(kind="budget", reason=reason, limit=limit, at=at)


def halt_for(failure: Failure, turn: Turn) -> Halt:
    if failure.kind != "budget":
        return Halt(kind="model_failed", reason=failure.message)
    return out_of(failure.limit, turn) | {"reason": failure.message}
