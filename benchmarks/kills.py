"""`kill -9` at seeded moments across a run, and how long Ctrl-C takes to return. The model is scripted.

python -m benchmarks.kills [--kills 50] [--presses 3]
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.pages import pages
from benchmarks.peers.report import print_table
from tests.e2e.conftest import World
from tests.e2e.killing import Trial, Trials
from tests.standins.script import answer, search, task, tasks

PUBLISHING_SHARE = 0.16  # of the kills; it is one line of progress, but where a kill could do most harm
ENDLESS_SQL = "SELECT sum(a.amount * b.amount % (c.amount + 1)) FROM numbers a, numbers b, numbers c"
SLEEPER = 'import time\n\ndef sleep() -> None:\n    """Wait."""\n    time.sleep(600)\n'


@dataclass(frozen=True)
class Moment:
    name: str
    line: str  # of progress, after which to wait; empty for the start of the process
    seconds: float
    replies: tuple[object, ...] = ()  # then the model hangs
    flags: tuple[str, ...] = ()


DATA = ("--docs", "numbers.csv")
MOMENTS = [
    Moment("start-up, at 0.15 s", "", 0.15),
    Moment("start-up, at 0.6 s", "", 0.6),
    Moment("start-up, at 1.5 s", "", 1.5),
    Moment("indexing 250 documents", "Indexing", 0.5, flags=("--docs", "pages")),
    Moment("a model call", "Planning", 1),
    Moment("a search that hangs", "search(", 0.5, (tasks(search("World Cup")),)),
    Moment("a blocking function", "sleep(", 0.5, (tasks(task("sleep")),), ("--tool", "sleeper:sleep")),
    Moment("a long SQL query", "sql(", 3, (tasks(task("sql", query=ENDLESS_SQL)),), DATA),
    Moment("the answer's SQL query", "Checking", 3, (answer("So.", tables=[{"sql": ENDLESS_SQL}]),), DATA),
]


@contextmanager
def fresh_world() -> Iterator[World]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        os.environ["HEADWAY_HOME"] = str(Path(folder) / "home")
        yield World(stack)


def kills(count: int) -> None:
    late = round(count * PUBLISHING_SHARE)
    places = [n / (count - late) for n in range(count - late)] + [1.0] * late
    by_node: dict[str, list[Trial]] = {}
    with fresh_world() as world:
        trials = Trials(world)
        for seed, place in enumerate(places):
            trial = trials.kill(place, seed)
            by_node.setdefault(trial.landed, []).append(trial)
    rows = [
        (
            node,
            len(landed),
            sum(trial.model_calls_repeated for trial in landed),
            sum(trial.requests_repeated for trial in landed),
            "; ".join(fault for trial in landed for fault in trial.faults) or "none",
        )
        for node, landed in by_node.items()
    ]
    print_table(
        "## Kills", ["landed in", "kills", "model calls repeated", "requests repeated", "faults"], rows
    )


def write_inputs() -> None:
    chance = random.Random(0)
    Path("numbers.csv").write_text("amount\n" + "\n".join(str(chance.randrange(9999)) for _ in range(20_000)))
    Path("sleeper.py").write_text(SLEEPER)
    Path("pages").mkdir()
    for name, page in pages(250).items():
        Path("pages", f"{name}.html").write_text(page)


def press(moment: Moment) -> tuple[float, str]:
    """The seconds from the signal to the process's end, and how it ended."""
    with fresh_world() as world:
        write_inputs()
        model = world.script(*moment.replies, lambda prompt: model.closed.wait() and "")
        world.web.fail("searxng", "hang")
        process = world.start("run", "Find out.", *moment.flags, start_new_session=True)
        if moment.line:
            next(line for line in process.stderr if moment.line in line)
        time.sleep(moment.seconds)
        pressed = time.monotonic()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        _, said = process.communicate(timeout=60)
        notes = {"a traceback": "Traceback" in said, "resume command": "headway resume" in said}
        ending = [f"exit {process.returncode}", *(note for note, found in notes.items() if found)]
        return time.monotonic() - pressed, ", ".join(ending)


def presses(count: int) -> None:
    # A shell starts a background job with Ctrl-C ignored, and the commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rows = []
    for moment in MOMENTS:
        seconds, endings = zip(*(press(moment) for _ in range(count)), strict=True)
        rows.append((moment.name, f"{max(seconds):.2f}", "; ".join(sorted(set(endings)))))
    print_table("## Ctrl-C", ["during", f"slowest of {count}, s", "ending"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--presses", type=int, default=3)
    given = parser.parse_args()
    if given.kills:
        kills(given.kills)
    if given.presses:
        presses(given.presses)


if __name__ == "__main__":
    main()
