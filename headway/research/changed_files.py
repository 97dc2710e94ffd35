"""Drops the evidence of local files that changed while a run was stopped, and plans to read them again."""

import json

from langgraph.types import Command

from headway import guard
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import (
    DirectAnswer,
    FilesChanged,
    FindingsEdited,
    SectionWritten,
    ToolCalled,
)
from headway.evidence import EVIDENCE_ID, Passage
from headway.models.replies import Reply, TaskReply
from headway.reading.file_versions import changed_files, changed_sources, describe_changes, files_of
from headway.research.available_tools import all_tools
from headway.research.for_each import tables
from headway.research.node_context import NodeContext
from headway.research.task_list import marked
from headway.research.transitions import Transition
from headway.state import RESET, State


def drop_outdated(state: State, ctx: NodeContext) -> Transition | None:
    """Log what changed files have made out of date. Return the way back to `reflect`, if the run needs it."""
    journal = ctx.journal
    changed = ctx.handle.offload(lambda: {id: changed_files(each) for id, each in journal.evidence.items()})
    sources = ctx.handle.offload(lambda: changed_sources(tables.sources_read(journal)))
    ids = _outdated_ids(journal, {id for id, files in changed.items() if files}, of_tables=bool(sources))
    if not (ids or sources):
        return None
    if corpus := ctx.resources.corpus:
        ctx.handle.offload(lambda: corpus.refresh(lambda line: None))

    pending = [ctx.run_store.event(key) for key in state.get("finished", [])]
    sections = [*journal.sections.values(), *(e.text for e in pending if isinstance(e, SectionWritten))]
    spans = " ".join(span for verdict in journal.verdicts.values() for span in verdict["spans"])
    draft = journal.answer is not None and (
        bool(sources)  # What a table does not state is cited nowhere.
        or _may_rest_on(json.dumps([journal.answer, sections]), ids)
        or _may_rest_on(spans, ids, if_uncited=False)
    )
    goes_back = draft or state.get("next") in ("reflect", "fallback") or journal.answer is None
    if goes_back and pending:  # They were paid for, so they count even if they are not used.
        ctx.join(state["finished"])

    changes = describe_changes([*(file for id in ids for file in changed[id]), *sources.values()])
    text = f"Since it was read, {changes}. What was read or concluded from that before is no longer used."
    by_user = {finding for edit in journal.all(FindingsEdited) for finding in edit.added}
    ctx.log(
        FilesChanged(
            step=ctx.step("change_strategy", text),
            evidence=ids,
            findings=[f for f in journal.findings if _may_rest_on(f, ids, if_uncited=f not in by_user)],
            calls=[call.key for call in journal.all(ToolCalled) if not _is_from_elsewhere(call, journal)],
            sources=list(sources),
            draft=draft,
        )
    )
    ctx.notify(text)
    if not goes_back:
        return None
    update = State(
        guard=guard.allow_repeats(state["guard"]),
        tasks=marked(state["tasks"], ["ready"], "open"),
        halt=None,
        sections=[],
        finished=[RESET],
        repaired=state["repaired"] and not draft,
    )
    return Command(update=update, goto="reflect")


def plan_rereading(ctx: NodeContext) -> Reply | None:
    """If files have just been found changed, plan the calls that read them again. That needs no model."""
    journal, tools = ctx.journal, all_tools(ctx)
    if not (journal.events and isinstance(change := journal.events[-1], FilesChanged)):
        return None
    tasks = [
        TaskReply(purpose=journal.purpose_of(call), tool=call.tool, args=call.args)
        for call in reversed(journal.all(ToolCalled))
        if call.tool in tools
        and tools[call.tool].read_only
        and any(id in change.evidence and files_of(each) for id, each in journal.found_by(call).items())
    ]
    return Reply(assessment="Reading the changed files again.", tasks=tasks) if tasks else None


def _outdated_ids(journal: Journal, changed: set[str], *, of_tables: bool) -> list[str]:
    """Add the calculations, whose figures the model may have copied. A tool's direct answer stands."""
    changed -= {id for direct in journal.all(DirectAnswer) for id in direct.evidence}
    return [
        id
        for id, each in journal.evidence.items()
        if id in changed
        or ((changed or of_tables) and _is_typed_in(each))
        or (of_tables and _is_of_table(each))
    ]


def _is_of_table(passage: Passage) -> bool:
    """Whether it is the result of a query of an assembled table."""
    return any(url == tables.URL for _, url in passage.inputs)


def _is_typed_in(passage: Passage) -> bool:
    return passage.form == "computation" and not passage.inputs


def _may_rest_on(text: str, ids: list[str], *, if_uncited: bool = True) -> bool:
    cited = set(EVIDENCE_ID.findall(text))
    return not cited.isdisjoint(ids) if cited else if_uncited


def _is_from_elsewhere(call: ToolCalled, journal: Journal) -> bool:
    """Whether the call's result owes nothing to local files, so that it can still answer a repeat."""
    found = journal.found_by(call).values()
    return bool(found) and not any(
        files_of(each) or _is_typed_in(each) or _is_of_table(each) for each in found
    )
