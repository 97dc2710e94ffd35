"""Reads the records of a CSV or TSV file, whatever its separator and encoding."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from headway.reading.data.ingest.cells import form_of
from headway.reading.encoding import encoding_of
from headway.reading.table import Row
from headway.reading.unreadable import Unreadable

SAMPLE_BYTES = 1_000_000
LONGEST_LINE = 1_000_000
NO_SEPARATOR = "\x1f"  # for a file of one column, whose commas are punctuation


@dataclass(frozen=True)
class Delimited:
    open: Callable[[], BinaryIO]
    encoding: str
    separator: str
    has_hint: bool  # a first line such as "sep=;", which is for Excel

    def records(self) -> Iterator[Row]:
        with io.TextIOWrapper(self.open(), self.encoding) as text:
            reader = csv.reader(_lines(text), delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                if self.has_hint:
                    next(reader)
                    yield []
                for record in reader:
                    yield list(map(str.strip, record))
            except csv.Error as error:
                raise Unreadable(
                    f"Line {reader.line_num:,} is not valid CSV ({error}). "
                    "Look there and above for a quotation mark that is not closed or not doubled.",
                ) from error
            except UnicodeError as error:
                raise Unreadable("It is not text in any one encoding. Save it again as UTF-8 CSV.") from error


def delimited(open_bytes: Callable[[], BinaryIO]) -> Delimited:
    with open_bytes() as file:
        sample = file.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = (
            sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r")) + 1] or sample
        )  # a cut at a line break splits no character
    encoding = encoding_of(sample)
    lines = list(islice(_lines(io.StringIO(sample.decode(encoding, "replace"), newline=None)), 200))
    if hint := re.fullmatch(r'(?i)"?sep=([^"\w\n])"?[,;\t]*\n', lines[0] if lines else ""):
        return Delimited(open_bytes, encoding, hint[1], has_hint=True)
    return Delimited(open_bytes, encoding, _separator(lines), has_hint=False)


def _lines(text: io.TextIOBase) -> Iterator[str]:
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise Unreadable(f"It has a line of over {LONGEST_LINE:,} characters.")
        if not line.isascii():
            line = unicodedata.normalize("NFC", line).replace("\u00a0", " ")
        fence = line.startswith("```") and re.fullmatch(r"```\w*\s*", line)  # copied from a chat
        yield "\n" if fence else line.replace("\0", "").rstrip(" \n") + "\n"


def _separator(lines: list[str]) -> str:
    """The separator that splits the most rows evenly. The comma loses a tie, as it also occurs in numbers."""
    scores = {separator: _evenness(_split(lines, separator)) for separator in "\t;|,"}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] else NO_SEPARATOR


def _split(lines: Iterable[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # reported when the file is read
        spaced = (line.replace(f'{separator} "', f'{separator}"') for line in lines)
        rows.extend(csv.reader(spaced, delimiter=separator))
    return rows


def _evenness(rows: list[Row]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    first = next(index for index, row in enumerate(rows) if len(row) > 1)
    above = [row[0] for row in rows[:first] if row and not row[0].startswith("#")]
    if above and not _is_header(rows[first:], after_gap=not rows[first - 1]):
        return 0
    width = len(rows[first])
    # Rows may be short of cells, so those with fewer than the header count too, for less.
    score = 2 * max(widths.values()) + sum(count for size, count in widths.items() if size <= width)
    return score / sum(map(bool, rows))


def _is_header(rows: list[Row], *, after_gap: bool) -> bool:
    """Whether the first row with a separator starts a table, rather than being text with a comma in it."""
    filled = [row for row in rows if row]
    if 3 * sum(len(row) > 1 for row in filled) < 2 * len(filled) or len(filled) < 2:
        return False
    has_figures = form_of(filled[1][-1]).kind == "number" != form_of(filled[0][-1]).kind
    prose = not has_figures and all(cell.startswith(" ") for row in filled for cell in row[1:])
    return after_gap or not (prose or all(form_of(cell).kind == "number" for cell in rows[0]))
