"""The judgement of a round: identical calls, failures per tool or host, and rounds with nothing new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headway.guard.arguments import hosts, is_lookup, saved_content, site
from headway.guard.calls import Call, Seen
from headway.guard.counts import Counts, Verdict, bounded, forget, is_call
from headway.state import Kind

# These say something of the tool or host, and so are counted whatever was asked.
OUTAGES: Mapping[Kind, str] = {
    "throttled": "throttled",
    "blocked": "blocked",
    "broken": "broken",
    "timed_out": "timed out",
}
# These say something only of what was asked.
DEAD_ENDS: Mapping[Kind, str] = {
    "empty": "found nothing",
    "not_found": "asks for something that does not exist",
    "bad_arguments": "has bad arguments",
}


@dataclass(frozen=True)
class Limits:
    repeats: int = 3  # times that one call ends in the same way before it is withdrawn
    failures: int = 3  # rounds that a tool or host fails before it is withdrawn; one fewer once stuck
    stuck: int = 2  # rounds in a row with nothing new
    exhausted: int = 4
    exhausted_empty_handed: int = 3  # the same, for a run that has found nothing at all


LIMITS = Limits()


def judge(
    counts: Counts, seen: Seen, round: Sequence[Call], limits: Limits = LIMITS
) -> tuple[Counts, Verdict]:
    """Judge the latest round against the earlier ones in `seen`. Changes none of its arguments.

    A call that can only fail again is withdrawn in the counts returned, without an alarm: one empty
    search is part of healthy research. Whatever calls for a change of strategy is in the verdict.
    """
    sent = [call for call in round if not call.refused]
    outcomes = _outcomes(seen, sent)
    fruitful = [
        call for call in sent if seen.is_news(call) or _is_draw(call, outcomes[call.fingerprint], limits)
    ]
    if any(seen.changes_a_file(call) for call in sent):
        counts = forget(counts, is_call)
    counts = Counts(
        found=counts["found"] or bool(fruitful),
        barren=0 if fruitful else counts["barren"] + 1,
        failures=_failures(counts["failures"], sent),
        withdrawn=bounded(counts["withdrawn"] | _dead_ends(sent)),
    )
    productive = {call.fingerprint for call in fruitful}
    idle = [call for call in sent if call.fingerprint not in productive]
    dead = _dead_sources(counts, sent, limits) | _repeated(idle, outcomes, limits)
    return counts, _verdict(counts, bounded(dead), limits)


def _outcomes(seen: Seen, sent: Sequence[Call]) -> dict[str, Counter[str]]:
    outcomes = {call.fingerprint: seen.outcomes(call) for call in sent}
    for call in sent:
        outcomes[call.fingerprint][call.outcome] += 1
    return outcomes


def _is_draw(call: Call, outcomes: Counter[str], limits: Limits) -> bool:
    """Whether a result seen before may be chance, as when a die shows the same face again."""
    if not (call.ok and call.results) or is_lookup(call.tool, call.args) or saved_content(call.args):
        return False
    if len(outcomes) > 1:
        return outcomes.total() <= 5 * len(outcomes)  # enough for ten tosses of a coin
    has_text = any(isinstance(value, str) for value in call.args.values())
    return not has_text and outcomes.total() <= limits.repeats


def _source(call: Call) -> str:
    return f"host:{site(call.host)}" if call.host else f"tool:{call.tool}"


def _failures(before: Mapping[str, int], sent: Sequence[Call]) -> dict[str, int]:
    """Calls made side by side meet the same outage, so a round counts once."""
    failures = Counter(before)
    failures.update(sorted({_source(call) for call in sent if call.kind in OUTAGES}))
    for call in sent:
        if call.ok:
            for key in (f"tool:{call.tool}", *(f"host:{host}" for host in hosts(call.args))):
                del failures[key]
    return bounded(failures)


def _dead_ends(sent: Sequence[Call]) -> dict[str, str]:
    """Only look-ups: an empty inbox or a missing file may well be there the next time."""
    return {
        f"failed:{call.tool}:{call.fingerprint}": f"{call} {DEAD_ENDS[call.kind]}."
        for call in sent
        if call.kind in ("empty", "not_found") and not call.tool_down and is_lookup(call.tool, call.args)
    }


def _dead_sources(counts: Counts, sent: Sequence[Call], limits: Limits) -> dict[str, str]:
    allowed = limits.failures - (counts["barren"] >= limits.stuck)
    dead = {}
    for call in sent:
        failures = counts["failures"].get(_source(call), 0)
        if call.tool_down:
            dead[f"tool:{call.tool}"] = f"Every provider behind {call.tool} is out of use."
        elif call.kind in OUTAGES and failures >= allowed:
            name = call.host or call.tool
            dead[_source(call)] = f"{name} failed {failures} times in a row ({OUTAGES[call.kind]})."
    return dead


def _repeated(idle: Sequence[Call], outcomes: Mapping[str, Counter[str]], limits: Limits) -> dict[str, str]:
    repeated = {}
    for call in idle:
        times = outcomes[call.fingerprint][call.outcome]
        if times >= limits.repeats and (call.results or not call.ok):
            key = f"{'repeated' if call.ok else 'failed'}:{call.tool}:{call.fingerprint}"
            repeated[key] = f"{call} ended the same way {times} times."
    return repeated


def _verdict(counts: Counts, dead: dict[str, str], limits: Limits) -> Verdict:
    barren = counts["barren"]
    causes = list(dead.values())[-3:]
    drought = f"{barren} rounds in a row brought {'nothing new' if counts['found'] else 'no evidence'}."
    if barren >= (limits.exhausted if counts["found"] else limits.exhausted_empty_handed):
        return Verdict("exhausted", " ".join([drought, *causes]), dead)
    if barren >= limits.stuck:
        return Verdict("stuck", " ".join([drought, *causes]), dead)
    if dead:
        return Verdict("stuck", " ".join(causes), dead)
    return Verdict("progress", "This round brought nothing new." if barren else "This round made progress.")
