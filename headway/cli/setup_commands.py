"""The commands that check or change the configuration: doctor and trust."""

from typing import Any

import typer

from headway.cli.options import AsJson
from headway.cli.output import print_json
from headway.cli.setting_flags import with_settings

MARKS = {"ok": "ok     ", "off": "off    ", "problem": "PROBLEM"}


@with_settings
def doctor(as_json: AsJson = False, **settings: Any) -> None:
    from headway.research.resources import split_keywords
    from headway.runs.doctor import run_checks
    from headway.settings import read_settings
    from headway.text.sanitize import plain

    found = []
    for check in run_checks(read_settings(split_keywords(settings)[0])):
        found.append(check)
        if not as_json:
            print(plain(f"{MARKS[check.state]} {check.name:<11} {check.detail}"), flush=True)
    if as_json:
        print_json([vars(check) for check in found])
    raise typer.Exit(int(any(check.state == "problem" for check in found)))
