"""Each measure prints its table and returns its targets."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.peers import jobs
from benchmarks.peers.contestants import (
    DEEP,
    HEADWAY,
    MIDDLEWARE,
    ONE_SOURCE,
    PEERS,
    PLAIN,
    Contestant,
    Trial,
    attempt,
)
from benchmarks.peers.model import Latency, Model, characters, prompt_of
from benchmarks.peers.pages import pages
from benchmarks.peers.report import Target, against_best, print_table
from benchmarks.storage import CHARS, text_of
from headway.settings import Settings
from tests.standins.script import passages
from tests.standins.verifier import is_request
from tests.standins.web import SERVICES, Web

INSTANT = Latency()
FLAT = Latency(call=1.0, web=0.3)
BY_TOKEN = Latency(call=1.0, token=0.0001, web=0.3)
STOP_AT = 200
STEPS = 200
ROUNDS = 50
LONG_RUN = {"HEADWAY_MAX_CALLS": "300", "HEADWAY_MAX_TOOL_CALLS": "300", "HEADWAY_MAX_COST": "100"}
LABEL = re.compile(r"\A \((?:.*\)\n(?=.)|[^)]*\))")  # a table's fills its line; prose follows its own

Trials = dict[Contestant, list[Trial]]


def _versus(measure: str, figures: Mapping[Contestant, float], times: float, form: str = "{:,.0f}") -> Target:
    peers = {who.name: figure for who, figure in figures.items() if who in PEERS}
    return against_best(measure, figures[HEADWAY], peers, times, form)


def _together(run: Callable[[Contestant], Trial], field: list[Contestant]) -> dict[Contestant, Trial]:
    """For measures in which time plays no part."""
    with ThreadPoolExecutor(len(field)) as pool:
        return dict(zip(field, pool.map(run, field), strict=True))


def _finished(who: Contestant, trial: Trial) -> Trial:
    if trial.exit_code:
        raise SystemExit(f"{who.name} ended with code {trial.exit_code}:\n{trial.output}")
    return trial


def outage() -> list[Target]:
    with Web() as web:
        for service in SERVICES:
            web.fail(service, "throttled")
        script = jobs.never_give_up(web, jobs.SIMPLE.facts[0])
        trials = _together(
            lambda who: attempt(who, jobs.SIMPLE.goal, web, Model(script, INSTANT, STOP_AT)),
            [HEADWAY, *PEERS],
        )
    calls = {who: len(trial.requests[:STOP_AT]) for who, trial in trials.items()}
    sent = {who: characters(trial.requests[:STOP_AT]) for who, trial in trials.items()}
    print_table(
        "## Outage\n\nEvery search and page is refused, and the model never gives up.",
        ["agent", "model calls", "request characters", "stopped by"],
        [
            (who.name, calls[who], f"{sent[who]:,}", "the benchmark" if calls[who] == STOP_AT else "itself")
            for who in trials
        ],
    )
    del calls[MIDDLEWARE], sent[MIDDLEWARE]  # The target is about peers at their default settings.
    return [_versus("outage: model calls", calls, 5), _versus("outage: request characters", sent, 5)]


def _timed(web: Web, job: jobs.Job, latency: Latency, repeats: int) -> Trials:
    """One process at a time, taking turns, so that a slow spell of the machine falls on all alike."""
    web.latency = latency.web
    trials: Trials = {who: [] for who in (HEADWAY, ONE_SOURCE, *PEERS)}
    for _ in range(repeats):
        for who, own in trials.items():
            model = Model(jobs.research(web, job.facts), latency)
            own.append(_finished(who, attempt(who, job.goal, web, model)))
    return trials


def _medians(trials: Trials, figure: Callable[[Trial], float]) -> dict[Contestant, float]:
    return {who: median(map(figure, own)) for who, own in trials.items()}


def _writers_last_prompt(trial: Trial) -> str:
    return next(prompt for prompt in map(prompt_of, trial.requests[::-1]) if not is_request(prompt))


def _requests(job: jobs.Job, trials: Trials) -> list[Target]:
    calls = _medians(trials, lambda trial: len(trial.requests))
    sent = _medians(trials, lambda trial: characters(trial.requests))
    seconds = _medians(trials, lambda trial: trial.seconds)
    shown = {
        who: all(fact.evidence in _writers_last_prompt(trial) for trial in own for fact in job.facts)
        for who, own in trials.items()
    }
    print_table(
        f"## Healthy job: {job.name}\n\n{job.goal}",
        ["agent", "model calls", "request characters", "evidence in the last prompt", "seconds"],
        [
            (w.name, f"{calls[w]:g}", f"{sent[w]:,.0f}", "yes" if shown[w] else "**no**", f"{seconds[w]:.1f}")
            for w in trials
        ],
    )
    ours, fewest = calls[HEADWAY], min(calls[who] for who in PEERS)
    wanted, met = ("fewer, and 3", ours == 3) if job is jobs.SIMPLE else ("fewer", True)
    return [
        Target(f"{job.name}: evidence", "in the prompt", "yes" if shown[HEADWAY] else "no", shown[HEADWAY]),
        _versus(f"{job.name}: request characters", sent, 3),
        Target(f"{job.name}: model calls", wanted, f"{ours:g} against {fewest:g}", met and ours < fewest),
    ]


def _wall_time(flat: Trials, by_token: Trials) -> list[Target]:
    columns = {
        f"{name}, {span}": _medians(trials, figure)
        for name, trials in (("flat latency", flat), ("latency by token", by_token))
        for span, figure in (
            ("whole process", lambda trial: trial.seconds),
            ("after start-up", lambda trial: trial.seconds - trial.start_up),
        )
    }
    print_table(
        f"## Wall time with several sources\n\nSeconds; the median of {len(flat[HEADWAY])}.",
        ["agent", *columns],
        [(who.name, *(f"{column[who]:.2f}" for column in columns.values())) for who in flat],
    )
    return [_versus(f"wall time: {name}", column, 2, "{:.2f} s") for name, column in columns.items()]


def _start_up(every: Iterable[Trials]) -> list[Target]:
    times: dict[Contestant, list[float]] = {who: [] for who in (HEADWAY, *PEERS)}
    for trials in every:
        for who, own in times.items():
            own += [trial.start_up for trial in trials[who]]
    print_table(
        f"## Process start to first model request\n\nSeconds, over the {len(times[HEADWAY])} runs above.",
        ["agent", "median", "least", "most"],
        [(who.name, *(f"{of(own):.2f}" for of in (median, min, max))) for who, own in times.items()],
    )
    medians = {who: median(times[who]) for who in (HEADWAY, PLAIN)}
    return [_versus("start to first model request", medians, 1, "{:.2f} s")]


def healthy(repeats: int = 3) -> list[Target]:
    targets = []
    with Web(pages(ROUNDS)) as web:
        flat = {}
        for job, times in ((jobs.SIMPLE, 1), (jobs.SNIPPET, 1), (jobs.SEVERAL, repeats)):
            flat[job.name] = _timed(web, job, FLAT, times)
            targets += _requests(job, flat[job.name])
        by_token = _timed(web, jobs.SEVERAL, BY_TOKEN, repeats)
    return targets + _wall_time(flat[jobs.SEVERAL.name], by_token) + _start_up([*flat.values(), by_token])


def _read_all(who: Contestant, web: Web, goal: str) -> Trial:
    model = Model(jobs.read_each([web.page_url(key) for key in web.pages], goal), INSTANT)
    trial = attempt(who, goal, web, model, LONG_RUN | {"CHECKPOINTS": "checkpoints.db"})
    if model.rounds <= len(web.pages):
        raise SystemExit(f"{who.name} stopped after {model.rounds} rounds:\n{trial.output}")
    return trial


def storage() -> list[Target]:
    with Web({f"/parts/{step}.txt": text_of(step) for step in range(STEPS)}) as web:
        trials = _together(lambda who: _read_all(who, web, "Read all the parts."), [HEADWAY, PLAIN, DEEP])
    stored = {who: trial.stored / 1e6 for who, trial in trials.items()}
    print_table(
        f"## Storage\n\nSQLite after {STEPS} reads of {CHARS:,} new characters, with Headway's budget raised "
        "to allow them. smolagents stores nothing, and the middleware would stop at its call limit.",
        ["agent", "MB"],
        [(who.name, f"{size:.2f}") for who, size in stored.items()],
    )
    return [_versus(f"storage at {STEPS} steps", stored, 2, "{:.2f} MB")]


def _evidence_chars(prompt: str) -> int:
    """What the budget counts: the passages, without their labels."""
    shown: dict[str, str] = passages(prompt)
    return sum(len(LABEL.sub("", text).strip()) for text in shown.values())


def prompt_size() -> list[Target]:
    with Web(pages(ROUNDS)) as web:
        requests = _read_all(HEADWAY, web, "What did each railway's bridges and tunnels cost?").requests
    whole = {n: characters([requests[n]]) for n in (5, ROUNDS // 2, ROUNDS)}
    evidence = {n: _evidence_chars(prompt_of(requests[n])) for n in whole}
    print_table(
        "## Headway's prompt in a long run\n\nEach round reads a new page and notes a finding.",
        ["round", "request characters", "of which evidence"],
        [(n, f"{whole[n]:,}", f"{evidence[n]:,}") for n in whole],
    )
    budget = Settings.model_fields["evidence_chars"].default
    limits = {
        "evidence": (evidence[ROUNDS], budget, "the budget of every round"),
        "whole request": (whole[ROUNDS], whole[5] - evidence[5] + budget, "round 5 with that budget full"),
    }
    return [
        Target(f"round {ROUNDS}: {part}", f"at most {most:,}, {why}", f"{found:,}", found <= most)
        for part, (found, most, why) in limits.items()
    ]
