"""The home folder: where it is, what it holds, and its permissions.

This is separate from `settings`, so that listing runs does not have to import pydantic.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from headway.env_file import read_env_file

RESERVED_SPACE = "reserved-space"
# The prefixes of Headway's working files, which are never evidence.
HOME_FILES = ("headway.db", "http-cache.db", "setup.lock", "locks/", RESERVED_SPACE)
_OWN_FOLDERS = ("files", "locks", "studio")
_GROUP_AND_OTHERS = 0o077


def default_home() -> Path:
    return user_data_path("headway")


def find_home(given: Path | None = None) -> Path:
    name = "HEADWAY_HOME"
    home = given or os.environ.get(name) or read_env_file([name]).get(name)
    return Path(home or default_home()).expanduser().resolve()


def index_path(home: Path) -> Path:
    return home / "index.db"


def files_folder(home: Path, run_id: str) -> Path:
    return home / "files" / run_id


def prepare_home(home: Path) -> None:
    """Create the home folder, and take other users' access away from whatever Headway has in it.

    The folder's own mode is changed only if it holds nothing else, since it may be a shared one such as /tmp.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    entries = list(home.iterdir())
    prefixes = (*HOME_FILES, index_path(home).name)
    own = [path for path in entries if path.name in _OWN_FOLDERS or path.name.startswith(prefixes)]
    for path in own:
        _make_private(path, recursive=True)
    if len(own) == len(entries):
        _make_private(home, recursive=False)
    with suppress(OSError):  # On a full disk, the runs must still open so that they can be deleted.
        for name in ("files", "locks"):
            (home / name).mkdir(mode=0o700, exist_ok=True)


def _make_private(path: Path, *, recursive: bool) -> None:
    """A folder is changed after its contents, so one that is already private needs no walk."""
    with suppress(OSError):  # The path is gone or is another user's, or its file system has no modes.
        mode = path.lstat().st_mode
        if os.name != "posix" or stat.S_ISLNK(mode) or not mode & _GROUP_AND_OTHERS:
            return
        for child in path.iterdir() if recursive and stat.S_ISDIR(mode) else ():
            _make_private(child, recursive=True)
        path.chmod(stat.S_IMODE(mode) & ~_GROUP_AND_OTHERS)
