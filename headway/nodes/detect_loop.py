"""detect_loop: ask the guard and the budget whether the run may go on as it is."""

from dataclasses import asdict

from headway import guard
from headway.checkpoints.journal import Entry
from headway.research import budget, task_list
from headway.research.decision import next_round
from headway.research.node_context import Turn
from headway.state import Halt, Question, State
from headway.tools import circuit_breaker


def detect_loop(state: State, turn: Turn) -> State:
    calls = turn.journal.having("call")
    size = len(turn.journal.entries[-1]["branches"])
    earlier, latest = calls[:-size], calls[-size:]
    seen = guard.Seen()
    for entry in earlier:
        seen.add(_as_call(entry, turn))
    resting = circuit_breaker.resting(turn.settings)
    counts = _reinstated(state, turn, resting)
    counts, verdict = guard.judge(counts, seen, [_as_call(entry, turn) for entry in latest])
    update: State = {"guard": counts, "health": resting}

    if cut_off := task_list.having_status(state["tasks"], "ready"):
        listed = "\n".join(map(task_list.describe, cut_off))
        text = f"This was cut off, and may or may not have had its effect:\n{listed}\nRun it again? (yes/no)"
        return update | State(question=Question(kind="rerun", text=text, tasks=cut_off))
    if direct := _direct_result(latest, turn):
        turn.log(direct=direct)
        return update | {"drafted": True}
    if verdict.state == "exhausted":
        turn.log(step=turn.step("detect_loop", f"Exhausted. {verdict.reason}"))
        update["guard"] = guard.withdraw(counts, verdict)
        return update | _give_up(verdict.reason, turn)
    goes_on = verdict.state == "progress" and _planned_ahead(state, latest)
    if halt := budget.spent(state, turn, needs_model=not goes_on):
        turn.log(step=turn.step("detect_loop", halt["reason"]))
        return update | {"halt": halt}
    if verdict.state == "stuck":
        return update | State(verdict=asdict(verdict))
    turn.announce(f"Guard: {verdict.reason}")
    return update | next_round(state["tasks"], turn) if goes_on else update


def _as_call(entry: Entry, turn: Turn) -> guard.Call:
    if entry["key"] not in turn.session.calls:
        call, journal = entry["call"], turn.journal
        texts = [journal.evidence[id].text for id in journal.brought_by(entry)]
        texts += [call["note"]] if "note" in call else []
        results = [guard.result_digest(call["tool"], call["args"], text) for text in texts]
        results += [guard.digest(call["write"]["text"])] if "write" in call else []
        turn.session.calls[entry["key"]] = guard.Call(
            call["tool"],
            call["args"],
            call["kind"],
            results,
            call.get("host", ""),
            call.get("tool_down", False),
            call.get("refused", False),
        )
    return turn.session.calls[entry["key"]]


def _reinstated(state: State, turn: Turn, resting: dict[str, float]) -> guard.Counts:
    counts: guard.Counts = state["guard"]
    rested = state["health"].keys() - resting.keys()
    for name in guard.withdrawn_tools(counts):
        if name in turn.session.tools and rested.intersection(turn.session.tools[name].providers):
            turn.log(step=turn.step("detect_loop", f"The cool-down is over: {name} may be used again."))
            counts = guard.reinstate(counts, name)
    return counts


def _direct_result(latest: list[Entry], turn: Turn) -> list[str]:
    direct = {name for name, tool in turn.session.tools.items() if tool.return_direct}
    return [
        id for entry in latest if entry["call"]["tool"] in direct for id in turn.journal.brought_by(entry)
    ]


def _planned_ahead(state: State, latest: list[Entry]) -> bool:
    """Tasks that only waited their turn need no model call."""
    return bool(task_list.runnable(state["tasks"])) and all(entry["call"]["kind"] == "ok" for entry in latest)


def _give_up(reason: str, turn: Turn) -> State:
    halt = Halt(kind="stuck", reason=f"The guard stopped the research. {reason}")
    asked = any(entry["exchange"]["kind"] == "fallback" for entry in turn.journal.having("exchange"))
    if asked or not (turn.settings.ask and turn.settings.knowledge):
        return {"halt": halt}
    text = (
        f"{reason}\nFill the gaps from the model's memory, labelled as such? "
        "Answer yes or no, or give a hint on where to look."
    )
    return {"halt": halt, "question": Question(kind="fallback", text=text, tasks=[])}
