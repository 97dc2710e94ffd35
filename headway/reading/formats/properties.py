"""Judges the title, authors and date that a file's properties state."""

import re
from contextlib import suppress
from datetime import date

_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,3}$|[\\_]")
_DATE = re.compile(r"(?:D:)?([12]\d{3})(?:-?(\d\d)(?:-?(\d\d))?)?")


def is_title(text: str) -> bool:
    """Whether this can name a document, unlike "paper.dvi", "Untitled" or a serial number."""
    has_words = len(text.split()) > 1 or (not text.isascii() and len(text) > 3)
    return has_words and not text.isupper() and len(text) <= 300 and not _FILE_NAME.search(text)


def names_in(text: str) -> list[str]:
    """The names in a list of people. It is empty if any of them does not look like a name."""
    parts = [part.strip() for part in re.split(r";" if ";" in text else r",|&|\band\b", text) if part.strip()]
    if len(parts) == 2 and "," in text and all(len(part.split()) == 1 for part in parts):
        parts = [text.strip()]  # Surname, Given name
    names = [name.strip() for part in parts for name in _split_list(part) if name.strip()]
    return names if all(map(_is_name, names)) else []


def _split_list(text: str) -> list[str]:
    parts = text.split(",")
    return parts if all(len(part.split()) > 1 for part in parts) else [text]


def _is_name(text: str) -> bool:
    words = text.split()
    if not all(character.isalpha() or character in " .,'’-" for character in text):
        return False
    return (1 < len(words) <= 4 or not text.isascii()) and not (words[0].islower() or words[-1].islower())


def date_in(text: str) -> str:
    """An ISO or PDF date as 2021, 2021-03 or 2021-03-31, or "" if it is not one."""
    if found := _DATE.match(text.strip()):
        with suppress(ValueError):
            date(*(int(part or 1) for part in found.groups()))
            return "-".join(filter(None, found.groups()))
    return ""
