from pathlib import Path
from typing import Annotated

import typer

from headway.cli.options import AsJson
from headway.cli.output import print_json, tell
from headway.guard import replay as auditing


def audit(
    path: Annotated[Path, typer.Argument(metavar="RUNS.jsonl", help="Recorded runs, one to a line.")],
    as_json: AsJson = False,
) -> None:
    """The lines are JSON either way; --json only leaves out the count at the end."""
    stuck = total = 0
    for verdict in auditing.audit(path):
        print_json(verdict)
        total += 1
        stuck += verdict["stuck_at"] is not None
    if not as_json:
        tell(f"{stuck:,} of {total:,} runs got stuck.")
