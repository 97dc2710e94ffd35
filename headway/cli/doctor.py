from typing import Any

import typer

from headway.cli.flags import with_settings
from headway.cli.options import AsJson
from headway.cli.output import print_json

MARKS = {"ok": "ok     ", "off": "off    ", "problem": "PROBLEM"}


@with_settings
def doctor(as_json: AsJson = False, **settings: Any) -> None:
    from headway.research.resources import split
    from headway.runs.doctor import check_up
    from headway.settings import read_settings
    from headway.text.sanitize import plain

    found = []
    for check in check_up(read_settings(split(settings)[0])):
        found.append(check)
        if not as_json:
            print(plain(f"{MARKS[check.state]} {check.name:<11} {check.detail}"), flush=True)
    if as_json:
        print_json([vars(check) for check in found])
    raise typer.Exit(int(any(check.state == "problem" for check in found)))
