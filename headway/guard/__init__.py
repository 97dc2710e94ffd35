"""The loop guard, which detects an agent that repeats itself or keeps failing.

Its core is one pure function, `judge`. The graph, `headway audit` and the middleware all call it.
"""

from headway.guard.calls import Call, Seen
from headway.guard.counts import (
    Verdict,
    allow_repeats,
    forbid,
    no_counts,
    refusal,
    reinstate,
    second_chance,
    withdraw,
    withdrawn_tools,
)
from headway.guard.identity import digest, fingerprint, result_digest
from headway.guard.rules import judge
from headway.state import GuardCounts

__all__ = [
    "Call",
    "GuardCounts",
    "Seen",
    "Verdict",
    "allow_repeats",
    "digest",
    "fingerprint",
    "forbid",
    "judge",
    "no_counts",
    "refusal",
    "reinstate",
    "result_digest",
    "second_chance",
    "withdraw",
    "withdrawn_tools",
]
