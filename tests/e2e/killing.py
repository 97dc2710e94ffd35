"""Trials of `kill -9` at seeded moments, each against the same run left alone."""

import random
import re
import signal
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from headway.checkpoints.run_records import id_for
from headway.runs.execution import on_thread
from tests.standins.script import answer, cite, read, search, table_with, task, tasks

GOAL = "Who won the 2010 final, and who won in Boston in 2022? Keep a log."
STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
WEB_TASKS = {"T1": "World|Croatia", "T3": "Tarantino", "T4": "Boston"}  # a word of each of its requests
CALLING_THE_MODEL = ("start", "plan", "reflect", "verify")
PUBLISHING = "finish, publishing"
# The command, held before its last checkpoint, so that a kill lands in the run however late it comes.
NEVER_FINISHING = """
import threading
from headway.checkpoints.saver import Saver
from headway.cli.main import main

def put(self, config, checkpoint, *rest, put=Saver.put):
    if checkpoint["channel_values"].get("status", "running") != "running":
        threading.Event().wait()
    return put(self, config, checkpoint, *rest)

Saver.put = put
main()
"""


def script(world):
    def log(line, **more):
        return task("write_file", name="log.txt", text=f"{line}\n", append=True, **more)

    def model(prompt):
        if "Done so far" not in prompt:
            return tasks(
                search("World Cup finals"), log("began"), read(world.web.page_url("Quentin Tarantino"))
            )
        if "Chebet" not in prompt:
            found = [f"Spain won in 2010 {cite(prompt, 'Spain')}."]
            return tasks(
                search("Boston Marathon"), log("went on", id="a"), log("ended", after=["a"]), findings=found
            )
        sql = f"SELECT Year, Athlete FROM {table_with(prompt, 'Chebet')}"
        text = (
            f"Spain won in 2010 {cite(prompt, 'Spain')}. Evans Chebet won in 2022 {cite(prompt, 'Chebet')}."
        )
        return answer(text, tables=[{"sql": sql, "file": "boston.csv"}])

    world.web.latency = 0.05
    return world.script(model, latency=0.05)


def outcome(run, folder):
    """All but the times of reading, and the report, whose timeline has durations."""
    files = {path.name: STAMP.sub("", path.read_text(encoding="utf-8")) for path in Path(folder).iterdir()}
    return run.status, STAMP.sub("", run.answer), files | {"report.html": ""}


@dataclass
class Trial:
    landed: str  # the node that the last checkpoint had yet to finish
    faults: list[str]
    model_calls_repeated: int
    requests_repeated: int


class Trials:
    """A moment is a line of progress and a share of the time up to the next, so brief nodes are hit too."""

    def __init__(self, world):
        self.world, self.model, self.started = world, script(world), 0
        name, process = self.start()
        times = []
        for line in process.stderr:
            times.append(time.monotonic())
            if line == "\n":  # the summary follows
                break
        process.communicate()
        self.gaps = [after - before for before, after in pairwise(times)]
        self.whole = outcome(world.agent().show(name), name)
        self.model_calls, self.requests = len(self.model.requests), self.asked()
        assert self.whole[0] == "complete"

    def start(self, **options):
        self.model.requests.clear()
        self.world.web.requests.clear()
        self.started += 1
        name = f"run-{self.started}"
        return name, self.world.start("run", GOAL, "--id", name, "--out", name, **options)

    def asked(self):
        """Each process reads robots.txt once, which repeats no tool call."""
        requests = [request for request in self.world.web.requests if request.path != "/robots.txt"]
        return Counter(f"{request.path} {request.query}" for request in requests)

    def kill(self, place, seed):
        """`place` is from 0 to 1, along the lines of progress."""
        line = min(int(place * len(self.gaps)), len(self.gaps) - 1)
        name, process = self.start(program=("-c", NEVER_FINISHING))
        shown = "".join(process.stderr.readline() for _ in range(line + 1))
        time.sleep(random.Random(seed).random() * self.gaps[line])
        process.kill()
        shown += process.stderr.read()
        assert (shown.startswith("run "), process.wait()) == (True, -signal.SIGKILL), shown
        return self.resume(name, self.landing(name, shown), shown)

    def landing(self, name, shown):
        snapshot = self.world.agent().graph.get_state(on_thread(id_for(name)))
        if not snapshot.tasks:
            assert not snapshot.values, "The run was over before the kill."
            return "before the first checkpoint"
        return PUBLISHING if "\nfinish " in shown else snapshot.tasks[0].name.strip("_")

    def resume(self, name, landed, shown):
        resumed = self.world.agent().resume(name)
        model_calls, requests = len(self.model.requests) - self.model_calls, self.asked() - self.requests
        in_flight = [word for id, word in WEB_TASKS.items() if not re.search(rf"^act +{id} ", shown, re.M)]
        status, text, files = outcome(resumed, name)
        differing = sorted({name for name, _ in files.items() ^ self.whole[2].items()})
        faults = {
            "another status or answer": (status, text) != self.whole[:2],
            f"other files: {', '.join(differing)}": bool(differing),
            "a finished model call was repeated": model_calls > (landed in CALLING_THE_MODEL),
            "a finished tool call was repeated": any(
                landed != "act" or not any(re.search(word, request) for word in in_flight)
                for request in requests
            ),
        }
        return Trial(
            landed, [fault for fault, found in faults.items() if found], model_calls, requests.total()
        )
