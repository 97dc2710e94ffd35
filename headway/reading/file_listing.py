"""Lists the files at and under the paths given with --docs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote

from headway.reading.blocks import tidy

# Increase this whenever documents are cut or tokenised differently, so that they are indexed again.
_READER_VERSION = 9
_HIDDEN = (".", "~$", "__MACOSX", "__pycache__")  # ~$ marks the lock file of an open Office document.


@dataclass(frozen=True)
class File:
    path: str
    name: str  # relative to the folder that was given
    url: str
    stamp: str
    size: int

    @property
    def has_changed(self) -> bool:
        """Whether the file has been touched since it was listed."""
        try:
            return _file(self.path, self.name, Path(self.path).stat()).stamp != self.stamp
        except OSError:
            return True


Skip = Callable[[str, str, str], None]
"""Is told the URL and the name of a file or folder that cannot be listed, and the reason."""


def list_files(roots: Sequence[Path], skip: Skip) -> dict[str, File]:
    """List, by URL, each given file and each regular file that is under a given folder and not hidden."""
    files: dict[str, File] = {}
    for root in roots:
        if root.is_file():
            found = [_file(str(root), root.name, root.stat())]
        else:
            found = list(_walk(root, f"{root.name}/" if len(roots) > 1 else "", roots, skip))
        for file in sorted(found, key=lambda file: file.name):
            if is_env_file(file.url):
                skip(file.url, file.name, "a .env file holds keys, and is never read as a document.")
            else:
                files[file.url] = file
    return files


def is_env_file(url: str) -> bool:
    """Whether the file is named like .env, .env.local or production.env."""
    name = url.rpartition("/")[2].lower()
    return name.endswith((".env", ".envrc")) or name.startswith(".env.")


def path_of(url: str) -> Path:
    """The path that a file: URL names."""
    path = unquote(url.partition("#")[0].removeprefix("file:").removeprefix("//"), errors="surrogateescape")
    if os.name == "posix":
        return Path(path)
    return Path(path[1:] if path.startswith("/") else f"//{path}")  # a drive, or else a network share


def stamp_of(status: os.stat_result) -> str:
    """A text that changes when a file is edited or replaced, even by one of the same size and age."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _walk(root: Path, prefix: str, roots: Sequence[Path], skip: Skip) -> Iterator[File]:
    folders = [(str(root), prefix)]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(_HIDDEN)]
        except OSError as error:
            skip(Path(folder).as_uri(), tidy(prefix or root.name), f"{error.strerror}.")
            continue
        for entry in entries:
            name = prefix + entry.name
            try:
                if entry.is_symlink():
                    # The target of a link that stays inside is listed under its own name.
                    if not any(map(Path(os.path.realpath(entry)).is_relative_to, roots)):
                        skip(Path(entry.path).as_uri(), tidy(name), "it is a link that leaves the folder.")
                elif entry.is_dir():
                    folders.append((entry.path, f"{name}/"))
                elif entry.is_file():
                    # On Windows, the entry's own status has no file number.
                    yield _file(entry.path, name, Path(entry.path).stat())
            except OSError as error:
                skip(Path(entry.path).as_uri(), tidy(name), f"{error.strerror}.")


def _file(path: str, name: str, status: os.stat_result) -> File:
    stamp = f"{_READER_VERSION} {stamp_of(status)}"
    url = f"file://{quote_from_bytes(os.fsencode(path))}" if os.name == "posix" else Path(path).as_uri()
    return File(path, tidy(name), url, stamp, status.st_size)
