"""Where the database is. Apart from `settings`, so that listing runs need not load pydantic."""

import os
from pathlib import Path

from dotenv import dotenv_values
from platformdirs import user_data_path

HOME_FILES = ("headway.db", "http-cache.db", "setup.lock", "locks/")


def default_home() -> Path:
    return user_data_path("headway")


def find_home(given: Path | None = None) -> Path:
    home = given or os.environ.get("HEADWAY_HOME") or dotenv_values(".env").get("HEADWAY_HOME")
    return Path(home or default_home()).expanduser().resolve()


def index_path(home: Path) -> Path:
    return home / "index.db"


def files_folder(home: Path, run_id: str) -> Path:
    return home / "files" / run_id
