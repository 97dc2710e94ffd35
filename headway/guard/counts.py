"""What the guard keeps between rounds, and what it has withdrawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from typing_extensions import TypedDict

from headway.guard.identity import fingerprint, hosts

MOST_KEPT = 40

Value = TypeVar("Value")


class Counts(TypedDict):
    """Small, bounded and plain JSON, so that every checkpoint can hold it.

    A key is "tool:NAME", "host:NAME" or "WHY:TOOL:FINGERPRINT", where WHY is failed, repeated or forbidden.
    """

    found: bool  # whether any round has brought evidence
    barren: int  # rounds in a row with nothing new
    vain_lookups: int  # those of them that looked something up
    warnings: int  # those of them that were judged stuck
    failures: dict[str, int]  # by tool, host or "arguments:TOOL": rounds failed since the last success
    withdrawn: dict[str, str]  # the reason for each key


@dataclass(frozen=True)
class Verdict:
    state: Literal["progress", "stuck", "exhausted"]
    reason: str
    withdraw: dict[str, str] = field(default_factory=dict)  # never with "progress"


def no_counts() -> Counts:
    return Counts(found=False, barren=0, vain_lookups=0, warnings=0, failures={}, withdrawn={})


def withdraw(counts: Counts, verdict: Verdict) -> Counts:
    return {**counts, "withdrawn": bounded(counts["withdrawn"] | verdict.withdraw)}


def forbid(counts: Counts, tool: str, args: Mapping[str, Any], reason: str) -> Counts:
    """Withdraw one call for good, as when a person has said no to it."""
    key = f"forbidden:{tool}:{fingerprint(tool, args)}"
    return {**counts, "withdrawn": bounded(counts["withdrawn"] | {key: reason})}


def refusal(counts: Counts, tool: str, args: Mapping[str, Any]) -> str | None:
    """Why this call may not be made, or None if it may."""
    call = f"{tool}:{fingerprint(tool, args)}"
    keys = [f"tool:{tool}", *(f"host:{host}" for host in hosts(args))]
    keys += [f"{why}:{call}" for why in ("forbidden", "failed", "repeated")]
    return next((counts["withdrawn"][key] for key in keys if key in counts["withdrawn"]), None)


def withdrawn_tools(counts: Counts) -> list[str]:
    return [key.removeprefix("tool:") for key in counts["withdrawn"] if key.startswith("tool:")]


def reinstate(counts: Counts, tool: str) -> Counts:
    """Offer a tool again, with a clean record."""
    return forget(
        counts, lambda key: key in (f"tool:{tool}", f"arguments:{tool}") or key.startswith(f"failed:{tool}:")
    )


def second_chance(counts: Counts) -> Counts:
    """Let the run try again whatever failed. Repeated and forbidden calls stay withdrawn."""
    counts = forget(counts, lambda key: not key.startswith(("repeated:", "forbidden:")))
    return {**counts, "barren": 0, "vain_lookups": 0, "warnings": 0}


def is_call(key: str) -> bool:
    return key.startswith(("failed:", "repeated:"))


def forget(counts: Counts, matches: Callable[[str], bool]) -> Counts:
    return {
        **counts,
        "failures": {key: n for key, n in counts["failures"].items() if not matches(key)},
        "withdrawn": {key: why for key, why in counts["withdrawn"].items() if not matches(key)},
    }


def bounded(entries: Mapping[str, Value]) -> dict[str, Value]:
    """Failed and repeated calls are forgotten first, then hosts, then the rest; the oldest of each first."""
    by_priority = sorted(
        entries, key=lambda key: (key.startswith(("tool:", "forbidden:")), key.startswith("host:"))
    )
    return {key: entries[key] for key in by_priority[-MOST_KEPT:]}
