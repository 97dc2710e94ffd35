"""The judgement of a round: identical calls, failures per tool or host, and rounds with nothing new."""

from collections import Counter
from collections.abc import Mapping, Sequence

from headway.guard.argument_roles import hosts, site
from headway.guard.calls import Call, Seen
from headway.guard.counts import Counts, Verdict, bounded, forget, is_call
from headway.guard.limits import PLANNED, Limits
from headway.guard.repeats import is_draw, repetition, tally

# These say something of the tool or host, and so are counted whatever was asked.
OUTAGES = ("throttled", "blocked", "broken", "timed_out")
# These say something only of what was asked.
DEAD_ENDS = {"empty": "found nothing", "not_found": "asks for something that is not there"}

FAIR_CHANCE = 2  # rounds that a stuck run gets in which to change its strategy


def judge(
    counts: Counts, seen: Seen, round: Sequence[Call], limits: Limits = PLANNED
) -> tuple[Counts, Verdict]:
    """Judge the latest round against the earlier ones in `seen`. Changes none of its arguments.

    A look-up that found nothing is withdrawn in the counts returned, without an alarm, as that is part of
    healthy research. Whatever calls for a change of strategy is in the verdict.
    """
    sent = [call for call in round if not call.refused]
    outcomes = tally(seen, sent)
    fruitful = {
        call.fingerprint
        for call in sent
        if seen.is_news(call) or is_draw(call, outcomes[call.fingerprint], limits)
    }
    if any(seen.changes_a_file(call) and not seen.saved_as(call) for call in sent):
        counts = forget(counts, is_call)  # they may end differently now
    counts = _count(counts, round, bool(fruitful))
    adrift = _is_adrift(counts, limits)
    dead = _dead_sources(counts, sent, limits.outages - adrift, limits.mistakes)
    for call in sent:
        if call.fingerprint not in fruitful and (
            why := repetition(call, outcomes[call.fingerprint], seen, limits)
        ):
            dead[_key(call)] = why
    if not fruitful and (adrift or dead):
        counts["warnings"] += 1
    return counts, _verdict(counts, bounded(dead), limits)


def _count(counts: Counts, round: Sequence[Call], fruitful: bool) -> Counts:
    sent = [call for call in round if not call.refused]
    return Counts(
        found=counts["found"] or fruitful,
        barren=0 if fruitful else counts["barren"] + 1,
        vain_lookups=0 if fruitful else counts["vain_lookups"] + any(call.is_lookup for call in round),
        warnings=0 if fruitful else counts["warnings"],
        failures=_failures(counts["failures"], sent),
        withdrawn=bounded(counts["withdrawn"] | _dead_ends(sent)),
    )


def _is_adrift(counts: Counts, limits: Limits) -> bool:
    lookups = limits.vain_lookups + (not counts["found"])  # the first searches have nothing to go on
    return counts["warnings"] > 0 or counts["barren"] >= limits.barren or counts["vain_lookups"] >= lookups


def _key(call: Call) -> str:
    return f"{'repeated' if call.ok else 'failed'}:{call.tool}:{call.fingerprint}"


def _culprit(call: Call) -> str:
    """The key under which a failure is counted."""
    if call.kind == "bad_arguments":
        return f"arguments:{call.tool}"
    return f"host:{site(call.host)}" if call.host else f"tool:{call.tool}"


def _failures(before: Mapping[str, int], sent: Sequence[Call]) -> dict[str, int]:
    """Calls made side by side meet the same outage, so a round counts once."""
    failures = Counter(before)
    failures.update(sorted({_culprit(call) for call in sent if call.kind in (*OUTAGES, "bad_arguments")}))
    for call in sent:
        if call.ok:
            for key in (f"tool:{call.tool}", f"arguments:{call.tool}"):
                del failures[key]
            for host in hosts(call.args):
                del failures[f"host:{host}"]
    return bounded(failures)


def _dead_ends(sent: Sequence[Call]) -> dict[str, str]:
    """Only look-ups: an empty inbox or a missing file may well be there the next time."""
    return {
        _key(call): f"{call} {DEAD_ENDS[call.kind]}."
        for call in sent
        if call.kind in DEAD_ENDS and call.is_lookup and not call.tool_down
    }


def _dead_sources(counts: Counts, sent: Sequence[Call], outages: int, mistakes: int) -> dict[str, str]:
    dead = {}
    for call in sent:
        times = counts["failures"].get(_culprit(call), 0)
        if call.tool_down:
            dead[f"tool:{call.tool}"] = f"Every provider behind {call.tool!r} is out of use."
        elif call.kind in OUTAGES and times >= outages:
            how = call.kind.replace("_", " ")
            dead[_culprit(call)] = f"{call.host or call.tool!r} failed {times} times in a row ({how})."
        elif call.kind == "bad_arguments" and times >= mistakes:
            dead[f"tool:{call.tool}"] = f"{call.tool!r} rejected {times} calls in a row."
    return dead


def _verdict(counts: Counts, dead: dict[str, str], limits: Limits) -> Verdict:
    barren = counts["barren"]
    lack = "nothing new" if counts["found"] else "no evidence"
    drought = f"{barren} rounds in a row brought {lack}." if barren > 1 else f"This round brought {lack}."
    reason = " ".join([drought] * (barren > 0) + list(dead.values())[-3:])
    empty_handed = not counts["found"] and barren >= limits.empty_handed
    if empty_handed or (counts["warnings"] > FAIR_CHANCE and barren >= limits.exhausted):
        return Verdict("exhausted", reason, dead)
    if dead or counts["warnings"]:
        return Verdict("stuck", reason, dead)
    return Verdict("progress", reason or "This round made progress.")
