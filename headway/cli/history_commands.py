"""The commands on stored runs: runs, show and delete. The first two do not load LangGraph."""

import time
from datetime import datetime
from typing import Annotated

import typer

from headway.checkpoints.database import Database
from headway.checkpoints.run_records import RunRecord, all_runs, find_run, label
from headway.cli.options import AsJson, Home, RunName
from headway.cli.output import print_json, print_message
from headway.errors import UsageError
from headway.home import find_home
from headway.runs.formatting import cost, count
from headway.text.sanitize import plain

GOAL_CHARS = 70
DAY_S = 86_400


def runs(as_json: AsJson = False, home: Home = None) -> None:
    records = all_runs(Database(find_home(home)))
    if as_json:
        print_json([_summary(record) for record in records])
    elif records:
        rows = [("RUN", "STARTED", "STATUS", "CALLS", "COST", "GOAL"), *map(_row, records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(plain("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)))
    else:
        print_message('No runs yet. Start one with: headway run "your question"')


def _summary(record: RunRecord) -> dict[str, object]:
    return {
        "id": label(record),
        "thread": record["thread"],
        "goal": record["goal"],
        "status": record["status"],
        "reason": record["reason"],
        "started": datetime.fromtimestamp(record["created"]).astimezone().isoformat(timespec="seconds"),
        "usage": record["usage"],
    }


def _row(record: RunRecord) -> tuple[str, ...]:
    goal = " ".join(record["goal"].split())
    return (
        label(record),
        f"{datetime.fromtimestamp(record['created']):%Y-%m-%d %H:%M}",
        record["status"],
        str(record["usage"]["model_calls"]),
        cost(record["usage"]).removeprefix("cost "),
        goal if len(goal) <= GOAL_CHARS else goal[: GOAL_CHARS - 1] + "…",
    )


def show(
    run: RunName,
    transcript: Annotated[bool, typer.Option("--transcript", help="Add the evidence and drafts.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    from headway.runs import transcript as formats
    from headway.runs.run import Run

    database = Database(find_home(home))
    found = Run.load(database, find_run(database, run))
    if as_json:
        print_json(formats.as_json(found))
    else:
        print((formats.as_markdown if markdown else formats.as_text)(found, transcript))


def delete(
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="The runs to delete.")] = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Delete every run untouched for so many days.")
    ] = None,
    home: Home = None,
) -> None:
    if bool(runs) == (older_than is not None):
        raise UsageError("Either name the runs to delete, or give --older-than DAYS.")
    from headway.checkpoints.storage import Storage
    from headway.runs import deleting

    storage = Storage(find_home(home))
    database = storage.database
    if older_than is None:
        records = [find_run(database, run) for run in runs or []]
    else:
        before = time.time() - older_than * DAY_S
        records = [r for r in all_runs(database) if r["updated"] < before and r["status"] != "running"]
    deleting.delete(storage, records)
    print_message(f"Deleted {count(len(records), 'run')}.")
