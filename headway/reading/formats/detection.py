"""Tells a file's format from its first bytes, its content type and its name."""

import mimetypes
import re

from headway.reading.unreadable import Unreadable

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DATA_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS)
OFFICE = (".docx", ".pptx", ".odt", ".odp", ".epub", ".doc", ".ppt", ".rtf")
TEXT = (".html", ".json", ".md", ".txt")
PICTURE = ".png"  # It stands for every kind of picture.
HEAD = 4096  # bytes

_ARCHIVES = (*_WORKBOOKS, *OFFICE[:-1], ".msg")  # Each is a zip archive or an OLE file.
_BY_SUFFIX = {
    **{suffix: suffix for suffix in (*DATA_SUFFIXES, *OFFICE, *TEXT, ".pdf", ".eml", ".msg")},
    **{".htm": ".html", ".xhtml": ".html", ".markdown": ".md"},
    **dict.fromkeys((".jsonl", ".ndjson", ".geojson"), ".json"),
    **dict.fromkeys((".docm", ".dotx"), ".docx"),
    **dict.fromkeys((".pptm", ".ppsx"), ".pptx"),
}
_BY_MEDIA_TYPE = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/json": ".json",
    "application/x-ndjson": ".json",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "message/rfc822": ".eml",
    "application/vnd.ms-outlook": ".msg",
    "application/msword": ".doc",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.ms-powerpoint": ".ppt",
    "application/epub+zip": ".epub",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}
# What the start of an archive holds: the name of a part, or the content of a part named "mimetype".
_BY_PART = {b"word/": ".docx", b"xl/": ".xlsx", b"ppt/": ".pptx"}
_BY_PART |= {b"mimetype" + name.encode(): kind for name, kind in _BY_MEDIA_TYPE.items()}
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0", re.DOTALL)


def format_of(head: bytes, suffix: str, media_type: str, name: str) -> str:
    """Detect the format, and return its usual suffix.

    Servers mislabel files, so the first bytes count for more than the media type or the suffix.
    """
    named = _BY_SUFFIX.get(suffix.lower())
    stated = ".json" if media_type.endswith("+json") else _BY_MEDIA_TYPE.get(media_type, named)
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith((b"%pdf-", b"{\\rtf")):
        return ".pdf" if start.startswith(b"%") else ".rtf"
    if _PICTURE.match(head):
        return PICTURE
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        inside = [kind for part, kind in _BY_PART.items() if part in head and suffix.lower() != ".zip"]
        if archive := next((kind for kind in (stated, named, *inside) if kind in _ARCHIVES), None):
            return archive
    if start.startswith((b"<!doctype html", b"<html")) and stated != ".md":
        return ".html"  # This also catches a sign-in page that is served in place of a PDF or CSV.
    if stated == ".xls" and start.startswith(b"<") and b"<table" in start and b"<workbook" not in start:
        return ".html"  # Many sites export a table as HTML under this name.
    if stated in (None, *TEXT) and _is_binary(head):
        what = mimetypes.guess_type(name)[0] or "binary"
        raise Unreadable(f"{name} is not a document that can be read ({what}). Use PDF, DOCX, HTML or text.")
    if stated in (None, ".txt", ".html") and start.startswith((b"{", b"[")):
        return ".json"
    return stated or (".html" if start.startswith(b"<") and not start.startswith(b"<?xml") else ".txt")


def _is_binary(head: bytes) -> bool:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 is full of zero bytes.
        return False
    controls = len(head) - len(head.translate(None, bytes([*range(9), *range(14, 26), *range(28, 32)])))
    return controls > 1 + len(head) // 100
