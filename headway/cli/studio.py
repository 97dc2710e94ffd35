import os
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any

import typer

from headway.errors import require
from headway.settings import read_settings

# As in the checkout's langgraph.json, which an installed Headway does not have.
SERVER: dict[str, Any] = {
    "graphs": {"headway": "headway.studio.entry_points:graph"},
    "checkpointer": {"path": "headway.studio.entry_points.saver"},
    "store": {"path": "headway.studio.entry_points.store"},
    "http": {"app": "headway.studio.app:app", "disable_store": True},
    # Without the second, a LangSmith key in the environment turns on usage reports and tracing.
    "env": {"LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_CONTROL_PLANE_API_KEY": ""},
}
RUNS_AT_ONCE = 4


def studio(
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The server's port.")] = 2024,
    browser: Annotated[bool, typer.Option(help="Open Studio's page.")] = True,
) -> None:
    server = require("langgraph_api.cli", "studio")
    from headway.checkpoints.storage import Storage
    from headway.studio.app import FOLDER_VARIABLE

    home = read_settings({}).home
    Storage(home)  # a database that cannot be used is named here, and not in the server's traceback
    (home / "studio").mkdir(exist_ok=True)
    os.environ.update({"HEADWAY_HOME": str(home), FOLDER_VARIABLE: str(Path.cwd())})
    os.environ.setdefault("LOG_LEVEL", "ERROR")
    with chdir(home / "studio"):
        server.run_server(
            port=port,
            open_browser=browser,
            n_jobs_per_worker=RUNS_AT_ONCE,
            disable_persistence=True,  # its timer would write into the user's folder
            **SERVER,
        )
