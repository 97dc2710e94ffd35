"""The bounded views of the journal that the state holds for Studio, and edits made to them there."""

from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import FindingsEdited
from headway.research.node_context import NodeContext
from headway.state import EvidencePreview, State

FINDINGS = 6
FINDING_CHARS = 200
PASSAGES = 4
PASSAGE_CHARS = 100
TITLE_CHARS = 60
DRAFT_CHARS = 1500


def previews(journal: Journal) -> State:
    latest = list(journal.evidence.items())[-PASSAGES:]
    sections = [text for _, text in sorted(journal.sections.items())]
    draft = "\n\n".join([(journal.answer or {}).get("text", ""), *sections]).strip()
    return {
        "findings": list(_shown_findings(journal)),
        "evidence": [
            EvidencePreview(
                id=id, source=_start(each.title, TITLE_CHARS), text=_start(each.text, PASSAGE_CHARS)
            )
            for id, each in latest
        ],
        "draft": _start(draft, DRAFT_CHARS),
    }


def log_edited_findings(state: State, ctx: NodeContext, node: str) -> None:
    """Add to the journal any difference that a person has made between the state's findings and its own."""
    shown = _shown_findings(ctx.journal)
    added = [finding for finding in state["findings"] if finding not in shown and finding.strip()]
    removed = [whole for preview, whole in shown.items() if preview not in state["findings"]]
    if added or removed:
        text = f"The findings were edited: {len(added)} added, {len(removed)} removed."
        ctx.log(FindingsEdited(step=ctx.step(node, text), added=added, removed=removed))


def _shown_findings(journal: Journal) -> dict[str, str]:
    """Map the preview of each of the latest findings to its whole text."""
    return {finding[:FINDING_CHARS]: finding for finding in journal.findings[-FINDINGS:]}


def _start(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"
