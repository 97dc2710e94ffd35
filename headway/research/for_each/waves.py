"""Chooses the next wave of branches for a table, or decides that the work on it ends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from headway.assembly import CellClaim, Reading
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import FilesChanged, Resumed, TableAssembled, ToolCalled
from headway.evidence import text_size
from headway.models.client import Model, UsageLimits
from headway.models.tokens import CHARS_PER_TOKEN
from headway.research import budget
from headway.research.for_each.sources import needs_tool_call
from headway.research.for_each.worklist import Value, Worklist
from headway.research.node_context import NodeContext
from headway.state import Halt, State

if TYPE_CHECKING:
    from headway.research.verifier.groups import GroupSize

FIRST_WAVE = 4
LARGEST_WAVE = 64
SMALL_MODEL_WAVE = 2  # A model on this machine answers one request at a time.
FAILURES_TO_STOP = 8
CALLS_PER_BRANCH = 2  # so that a malformed reply can be asked for again
CELL_CHARS = 1000  # about the size of the passages that one cell cites


@dataclass(frozen=True)
class NextStep:
    """With neither readings nor groups, the table is closed."""

    readings: list[Reading] = field(default_factory=list)
    groups: list[list[CellClaim]] = field(default_factory=list)  # of cells to verify
    stopped: str = ""  # why the rest of the table is given up
    halt: Halt | None = None  # set if the research ends too


def open_tables(journal: Journal) -> list[ToolCalled]:
    """The calls whose tables are not closed. A resume or a changed file opens them all again."""
    calls: dict[str, ToolCalled] = {}
    closed: set[str] = set()
    for event in journal.events:
        if isinstance(event, ToolCalled) and event.plan:
            calls[event.plan["name"]] = event
            closed.discard(event.plan["name"])
        elif isinstance(event, TableAssembled):
            closed.add(event.table["name"])
        elif isinstance(event, Resumed | FilesChanged):
            closed.clear()
    return [call for name, call in calls.items() if name not in closed]


def declare(work: Worklist, ctx: NodeContext) -> None:
    """Tell the budget what the table needs: at first for its items, and then for the parts that they have."""
    plan, items = work.plan, len(work.plan["items"])
    first = [reading for reading in work.to_read if not reading["earlier"]]
    fetches = items if plan["kind"] == "rows" else sum(needs_tool_call(plan, each) for each in first)
    # Any item may need a second reading or a retry, and a share of a call of the verifier.
    calls = math.ceil(items * (2 + len(plan["fields"]) / 8))
    what = f"the {items:,} items of table {plan['name']}"
    budget.declare(ctx, what, calls=calls, tool_calls=fetches, input_chars=items * plan["chars"])
    parts = sum(max((each.parts for each in readings), default=1) - 1 for readings in work.readings.values())
    prefix = f"further parts of table {plan['name']}"
    declared = sum(each.calls for each in ctx.journal.declared if prefix in each.what)
    if (more := 2 * parts - declared) > 0:
        what = f"{more // 2:,} {prefix} ({parts:,} in all)"
        budget.declare(ctx, what, calls=more, input_chars=more // 2 * plan["chars"])


def next_step(work: Worklist, state: State, ctx: NodeContext) -> NextStep:
    groups = _groups(work.to_verify, ctx)
    readings = work.to_read or ([] if groups else work.to_retry)
    # Those that were broken off get a small wave of their own, and so a larger share of the budget.
    halted = [each for each in readings if work.halted[each["item"], each["kind"], each["part"]]]
    readings = halted[:FIRST_WAVE] or readings
    end = (_ending(work, state, ctx) or NextStep()) if readings else NextStep()
    if readings and not end.stopped:
        count, limit = _affordable(work, readings, len(groups), ctx)
        if count:
            return NextStep(readings=_chosen(work, readings, count))
        end = _halted(budget.out_of(limit, ctx))
    halts = [each.halt for each in work.verifications[-2:] if each.halt]
    failed = halts[-1] if len(halts) == 2 else None
    if failed and failed["kind"] == "model_failed":  # The writer may be another model, which still works.
        failed = Halt(kind="stuck", reason=f"The cells could not be verified. {failed['reason']}")
    if groups and not failed and not (failed := budget.spent(state, ctx)):
        assert ctx.resources.verifier
        count, limit = _calls_within(budget.for_research(ctx), ctx.resources.verifier, _group_size(ctx).chars)
        if count:
            return NextStep(groups=groups[: min(count, _wave_size(ctx.resources.verifier))])
        failed = budget.out_of(limit, ctx)
    return end if end.halt or not failed else replace(end, halt=failed)


def reading_limits(ctx: NodeContext, share: int) -> UsageLimits:
    """One branch's part of the budget. Time is kept back for verifying what has been read."""
    limits = budget.for_research(ctx).shared_by(share)
    kept = budget.max_seconds(ctx) * budget.VERIFY_SHARE if ctx.resources.verifier else 0
    return replace(limits, seconds=limits.seconds - kept)


def _halted(halt: Halt) -> NextStep:
    return NextStep(stopped=halt["reason"], halt=halt)


def _ending(work: Worklist, state: State, ctx: NodeContext) -> NextStep | None:
    """Stop for the budget, for an outage of the model, or when every item so far has failed alike."""
    if ctx.model is None:
        return _halted(Halt(kind="no_model", reason="No model is configured."))
    if halt := budget.spent(state, ctx):
        return _halted(halt)
    if reading_limits(ctx, 1).seconds <= 0:
        return _halted(budget.out_of("max_seconds", ctx))
    for each in work.latest:  # One that ran out of its share has had a larger one since.
        if each.halt and each.halt["kind"] == "budget" and work.halted[each.item, each.kind, each.part] > 1:
            return _halted(each.halt)
    halts = [each.halt for each in work.latest[-FAILURES_TO_STOP:] if each.halt]
    if sum(halt["kind"] != "budget" for halt in halts) == FAILURES_TO_STOP:
        return _halted(halts[-1])
    # A file that cannot be opened costs nothing, and says nothing of the others.
    paid = [
        e for e in work.latest if e.step and (e.step["usage"]["tool_calls"] or e.failure in (None, "broken"))
    ]
    if len(paid) >= FAILURES_TO_STOP and all(e.failure and e.failure == paid[0].failure for e in paid):
        return NextStep(stopped=f"The guard stopped it: the first {len(paid)} all failed. {paid[-1].problem}")
    return None


def _affordable(
    work: Worklist, readings: Sequence[Reading], groups: int, ctx: NodeContext
) -> tuple[int, str]:
    """How many readings the next wave may have, and the limit that allows no more."""
    model, verifier, left = ctx.model, ctx.resources.verifier, budget.for_research(ctx)
    assert model
    if verifier:  # What has been read must still be verified, and so must what the wave finds.
        chars = max(_group_size(ctx).chars * groups, CELL_CHARS * len(work.plan["fields"]))
        tokens = chars // budget.CHARS_PER_TOKEN + verifier.write_up_tokens
        dollars = verifier.reserve(chars // budget.CHARS_PER_TOKEN)
        left = UsageLimits(
            left.calls - groups - 1, left.dollars - dollars, left.seconds, left.tokens - tokens
        )
    count, limit = _calls_within(left, model, work.plan["chars"])
    if any(needs_tool_call(work.plan, each) for each in readings) and budget.tool_calls_left(ctx) < count:
        free = [needs_tool_call(work.plan, each) for each in readings].index(True)
        count, limit = min(count, max(free, budget.tool_calls_left(ctx))), "max_tool_calls"
    succeeded = sum(not (each.failure or each.halt) for each in work.latest)
    return min(count, len(readings), max(FIRST_WAVE, 4 * succeeded), _wave_size(model)), limit


def _calls_within(left: UsageLimits, model: Model, chars: int) -> tuple[int, str]:
    """How many branches with a prompt of this size can share these limits, and the tightest limit."""
    prompt_tokens = chars // CHARS_PER_TOKEN
    dollars = model.reserve(prompt_tokens)
    counts = {
        "max_calls": max(left.calls // CALLS_PER_BRANCH, min(left.calls, 1)),
        "max_cost": left.dollars / dollars if dollars else math.inf,
        "max_tokens": left.tokens / (prompt_tokens + model.write_up_tokens),
    }
    limit = min(counts, key=counts.__getitem__)
    return max(0, int(counts[limit])), limit


def _wave_size(model: Model) -> int:
    return SMALL_MODEL_WAVE if model.is_small else LARGEST_WAVE


def _chosen(work: Worklist, readings: list[Reading], count: int) -> list[Reading]:
    """Take them in order. While all have failed, sample the rest, whose start may not be typical."""
    all_failed = work.latest and all(each.failure and not each.halt for each in work.latest)
    return (readings[:: -max(1, len(readings) // count)] if all_failed else readings)[:count]


def _group_size(ctx: NodeContext) -> "GroupSize":
    from headway.research.verifier.one_call import group_size  # This is slow to import.

    assert ctx.resources.verifier
    return group_size(ctx.resources.verifier, ctx)


def _groups(values: Sequence[Value], ctx: NodeContext) -> list[list[CellClaim]]:
    """Divide the cells among the verifier's calls."""
    if ctx.resources.verifier is None:
        return []
    size, groups = _group_size(ctx), list[list[CellClaim]]()
    shown: set[str] = set()
    room = 0
    for value in values:
        new = (each for id, each in zip(value.claim["cited"], value.passages, strict=True) if id not in shown)
        room -= text_size(new)
        if not groups or room < 0 or len(groups[-1]) >= size.claims:
            groups.append([])
            shown, room = set(), size.chars - text_size(value.passages)
        groups[-1].append(value.claim)
        shown.update(value.claim["cited"])
    return groups
