"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

RunName = Annotated[
    str, typer.Argument(metavar="RUN", help="An id, a unique prefix, a given name, or 'last'.")
]
Goals = Annotated[list[str], typer.Argument(metavar="GOAL...", help="What to find out or do, in quotes.")]
NewName = Annotated[str | None, typer.Option("--id", metavar="NAME", help="A name for the new run.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Home = Annotated[Path | None, typer.Option(metavar="PATH", help="The folder of the database.")]
