from typing import Any

from headway.cli.flags import with_settings
from headway.cli.options import AsJson, Goals, NewName
from headway.cli.output import conclude
from headway.state import checked_goal


@with_settings
def run(goals: Goals, name: NewName = None, as_json: AsJson = False, **settings: Any) -> None:
    goal = checked_goal(goals)
    from headway.agent import Agent

    conclude(lambda: Agent(progress=True, **settings).run(goal, id=name), as_json)
