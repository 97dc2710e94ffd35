from typing import Annotated, Any

import typer

from headway.cli.flags import with_settings
from headway.cli.options import AsJson, NewName, RunName
from headway.cli.output import conclude


@with_settings
def fork(
    run: RunName,
    step: Annotated[
        int | None,
        typer.Option(metavar="N", help="Go on from after this step. Unset: from before the answer."),
    ] = None,
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="What to do differently.")] = None,
    name: NewName = None,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    from headway.agent import Agent

    conclude(lambda: Agent(progress=True, **settings).fork(run, step, comment=comment, id=name), as_json)
