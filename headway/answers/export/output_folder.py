"""Writes a run's files to a folder atomically, without overwriting a file that someone else wrote."""

import errno
import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from html import escape
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from headway.answers.export.file_names import safe_name, suffix, variants
from headway.errors import HeadwayError, UsageError

Written = dict[str, list[str]]

TEMPORARY_PREFIX = ".headway-"
_NO_HARD_LINKS = {errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.EMLINK}
_LINKING = (".md", ".html")  # written last, when the names of the others are known
_ATTEMPTS = 100


def publish(
    folder: Path,
    files: Mapping[str, bytes],
    written: Mapping[str, list[str]],
    remember: Callable[[Written], None],
    *,
    private: bool = False,
) -> dict[str, Path]:
    """Write the files, and return where each went.

    `written` holds the hashes of what this run wrote before, by path. Only a file that still has one of them
    is replaced. `remember` gets the updated map before each write, so the call can be repeated after a kill.
    With `private`, only the user can read the files.
    """
    known = {path: list(hashes) for path, hashes in written.items()}
    target = _Folder(folder.absolute(), known, remember, 0o700 if private else 0o777)
    paths: dict[str, Path] = {}
    for name in sorted(files, key=lambda name: suffix(name) in _LINKING):
        content = _relink(files[name], paths) if suffix(name) in _LINKING else files[name]
        taken = {safe_name(other) for other in files} - {safe_name(name)} | {p.name for p in paths.values()}
        try:
            paths[name] = target.put(safe_name(name), content, taken)
        except OSError as error:
            raise HeadwayError(
                f"Could not write {safe_name(name)} in {folder}: {error.strerror}. "
                f"{_remedy(error)} and resume the run, or choose another folder with --out."
            ) from error
    return {name: paths[name] for name in files}


def check_writable(folder: Path) -> None:
    """Write a trial file, since permissions do not show a full disk or a read-only mount. Nothing is left."""
    try:
        with ExitStack() as stack:
            trial = next(path for path in (folder, *folder.parents) if path.exists())
            if not trial.is_dir():
                raise UsageError(f"{folder} cannot be a folder, as a file is in the way. Give another --out.")
            if missing := folder.relative_to(trial).parts:
                scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=trial))
                trial = Path(scratch, *missing)
                trial.mkdir(parents=True)
            with tempfile.TemporaryFile(prefix=TEMPORARY_PREFIX, dir=trial, buffering=0) as file:
                file.write(b"trial")
    except OSError as error:
        raise UsageError(
            f"Cannot write in {folder}: {error.strerror}. {_remedy(error)}, or give another --out."
        ) from None


def _remedy(error: OSError) -> str:
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return "Free some space" if is_full else "Make it a folder that you can write to"


class _Folder:
    def __init__(self, path: Path, written: Written, remember: Callable[[Written], None], mode: int) -> None:
        self.path, self.written, self.remember, self.mode = path, written, remember, mode

    def put(self, name: str, content: bytes, taken: set[str]) -> Path:
        digest = hashlib.sha256(content).hexdigest()
        for _ in range(_ATTEMPTS):
            own = self._replaceable(name, taken)
            path = own or self._unused(name, taken)
            before = self.written
            self._record(before | {str(path): list(dict.fromkeys([*before.get(str(path), []), digest]))})
            self.path.mkdir(self.mode, parents=True, exist_ok=True)
            if _write(path, content, digest, self.mode & 0o666, replace=own is not None):
                self._remove_temporary_files(path)
                return path
            self._record(before)
        raise OSError(errno.EBUSY, "other programs keep taking the name")

    def _remove_temporary_files(self, path: Path) -> None:
        """Remove temporary files that a killed process left, for any earlier version of this file."""
        for digest in self.written[str(path)]:
            for temporary in self.path.glob(f"{_temporary_prefix(digest)}*"):
                temporary.unlink(missing_ok=True)

    def _record(self, written: Written) -> None:
        self.written = written
        self.remember(written)

    def _replaceable(self, name: str, taken: set[str]) -> Path | None:
        parts = PurePosixPath(name)
        variant = re.compile(rf"{re.escape(parts.stem)}(-\d+)?{re.escape(parts.suffix)}")
        for known, hashes in self.written.items():
            path = Path(known)
            candidate = path.parent == self.path and variant.fullmatch(path.name) and path.name not in taken
            if candidate and file_digest(path) in hashes:
                return path
        return None

    def _unused(self, name: str, taken: set[str]) -> Path:
        paths = (self.path / variant for variant in variants(name) if variant not in taken)
        return next(path for path in paths if not os.path.lexists(path))


def file_digest(path: Path) -> str:
    """The SHA-256 of a regular file, or "" for anything else."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(path: Path, content: bytes, digest: str, mode: int, *, replace: bool) -> bool:
    """Write the file atomically. Return False if another process interfered."""
    temporary = path.with_name(_temporary_prefix(digest) + secrets.token_hex(4))
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            if replace:
                temporary.replace(path)
            else:
                _create(path, temporary)
        except (FileExistsError, FileNotFoundError):  # Another run took the name, or cleaned up.
            return False
    finally:
        temporary.unlink(missing_ok=True)
    return True


def _temporary_prefix(digest: str) -> str:
    return f"{TEMPORARY_PREFIX}{digest[:16]}-"


def _create(path: Path, temporary: Path) -> None:
    try:
        os.link(temporary, path)  # unlike a rename, this refuses a name that is taken
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        path.touch(exist_ok=False)
        temporary.replace(path)


def _relink(document: bytes, paths: Mapping[str, Path]) -> bytes:
    """Point the links to charts and tables at the names that they got."""
    moved: dict[bytes, bytes] = {}
    for name, path in paths.items():
        moved |= dict(zip(_links(name), _links(path.name), strict=True)) if path.name != name else {}
    return (
        re.sub(b"|".join(map(re.escape, moved)), lambda link: moved[link[0]], document) if moved else document
    )


def _links(name: str) -> list[bytes]:
    target = quote(name)
    forms = [
        f"[`{name}`]({target})",
        f"]({target})",
        f'<a href="{target}"><code>{escape(name, False)}</code>',
    ]
    return [form.encode() for form in forms]
