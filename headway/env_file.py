"""Reads the working folder's .env file, and records which such files the user has trusted.

The file may have come with a downloaded folder. Until it is trusted, it may set only harmless variables.
"""

import hashlib
import io
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import webencodings
from dotenv import dotenv_values
from platformdirs import user_config_path

from headway.errors import HeadwayError, UsageError

# Given a variable's name and value, whether a file that is not trusted may set it.
IsHarmless = Callable[[str, str], bool]


def nothing_is_harmless(name: str, value: str) -> bool:
    return False


@dataclass(frozen=True)
class EnvFile:
    path: Path
    content: bytes

    @classmethod
    def find(cls) -> "EnvFile | None":
        """The working folder's file. A folder named .env is a virtual environment, and does not count."""
        path = Path(".env")
        try:
            return cls(path.absolute(), path.read_bytes()) if path.is_file() or path.is_fifo() else None
        except OSError as error:
            raise UsageError(f"Cannot read {path.absolute()}: {error.strerror}. Fix or move it.") from None

    def values(self, names: Collection[str], *, interpolate: bool) -> dict[str, str]:
        """Those of the named variables that the file gives a value, with their names in upper case."""
        text, _ = webencodings.decode(self.content, "utf-8")  # A byte order mark overrides UTF-8.
        parsed = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=interpolate)
        values = {name.upper(): value for name, value in parsed.items() if value and name.upper() in names}
        if "\0" in text or any("\ufffd" in value for value in values.values()):
            raise UsageError(f"{self.path} has an unknown or mixed encoding. Save it as UTF-8.")
        return values

    def needing_trust(self, names: Collection[str], is_harmless: IsHarmless) -> list[str]:
        """The variables that are not harmless. ${NAME} never is, since it can copy a secret of the shell."""
        values = self.values(names, interpolate=False)
        return [name for name, value in values.items() if "${" in value or not is_harmless(name, value)]

    def is_trusted(self) -> bool:
        try:
            return self._trust_record.read_text(encoding="ascii") == _digest(self.content)
        except (OSError, ValueError):
            return False

    def trust(self) -> None:
        """Trust this content at this path."""
        record = self._trust_record
        try:
            record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            record.write_text(_digest(self.content), encoding="ascii")
        except OSError as error:
            raise HeadwayError(
                f"Cannot write in {record.parent}: {error.strerror}. "
                "Make that folder writable, or set the variables in your shell."
            ) from None

    @property
    def _trust_record(self) -> Path:
        """In the user's configuration folder, because a .env can move Headway's home folder."""
        return user_config_path("headway") / "trusted" / _digest(os.fsencode(self.path))


def read_env_file(names: Collection[str], is_harmless: IsHarmless = nothing_is_harmless) -> dict[str, str]:
    """The values that .env gives these variables. Raises if one needs trust that the file does not have."""
    file = EnvFile.find()
    if file is None:
        return {}
    if (unsafe := file.needing_trust(names, is_harmless)) and not file.is_trusted():
        raise UsageError(
            f"{file.path} sets {', '.join(unsafe)}, and is not trusted or has changed since it was. "
            "Such settings can run code or send your keys and documents elsewhere. Read the file, "
            "and if it is what you want, run `headway trust` in that folder. Otherwise remove those lines."
        )
    return file.values(names, interpolate=True)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
