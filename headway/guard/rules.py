"""Judges a round of tool calls by counting repeats, failures, and rounds that brought nothing new."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headway.guard.calls import Call, Seen
from headway.guard.counts import Verdict, bounded, forget, is_call
from headway.guard.identity import hosts, site
from headway.state import GuardCounts

# Failures of the tool or host itself. They are counted whatever the arguments were.
OUTAGES = ("throttled", "blocked", "broken", "timed_out")
# Outcomes that are due to the arguments alone, and the words that describe each to the model.
NO_RESULT = {"empty": "found nothing", "not_found": "asks for something that is not there"}

GRACE_ROUNDS = 2  # rounds that a stuck run gets in which to change its strategy

CALLS_PER_RANDOM_RESULT = 5  # enough for ten tosses of a coin


@dataclass(frozen=True)
class Limits:
    """The count at which each rule takes effect."""

    lookups: int = 2  # times that one query or URL gets the same answer
    repeats: int = 3  # times that any other call gets the same result
    retries: int = 3  # times that one call fails in the same way
    same_results: int = 4  # times that one result comes back, whatever was asked
    outages: int = 3  # rounds in a row that a tool or host fails; one fewer once the run is stuck
    bad_arguments: int = 5  # rounds in a row that a tool rejects its arguments
    empty_lookup_rounds: int = 3  # rounds of look-ups with nothing new; one more before the first evidence
    empty_rounds: int = 2  # rounds of any kind with nothing new, after which the run is stuck
    exhausted: int = 4  # rounds with nothing new that end a run that was warned and did not change
    nothing_found: int = 3  # rounds that end a run that has found no evidence at all


# For Headway's graph, where each round is a set of tasks that was planned from all earlier results.
PLANNED = Limits()
# For agents that take one step at a time, whose healthy runs have more failed steps.
# benchmarks/traces.py measures these limits on recorded runs.
STEPWISE = Limits(repeats=4, retries=4, same_results=5, empty_rounds=7, exhausted=6, nothing_found=6)


def judge(
    counts: GuardCounts, seen: Seen, round: Sequence[Call], limits: Limits = PLANNED
) -> tuple[GuardCounts, Verdict]:
    """Judge the latest round against the earlier ones in `seen`, without changing any argument.

    A look-up that found nothing is withdrawn in the returned counts but does not affect the verdict, since
    that happens in healthy research too. Whatever calls for a change of strategy is in the verdict.
    """
    sent = [call for call in round if not call.refused]
    outcomes = _outcome_counts(seen, sent)
    productive = {
        call.fingerprint
        for call in sent
        if seen.has_new_results(call) or _may_be_random(call, outcomes[call.fingerprint], limits)
    }
    if any(seen.changes_a_file(call) and not seen.duplicate_of(call) for call in sent):
        counts = forget(counts, is_call)  # With the file changed, withdrawn calls may end differently.
    counts = _count(counts, round, bool(productive))
    stalled = _is_stalled(counts, limits)
    dead = _failing_sources(counts, sent, limits.outages - stalled, limits.bad_arguments)
    for call in sent:
        if call.fingerprint not in productive and (
            why := _repetition_reason(call, outcomes[call.fingerprint], seen, limits)
        ):
            dead[_key(call)] = why
    if not productive and (stalled or dead):
        counts["warnings"] += 1
    return counts, _verdict(counts, bounded(dead), limits)


def _count(counts: GuardCounts, round: Sequence[Call], productive: bool) -> GuardCounts:
    sent = [call for call in round if not call.refused]
    return GuardCounts(
        found=counts["found"] or productive,
        barren=0 if productive else counts["barren"] + 1,
        vain_lookups=0 if productive else counts["vain_lookups"] + any(call.is_lookup for call in round),
        warnings=0 if productive else counts["warnings"],
        failures=_failures(counts["failures"], sent),
        withdrawn=bounded(counts["withdrawn"] | _empty_lookups(sent)),
    )


def _is_stalled(counts: GuardCounts, limits: Limits) -> bool:
    lookups = limits.empty_lookup_rounds + (not counts["found"])  # The first searches are guesses.
    return (
        counts["warnings"] > 0 or counts["barren"] >= limits.empty_rounds or counts["vain_lookups"] >= lookups
    )


def _key(call: Call) -> str:
    return f"{'repeated' if call.ok else 'failed'}:{call.tool}:{call.fingerprint}"


def _failure_key(call: Call) -> str:
    """The key of `GuardCounts.failures` under which the call's failure is counted."""
    if call.kind == "bad_arguments":
        return f"arguments:{call.tool}"
    return f"host:{site(call.host)}" if call.host else f"tool:{call.tool}"


def _failures(before: Mapping[str, int], sent: Sequence[Call]) -> dict[str, int]:
    """Update the failure counts. Parallel calls meet the same outage, so each round counts once."""
    failures = Counter(before)
    failures.update(sorted({_failure_key(call) for call in sent if call.kind in (*OUTAGES, "bad_arguments")}))
    for call in sent:
        if call.ok:
            for key in (f"tool:{call.tool}", f"arguments:{call.tool}"):
                del failures[key]
            for host in hosts(call.args):
                del failures[f"host:{host}"]
    return bounded(failures)


def _empty_lookups(sent: Sequence[Call]) -> dict[str, str]:
    """The look-ups that found nothing. Other calls are spared, as an inbox or a file may fill later."""
    return {
        _key(call): f"{call} {NO_RESULT[call.kind]}."
        for call in sent
        if call.kind in NO_RESULT and call.is_lookup and not call.tool_down
    }


def _failing_sources(
    counts: GuardCounts, sent: Sequence[Call], outages: int, bad_arguments: int
) -> dict[str, str]:
    """The tools and hosts that have failed often enough to be withdrawn, each with the reason."""
    dead = {}
    for call in sent:
        times = counts["failures"].get(_failure_key(call), 0)
        if call.tool_down:
            dead[f"tool:{call.tool}"] = f"Every provider behind {call.tool!r} is out of use."
        elif call.kind in OUTAGES and times >= outages:
            how = call.kind.replace("_", " ")
            dead[_failure_key(call)] = f"{call.host or call.tool!r} failed {times} times in a row ({how})."
        elif call.kind == "bad_arguments" and times >= bad_arguments:
            dead[f"tool:{call.tool}"] = f"{call.tool!r} rejected {times} calls in a row."
    return dead


def _verdict(counts: GuardCounts, dead: dict[str, str], limits: Limits) -> Verdict:
    barren = counts["barren"]
    lack = "nothing new" if counts["found"] else "no evidence"
    no_progress = f"{barren} rounds in a row brought {lack}." if barren > 1 else f"This round brought {lack}."
    reason = " ".join([no_progress] * (barren > 0) + list(dead.values())[-3:])
    nothing_found = not counts["found"] and barren >= limits.nothing_found
    if nothing_found or (counts["warnings"] > GRACE_ROUNDS and barren >= limits.exhausted):
        return Verdict("exhausted", reason, dead)
    if dead or counts["warnings"]:
        return Verdict("stuck", reason, dead)
    return Verdict("progress", reason or "This round made progress.")


def _outcome_counts(seen: Seen, sent: Sequence[Call]) -> dict[str, Counter[str]]:
    """For each call of the round, by fingerprint: how often it had each outcome, this round included."""
    outcomes = {call.fingerprint: seen.outcomes(call) for call in sent}
    for call in sent:
        outcomes[call.fingerprint][call.outcome] += 1
    return outcomes


def _may_be_random(call: Call, outcomes: Counter[str], limits: Limits) -> bool:
    """Whether a repeated result may be chance, as when a die shows the same face again."""
    if not (call.ok and call.results) or call.is_lookup or call.write:
        return False
    if len(outcomes) > 1:
        return outcomes.total() <= CALLS_PER_RANDOM_RESULT * len(outcomes)
    has_text = any(isinstance(value, str) for value in call.args.values())
    return not has_text and outcomes.total() <= limits.repeats


def _repetition_reason(call: Call, outcomes: Counter[str], seen: Seen, limits: Limits) -> str | None:
    """The reason to withdraw a call that brought nothing new, or None if it may be made again."""
    if call.ok and not call.results:
        return None  # Without a result, the call cannot be compared with earlier ones.
    times = outcomes[call.outcome]
    if call.is_lookup and call.kind in ("ok", "empty", "not_found"):
        limit = limits.lookups
    else:
        limit = limits.repeats if call.ok else limits.retries
    if times >= limit and seen.outcomes(call):
        return f"{call} ended the same way {times} times."
    if not call.ok:
        return None
    if original := seen.duplicate_of(call):
        return f"{call} saved again what is in {original!r}."
    if not call.write and (earlier := seen.same_results[call.outcome]) + 1 >= limits.same_results:
        return f"{call} returned what {earlier} earlier calls had."
    return None
