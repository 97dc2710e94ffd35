from typing import Annotated, Any

import typer

from headway.cli.flags import with_settings
from headway.cli.options import AsJson, RunName
from headway.cli.output import conclude


@with_settings
def resume(
    run: RunName,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="Your answer to its question.")] = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    from headway.agent import Agent

    conclude(lambda: Agent(progress=True, **settings).resume(run, answer), as_json)
