"""Plans the look-ups for one section of a report, and chooses the passages that its writer sees."""

from collections.abc import Sequence
from itertools import zip_longest

from headway.assembly import AssembledTable, Cell
from headway.checkpoints.journal import SUMMARY, Journal
from headway.checkpoints.journal_events import (
    SectionDeferred,
    SectionQueried,
    SectionResearched,
    SectionWritten,
    ToolCalled,
)
from headway.evidence import EVIDENCE_ID, Evidence, text_size
from headway.models.replies import AnswerReply, SectionReply, TaskReply
from headway.research.available_tools import FILE_TOOLS
from headway.research.evidence_selection import best_evidence, shown_findings
from headway.research.for_each import listing
from headway.research.for_each.tables import assembled_tables, evidence_ids
from headway.research.node_context import NodeContext
from headway.state import RESEARCH
from headway.tools.tool import Tool

# Of --evidence-chars: the least for what the outline names, and the most for other passages that match.
NAMED_SHARE = 1 / 2


def is_lookup(tool: Tool) -> bool:
    """Tell whether a section may call this tool. It must change nothing, and start no further work."""
    return tool.read_only and not (tool.return_direct or tool.name in (*FILE_TOOLS, listing.NAME, RESEARCH))


def tasks_to_start(ctx: NodeContext, index: int, section: SectionReply) -> list[TaskReply]:
    """Return the outline's tasks for the section, or after those the writer's, unless they have been run."""
    since = ctx.journal.since_answer
    wanted = [_planned(section, ctx)]
    wanted += [
        list(map(TaskReply.model_validate, each.tasks))
        for each in since.events
        if isinstance(each, SectionDeferred | SectionWritten) and _asker(each) == index
    ]
    wanted = [tasks for tasks in wanted if tasks]
    started = sum(each.index == index for each in since.all(SectionResearched))
    return wanted[started] if started < len(wanted) else []


def _asker(event: SectionDeferred | SectionWritten) -> int:
    """A writer's look-ups count as those of its first section. A summary has none."""
    written = event.sections if isinstance(event, SectionWritten) else []
    return next((each["index"] for each in written if each["index"] != SUMMARY), event.index)


def _planned(section: SectionReply, ctx: NodeContext) -> list[TaskReply]:
    """A section that names no evidence gets a search of the user's documents, which is free and private."""
    if section.tasks or section.evidence or section.sql or ctx.resources.corpus is None:
        return section.tasks
    return [TaskReply(tool="search_docs", args={"query": f"{section.heading} {section.covers}".strip()})]


def calls_for(journal: Journal, index: int) -> list[ToolCalled]:
    since = journal.since_answer
    tasks = {id for each in since.all(SectionResearched) if each.index == index for id in each.tasks}
    return [call for call in since.all(ToolCalled) if call.task in tasks]


def table_for(journal: Journal, index: int) -> SectionQueried | None:
    """Return the outcome of the section's SQL, once that has been run."""
    return next((each for each in journal.since_answer.all(SectionQueried) if each.index == index), None)


def shows_table(journal: Journal, index: int, outline: AnswerReply) -> bool:
    """Tell whether code copies a table into the section. Of sections with the same SQL, the first gets it."""
    queries, ran = [each.sql for each in outline.sections], table_for(journal, index)
    return bool(ran and not ran.problem and queries.index(queries[index]) == index)


def assembled_rows(
    ctx: NodeContext, sections: Sequence[int], outline: AnswerReply, shown: Evidence
) -> dict[str, AssembledTable]:
    """Return all the rows if a section has a table, and otherwise those about their passages' sources."""
    journal = ctx.journal
    ids = [
        *shown,
        *EVIDENCE_ID.findall(" ".join(id for n in sections for id in outline.sections[n].evidence)),
    ]
    urls = {journal.evidence[id].url for id in ids if id in journal.evidence}
    if any(table_for(journal, index) for index in sections):
        return assembled_tables(journal)

    def is_wanted(row: list[Cell]) -> bool:
        return any(journal.evidence[id].url in urls for cell in row for id in evidence_ids(cell))

    tables = assembled_tables(journal).items()
    kept = {name: table | {"rows": list(filter(is_wanted, table["rows"]))} for name, table in tables}
    return {name: table for name, table in kept.items() if table["rows"]}


def findings_about(journal: Journal, evidence: Evidence) -> list[str]:
    """Return the findings that cite one of these passages, and those that cite none, as a person's may."""
    cited = {finding: EVIDENCE_ID.findall(finding) for finding in shown_findings(journal)}
    return [finding for finding, ids in cited.items() if not (ids and evidence.keys().isdisjoint(ids))]


def may_ask_for_more(ctx: NodeContext, sections: Sequence[int]) -> bool:
    """A writer may do so once. With --approve it may not, since no one has approved those calls."""
    done = {each.index for each in ctx.journal.since_answer.all(SectionDeferred)} | {*ctx.journal.sections}
    return bool(sections) and done.isdisjoint(sections) and not ctx.settings.approve


def evidence_for(ctx: NodeContext, sections: Sequence[int], outline: AnswerReply, goal: str) -> Evidence:
    """Take the sections' passages in turn, so that a prompt that must be cut keeps the best of each."""
    found = [_of_section(ctx, n, outline.sections[n], goal) for n in sections if n != SUMMARY]
    return {id: ctx.journal.evidence[id] for ids in zip_longest(*found) for id in ids if id}


def _of_section(ctx: NodeContext, index: int, section: SectionReply, goal: str) -> Evidence:
    """Return the results of the section's tasks and SQL, the best of each first, and then what it names."""
    journal, chars = ctx.journal, ctx.settings.evidence_chars * NAMED_SHARE
    results = [journal.evidence_ids(call) for call in calls_for(journal, index)]
    results += [table.evidence] if (table := table_for(journal, index)) else []
    found = {id: journal.evidence[id] for ids in zip_longest(*results) for id in ids if id}
    named = " ".join([*section.evidence, section.covers, journal.sections.get(index, "")])
    about, unmatched = f"{section.heading} {section.covers}", list[str]()
    if table or text_size(found.values()) >= chars:
        about = ""
    elif not found:
        about, unmatched = f"{about} {section.heading} {goal}", [*journal.evidence]
    matching = best_evidence(journal.evidence, about, chars, citing=named, unmatched=unmatched)
    room = max(chars, ctx.settings.evidence_chars - text_size(found.values()))
    return {**found, **best_evidence(journal.evidence, "", room, citing=named, unmatched=matching)}
