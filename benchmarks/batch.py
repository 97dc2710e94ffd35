"""`headway batch` with many goals at once against one by one, and with a source that has a pace.

    python -m benchmarks.batch [--full]

Each goal takes three model calls of 1 s, and a search and three pages of 40,000 characters at 0.3 s each.
"""

import argparse
import csv
import functools
import os
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.contestants import variables
from benchmarks.peers.environments import install, program
from benchmarks.peers.jobs import research
from benchmarks.peers.measures import FLAT
from benchmarks.peers.model import Answer, Call, Model, Script
from benchmarks.peers.pages import TOWNS, in_prose, pages
from benchmarks.peers.report import Target, print_table, print_targets
from headway.tools.providers import duckduckgo
from tests.standins.web import Web, engines

FACTS = [in_prose(town) for town in TOWNS[:200]]
CONCURRENCY = 32
SAMPLE = 10
PACED_GOALS = 48


@dataclass(frozen=True)
class Batch:
    statuses: Counter[str]
    calls: int
    seconds: float
    start_up: float
    cpu: float
    megabytes: float

    def row(self, name: str) -> tuple[object, ...]:
        ended = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        return name, ended, self.calls, f"{self.seconds:.1f}", f"{self.cpu:.1f}", f"{self.megabytes:.0f}"


def any_goal(web: Web) -> Script:
    """Goals overlap, so the goal and its round are read from the prompt."""

    def script(prompt: str, _: int) -> list[Call] | Answer:
        fact = next(fact for fact in FACTS if f"Goal: {fact.question}" in prompt)
        return research(web, [fact])(prompt, prompt.count("\n- T"))

    return script


def run(web: Web, goals: int, concurrency: int, source: str) -> Batch:
    command = [program("headway", "headway"), "batch", "goals.txt", "--concurrency", str(concurrency)]
    with Model(any_goal(web), FLAT) as model, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "goals.txt").write_text("\n".join(fact.question for fact in FACTS[:goals]))
        env = variables(web, model, folder) | {"HEADWAY_SOURCES": source}
        with (folder / "log").open("w") as log:
            start = time.monotonic()
            process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)
            _, _, usage = os.wait4(process.pid, 0)
            seconds = time.monotonic() - start
        if not model.requests:
            raise SystemExit((folder / "log").read_text())
        with (folder / "goals-answers.csv").open(encoding="utf-8-sig") as file:
            statuses = Counter(row["status"] for row in csv.DictReader(file))
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6  # Linux counts in KiB.
    return Batch(statuses, len(model.requests), seconds, model.requests[0].at - start, cpu, megabytes)


def prepare(web: Web) -> None:
    """Works out the snippets beforehand, so that the stand-in leaves the cores to Headway."""
    web.latency = FLAT.web
    for entry in web.index.entries():
        entry.snippet = functools.cache(entry.snippet)
    for fact in FACTS:
        engines.hits(web, fact.query)


def pace_kept(web: Web) -> Target:
    pace = duckduckgo.PROVIDER.rate_limit
    times = sorted(request.at for request in web.asked("duckduckgo"))
    closest = min(late - early for early, late in zip(times, times[pace.requests :], strict=False))
    wanted = f"at most {pace.requests} requests in {pace.seconds:g} s"
    found = f"of {len(times)} arrivals, the closest {pace.requests + 1} span {closest:.3f} s"
    return Target("DuckDuckGo's pace", wanted, found, closest >= pace.seconds)


def main(serial_goals: int) -> None:
    install("headway")
    with Web(pages(len(FACTS))) as web:
        prepare(web)
        together = run(web, len(FACTS), CONCURRENCY, "searxng")
        serial = run(web, serial_goals, 1, "searxng")
        paced = run(web, PACED_GOALS, CONCURRENCY, "duckduckgo")
    print_table(
        "## Batch",
        ["batch", "goals", "model calls", "seconds", "CPU seconds", "peak MB"],
        [
            together.row(f"SearXNG, {CONCURRENCY} at once"),
            serial.row("SearXNG, one by one"),
            paced.row(f"DuckDuckGo, {CONCURRENCY} at once"),
        ],
    )
    one_by_one = serial.start_up + (serial.seconds - serial.start_up) * len(FACTS) / serial_goals
    basis = "measured" if serial_goals == len(FACTS) else f"extrapolated from {serial_goals} goals"
    times = one_by_one / together.seconds
    found = f"{together.seconds:.1f} s against {one_by_one:.0f} s ({basis}): {times:.1f}×"
    complete = together.statuses["complete"] == len(FACTS)
    print_targets(
        [
            Target(
                f"{len(FACTS)} goals against one by one", "15× or better", found, complete and times >= 15
            ),
            Target("peak memory", "under 500 MB", f"{together.megabytes:.0f} MB", together.megabytes < 500),
            pace_kept(web),
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help=f"run every goal one by one, not only {SAMPLE}")
    main(len(FACTS) if parser.parse_args().full else SAMPLE)
