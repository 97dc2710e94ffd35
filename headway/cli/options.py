"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from headway.errors import UsageError


def _check_quoting(goals: list[str]) -> list[str]:
    """Refuse an unquoted goal or a wildcard that the shell split into several arguments."""
    if len(goals) > 1 and (files := [goal for goal in goals if len(goal) < 250 and Path(goal).is_file()]):
        raise UsageError(f"{files[0]} is a file, and was given as a goal. Put --docs before each path.")
    if len(goals) > 1 and any(goal.isascii() and len(goal.split()) == 1 for goal in goals):
        raise UsageError(f'Put the goal in quotes: "{" ".join(goals)[:200]}"')
    return goals


RunName = Annotated[
    str, typer.Argument(metavar="RUN", help="An id, a unique prefix, a given name, or 'last'.")
]
Goals = Annotated[
    list[str],
    typer.Argument(metavar="GOAL...", callback=_check_quoting, help="What to find out or do, in quotes."),
]
NewName = Annotated[str | None, typer.Option("--id", metavar="NAME", help="A name for the new run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Home = Annotated[Path | None, typer.Option(metavar="PATH", help="The folder of the database.")]
