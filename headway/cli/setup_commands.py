"""The commands that check or change the configuration: doctor and trust."""

from pathlib import Path
from typing import Any

import typer

from headway.cli.options import AsJson
from headway.cli.output import print_json, print_message
from headway.cli.setting_flags import with_settings
from headway.errors import UsageError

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


def trust() -> None:
    from headway.env_file import EnvFile
    from headway.server import SERVER_VARIABLES
    from headway.settings import VARIABLES, is_harmless

    file = EnvFile.find()
    if file is None:
        raise UsageError(f"There is no .env in {Path.cwd()}. Run this in the folder that has it.")
    names = file.needing_trust([*VARIABLES, *SERVER_VARIABLES], is_harmless)
    file.trust()
    print_message(
        f"Trusted {file.path} until it changes." + (f" It sets {', '.join(names)}." if names else "")
    )
