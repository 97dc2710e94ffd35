from typing import Annotated, Any

import typer

from headway.cli.flags import with_settings
from headway.cli.output import tell
from headway.server.launch import launch


@with_settings
def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 2026,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, help="How many runs go at once here.")] = 16,
    **settings: Any,
) -> None:
    launch(host, port, jobs, {name: value for name, value in settings.items() if value is not None}, tell)
