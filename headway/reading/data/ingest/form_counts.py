"""A count of the forms that a column's cells take, kept in constant memory."""

import re
from collections import Counter
from collections.abc import Sequence

from headway.reading.data.ingest.cells import TEXT, Form, form_of, looks_like_date

EXAMPLES = 3
MOST_FORMS = 2_000  # a column with more is prose in which numbers stand before words

# The form of a number does not depend on which of 1 to 9 a digit is. Masking them leaves a few shapes
# to examine where there were thousands of cells. Only in the tens of minutes do 6 to 9 matter.
_MASK = bytes.maketrans(b"23456789", b"11111111")
_MASK_CLOCK = bytes.maketrans(b"2345789", b"1111666")
_MINUTES_AND_SECONDS = re.compile(r":[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?")


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[Form] = Counter()
        self.examples: dict[Form, list[str]] = {}

    def add(self, cells: Sequence[str]) -> None:
        shapes = _shapes(cells)
        for shape, count in Counter(shapes).items():
            form = form_of(shape)
            if form not in self.counts and len(self.counts) >= MOST_FORMS:
                form = TEXT
            self.counts[form] += count
            examples = self.examples.setdefault(form, [])
            if len(examples) < EXAMPLES and (cell := cells[shapes.index(shape)][:200]) not in examples:
                examples.append(cell)


def _shapes(cells: Sequence[str]) -> Sequence[str]:
    """For each cell, a text of the same form; as few different ones as is cheap."""
    joined = "\0".join(cells)
    if joined.count("\0") != len(cells) - 1:
        return cells
    mask = _MASK_CLOCK if ":" in joined else _MASK
    shapes = joined.encode(errors="replace").translate(mask).decode().split("\0")
    if any(map(looks_like_date, set(shapes))):  # then every digit counts, but for those of the time
        return _MINUTES_AND_SECONDS.sub(":00", joined).split("\0")
    return shapes
