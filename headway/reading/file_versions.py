"""Ties a passage to the content of the local files that it came from, and tells when those have changed."""

import hashlib
import os
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from headway.evidence import Passage
from headway.reading.file_listing import list_files, path_of, stamp_of
from headway.reading.loading import DATA_SUFFIXES, load
from headway.reading.render import lines_of
from headway.reading.unreadable import Unreadable

UNKNOWN_VERSION = "unknown"  # A file changed while it was being read. No content has this version.
NAMES_SHOWN = 5


def files_of(passage: Passage) -> list[Path]:
    """The local files that a passage was read or computed from."""
    urls = dict.fromkeys([passage.url, *(url for _, url in passage.inputs)])
    return [path_of(url) for url in urls if url.startswith("file:")]


def version_of(files: Iterable[Path]) -> str:
    """A hash of each file's present content, in order."""
    return " ".join(map(_file_version, files))


def changed_files(passage: Passage) -> list[Path]:
    """Those of a passage's files that have been edited, replaced or deleted since it was read."""
    files = files_of(passage)
    if not passage.version:
        return [file for file in files if not _is_provably_current(passage, file)]
    versions = passage.version.split()
    return [file for n, file in enumerate(files) if versions[n : n + 1] != [_file_version(file)]]


def changed_sources(sources: Iterable[str]) -> dict[str, Path]:
    """Those of these "URL VERSION" pairs whose file or folder has another version now, each with its path."""
    paths = {source: path_of(source.rpartition(" ")[0]) for source in dict.fromkeys(sources)}
    return {each: path for each, path in paths.items() if each.rpartition(" ")[2] != _file_version(path)}


def describe_changes(files: Iterable[Path]) -> str:
    """Name the changed files, as in "a.md has changed, and b.md has been deleted"."""
    unique = list(dict.fromkeys(files))
    parts = [
        f"{file.name} has {'changed' if _stamp(file) or file.is_dir() else 'been deleted or moved'}"
        for file in unique[:NAMES_SHOWN]
    ]
    if len(unique) > NAMES_SHOWN:
        parts.append(f"{len(unique) - NAMES_SHOWN} more have changed")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _stamp(file: Path) -> str:
    """The file's stamp, or "" if it is not a regular file that can be reached."""
    try:
        return stamp_of(file.stat()) if file.is_file() else ""
    except OSError:
        return ""


def _file_version(file: Path) -> str:
    try:
        if file.is_dir():  # A list of a folder's files, or of those that have a term, rests on all of them.
            stamps = sorted((url, each.stamp) for url, each in list_files([file], lambda *_: None).items())
            return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
        return _content_hash(file, stamp) if (stamp := _stamp(file)) else "missing"
    except OSError:
        return "missing"


@lru_cache(maxsize=4096)
def _content_hash(file: Path, stamp: str) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:16]


def _is_provably_current(passage: Passage, file: Path) -> bool:
    """For a passage of format 1, which has no version: its file is untouched, or still has its text."""
    if not (stamp := _stamp(file)):
        return False
    status = file.stat()
    read_at = datetime.fromisoformat(passage.read_at).timestamp() if passage.read_at else 0
    # On Windows, st_ctime is the time of creation, and says nothing of a replacement.
    if os.name == "posix" and status.st_ctime < read_at:
        return True
    if passage.form == "computation" or file.suffix.lower() in DATA_SUFFIXES:
        return False
    lines = passage.text.split("\n")[1:] if passage.form == "table" else [passage.text]
    return all(f" {' '.join(line.split())} " in _text(file, stamp) for line in lines)


@lru_cache(maxsize=4)
def _text(file: Path, stamp: str) -> str:
    """The document's words, with one space around each."""
    try:
        blocks = load(str(file)).blocks
    except Unreadable:
        return ""
    return f" {' '.join(word for block in blocks for line in lines_of(block) for word in line.split())} "
