"""Tells a workbook's format from its content, and calls that format's reader."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO

from lxml import etree

from headway.reading.data.ingest.workbooks import ods, xls, xlsx
from headway.reading.data.ingest.workbooks.sheet import DAMAGED, Sheet
from headway.reading.unreadable import Unreadable

MAX_UNPACKED_BYTES = 500_000_000  # a sheet is read into memory whole
MAX_RATIO = 200  # of unpacked to packed size, once a workbook unpacks to over a tenth of that


def is_workbook(open_bytes: Callable[[], BinaryIO], suffix: str) -> bool:
    """Goes by the content, since many programs export plain text under the name .xls."""
    with open_bytes() as file:
        start = file.read(4)
    if start == b"<?xm":
        raise Unreadable("It is XML, as Excel 2003 could save it. Save it again as XLSX or CSV.")
    is_named = suffix.lower().lstrip(".") in ("xlsx", "xlsm", "ods")
    return is_named or start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets(open_bytes: Callable[[], BinaryIO], only: str = "") -> Iterator[Sheet]:
    """The workbook's sheets in order, or only the one with that name."""
    with open_bytes() as file:
        if file.read(2) != b"PK":
            file.seek(0)
            yield from xls.sheets(file.read(), only)
            return
        try:
            with zipfile.ZipFile(file) as archive:
                _check_unpacked_size(archive)
                if "content.xml" in archive.namelist():
                    yield from ods.sheets(archive, only)
                else:
                    yield from xlsx.sheets(archive, only)
        except (
            zipfile.BadZipFile,
            zlib.error,
            etree.XMLSyntaxError,
            EOFError,
            LookupError,  # a part, attribute or style that is missing
            ArithmeticError,  # a number or date out of range
            RuntimeError,  # an archive that is encrypted or packed by an unknown method
            ValueError,
        ) as error:
            raise Unreadable(DAMAGED) from error


def _check_unpacked_size(archive: zipfile.ZipFile) -> None:
    size = sum(part.file_size for part in archive.infolist())
    packed = sum(part.compress_size for part in archive.infolist())
    if size > min(MAX_UNPACKED_BYTES, max(MAX_UNPACKED_BYTES // 10, MAX_RATIO * packed)):
        raise Unreadable(
            f"It unpacks to {size / 1e6:,.0f} MB, which is over the limit. Save its sheets as CSV."
        )
