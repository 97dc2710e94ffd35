import time
from typing import Annotated

import typer

from headway.checkpoints.database import Database
from headway.checkpoints.run_records import all_runs, find_run
from headway.cli.options import Home
from headway.cli.output import tell
from headway.errors import UsageError
from headway.home import find_home
from headway.runs.formatting import count

DAY_S = 86_400


def delete(
    runs: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="The runs to delete.")] = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Delete every run untouched for so many days.")
    ] = None,
    home: Home = None,
) -> None:
    if bool(runs) == (older_than is not None):
        raise UsageError("Either name the runs to delete, or give --older-than DAYS.")
    database = Database(find_home(home))
    if older_than is None:
        records = [find_run(database, run) for run in runs or []]
    else:
        before = time.time() - older_than * DAY_S
        records = [r for r in all_runs(database) if r["updated"] < before and r["status"] != "running"]
    from headway.checkpoints.storage import Storage
    from headway.runs import deleting

    deleting.delete(Storage(database.home), records)
    tell(f"Deleted {count(len(records), 'run')}.")
