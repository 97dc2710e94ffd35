from datetime import datetime

from headway.checkpoints.database import Database
from headway.checkpoints.run_records import RunRecord, all_runs, label
from headway.cli.options import AsJson, Home
from headway.cli.output import print_json, tell
from headway.home import find_home
from headway.runs.formatting import cost
from headway.text.sanitize import plain

GOAL_CHARS = 70


def runs(as_json: AsJson = False, home: Home = None) -> None:
    records = all_runs(Database(find_home(home)))
    if as_json:
        print_json([_summary(record) for record in records])
    elif records:
        rows = [("RUN", "STARTED", "STATUS", "CALLS", "COST", "GOAL"), *map(_row, records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print(plain("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)))
    else:
        tell('No runs yet. Start one with: headway run "your question"')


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
