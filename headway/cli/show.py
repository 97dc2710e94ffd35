from typing import Annotated

import typer

from headway.checkpoints.database import Database
from headway.checkpoints.run_records import find_run
from headway.cli.options import AsJson, Home, RunName
from headway.cli.output import print_json
from headway.home import find_home
from headway.runs import transcript as formats
from headway.runs.run import Run


def show(
    run: RunName,
    transcript: Annotated[bool, typer.Option("--transcript", help="Add the evidence and drafts.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    database = Database(find_home(home))
    found = Run.load(database, find_run(database, run))
    if as_json:
        print_json(formats.as_json(found))
    else:
        print((formats.as_markdown if markdown else formats.as_text)(found, transcript))
