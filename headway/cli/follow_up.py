from typing import Any

from headway.cli.flags import with_settings
from headway.cli.options import AsJson, Goals, NewName, RunName
from headway.cli.output import conclude


@with_settings
def follow_up(
    run: RunName, goals: Goals, name: NewName = None, as_json: AsJson = False, **settings: Any
) -> None:
    from headway.agent import Agent

    conclude(lambda: Agent(progress=True, **settings).follow_up(run, goals, id=name), as_json)
