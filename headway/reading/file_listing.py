"""Lists the files at and under the paths given with --docs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote_from_bytes

from headway.reading.blocks import tidy

# Increase this whenever documents are cut or tokenised differently, so that they are indexed again.
_READER_VERSION = 2
_HIDDEN = (".", "~$", "__MACOSX", "__pycache__")  # ~$ marks the lock file of an open Office document.


@dataclass(frozen=True)
class File:
    path: str
    name: str  # relative to the folder that was given
    url: str
    stamp: str


def list_files(roots: Sequence[Path], notify: Callable[[str], None]) -> dict[str, File]:
    """List, by URL, each given file and each regular file that is under a given folder and not hidden."""
    files: dict[str, File] = {}
    for root in roots:
        if root.is_file():
            found = [_file(str(root), root.name, root.stat())]
        else:
            found = list(_walk(root, f"{root.name}/" if len(roots) > 1 else "", roots, notify))
        for file in sorted(found, key=lambda file: file.name):
            if is_env_file(file.url):
                notify(f"Skipped {file.name}: a .env file holds keys, and is never read as a document.")
            else:
                files[file.url] = file
    return files


def is_env_file(url: str) -> bool:
    """Whether the file is named like .env, .env.local or production.env."""
    name = url.rpartition("/")[2].lower()
    return name.endswith((".env", ".envrc")) or name.startswith(".env.")


def _walk(root: Path, prefix: str, roots: Sequence[Path], notify: Callable[[str], None]) -> Iterator[File]:
    folders = [(str(root), prefix)]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(_HIDDEN)]
        except OSError as error:
            notify(f"Skipped {tidy(folder)}: {error.strerror}.")
            continue
        for entry in entries:
            name = prefix + entry.name
            try:
                if entry.is_symlink():
                    # The target of a link that stays inside is listed under its own name.
                    if not any(map(Path(os.path.realpath(entry)).is_relative_to, roots)):
                        notify(f"Skipped {tidy(name)}: it is a link that leaves the folder.")
                elif entry.is_dir():
                    folders.append((entry.path, f"{name}/"))
                elif entry.is_file():
                    yield _file(entry.path, name, entry.stat())
            except OSError as error:
                notify(f"Skipped {tidy(name)}: {error.strerror}.")


def _file(path: str, name: str, status: os.stat_result) -> File:
    # ctime also moves when permissions change, or when a copy keeps the old modification time.
    stamp = f"{_READER_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    url = f"file://{quote_from_bytes(os.fsencode(path))}" if os.name == "posix" else Path(path).as_uri()
    return File(path, tidy(name), url, stamp)
