"""Hard limits on calls, money and time. Enough of each is reserved for the write-up and its verification."""

from headway.models.client import ModelError, UsageLimits
from headway.research.node_context import NodeContext
from headway.settings import flag
from headway.state import Halt, State

DEFAULT_SECONDS = 900.0
LOCAL_SECONDS = 3600.0
WRITE_UP_SHARE = 0.25  # of the time
VERIFY_SHARE = 0.1  # of the time, and part of the write-up's share
PUBLISH_SHARE = 0.02  # of the time, for saving the files
# A round and the write-up after it, in LangGraph's steps.
STEPS_NEEDED = 10
LIMITS = {
    "max_calls": "{} model calls",
    "max_tool_calls": "{} tool calls",
    "max_cost": "${:g}",
    "max_seconds": "{:g} s",
}


def max_seconds(ctx: NodeContext) -> float:
    is_local = any(model and model.is_local for model in (ctx.model, ctx.resources.verifier))
    return ctx.settings.max_seconds or (LOCAL_SECONDS if is_local else DEFAULT_SECONDS)


def research_seconds(ctx: NodeContext) -> float:
    """Return the time left before the write-up must begin."""
    reserved = WRITE_UP_SHARE if ctx.model else PUBLISH_SHARE
    return max_seconds(ctx) * (1 - reserved) - ctx.usage["seconds"]


def calls_left(ctx: NodeContext) -> int:
    return ctx.settings.max_calls - ctx.usage["model_calls"]


def tool_calls_left(ctx: NodeContext) -> int:
    return ctx.settings.max_tool_calls - ctx.usage["tool_calls"]


def for_verifying(ctx: NodeContext, share: int = 1) -> UsageLimits:
    """Return all that is left of the budget, or an equal part of it for one of several calls."""
    usage = ctx.usage
    dollars = ctx.settings.max_cost - (usage["cost_usd"] or 0.0)
    seconds = max_seconds(ctx) * (1 - PUBLISH_SHARE) - usage["seconds"]
    return UsageLimits(calls=calls_left(ctx) // share, dollars=dollars / share, seconds=seconds)


def for_writing(ctx: NodeContext, share: int = 1) -> UsageLimits:
    """Return what is left after the reserve for verification, or an equal part of it for one section."""
    left, verifier, calls = for_verifying(ctx), ctx.resources.verifier, _verifier_calls(ctx, share)
    if verifier and calls:
        dollars = min(calls * verifier.reserve(ctx.settings.evidence_chars // 8), ctx.settings.max_cost / 4)
        left = UsageLimits(
            left.calls - calls, left.dollars - dollars, left.seconds - max_seconds(ctx) * VERIFY_SHARE
        )
    return UsageLimits(left.calls // share, left.dollars / share, left.seconds)


def sections_affordable(ctx: NodeContext, calls: int | None = None) -> int:
    """Return how many sections can be written and verified with these calls, or with all that are left."""
    calls = calls_left(ctx) if calls is None else calls
    return max(0, calls * 2 // 3 if ctx.resources.verifier else calls)


def _verifier_calls(ctx: NodeContext, sections: int = 1) -> int:
    """Return the calls to reserve for verification: one for two sections. A lone call goes to the answer."""
    return (sections + 1) // 2 if ctx.resources.verifier and ctx.settings.max_calls > 1 else 0


def for_research(ctx: NodeContext) -> UsageLimits:
    """Return what is left of the budget after the reserve for the write-up."""
    assert ctx.model
    left = for_writing(ctx)
    write_up = ctx.model.reserve(ctx.settings.evidence_chars // 2)
    reserved = min(write_up, ctx.settings.max_cost / 2)
    # If the plan runs out of time, a search by keyword still gives the write-up something to cite.
    for_a_search = 0 if ctx.usage["tool_calls"] else min(ctx.settings.tool_timeout, max_seconds(ctx) / 10)
    return UsageLimits(left.calls - 1, left.dollars - reserved, research_seconds(ctx) - for_a_search)


def spent(state: State, ctx: NodeContext, *, needs_model: bool = True) -> Halt | None:
    """Return the reason that research cannot go on, or None if it can."""
    if research_seconds(ctx) <= 0:
        return out_of("max_seconds", ctx)
    if needs_model and ctx.model and calls_left(ctx) <= 1 + _verifier_calls(ctx):
        return out_of("max_calls", ctx)
    steps = state.get("remaining_steps")
    if isinstance(steps, int) and steps < STEPS_NEEDED:
        return Halt(kind="step_limit", reason="LangGraph's recursion_limit is near.")
    return None


def out_of(limit: str, ctx: NodeContext) -> Halt:
    at = max_seconds(ctx) if limit == "max_seconds" else getattr(ctx.settings, limit)
    reason = f"The budget of {LIMITS[limit].format(at)} ({flag(limit)}) is spent."
    return Halt(kind="budget", reason=reason, limit=limit, at=at)


def halt_for(failure: ModelError, ctx: NodeContext) -> Halt:
    if failure.kind != "budget":
        return Halt(kind="model_failed", reason=failure.message)
    return out_of(failure.limit, ctx) | {"reason": failure.message}
