"""Markdown tables, and targets as met or missed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


def print_table(heading: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"{heading}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), "", sep="\n", flush=True)


@dataclass(frozen=True)
class Target:
    measure: str
    wanted: str
    found: str
    met: bool


def against_best(
    measure: str, ours: float, peers: Mapping[str, float], times: float, form: str = "{:,.0f}"
) -> Target:
    """Headway's figure should be `times` smaller than the smallest of the peers'."""
    best = min(peers, key=lambda name: peers[name])
    found = f"{form.format(ours)} against {form.format(peers[best])} ({best}): {peers[best] / ours:.2f}×"
    return Target(measure, f"{times:g}× or better", found, ours * times <= peers[best])


def print_targets(targets: Iterable[Target]) -> None:
    rows = [(t.measure, t.wanted, t.found, "met" if t.met else "**missed**") for t in targets]
    print_table("## Targets", ["measure", "target", "found", "verdict"], rows)
