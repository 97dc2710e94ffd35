"""fallback: research is over, so write up the evidence there is, with any guess labelled."""

from headway.models.replies import BriefReply, Reply, reply_type
from headway.research import budget, prompt_context
from headway.research.decision import adopt, brief_from, failed
from headway.research.node_context import Turn
from headway.research.planner import answer_members
from headway.state import State


def fallback(state: State, turn: Turn) -> State:
    model, halt = turn.session.model, state["halt"]
    assert halt
    if model is None:
        return {}
    brief = state["brief"] or brief_from(BriefReply(), state["goal"], turn)
    prompt = prompt_context.prompt(
        "write_up",
        turn,
        state["goal"],
        brief,
        prompt_context.chosen_evidence(turn, state["goal"], everything=True),
        reason=halt["reason"],
        knowledge=turn.settings.knowledge and state["knowledge"],
    )
    turn.announce(f"Writing up with {model.name}")
    shape = reply_type(("assessment", *answer_members(turn)), ())
    allowance = budget.for_writing(turn)
    asked = turn.session.wait(model.ask(prompt, shape, allowance, turn.notify, {"objection": _objection}))
    if asked.value:
        return adopt(state | {"brief": brief}, turn, "fallback", asked.value, asked.usage)
    failure = failed(turn, "fallback", asked)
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
