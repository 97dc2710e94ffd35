"""Prints results to standard output, and messages to standard error."""

import json
import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from headway.errors import HeadwayError

if TYPE_CHECKING:
    from headway.runs.run import Run


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_message(text: str) -> None:
    from headway.text.sanitize import plain

    print(plain(text), file=sys.stderr)


def report_error(error: HeadwayError, *, as_json: bool) -> None:
    print_message(f"Error: {error}")
    if error.run_id:
        print_message(f"Then go on with: headway resume {shlex.quote(error.run_id)}")
    if as_json:
        from headway.state import no_usage

        nothing: dict[str, Any] = {"answer": "", "sources": [], "files": [], "usage": no_usage()}
        nothing |= {"claims": [], "caveats": [], "coverage": {}}
        print_json({"id": error.run_id, "status": "failed", "reason": str(error)} | nothing)


def run_and_exit(work: Callable[[], "Run"], as_json: bool) -> NoReturn:
    """Do the work, print its run, and exit with the code of its status."""
    from headway.agent import Interrupted
    from headway.runs.formatting import spend

    try:
        run = work()
    except Interrupted as stopped:
        run = stopped.run
    if as_json:
        print_json(run.to_json())
    elif run.answer and (run.status != "failed" or run.sources):
        _print_answer(run.answer)
    print_message(f"\n{run.status}: {run.reason}")
    print_message(f"Spent {spend(run.usage)}.")
    if run.files:
        print_message(f"Saved in {run.files[0].parent}: {', '.join(path.name for path in run.files)}")
    if run.question:
        print_message(f"\n{run.question['text']}")
    if run.status in ("waiting", "interrupted") or run.cut_short:
        print_message(f"Resume with: {run.resume_command}")
    raise typer.Exit(run.exit_code)


def _print_answer(text: str) -> None:
    from headway.text.sanitize import plain

    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print("", Markdown(plain(text)))
    else:
        print(plain(text).rstrip(), flush=True)
