"""Has the verifier judge one group of a table's cells, in one call."""

from dataclasses import replace

from headway.answers.claims import Claim, ClaimVerdict, JudgedClaim
from headway.answers.markdown.citation_markers import CitationMarkers
from headway.assembly import CellClaim
from headway.checkpoints.journal_events import CellsVerified
from headway.evidence import Span
from headway.research import budget
from headway.research.for_each.extraction import ITEM_FAILURES
from headway.research.node_context import NodeContext
from headway.research.verifier.groups import Group
from headway.research.verifier.one_call import ask_verifier, summary
from headway.state import WaveJob
from headway.verdicts import StoredVerdict


def verify_group(job: WaveJob, ctx: NodeContext) -> CellsVerified:
    cells: list[CellClaim] = job["work"]
    verifier, evidence = ctx.resources.verifier, ctx.journal.evidence
    event = CellsVerified(table=job["table"], cells=[cell["key"] for cell in cells])
    cells = [cell for cell in cells if all(id in evidence for id in cell["cited"])]
    if not (verifier and cells):  # The run was resumed with other settings, or with changed files.
        return replace(event, step=ctx.step("verify_cells", "No cell was verified."))
    claims = [
        JudgedClaim(
            Claim("", "", c["text"], CitationMarkers()), "row", ClaimVerdict(), c["key"], (*c["cited"],)
        )
        for c in cells
    ]
    group = Group(claims, claims, dict.fromkeys(id for cell in cells for id in cell["cited"]))
    limits = budget.for_research(ctx).shared_by(job["share"])
    result = ctx.handle.wait(ask_verifier(group, evidence, limits, ctx))
    if failure := result.failure:
        halt = None if failure.kind in ITEM_FAILURES else budget.halt_for(failure, ctx)
        return replace(event, step=ctx.step("verify_cells", failure.message, result.usage), halt=halt)
    reply = result.value
    given = reply.verdicts if reply else {}
    verdicts = {
        cell["key"]: _on_own_passages(given[cell["key"]], cell)
        for cell in cells
        if cell["key"] in given and given[cell["key"]]["verdict"] != "no_claim"  # Any value is a claim.
    }
    text = summary(f"{len(verdicts)} of {len(cells)} cells", verdicts)
    if reply and not reply.passed_control:
        text = "The verifier accepted a control claim that is known to be false, so this call does not count."
    step = ctx.step("verify_cells", text, result.usage)
    return replace(event, step=step, verdicts=verdicts, passed_control=not reply or reply.passed_control)


def _on_own_passages(verdict: StoredVerdict, cell: CellClaim) -> StoredVerdict:
    """A group shows the passages of many items, and only those that a cell cites can back it."""
    spans = [span for span in verdict["spans"] if Span.parse(span).id in cell["cited"]]
    if verdict["verdict"] == "supported" and not spans:
        return StoredVerdict(verdict="unsupported", spans=[], reason="Its own passages do not state this.")
    return verdict | {"spans": spans}
