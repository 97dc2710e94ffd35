"""What is left of the limits. Enough of each is reserved for the write-up and its verification."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from headway.checkpoints.journal_events import WorkDeclared
from headway.models.client import ModelError, UsageLimits
from headway.research.limits import limits
from headway.research.node_context import NodeContext
from headway.settings import flag
from headway.state import Halt, Limits, State, tokens_used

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
    "max_tokens": "{:,} tokens",
}
SUB_RESEARCHER_CALLS = 8  # the most model calls that one makes
DELEGATED_SHARE = 0.6  # of what is left for research, which a round's sub-researchers divide
# For the estimate of declared work.
CHARS_PER_TOKEN = 4
TYPICAL_REPLY_TOKENS = 300


def declare(ctx: NodeContext, what: str, *, calls: int, tool_calls: int = 0, input_chars: int = 0) -> None:
    """Raise the unset limits by what a piece of work needs, and log its estimate if it will not fit.

    `what` names the work to the user, such as "34 items of T2", and counts once in a run. `input_chars` is
    the size of all its prompts together. Call this from a node and not from a parallel branch.
    """
    if any(work.what == what for work in ctx.journal.declared):
        return
    ctx.log(WorkDeclared(what=what, calls=calls, tool_calls=tool_calls))
    if ctx.model is None:
        return
    prompt_tokens = input_chars // CHARS_PER_TOKEN // max(calls, 1)
    tokens = calls * (prompt_tokens + TYPICAL_REPLY_TOKENS)
    dollars = calls * ctx.model.cost(prompt_tokens, TYPICAL_REPLY_TOKENS)
    left = for_writing(ctx)
    needed_and_left = {
        "max_calls": (calls, left.calls),
        "max_tool_calls": (tool_calls, tool_calls_left(ctx)),
        "max_cost": (dollars, left.dollars),
        "max_tokens": (tokens, left.tokens),
    }
    if short := [name for name, (needed, room) in needed_and_left.items() if needed > max(room, 0)]:
        estimate = [f"{calls:,} model calls", *([f"{tool_calls:,} tool calls"] if tool_calls else [])]
        estimate += [
            f"{tokens:,} tokens",
            *([f"${dollars:.{2 if dollars > 0.1 else 4}f}"] if dollars else []),
        ]
        ctx.log_step(
            "plan",
            f"The estimate for {what} is {', '.join(estimate)}. That is more than is left of "
            f"{' and '.join(_describe(name, ctx) for name in short)}. What fits is done now. "
            "To do the rest, resume the run with a higher limit.",
        )


def _limits(ctx: NodeContext) -> Limits:
    """Return the run's limits or, in a sub-researcher, its share of them as they are now set."""
    if not ctx.assignment:
        return limits(ctx)
    left, share = for_research(ctx.parent), DELEGATED_SHARE / ctx.assignment.researchers
    tool_calls = tool_calls_left(ctx.parent) - ctx.assignment.other_calls
    # With too few calls for that share, each may still have two: one to plan and one to conclude.
    calls = max(int(left.calls * share), min(2, left.calls // ctx.assignment.researchers), 0)
    return Limits(
        max_calls=min(calls, SUB_RESEARCHER_CALLS),
        max_tool_calls=max(int(tool_calls * share), min(1, tool_calls // ctx.assignment.researchers), 0),
        max_cost=max(left.dollars * share, 0.0),
        max_seconds=max(left.seconds * DELEGATED_SHARE, 0.0),
        max_tokens=None if left.tokens == math.inf else max(int(left.tokens * share), 1),
    )


def max_seconds(ctx: NodeContext) -> float:
    return _limits(ctx)["max_seconds"]


def research_seconds(ctx: NodeContext) -> float:
    """Return the time left before the write-up must begin."""
    reserved = WRITE_UP_SHARE if ctx.model else PUBLISH_SHARE
    return max_seconds(ctx) * (1 - reserved) - ctx.usage["seconds"]


def calls_left(ctx: NodeContext) -> int:
    return _limits(ctx)["max_calls"] - ctx.usage["model_calls"]


def tool_calls_left(ctx: NodeContext) -> int:
    return _limits(ctx)["max_tool_calls"] - ctx.usage["tool_calls"]


def for_verifying(ctx: NodeContext, share: int = 1) -> UsageLimits:
    """Return all that is left of the budget, or an equal part of it for one of several calls."""
    usage, most = ctx.usage, _limits(ctx)
    return UsageLimits(
        calls=calls_left(ctx),
        dollars=most["max_cost"] - (usage["cost_usd"] or 0.0),
        seconds=most["max_seconds"] * (1 - PUBLISH_SHARE) - usage["seconds"],
        tokens=(most["max_tokens"] or math.inf) - tokens_used(usage),
    ).shared_by(share)


def for_writing(ctx: NodeContext, share: int = 1) -> UsageLimits:
    """Return what is left after the reserve for verification, or an equal part of it for one section."""
    left, verifier, calls = for_verifying(ctx), ctx.resources.verifier, _verifier_calls(ctx, share)
    if verifier and calls:
        prompt_tokens = ctx.settings.evidence_chars // 8
        dollars, tokens = verifier.reserve(prompt_tokens), prompt_tokens + verifier.write_up_tokens
        left = _reserving(left, ctx, calls, calls * dollars, calls * tokens, most=1 / 4)
        left = replace(left, seconds=left.seconds - max_seconds(ctx) * VERIFY_SHARE)
    return left.shared_by(share)


def sections_affordable(ctx: NodeContext, calls: int | None = None) -> int:
    """Return how many sections can be written and verified with these calls, or with all that are left."""
    if ctx.assignment:
        return 0
    calls = calls_left(ctx) if calls is None else calls
    return max(0, calls * 2 // 3 if ctx.resources.verifier else calls)


def can_write(ctx: NodeContext, part: Collection[int], spare: int = 0) -> bool:
    """Tell whether these sections can be written and verified, with `spare` calls left over.

    The sections that are written already need verifying too, unless these are being repaired.
    """
    written = ctx.journal.sections.keys()
    return calls_left(ctx) - 1 - spare >= _verifier_calls(
        ctx, len(part) + len(written) * written.isdisjoint(part)
    )


def _verifier_calls(ctx: NodeContext, sections: int = 1) -> int:
    """Return the calls to reserve for verification: one for two sections. A lone call goes to the answer."""
    verifies = ctx.resources.verifier and not ctx.assignment
    return (sections + 1) // 2 if verifies and _limits(ctx)["max_calls"] > 1 else 0


def for_research(ctx: NodeContext) -> UsageLimits:
    """Return what is left of the budget after the reserve for the write-up."""
    assert ctx.model
    prompt_tokens = ctx.settings.evidence_chars // 2
    dollars, tokens = ctx.model.reserve(prompt_tokens), prompt_tokens + ctx.model.write_up_tokens
    left = _reserving(for_writing(ctx), ctx, 1, dollars, tokens, most=1 / 2)
    # If the plan runs out of time, a search by keyword still gives the write-up something to cite.
    for_a_search = 0 if ctx.usage["tool_calls"] else min(ctx.settings.tool_timeout, max_seconds(ctx) / 10)
    return replace(left, seconds=research_seconds(ctx) - for_a_search)


def _reserving(
    left: UsageLimits, ctx: NodeContext, calls: int, dollars: float, tokens: int, *, most: float
) -> UsageLimits:
    """Take a reserve from what is left. It is at most the share `most` of the run's dollars and tokens."""
    whole = _limits(ctx)
    return UsageLimits(
        left.calls - calls,
        left.dollars - min(dollars, whole["max_cost"] * most),
        left.seconds,
        left.tokens - min(tokens, (whole["max_tokens"] or math.inf) * most),
    )


def spent(state: State, ctx: NodeContext, *, needs_model: bool = True) -> Halt | None:
    """Return the reason that research cannot go on, or None if it can."""
    if research_seconds(ctx) <= 0:
        return out_of("max_seconds", ctx)
    if needs_model and ctx.model and calls_left(ctx) <= 1 + _verifier_calls(ctx):
        return out_of("max_calls", ctx)
    return out_of_steps(state, STEPS_NEEDED)


def out_of_steps(state: State, needed: int) -> Halt | None:
    """Return a halt if a caller's `recursion_limit` leaves fewer of LangGraph's steps than are needed."""
    steps = state.get("remaining_steps")
    if isinstance(steps, int) and steps < needed:
        return Halt(kind="step_limit", reason="LangGraph's recursion_limit is near.")
    return None


def out_of(limit: str, ctx: NodeContext) -> Halt:
    reason = f"The budget of {_describe(limit, ctx)} is spent."
    halt = Halt(kind="budget", reason=reason, limit=limit, at=_value(limit, ctx))
    if ctx.assignment and is_most_for_a_sub_researcher(halt):
        return halt | {"reason": f"A sub-researcher makes at most {SUB_RESEARCHER_CALLS} model calls."}
    if ctx.assignment:
        return halt | {"reason": f"Its share of {_describe(limit, ctx.parent)} is spent."}
    return halt


def is_most_for_a_sub_researcher(halt: Halt) -> bool:
    return (halt["limit"], halt["at"]) == ("max_calls", SUB_RESEARCHER_CALLS)


def _value(limit: str, ctx: NodeContext) -> Any:
    by_name: Mapping[str, Any] = _limits(ctx)
    return by_name[limit]


def _describe(limit: str, ctx: NodeContext) -> str:
    return f"{LIMITS[limit].format(_value(limit, ctx))} ({flag(limit)})"


def halt_for(failure: ModelError, ctx: NodeContext) -> Halt:
    if failure.kind != "budget":
        return Halt(kind="model_failed", reason=failure.message)
    return out_of(failure.limit, ctx) | {"reason": failure.message}
