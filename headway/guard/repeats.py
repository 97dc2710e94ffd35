"""Calls that only do again what has been done, and how to tell them from draws of a random source."""

from collections import Counter
from collections.abc import Sequence

from headway.guard.calls import Call, Seen
from headway.guard.limits import Limits

DRAWS_PER_FACE = 5  # enough for ten tosses of a coin


def tally(seen: Seen, sent: Sequence[Call]) -> dict[str, Counter[str]]:
    """For each call of the round, by fingerprint: how often it has ended in each way, this round included."""
    outcomes = {call.fingerprint: seen.outcomes(call) for call in sent}
    for call in sent:
        outcomes[call.fingerprint][call.outcome] += 1
    return outcomes


def is_draw(call: Call, outcomes: Counter[str], limits: Limits) -> bool:
    """Whether a result seen before may be chance, as when a die shows the same face again."""
    if not (call.ok and call.results) or call.is_lookup or call.saves:
        return False
    if len(outcomes) > 1:
        return outcomes.total() <= DRAWS_PER_FACE * len(outcomes)
    has_text = any(isinstance(value, str) for value in call.args.values())
    return not has_text and outcomes.total() <= limits.repeats


def repetition(call: Call, outcomes: Counter[str], seen: Seen, limits: Limits) -> str | None:
    """Why a call that brought nothing new should not be made again, if it should not."""
    if call.ok and not call.results:
        return None  # there is no telling whether it did the same as before
    times = outcomes[call.outcome]
    if call.is_lookup and call.kind in ("ok", "empty", "not_found"):
        limit = limits.lookups
    else:
        limit = limits.repeats if call.ok else limits.retries
    if times >= limit and seen.outcomes(call):
        return f"{call} ended the same way {times} times."
    if not call.ok:
        return None
    if original := seen.saved_as(call):
        return f"{call} saved again what is in {original!r}."
    if not call.saves and (earlier := seen.echoes[call.outcome]) + 1 >= limits.echoes:
        return f"{call} returned what {earlier} earlier calls had."
    return None
