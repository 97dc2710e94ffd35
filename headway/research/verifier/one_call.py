"""One call of the verifier, on an answer's claims or a table's cells: its size, reply and log line."""

from collections.abc import Mapping, Sequence

from headway.caveats import Caveat
from headway.checkpoints.journal_events import ClaimsVerified
from headway.evidence import Evidence
from headway.models.client import Model, ModelResult, UsageLimits
from headway.models.tokens import CHARS_PER_TOKEN
from headway.research.node_context import NodeContext
from headway.research.verifier.groups import Group, GroupSize
from headway.research.verifier.request import VerifierRequest
from headway.verdicts import FAILED, StoredVerdict

MOST_CLAIMS = 40
REPLY_TOKENS_PER_CLAIM = 80


def group_size(verifier: Model, ctx: NodeContext) -> GroupSize:
    claims = max(1, min(MOST_CLAIMS, verifier.reply_tokens // REPLY_TOKENS_PER_CLAIM))
    return GroupSize(claims, min(ctx.settings.evidence_chars, verifier.prompt_tokens * CHARS_PER_TOKEN))


async def ask_verifier(
    group: Group,
    evidence: Evidence,
    limits: UsageLimits,
    ctx: NodeContext,
    *,
    goal: str = "",
    caveats: Sequence[Caveat] = (),
    coverage: Mapping[str, str] | None = None,
    fingerprint: str = "",
) -> ModelResult[ClaimsVerified]:
    """The result has neither a value nor a failure if the reply skips the control claim."""
    verifier = ctx.resources.verifier
    assert verifier
    request = VerifierRequest(
        group, evidence, goal=goal, caveats=caveats, coverage=coverage or {}, small=verifier.is_small
    )
    result = await verifier.ask(request, request.reply_type, limits, ctx.notify)
    verified = request.read(result.value, fingerprint) if result.value else None
    return ModelResult(verified, result.failure, result.usage)


def summary(judged: str, verdicts: Mapping[str, StoredVerdict]) -> str:
    """`judged` counts what was judged, as in "3 claims"."""
    failed = sum(each["verdict"] in FAILED for each in verdicts.values())
    return f"The verifier judged {judged}, and rejected {failed or 'none'}."
