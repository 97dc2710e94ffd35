"""Turns a file or a download into a `Document`: detects its format, checks its size and calls its reader."""

import mimetypes
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from email.message import Message
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from headway.reading.blocks import Block, Outline, tidy
from headway.reading.document import Document
from headway.reading.encoding import decode
from headway.reading.isolation import WORKERS, isolated
from headway.reading.unreadable import Unreadable

T = TypeVar("T")

DOCUMENT_LIMIT = 200_000_000
DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")

_HEAD = 4096
_BY_SUFFIX = {
    **{suffix: suffix for suffix in (*DATA_SUFFIXES, ".html", ".pdf", ".docx", ".json", ".md", ".txt")},
    **{".htm": ".html", ".xhtml": ".html", ".markdown": ".md"},
    **dict.fromkeys((".jsonl", ".ndjson", ".geojson"), ".json"),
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
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
}


def load(path: str | Path) -> Document:
    """Read a local file. For a large data file, only the columns and the first rows are kept in memory."""
    path = Path(path).expanduser().resolve()
    name, url = tidy(path.name), path.as_uri()
    try:
        if not path.is_file():
            raise Unreadable(f"There is no file at {tidy(str(path))}.", "not_found")
        if path.suffix.lower() in DATA_SUFFIXES:
            from headway.reading.data.files import read_file

            return read_file(path)
        with path.open("rb") as file:
            _format(file.read(_HEAD), path.suffix, "", name)  # Refuses a video before loading it.
        _check_size(path.stat().st_size, name)
        data = path.read_bytes()
    except OSError as error:
        raise Unreadable(f"{name} cannot be opened: {error.strerror}.") from error
    return parse(data, url=url)


def load_many(
    paths: Iterable[str], prepare: Callable[[str, Document], T]
) -> Iterator[tuple[str, T | Unreadable]]:
    """Read files on all cores. Yields each path, as it is finished, with its result or its failure.

    The result is `prepare(path, document)`. That call is made in the worker process too, so `prepare` must be
    a module's function, or a `partial` of one.
    """
    pool = ThreadPoolExecutor(WORKERS)
    try:
        jobs = {
            pool.submit(_load_one, path, prepare): path for path in sorted(paths, key=_size, reverse=True)
        }
        for job in as_completed(jobs):
            yield jobs.pop(job), job.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _load_one(path: str, prepare: Callable[[str, Document], T]) -> T | Unreadable:
    work = partial(_prepared, path, prepare)
    try:
        return isolated(work, tidy(Path(path).name)) if path.lower().endswith((".pdf", ".docx")) else work()
    except Unreadable as error:
        return error


def _prepared(path: str, prepare: Callable[[str, Document], T]) -> T:
    return prepare(path, load(path))


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0  # `load` reports the error.


def parse(data: bytes | str, *, url: str, content_type: str = "", title: str = "") -> Document:
    """Read downloaded content. `title` is used if the content has no title of its own."""
    address = urlsplit(url)
    file = PurePosixPath(tidy(unquote(address.path)))
    name = file.name or address.netloc or url
    header = Message()
    header["content-type"] = content_type or "application/octet-stream"
    charset = header.get_content_charset("")
    if isinstance(data, str):
        data, charset = data.encode(errors="replace"), "utf-8"
    _check_size(len(data), name)
    kind = _format(data[:_HEAD], file.suffix, header.get_content_type(), name)
    if kind == ".pdf":
        return isolated(partial(_pdf, data, tidy(title) or name, url), name)
    if kind in DATA_SUFFIXES:
        from headway.reading.data.files import read_bytes

        return read_bytes(data, kind, title=tidy(title) or name, url=url)
    blocks = _read(kind, data, charset, tidy(title) or name, url)
    if not blocks:
        raise Unreadable(f"{name} holds no text.", "empty")
    return Document(blocks[0].title, url, blocks)


def _pdf(data: bytes, name: str, url: str) -> Document:
    from headway.reading.formats.pdf.reader import read_pdf

    read_pdf(data, outline := Outline(name, url))
    if not (blocks := outline.finish()):
        raise Unreadable(
            outline.caveats[-1]["text"] if outline.caveats else f"{name} holds no text.", "empty"
        )
    return Document(outline.title, url, blocks, outline.caveats, outline.authors, outline.date)


def _check_size(size: int, name: str) -> None:
    if size > DOCUMENT_LIMIT:
        raise Unreadable(
            f"{name} is over the limit of {DOCUMENT_LIMIT // 10**6} MB for a document. Split it."
        )


def _format(head: bytes, suffix: str, media_type: str, name: str) -> str:
    """Detect the format, and return its usual suffix.

    Servers mislabel files, so the first bytes count for more than the media type or the suffix.
    """
    named = _BY_SUFFIX.get(suffix.lower())
    stated = ".json" if media_type.endswith("+json") else _BY_MEDIA_TYPE.get(media_type, named)
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith(b"%pdf-"):
        return ".pdf"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        if office := next((kind for kind in (stated, named) if kind in (".docx", *DATA_SUFFIXES[2:])), None):
            return office
        if not suffix and (b"word/" in head or b"xl/" in head):
            return ".docx" if b"word/" in head else ".xlsx"
    if start.startswith((b"<!doctype html", b"<html")) and stated != ".md":
        return ".html"  # This also catches a sign-in page that is served in place of a PDF or CSV.
    if stated not in (".pdf", ".docx", *DATA_SUFFIXES) and _is_binary(head):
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


def _read(kind: str, data: bytes, charset: str, title: str, url: str) -> list[Block]:
    # Each reader is imported only when it is needed, since its library is slow to load.
    if kind == ".docx":
        from headway.reading.formats.docx import read_docx

        return read_docx(data, title, url, DOCUMENT_LIMIT)
    from headway.reading.formats import html, json, plain_text

    if kind == ".html":
        return html.read_page(decode(data, charset, title) if charset else data, title, url)
    read = {".json": json.read_json, ".md": plain_text.read_markdown, ".txt": plain_text.read_text}[kind]
    return read(decode(data, charset, title), title, url)
