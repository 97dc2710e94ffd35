"""Turns the model's answer into a draft: runs its SQL and sums, checks its charts and joins its sections."""

import re

from headway.answers.draft import Chart, CopiedTable, Draft
from headway.checkpoints.journal import SUMMARY, Journal
from headway.checkpoints.journal_events import (
    Computed,
    Decided,
    DirectAnswer,
    SectionFailed,
    SectionQueried,
    SectionWritten,
)
from headway.evidence import Evidence
from headway.models.replies import AnswerReply, TableReply
from headway.reading.data.sql import QueryError, Selection, query
from headway.research import budget
from headway.research.available_tools import find_table
from headway.research.for_each.copying import with_cell_evidence
from headway.research.for_each.tables import assembled_tables
from headway.research.node_context import NodeContext
from headway.research.report.assembly import opening, section_texts
from headway.research.report.section_evidence import shows_table
from headway.state import Halt, State
from headway.text.normalize import alphanumeric
from headway.tools import runner
from headway.tools.builtin.calculate import CALCULATE
from headway.tools.builtin.sql_query import as_passage
from headway.tools.tool import Context

KEPT_CHARS = 6000  # of a result, as evidence; the files get all of it
SUBMITTED = "submitted"  # the key that marks a stored answer as a text that the user gave to be checked


def join_sections(state: State, ctx: NodeContext) -> Halt | None:
    """Add newly written sections to the journal, and return the reason if the run is cut short."""
    written = ctx.join(state["finished"]) if state["finished"] else []
    return next((event.halt for event in written if isinstance(event, SectionFailed)), state["halt"])


def has_draft(journal: Journal) -> bool:
    """Tell whether the answer is a written one, rather than a tool's result or excerpts."""
    return journal.answer is not None and not journal.since_last(Decided).last(DirectAnswer)


def build_draft(ctx: NodeContext) -> Draft:
    stored = ctx.journal.answer or {}
    answer = AnswerReply.model_validate(stored)
    tables, charts, failures = [], [], []
    for table, section in _wanted_tables(answer, ctx.journal):
        try:
            selection, id = _select(table.sql, ctx)
            copied = CopiedTable(selection.columns, selection.rows, id, table.file, section=section)
            tables.append(with_cell_evidence(copied, table.sql, selection.tables, ctx.journal))
        except QueryError as error:
            failures.append(f"The table's SQL failed: {error}")
    for chart in answer.charts:
        from headway.answers.export.charts import check_chart

        try:
            selection, id = _select(chart.sql, ctx)
            check_chart(chart.kind, selection.columns, selection.rows)
            charts.append(Chart(chart.file, chart.title, chart.kind, selection.columns, selection.rows, id))
        except QueryError as error:
            failures.append(f"The chart could not be drawn: {error}")
    in_sections = [
        each for event in ctx.journal.since_answer.all(SectionWritten) for each in event.calculations
    ]
    for expression in dict.fromkeys([*answer.calculations, *in_sections]):
        call = runner.call(CALCULATE, {"expression": expression}, Context(), ctx.settings.tool_timeout)
        if passages := ctx.handle.wait(call).passages:  # otherwise its figure is flagged, as any other is
            ctx.log(Computed(passages=passages))
    written = ctx.journal.sections
    is_report = bool(answer.title and answer.sections)
    failures += [f"'{s.heading}' was not written." for n, s in enumerate(answer.sections) if n not in written]
    failures += ["The summary was not written."] * (is_report and SUMMARY not in written)
    drafts = ctx.journal.file_drafts
    files = drafts | {file.name: file.text or drafts.get(file.name) for file in answer.files}
    start = opening(answer, written) if is_report else _cited_text(answer, ctx.journal.evidence)
    text = "\n\n".join([start, *section_texts(answer, written)]).strip()
    gaps = [] if SUMMARY in written else answer.gaps  # The summary's writer is shown the outline's.
    gaps = [*gaps, *(gap for index in written for gap in ctx.journal.section_claims(index)[1:])]
    failures = list(dict.fromkeys(failures))
    return Draft(
        text, tables, charts, files, gaps, failures, is_models=SUBMITTED not in stored, is_report=is_report
    )


def query_for_section(ctx: NodeContext, index: int, sql: str) -> None:
    """Run a section's SQL, so that its writer knows what the table holds, or that there will be none."""
    try:
        selection, id = _select(sql, ctx)
    except QueryError as error:
        problem = f"The SQL for this section's table failed: {error}"
        ctx.log(SectionQueried(step=ctx.step("outline", problem), index=index, problem=problem))
        return
    is_assembled = any(table.name in assembled_tables(ctx.journal) for table in selection.tables)
    ctx.log(SectionQueried(index=index, evidence=[] if is_assembled else [id]))


def _wanted_tables(answer: AnswerReply, journal: Journal) -> list[tuple[TableReply, int | None]]:
    """Each table to copy, with the place of its section among those that are written, if it has one."""
    written = sorted(journal.sections.keys() - {SUMMARY})
    files = {table.sql: table.file for table in answer.tables}
    placed = {answer.sections[n].sql: at for at, n in enumerate(written) if shows_table(journal, n, answer)}
    return [
        *((TableReply(sql=sql, file=files.get(sql, "")), at) for sql, at in placed.items()),
        *((table, None) for table in answer.tables if table.sql not in placed),
    ]


def _cited_text(answer: AnswerReply, evidence: Evidence) -> str:
    """Cite the answer's `evidence` list on each sentence of a one-paragraph text that has no citations.

    A small model fills in that list, which the schema requires, but seldom writes citations into its text.
    """
    from headway.answers.markdown.citation_markers import sentences, take_markers

    text, ids = answer.text.strip(), [id for entry in answer.evidence for id in _ids_meant(entry, evidence)]
    if not ids or "\n" in text or take_markers(text, ids)[1]:
        return answer.text
    return " ".join(f"{sentence.rstrip()} [{', '.join(ids)}]" for sentence in sentences(text))


def _ids_meant(entry: str, evidence: Evidence) -> list[str]:
    """The ids in an entry of that list or, if it quotes a passage in their place, that passage's."""
    if ids := re.findall(r"\bE\d+", entry):
        return ids
    quote = alphanumeric(entry)
    return [id for id, each in evidence.items() if quote and quote in alphanumeric(each.text)][:1]


def _select(sql: str, ctx: NodeContext) -> tuple[Selection, str]:
    if (seconds := min(ctx.settings.tool_timeout, budget.for_verifying(ctx).seconds)) <= 0:
        raise QueryError("the time budget (--max-seconds) is spent.")
    selection = ctx.handle.offload(lambda: query(sql, lambda name: find_table(ctx, name), seconds=seconds))
    if not selection.rows:
        raise QueryError(f"no row matches {sql}")
    ctx.log(event := Computed(passages=[as_passage(sql, selection, KEPT_CHARS)], caveats=selection.caveats))
    return selection, ctx.journal.evidence_ids(event)[0]
