"""outline: get the evidence for a long report's next sections, and then have them written or repaired."""

from langgraph.types import Command

from headway.caveats import Caveat
from headway.checkpoints.journal_events import DraftKept, OutlineApproved, SectionResearched
from headway.models.replies import AnswerReply, SectionReply, TaskReply
from headway.research import budget, task_list
from headway.research.available_tools import offered_tools
from headway.research.drafting import join_sections, query_for_section
from headway.research.node_context import NodeContext
from headway.research.report import section_evidence
from headway.research.transitions import Transition, ask_user, outline_approval
from headway.state import RESET, State, Task
from headway.tools.tool import Tool

# In LangGraph's steps: a section and then the end of the run, and a round of tool calls.
STEPS_TO_WRITE = 6
STEPS_TO_LOOK_UP = 4


def outline(state: State, ctx: NodeContext) -> Transition:
    from headway.research.report import parts

    halt = join_sections(state, ctx)
    journal, brief = ctx.journal, state["brief"]
    update = State(sections=[], finished=[RESET], halt=halt)
    if halt or not (brief and journal.pending_sections):
        return Command(update=update, goto="verify")
    answer = AnswerReply.model_validate(journal.answer)
    if ctx.settings.approve and not (journal.sections or journal.since_answer.last(OutlineApproved)):
        return ask_user(outline_approval(answer), update)
    _declare(answer, ctx)
    part = parts.within_one_reply(answer, brief, ctx)
    halt = None if budget.can_write(ctx, part[:1]) else budget.out_of("max_calls", ctx)
    if (halt := halt or budget.out_of_steps(state, STEPS_TO_WRITE)) and journal.drafted_sections:
        ctx.log(DraftKept(step=ctx.step("outline", f"The draft stands as it is. {halt['reason']}")))
        if not ctx.journal.unwritten_sections:
            return Command(update=update, goto="verify")
    if halt:
        return Command(update=update | State(halt=halt), goto="verify")

    may_look_up = budget.tool_calls_left(ctx) > 0 and budget.research_seconds(ctx) > 0
    may_look_up = may_look_up and not budget.out_of_steps(state, STEPS_TO_WRITE + STEPS_TO_LOOK_UP)
    tools = [each for each in offered_tools(state, ctx) if may_look_up and section_evidence.is_lookup(each)]
    for index in parts.without_summary([each for each in part if each in journal.unwritten_sections]):
        if tasks := _look_up(index, answer.sections[index], state["tasks"], tools, ctx):
            return Command(update=update | State(tasks=task_list.prune(tasks)), goto="act")
    part = parts.within_one_prompt(part, answer, state["goal"], brief, ctx)
    # A writer that asks for more evidence needs a second call.
    offered = [tool.name for tool in tools] if budget.can_write(ctx, part, spare=1) else []
    return Command(update=update | State(sections=part, lookups=offered), goto="write")


def _look_up(
    index: int, section: SectionReply, listed: list[Task], tools: list[Tool], ctx: NodeContext
) -> list[Task]:
    """Run the section's SQL. If it has look-ups left to make, return the task list with those ready."""
    if section.sql and not section_evidence.table_for(ctx.journal, index):
        query_for_section(ctx, index, section.sql)
    while wanted := section_evidence.tasks_to_start(ctx, index, section):
        tasks = _ready(listed, wanted, {tool.name: tool for tool in tools}, ctx)
        ready = task_list.having_status(tasks, "ready")
        text = f"Looking up evidence for '{section.heading}'."
        caveats = []
        if skipped := len(wanted) - len(ready):
            text += f" {skipped} of its {len(wanted)} look-ups cannot be made."
            why = "A limit was reached, or the tool could not be used."
            lacking = f"'{section.heading}' was written without {skipped} of its look-ups. {why}"
            caveats.append(Caveat(kind="cut", source="", text=lacking))
        step = ctx.step("outline", text) | {"tasks": ready}
        ctx.log(
            SectionResearched(step=step, index=index, tasks=[task["id"] for task in ready], caveats=caveats)
        )
        if ready:
            return tasks
    return []


def _declare(answer: AnswerReply, ctx: NodeContext) -> None:
    """A section takes at most a call to write, and about one to verify."""
    calls = 2 * (len(answer.sections) + bool(answer.title))
    lookups = sum(max(len(section.tasks), 1) for section in answer.sections)
    what = f"a report of {len(answer.sections)} sections"
    budget.declare(
        ctx, what, calls=calls, tool_calls=lookups, input_chars=calls * ctx.settings.evidence_chars
    )


def _ready(
    listed: list[Task], wanted: list[TaskReply], tools: dict[str, Tool], ctx: NodeContext
) -> list[Task]:
    """Add the tasks that can run at once to the list, as far as the budget covers them."""
    usable = [task.model_copy(update={"id": "", "after": []}) for task in wanted if task.tool in tools]
    tasks, _ = task_list.revise(listed, usable, [], tools)
    return task_list.marked(task_list.mark_ready(tasks, budget.tool_calls_left(ctx)), ["open"], "dropped")
