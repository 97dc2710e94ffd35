"""Score `headway audit` on recorded runs, and cross-validate its thresholds.

Usage: python -m benchmarks.traces FOLDER

FOLDER holds dev.jsonl.gz, whose runs have a `source` and an `outcome`, and stuck-runs.jsonl.
A false alarm is a successful run that is flagged. Steps saved are those of failed runs after the flag.
"""

import argparse
import itertools
import random
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from headway.guard.calls import Call
from headway.guard.replay import RecordedRun, audit, first_alarm, lines
from headway.guard.rules import STEPWISE, Limits

RESEARCH = {"fever-react", "hotpotqa-fireact", "hotpotqa-react", "web-magentic"}
GRID = {
    "lookups": (2, 3),
    "repeats": (3, 4),
    "retries": (3, 4),
    "same_results": (3, 4, 5),
    "bad_arguments": (4, 5, 6),
    "empty_lookup_rounds": (2, 3, 4),
    "empty_rounds": (5, 7, 9),
}
TUNING_ALARMS = 1.0  # per cent; under the 1.2 aimed at, to leave a margin for unseen runs
FOLDS = 5
SHUFFLES = 10
NEVER = 10**6

Flags = Sequence[int | None]


class LabelledRun(RecordedRun):
    source: str
    outcome: str


@dataclass(frozen=True)
class Run:
    source: str
    success: bool
    calls: Sequence[Call]


def load(path: Path) -> list[Run]:
    rows = map(LabelledRun.model_validate_json, lines(path))
    return [Run(row.source, row.outcome == "success", list(row.calls())) for row in rows]


def replay(runs: Sequence[Run], limits: Limits) -> Flags:
    return [first_alarm(run.calls, limits)[0] for run in runs]


def score(runs: Sequence[Run], flags: Flags, group: Sequence[int]) -> tuple[float, float]:
    """False alarms and steps saved, in per cent, over the runs whose positions are in `group`."""
    alarms = [flags[n] is not None for n in group if runs[n].success]
    failed = [(len(runs[n].calls), flags[n]) for n in group if not runs[n].success]
    saved = sum(steps - flag for steps, flag in failed if flag)
    return 100 * sum(alarms) / max(len(alarms), 1), 100 * saved / max(sum(steps for steps, _ in failed), 1)


def groups(runs: Sequence[Run]) -> dict[str, list[int]]:
    found = {
        "all": list(range(len(runs))),
        "research": [n for n, run in enumerate(runs) if run.source in RESEARCH],
        "6+ steps": [n for n, run in enumerate(runs) if len(run.calls) >= 6],
    }
    for source in sorted({run.source for run in runs}):
        found[source] = [n for n, run in enumerate(runs) if run.source == source]
    return found


def candidates(runs: Sequence[Run]) -> list[Flags]:
    """The flags under each combination of thresholds.

    Up to the first alarm the rules do not affect each other, so a combination fires with its earliest rule.
    """
    silent = replace(STEPWISE, **dict.fromkeys(GRID, NEVER))
    alone = [[replay(runs, replace(silent, **{rule: n})) for n in values] for rule, values in GRID.items()]
    return [
        [min(filter(None, flags), default=None) for flags in zip(*rules, strict=True)]
        for rules in itertools.product(*alone)
    ]


def tune(runs: Sequence[Run], options: Sequence[Flags], group: Sequence[int]) -> Flags:
    def merit(flags: Flags) -> tuple[float, float]:
        alarms, saved = score(runs, flags, group)
        return -max(alarms, TUNING_ALARMS), saved

    return max(options, key=merit)


def cross_validated(runs: Sequence[Run], options: Sequence[Flags], seed: int) -> Flags:
    """Each run's flag under the thresholds that do best on the folds that it is not in."""
    order = random.Random(seed).sample(range(len(runs)), len(runs))
    flags: list[int | None] = [None] * len(runs)
    for fold in range(FOLDS):
        best = tune(runs, options, [n for place, n in enumerate(order) if place % FOLDS != fold])
        for n in order[fold::FOLDS]:
            flags[n] = best[n]
    return flags


def print_table(runs: Sequence[Run], columns: Mapping[str, Sequence[Flags]]) -> None:
    print(f"| runs (successes, failures) | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name, group in groups(runs).items():
        successes = sum(runs[n].success for n in group)
        cells = []
        for trials in columns.values():
            alarms, saved = zip(*(score(runs, flags, group) for flags in trials), strict=True)
            cells.append(f"{statistics.mean(alarms):.1f} / {statistics.mean(saved):.1f}")
        print(f"| {name} ({successes}, {len(group) - successes}) | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the loop guard on recorded runs.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    runs = load(folder / "dev.jsonl.gz")
    options = candidates(runs)
    print("% of successful runs flagged / % of failed runs' steps saved\n")
    held_out = [cross_validated(runs, options, seed) for seed in range(SHUFFLES)]
    print_table(runs, {"as shipped": [replay(runs, STEPWISE)], f"{FOLDS}-fold cross-validation": held_out})
    for row in audit(folder / "stuck-runs.jsonl"):
        print(f"\n{row['id']}: stuck at step {row['stuck_at']}. {row['reason']}")


if __name__ == "__main__":
    main()
