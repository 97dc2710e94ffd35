"""The counts that the guard stores between rounds, its verdict, and the functions that withdraw calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from headway.guard.identity import fingerprint, hosts
from headway.state import GuardCounts

MOST_KEPT = 40

Value = TypeVar("Value")


@dataclass(frozen=True)
class Verdict:
    """The guard's decision on a round, and the tools, hosts and calls that should be withdrawn."""

    state: Literal["progress", "stuck", "exhausted"]
    reason: str
    withdraw: dict[str, str] = field(default_factory=dict)  # as in `GuardCounts`; empty for "progress"


def no_counts() -> GuardCounts:
    return GuardCounts(found=False, barren=0, vain_lookups=0, warnings=0, failures={}, withdrawn={})


def withdraw(counts: GuardCounts, verdict: Verdict) -> GuardCounts:
    """Add the verdict's withdrawals to the counts, so that `refusal` reports them."""
    return {**counts, "withdrawn": bounded(counts["withdrawn"] | verdict.withdraw)}


def forbid(counts: GuardCounts, tool: str, args: Mapping[str, Any], reason: str) -> GuardCounts:
    """Withdraw one call permanently, as when the user has refused it."""
    key = f"forbidden:{tool}:{fingerprint(tool, args)}"
    return {**counts, "withdrawn": bounded(counts["withdrawn"] | {key: reason})}


def refusal(counts: GuardCounts, tool: str, args: Mapping[str, Any]) -> str | None:
    """The reason that this call may not be made, or None if it may."""
    call = f"{tool}:{fingerprint(tool, args)}"
    keys = [f"tool:{tool}", *(f"host:{host}" for host in hosts(args))]
    keys += [f"{why}:{call}" for why in ("forbidden", "failed", "repeated")]
    return next((counts["withdrawn"][key] for key in keys if key in counts["withdrawn"]), None)


def withdrawn_tools(counts: GuardCounts) -> list[str]:
    return [key.removeprefix("tool:") for key in counts["withdrawn"] if key.startswith("tool:")]


def reinstate(counts: GuardCounts, tool: str) -> GuardCounts:
    """Make a withdrawn tool available again, and forget its failures."""
    return forget(
        counts, lambda key: key in (f"tool:{tool}", f"arguments:{tool}") or key.startswith(f"failed:{tool}:")
    )


def second_chance(counts: GuardCounts) -> GuardCounts:
    """Let the run retry whatever failed. Repeated and forbidden calls stay withdrawn."""
    counts = forget(counts, lambda key: not key.startswith(("repeated:", "forbidden:")))
    return {**counts, "barren": 0, "vain_lookups": 0, "warnings": 0}


def allow_repeats(counts: GuardCounts) -> GuardCounts:
    """Let the run make its failed and repeated calls again, because their source has changed."""
    return {**forget(counts, is_call), "barren": 0, "vain_lookups": 0, "warnings": 0}


def is_call(key: str) -> bool:
    """Whether the key names a single call that failed or was repeated."""
    return key.startswith(("failed:", "repeated:"))


def forget(counts: GuardCounts, matches: Callable[[str], bool]) -> GuardCounts:
    """The counts without the failures and withdrawals whose keys match."""
    return {
        **counts,
        "failures": {key: n for key, n in counts["failures"].items() if not matches(key)},
        "withdrawn": {key: why for key, why in counts["withdrawn"].items() if not matches(key)},
    }


def bounded(entries: Mapping[str, Value]) -> dict[str, Value]:
    """Keep at most `MOST_KEPT` entries.

    Failed and repeated calls are dropped first, then hosts, then the rest. Within each group, the oldest go
    first.
    """
    by_priority = sorted(
        entries, key=lambda key: (key.startswith(("tool:", "forbidden:")), key.startswith("host:"))
    )
    return {key: entries[key] for key in by_priority[-MOST_KEPT:]}
