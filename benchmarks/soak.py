"""Seeded runs through the whole graph while requests to providers, pages and the model fail at random.

    python -m benchmarks.soak [--runs 300] [SCENARIO ...]

A provider "stays up" when no request to its API fails during the run. The pages that it links to, the other
providers and the model still fail. A run is "sourced" when its answer has the right figure, cites the page
that holds it and marks no claim. The model is scripted: it states a fact only when its prompt shows it.
"""

import argparse
import logging
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers.pages import TOWNS, Fact, in_lead, in_prose, in_table, pages, title
from benchmarks.peers.report import print_table
from headway import Agent, Run
from tests.standins import model as endpoint
from tests.standins import verifier
from tests.standins.script import answer, cite, is_write_up, read, search, tasks
from tests.standins.server import Reply
from tests.standins.web import Web

PAGES = 6
FACTS = [kind(town) for town in TOWNS[:PAGES] for kind in (in_lead, in_prose, in_table)]
EVERY_PROVIDER = ("tavily", "serpapi", "searxng", "duckduckgo", "wikipedia")
SERVICES = (*EVERY_PROVIDER, "pages", "robots", "model")
KEYLESS = ("duckduckgo", "wikipedia")
WEB_FAULTS = ["throttled", "busy", "broken", "blocked", "junk", "misshapen", "cut", "hollow", "hang"]
MODEL_FAULTS = {
    "429": endpoint.rate_limited(),
    "500": endpoint.error(500),
    "empty": endpoint.completion(""),
    "no choices": Reply({"choices": []}),
    "cut": endpoint.cut(),
    "hang": endpoint.error(500),
}
FAILING = 0.3
LIMITS = {"model_timeout": 3, "tool_timeout": 9, "max_seconds": 90}
LANES = 10


@dataclass(frozen=True)
class Scenario:
    providers: tuple[str, ...]
    spares_one: bool = False
    keeps_cool_downs: bool = False  # from run to run, as in a batch or on a server
    hangs: bool = True  # Hung requests need short timeouts, which a busy machine also trips.


SCENARIOS = {
    "one-stays-up": Scenario(EVERY_PROVIDER, spares_one=True),
    "none-spared": Scenario(EVERY_PROVIDER),
    "none-spared-cool-downs-kept": Scenario(EVERY_PROVIDER, keeps_cool_downs=True),
    "keyless": Scenario(KEYLESS),
    "keyless-cool-downs-kept": Scenario(KEYLESS, keeps_cool_downs=True),
}


@dataclass(frozen=True)
class Result:
    seed: int
    run: Run
    sourced: bool
    requests: int
    failed: int
    seconds: float

    @property
    def overran(self) -> bool:
        return self.seconds > LIMITS["max_seconds"]


def scripted_reply(prompt: str, fact: Fact) -> dict[str, Any]:
    """Answers if the fact is shown, opens a page that looks right, or else searches in other words."""
    if verifier.is_request(prompt):
        return verifier.by_words(prompt)
    if (mark := cite(prompt, fact.evidence)) != "[E0]":
        return answer(f"{fact.answer} {mark}")
    if not is_write_up(prompt):
        link = re.search(rf"<source> {title(fact.town)} \| (\S+)", prompt)
        if link and "Withdrawn, do not ask again: read" not in prompt and prompt.count(" read(") < 3:
            return tasks(read(link[1], question=fact.query))
        wordings = [fact.query, fact.question, f"history of the {fact.query}", title(fact.town)]
        if "- search(" in prompt and (tried := prompt.count(" search(query=")) < len(wordings):
            return tasks(search(wordings[tried]))
    return answer("I could not find it.", gaps=[fact.question])


class Chaos:
    """Each service has its own seeded series, so that the order of parallel requests matters little."""

    def __init__(self, seed: int, scenario: Scenario) -> None:
        chance = random.Random(seed)
        self.fact = chance.choice(FACTS)
        self.spared = chance.choice(scenario.providers) if scenario.spares_one else None
        self.series = {name: random.Random(f"{seed} {name}") for name in SERVICES}
        self.requests = self.failed = self.owed = 0
        self.hangs = scenario.hangs

    def fault(self, service: str, faults: list[str]) -> str | None:
        """How this request fails, if it does. The spared provider's failures are moved to other requests."""
        chance = self.series[service]
        self.requests += 1
        fails = chance.random() < FAILING
        if service == self.spared:
            self.owed += fails
            return None
        if not fails and self.owed and service != "model":
            fails, self.owed = True, self.owed - 1
        self.failed += fails
        fault = chance.choice(faults) if fails else None
        return faults[0] if fault == "hang" and not self.hangs else fault


def lane(scenario: Scenario, seeds: range, home: Path) -> Iterator[Result]:
    """Runs one after another, against stand-ins of their own."""

    def reply(prompt: str) -> object:
        fault = chaos.fault("model", list(MODEL_FAULTS))
        if fault == "hang":
            model.closed.wait()
        return MODEL_FAULTS[fault] if fault else scripted_reply(prompt, chaos.fact)

    with Web(pages(PAGES)) as web, endpoint.ModelServer(reply, verifier=reply) as model:
        web.chaos = lambda service: chaos.fault(service, WEB_FAULTS)
        limits = LIMITS if scenario.hangs else {}
        agent = Agent(home=home, **web.settings(*scenario.providers), **model.settings(), **limits)
        for seed in seeds:
            chaos, began = Chaos(seed, scenario), time.monotonic()
            run = agent.run(chaos.fact.question)
            sourced = is_sourced(run, chaos.fact)
            yield Result(seed, run, sourced, chaos.requests, chaos.failed, time.monotonic() - began)
            if not scenario.keeps_cool_downs:
                web.end_cool_downs()


def is_sourced(run: Run, fact: Fact) -> bool:
    """Excerpts that are handed over after the model has failed do not count."""
    cited = any(source["title"] == title(fact.town) for source in run.sources)
    return (
        run.status in ("complete", "partial")
        and cited
        and fact.answer[:-1] in run.answer
        and "⚠" not in run.answer
    )


def soak(scenario: Scenario, runs: int, home: Path) -> list[Result]:
    """A run that crashes raises here."""
    with ThreadPoolExecutor(LANES) as pool:
        lanes = pool.map(lambda n: list(lane(scenario, range(n, runs, LANES), home / str(n))), range(LANES))
        return [result for results in lanes for result in results]


def cause(result: Result) -> str:
    model_failed = result.run.cut_short and endpoint.MODEL.partition(":")[2] in result.run.reason
    return "the model failed" if model_failed else f"not found ({result.run.status})"


def row(name: str, results: list[Result]) -> list[object]:
    missed = Counter(cause(result) for result in results if not result.sourced)
    return [
        name,
        f"{sum(r.failed for r in results) / sum(r.requests for r in results):.1%}",
        f"{sum(r.sourced for r in results)} of {len(results)} ({1 - missed.total() / len(results):.1%})",
        "; ".join(f"{count}: {why}" for why, count in missed.most_common()) or "none",
        sum(r.run.status == "complete" and not r.sourced for r in results),
        sum(r.overran for r in results),
        f"{max(r.seconds for r in results):.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--runs", type=int, default=300)
    given = parser.parse_args()
    if unknown := set(given.scenarios) - SCENARIOS.keys():
        parser.error(f"there is no scenario {min(unknown)}; choose from {', '.join(SCENARIOS)}")
    rows = []
    for name in given.scenarios or SCENARIOS:
        with tempfile.TemporaryDirectory() as home:
            rows.append(row(name, soak(SCENARIOS[name], given.runs, Path(home))))
    header = ["scenario", "requests failed", "sourced", "missed", "wrongly complete", "overran", "slowest, s"]
    print_table("## Soak", header, rows)


if __name__ == "__main__":
    logging.getLogger("headway").setLevel(logging.ERROR)  # a notice for every retry would bury the table
    main()
