"""detect_loop: ask the guard and the budget whether the run may go on as it is."""

from dataclasses import asdict

from headway import guard
from headway.checkpoints.journal import Entry
from headway.research import budget, task_list
from headway.research.decision import next_round
from headway.research.node_context import NodeContext
from headway.state import Halt, Question, State
from headway.tools import circuit_breaker


def detect_loop(state: State, ctx: NodeContext) -> State:
    calls = ctx.journal.having("call")
    size = len(ctx.journal.entries[-1]["branches"])
    earlier, latest = calls[:-size], calls[-size:]
    seen = guard.Seen()
    for entry in earlier:
        seen.add(_as_call(entry, ctx))
    resting = circuit_breaker.cool_downs(ctx.settings)
    counts = _reinstated(state, ctx, resting)
    counts, verdict = guard.judge(counts, seen, [_as_call(entry, ctx) for entry in latest])
    update: State = {"guard": counts, "health": resting}

    if cut_off := task_list.having_status(state["tasks"], "ready"):
        listed = "\n".join(map(task_list.describe, cut_off))
        text = f"This was cut off, and may or may not have had its effect:\n{listed}\nRun it again? (yes/no)"
        return update | State(question=Question(kind="rerun", text=text, tasks=cut_off))
    if direct := _direct_result(latest, ctx):
        ctx.log(direct=direct)
        return update | {"drafted": True}
    if verdict.state == "exhausted":
        ctx.log(step=ctx.step("detect_loop", f"Exhausted. {verdict.reason}"))
        update["guard"] = guard.withdraw(counts, verdict)
        return update | _give_up(verdict.reason, ctx)
    goes_on = verdict.state == "progress" and _planned_ahead(state, latest)
    if halt := budget.spent(state, ctx, needs_model=not goes_on):
        ctx.log(step=ctx.step("detect_loop", halt["reason"]))
        return update | {"halt": halt}
    if verdict.state == "stuck":
        return update | State(verdict=asdict(verdict))
    ctx.announce(f"Guard: {verdict.reason}")
    return update | next_round(state["tasks"], ctx) if goes_on else update


def _as_call(entry: Entry, ctx: NodeContext) -> guard.Call:
    if entry["key"] not in ctx.handle.calls:
        call, journal = entry["call"], ctx.journal
        texts = [journal.evidence[id].text for id in journal.brought_by(entry)]
        texts += [call["note"]] if "note" in call else []
        results = [guard.result_digest(call["tool"], call["args"], text) for text in texts]
        results += [guard.digest(call["write"]["text"])] if "write" in call else []
        ctx.handle.calls[entry["key"]] = guard.Call(
            call["tool"],
            call["args"],
            call["kind"],
            results,
            call.get("host", ""),
            call.get("tool_down", False),
            call.get("refused", False),
        )
    return ctx.handle.calls[entry["key"]]


def _reinstated(state: State, ctx: NodeContext, resting: dict[str, float]) -> guard.Counts:
    counts: guard.Counts = state["guard"]
    rested = state["health"].keys() - resting.keys()
    for name in guard.withdrawn_tools(counts):
        if name in ctx.handle.tools and rested.intersection(ctx.handle.tools[name].providers):
            ctx.log(step=ctx.step("detect_loop", f"The cool-down is over: {name} may be used again."))
            counts = guard.reinstate(counts, name)
    return counts


def _direct_result(latest: list[Entry], ctx: NodeContext) -> list[str]:
    direct = {name for name, tool in ctx.handle.tools.items() if tool.return_direct}
    return [id for entry in latest if entry["call"]["tool"] in direct for id in ctx.journal.brought_by(entry)]


def _planned_ahead(state: State, latest: list[Entry]) -> bool:
    """Tasks that only waited their turn need no model call."""
    return bool(task_list.runnable(state["tasks"])) and all(entry["call"]["kind"] == "ok" for entry in latest)


def _give_up(reason: str, ctx: NodeContext) -> State:
    halt = Halt(kind="stuck", reason=f"The guard stopped the research. {reason}")
    asked = any(entry["exchange"]["kind"] == "fallback" for entry in ctx.journal.having("exchange"))
    if asked or not (ctx.settings.ask and ctx.settings.knowledge):
        return {"halt": halt}
    text = (
        f"{reason}\nFill the gaps from the model's memory, labelled as such? "
        "Answer yes or no, or give a hint on where to look."
    )
    return {"halt": halt, "question": Question(kind="fallback", text=text, tasks=[])}
