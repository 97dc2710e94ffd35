"""The `headway` command. It imports only the module of the requested command, to start quickly."""

import gc
import io
import sys
from collections.abc import Callable
from importlib import import_module

import typer

from headway.cli.output import report_error
from headway.deferred_imports import defer_imports
from headway.errors import HeadwayError
from headway.garbage_collection import skip_collection_at_exit

COMMANDS = {
    "run": "Research a goal and write a cited answer.",
    "resume": "Go on with a run that was paused, stopped or cut short.",
    "follow-up": "Ask more, with an earlier run's evidence.",
    "fork": "Go back to an earlier step of a run, as a new run.",
    "check": "Verify any text against documents, or the pages that it links to.",
    "runs": "List the stored runs.",
    "show": "Show a run's steps and answer.",
    "delete": "Delete runs and free their space.",
    "read": "Print what the model would be shown of a page, file or folder.",
    "audit": "Find where recorded agent runs got stuck.",
    "batch": "Research many goals into one CSV.",
    "score": "Score your model on questions with gold answers, or on labelled claims.",
    "studio": "Open the runs in LangGraph Studio.",
    "serve": "Serve Headway to a team, on Postgres and Redis.",
    "mcp": "Serve Headway as tools to an MCP client, over standard input and output.",
    "doctor": "Check what is configured and what answers.",
    "trust": "Let this folder's .env set tools, models, addresses and folders.",
}
MODULES = {
    "run_commands": ("run", "resume", "follow-up", "fork", "check"),
    "history_commands": ("runs", "show", "delete"),
    "file_commands": ("read", "audit"),
    "batch_command": ("batch",),
    "score_command": ("score",),
    "server_commands": ("studio", "serve", "mcp"),
    "setup_commands": ("doctor", "trust"),
}


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"headway {version('headway')}")
        raise typer.Exit


def _global_options(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    """A research agent that never spins, never passes off a guess as a source, and never loses work."""


def _load(name: str) -> Callable[..., None]:
    (module,) = (module for module, names in MODULES.items() if name in names)
    command: Callable[..., None] = getattr(import_module(f"headway.cli.{module}"), name.replace("-", "_"))
    return command


def application(requested: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(_global_options)
    for name, summary in COMMANDS.items():
        app.command(name, help=summary, short_help=summary)(
            _load(name) if name == requested else lambda: None
        )
    return app


def main() -> None:
    gc.set_threshold(100_000)  # Collect garbage seldom.
    skip_collection_at_exit()
    defer_imports()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    try:
        application(next((word for word in arguments if not word.startswith("-")), ""))(prog_name="headway")
    except HeadwayError as error:
        report_error(error, as_json="--json" in arguments)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
