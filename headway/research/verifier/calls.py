"""Makes the verifier's calls, in parallel and inside the budget. Each reply is stored as it arrives."""

import asyncio
import zlib
from collections.abc import Callable
from dataclasses import replace

from headway.answers.claims import JudgedClaim
from headway.answers.judging import Judgement
from headway.background import in_thread
from headway.checkpoints.journal_events import ClaimsVerified, JournalEvent, VerificationFailed
from headway.models.client import Model, ModelResult
from headway.research import budget
from headway.research.coverage import shares_read, shares_shown
from headway.research.node_context import NodeContext
from headway.research.run_caveats import run_caveats
from headway.research.verifier.groups import Group, GroupSize, make_groups
from headway.research.verifier.one_call import ask_verifier, group_size, summary
from headway.state import Halt

AT_ONCE = 8
MOST_PASSES = 3  # A later one takes the claims that were skipped, or whose group was too large.
SKIPPED = "The verifier skipped some claims."
NO_VERIFIER = "No model is configured, so only the vetoes of code were applied."
NOT_TRUSTED = (
    "The verifier ({}) did not reject a control claim that is known to be false, so none of its verdicts "
    "count. Resume with a stronger --verify-model."
)


def verify_claims(
    ctx: NodeContext, judge: Callable[[], Judgement], goal: str
) -> tuple[Judgement, Halt | None]:
    """Get a verdict on each claim that lacks one. Return the judgement, and why some claims still do."""
    judgement, verifier = judge(), ctx.resources.verifier
    if not ctx.settings.verify or not (verifier or judgement.pending):
        return judgement, None
    if verifier is None:
        return judgement, Halt(kind="no_model", reason=NO_VERIFIER, verifying=True)
    size = group_size(verifier, ctx)
    if not _waiting(judgement, size, ctx):
        return judgement, None
    halt = Halt(kind="model_failed", reason=SKIPPED)
    for _ in range(MOST_PASSES):
        if ctx.journal.verifier_failed_control or not (waiting := _waiting(judgement, size, ctx)):
            break
        if budget.calls_left(ctx) < 1:
            halt = budget.out_of("max_calls", ctx)
            break
        groups = make_groups(judgement, waiting, size)[: budget.calls_left(ctx)]
        ctx.announce(f"Verifying with {verifier.name}")
        events = ctx.join(ctx.handle.wait(_ask_all(groups, judgement, ctx, verifier, goal)))
        judgement = judge()
        failures = [event for event in events if isinstance(event, VerificationFailed)]
        if not _waiting(judgement, size, ctx):
            return judgement, None
        if failures:
            halt, size = failures[0].halt, size.halved()
        is_worth_retrying = all(each.too_large for each in failures) and (
            failures or len(judgement.pending) < len(waiting)
        )
        if not is_worth_retrying:
            break
    if ctx.journal.verifier_failed_control:
        halt = Halt(kind="model_failed", reason=NOT_TRUSTED.format(verifier.name))
    return judgement, halt | {"verifying": True}


def _waiting(judgement: Judgement, size: GroupSize, ctx: NodeContext) -> list[JudgedClaim]:
    """A repair that only removes claims leaves none pending, but may leave the goal unanswered."""
    reviewed = [event.whole for event in ctx.journal.verifications if event.whole]
    if judgement.pending or not reviewed or judgement.fingerprint in reviewed or not size.can_show(judgement):
        return judgement.pending
    return [each for each in judgement.claims if each.key][:1]


async def _ask_all(
    groups: list[Group], judgement: Judgement, ctx: NodeContext, verifier: Model, goal: str
) -> list[str]:
    """Return the journal keys of the results. One that was stored before a crash is not asked for again."""
    slots = asyncio.Semaphore(1 if verifier.is_local else AT_ONCE)
    caveats, start = run_caveats(ctx), ctx.head

    async def ask(index: int, group: Group) -> str:
        checksum = zlib.crc32(repr([claim.key for claim in group.claims]).encode())
        key = f"{start}-{index:03}-{checksum:08x}"
        async with slots:
            if not await in_thread(ctx.run_store.event, key):
                result = await ask_verifier(
                    group,
                    judgement.evidence,
                    budget.for_verifying(ctx, len(groups)),
                    ctx,
                    goal=goal,
                    caveats=caveats,
                    coverage=_coverage(group, judgement, ctx),
                    fingerprint=judgement.fingerprint,
                )
                event = _event(result, group, judgement, ctx, verifier)
                await in_thread(ctx.run_store.add, replace(event, key=key))
                ctx.emit_step(event)
        return key

    return await asyncio.gather(*(ask(index, group) for index, group in enumerate(groups)))


def _event(
    result: ModelResult[ClaimsVerified], group: Group, judgement: Judgement, ctx: NodeContext, verifier: Model
) -> JournalEvent:
    if result.failure:
        halt = budget.halt_for(result.failure, ctx)
        halt |= {"reason": f"The claims could not be verified. {halt['reason']}"}
        step = ctx.step("verify", halt["reason"], result.usage)
        return VerificationFailed(step=step, halt=halt, too_large=result.failure.kind in ("overflow", "cut"))
    if (event := result.value) is None:
        step = ctx.step("verify", SKIPPED, result.usage)
        return VerificationFailed(step=step, halt=Halt(kind="model_failed", reason=SKIPPED), too_large=True)
    shown = {} if judgement.is_models else _whole(group, judgement)
    return replace(event, step=ctx.step("verify", _summary(event, verifier), result.usage), shown=shown)


def _summary(event: ClaimsVerified, verifier: Model) -> str:
    if not event.passed_control:
        return NOT_TRUSTED.format(verifier.name)
    count = len(event.verdicts)
    return summary(f"{count} claim{'s' * (count != 1)}", event.verdicts)


def _coverage(group: Group, judgement: Judgement, ctx: NodeContext) -> dict[str, str]:
    """Say of each source whether the verifier sees all of it, and otherwise how much the writer saw."""
    here = shares_shown(ctx.journal, _whole(group, judgement))
    read = shares_read(ctx.journal, ctx.journal.shown)
    return {
        url: "all of it is here"
        if share == 1
        else "excerpts" + (f"; the writer read {read[url]:.1%} of it" if judgement.is_models else "")
        for url, share in here.items()
    }


def _whole(group: Group, judgement: Judgement) -> dict[str, int]:
    return {id_: len(judgement.evidence[id_].text) for id_ in group.passages}
