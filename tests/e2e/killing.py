"""One trial of `kill -9` at a seeded moment, against the same run left alone."""

import random
import re
import time
from pathlib import Path

from tests.standins.script import answer, cite, read, search, table_with, task, tasks

GOAL = "Who won the 2010 final, and who won in Boston in 2022? Keep a log."
PARALLEL_CALLS = 3
STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")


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


def trial(world, seed):
    """What differed, if anything."""
    model = script(world)
    began = time.monotonic()
    whole = world.agent().run(GOAL, out=f"whole-{seed}")
    model_calls, requests = len(model.requests), len(world.web.requests)
    seconds = min(time.monotonic() - began, whole.usage["seconds"] + 0.2)
    assert whole.status == "complete", whole.reason

    chance = random.Random(seed)
    process = world.start("run", GOAL, "--id", f"run-{seed}", "--out", f"killed-{seed}")
    lines = chance.randint(1, 29)
    for _ in range(lines):
        process.stderr.readline()
    time.sleep(chance.random() ** 3 * seconds / 10)
    process.kill()
    process.wait()
    resumed = world.agent().resume(f"run-{seed}")

    faults = {
        "another answer or other files": outcome(resumed, f"killed-{seed}")
        != outcome(whole, f"whole-{seed}"),
        "a finished model call was repeated": len(model.requests) > 2 * model_calls + 1,
        "a finished tool call was repeated": len(world.web.requests) > 2 * requests + PARALLEL_CALLS,
    }
    world.web.requests.clear()
    return [fault for fault, found in faults.items() if found]
