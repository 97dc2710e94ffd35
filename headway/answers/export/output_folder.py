"""Putting a run's files in a folder without overwriting anyone's work."""

import errno
import hashlib
import os
import re
import secrets
from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from headway.answers.export.file_names import safe_name, suffix, variants
from headway.errors import HeadwayError

Written = dict[str, list[str]]

_NO_HARD_LINKS = {errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.EMLINK}
_LINKING = (".md", ".html")  # written last, when the names of the others are known
_ATTEMPTS = 100


def publish(
    folder: Path,
    files: Mapping[str, bytes],
    written: Mapping[str, list[str]],
    remember: Callable[[Written], None],
) -> dict[str, Path]:
    """Write the files, and return where each went.

    `written` holds the hashes of what this run wrote before, by path. Only a file that still has one of them
    is replaced. `remember` gets the updated map before each write, so the call can be repeated after a kill.
    """
    target = _Folder(folder.absolute(), {path: list(hashes) for path, hashes in written.items()}, remember)
    paths: dict[str, Path] = {}
    for name in sorted(files, key=lambda name: suffix(name) in _LINKING):
        content = _relink(files[name], paths) if suffix(name) in _LINKING else files[name]
        taken = {safe_name(other) for other in files} - {safe_name(name)} | {p.name for p in paths.values()}
        try:
            paths[name] = target.put(safe_name(name), content, taken)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            remedy = "Free some space" if full else "Make it a folder that you can write to"
            raise HeadwayError(
                f"Could not write {safe_name(name)} in {folder}: {error.strerror}. "
                f"{remedy} and resume the run, or choose another folder with --out."
            ) from error
    return {name: paths[name] for name in files}


class _Folder:
    def __init__(self, path: Path, written: Written, remember: Callable[[Written], None]) -> None:
        self.path, self.written, self.remember = path, written, remember

    def put(self, name: str, content: bytes, taken: set[str]) -> Path:
        digest = hashlib.sha256(content).hexdigest()
        for _ in range(_ATTEMPTS):
            own = self._own(name, taken)
            path = own or self._free(name, taken)
            before = self.written
            self._record(before | {str(path): list(dict.fromkeys([*before.get(str(path), []), digest]))})
            self.path.mkdir(parents=True, exist_ok=True)
            if _write(path, content, digest, replace=own is not None):
                self._sweep(path)
                return path
            self._record(before)
        raise OSError(errno.EBUSY, "other programs keep taking the name")

    def _sweep(self, path: Path) -> None:
        """Remove drafts that a kill left. The content may have differed then, as a report's timeline does."""
        for digest in self.written[str(path)]:
            for draft in self.path.glob(f"{_draft_prefix(digest)}*"):
                draft.unlink(missing_ok=True)

    def _record(self, written: Written) -> None:
        self.written = written
        self.remember(written)

    def _own(self, name: str, taken: set[str]) -> Path | None:
        parts = PurePosixPath(name)
        variant = re.compile(rf"{re.escape(parts.stem)}(-\d+)?{re.escape(parts.suffix)}")
        for known, hashes in self.written.items():
            path = Path(known)
            candidate = path.parent == self.path and variant.fullmatch(path.name) and path.name not in taken
            if candidate and _digest(path) in hashes:
                return path
        return None

    def _free(self, name: str, taken: set[str]) -> Path:
        paths = (self.path / variant for variant in variants(name) if variant not in taken)
        return next(path for path in paths if not os.path.lexists(path))


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(path: Path, content: bytes, digest: str, *, replace: bool) -> bool:
    """Make the whole file appear at once. False if somebody else got in the way."""
    draft = path.with_name(_draft_prefix(digest) + secrets.token_hex(4))
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            if replace:
                draft.replace(path)
            else:
                _create(path, draft)
        except (FileExistsError, FileNotFoundError):  # another run took the name, or swept up this draft
            return False
    finally:
        draft.unlink(missing_ok=True)
    return True


def _draft_prefix(digest: str) -> str:
    return f".headway-{digest[:16]}-"


def _create(path: Path, draft: Path) -> None:
    try:
        os.link(draft, path)  # unlike a rename, this refuses a name that is taken
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        path.touch(exist_ok=False)
        draft.replace(path)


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
