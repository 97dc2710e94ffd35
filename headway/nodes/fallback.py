"""fallback: research is over, so write up the evidence there is, with any guess labelled."""

from headway.models.replies import BriefReply, Reply, reply_type
from headway.research import budget, prompt_context
from headway.research.decision import adopt, brief_from, failed
from headway.research.node_context import NodeContext
from headway.research.planner import answer_members
from headway.state import State


def fallback(state: State, ctx: NodeContext) -> State:
    model, halt = ctx.handle.model, state["halt"]
    assert halt
    if model is None:
        return {}
    brief = state["brief"] or brief_from(BriefReply(), state["goal"], ctx)
    prompt = prompt_context.prompt(
        "write_up",
        ctx,
        state["goal"],
        brief,
        prompt_context.chosen_evidence(ctx, state["goal"], everything=True),
        reason=halt["reason"],
        knowledge=ctx.settings.knowledge and state["knowledge"],
    )
    ctx.announce(f"Writing up with {model.name}")
    shape = reply_type(("assessment", *answer_members(ctx)), ())
    limits = budget.for_writing(ctx)
    asked = ctx.handle.wait(model.ask(prompt, shape, limits, ctx.notify, {"objection": _objection}))
    if asked.value:
        return adopt(state | {"brief": brief}, ctx, "fallback", asked.value, asked.usage)
    failure = failed(ctx, "fallback", asked)
    if failure["kind"] == "budget" and halt["kind"] == "budget":
        return {}
    return {"halt": failure | {"reason": f"{halt['reason']} The write-up failed too: {failure['reason']}"}}


def _objection(reply: Reply) -> str:
    reply.tasks, reply.question = [], ""
    if reply.answer:
        reply.answer.sections = []
    return (
        "" if reply.answer and not reply.answer.is_blank else "No tool is left. Give an `answer` with `text`."
    )
