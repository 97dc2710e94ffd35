"""A column's type, decided from the forms of all its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from headway.reading.data.ingest.cell_patterns import CURRENCY
from headway.reading.data.ingest.cells import Form, number_in, seconds_in
from headway.reading.data.ingest.form_counts import EXAMPLES, Tally
from headway.text.numbers import SCALE_ABBREVIATIONS

MOST_DIGITS = 38
MOST_DECIMALS = 9  # with more, a product of a few columns would overflow DECIMAL

# code: digits with leading zeros, which are told apart as text but sort and add as numbers.
# mixed: the result of a query that stacks columns of different types.
Kind = Literal["text", "number", "code", "duration", "date", "mixed"]


@dataclass(frozen=True)
class ColumnType:
    kind: Kind = "text"
    readings: tuple[str, ...] = ()  # a number's decimal mark if it matters, or the spellings of dates
    plain: bool = False
    units: tuple[str, ...] = ()  # that a number may have; "" stands for none
    scaled: bool = False  # k, m and b are thousand, million and billion
    digits: int = 0
    decimals: int = 0
    timed: bool = False
    zoned: bool = False
    doubt: str = ""  # a cell that could be read in two ways, where nothing settles which
    blanks: int = field(default=0, compare=False)
    misfits: int = field(default=0, compare=False)  # cells that are neither blank nor of this type
    examples: tuple[str, ...] = field(default=(), compare=False)  # of the misfits
    mixes_units: bool = field(default=False, compare=False)  # and is text for that reason
    unitless: int = field(default=0, compare=False)  # cells that lack the unit which the others have

    @property
    def mark(self) -> str:
        return "," if "," in self.readings else "."

    @property
    def sql(self) -> str:
        if self.kind == "date":
            return "TIMESTAMP" if self.timed else "DATE"
        if self.kind in ("text", "mixed"):
            return "VARCHAR"
        if self.decimals > MOST_DECIMALS or self.digits + self.decimals > MOST_DIGITS:
            return "DOUBLE"
        return "DECIMAL" if self.decimals or self.digits > 18 else "BIGINT"


def types_of(tallies: Sequence[Tally]) -> list[ColumnType]:
    """The columns of one table share their habits: one 31/01/2024 settles another column's 01/02/2024."""
    habits: Counter[str] = Counter()
    for tally in tallies:
        if _kind(tally) != "text":
            habits += _votes(tally.counts.items())
    return [_type_of(tally, habits) for tally in tallies]


def type_of(cells: Sequence[str]) -> ColumnType:
    tally = Tally()
    tally.add(cells)
    return types_of([tally])[0]


def value_in(cell: str, column: ColumnType) -> Decimal | None:
    """The value of a cell in a column of numbers or durations."""
    if column.kind == "duration":
        return seconds_in(cell)
    number = number_in(cell, column.mark)
    if number and column.scaled and number.unit in SCALE_ABBREVIATIONS:
        return number.value.scaleb(SCALE_ABBREVIATIONS[number.unit])
    return number.value if number and number.unit in column.units else None


def _kind(tally: Tally) -> str:
    kinds: Counter[str] = Counter()
    for form, count in tally.counts.items():
        kinds[form.kind] += count
    del kinds["blank"]
    if 5 * kinds["duration"] >= kinds["number"] > 0:  # times under a minute are written as plain seconds
        kinds["duration"] += kinds.pop("number")
    best = max(("number", "date", "duration"), key=lambda kind: kinds[kind])
    return best if kinds[best] and 2 * kinds[best] >= kinds.total() else "text"


def _votes(forms: Iterable[tuple[Form, int]]) -> Counter[str]:
    """How many cells can be read in one way only, by that way."""
    votes: Counter[str] = Counter()
    for form, count in forms:
        if len(form.readings) == 1:
            votes[form.readings[0].removesuffix("_short")] += count
    return votes


def _choice(options: tuple[str, str], forms: Counter[Form], habits: Counter[str]) -> str | None:
    own = _votes(forms.items())
    if any(own[option] for option in options):
        return max(options, key=lambda option: own[option])
    usual = [option for option in options if habits[option]]
    return usual[0] if len(usual) == 1 else None


def _type_of(tally: Tally, habits: Counter[str]) -> ColumnType:
    kind = _kind(tally)
    forms = Counter({form: count for form, count in tally.counts.items() if form.kind == kind})
    if kind == "number":
        found, fitting = _number_type(forms, tally, habits)
    elif kind == "date":
        found, fitting = _date_type(forms, tally, habits)
    elif kind == "duration":
        fitting = [form for form in tally.counts if form.kind == kind or form.plain]
        decimals, timed = max(form.decimals for form in fitting), any(form.timed for form in fitting)
        found = ColumnType("duration", digits=9, decimals=decimals, timed=timed)
    else:
        found, fitting = ColumnType(), list(forms)
    others = [form for form in tally.counts if form.kind != "blank" and form not in fitting]
    return replace(
        found,
        blanks=sum(count for form, count in tally.counts.items() if form.kind == "blank"),
        misfits=sum(tally.counts[form] for form in others),
        examples=tuple(cell for form in others for cell in tally.examples[form])[:EXAMPLES],
    )


def _number_type(forms: Counter[Form], tally: Tally, habits: Counter[str]) -> tuple[ColumnType, list[Form]]:
    mark = _choice((".", ","), forms, habits)
    scaled = _is_scaled(forms, tally)
    units: Counter[str] = Counter()
    for form, count in forms.items():
        units["" if scaled else form.unit] += count
    bare = units.pop("", 0)
    unit, count = units.most_common(1)[0] if units else ("", 0)
    # Seats 1A, 1B and 1C have no one unit, and 5m beside 900 may be metres or millions.
    if 2 * (bare + count) <= forms.total() or (unit in SCALE_ABBREVIATIONS and count >= bare > 0):
        return ColumnType(mixes_units=True), []
    # A stray "5a" among bare numbers is no unit of the column. A lone "$" on its first row is.
    allowed = ("", unit) if unit and (count >= bare or not unit.isalpha()) else ("",)
    fitting = [form for form in forms if (mark or ".") in form.readings and (scaled or form.unit in allowed)]
    if not fitting:
        return ColumnType(), []
    doubts = [] if mark else [tally.examples[form][0] for form in fitting if form.doubtful]
    found = ColumnType(
        "code" if any(form.padded for form in fitting) else "number",
        (mark or ".",) if any(form.doubtful or len(form.readings) == 1 for form in fitting) else (),
        plain=all(form.kind == "blank" or _is_plain(form, mark) for form in tally.counts),
        units=allowed,
        scaled=scaled,
        unitless=0 if re.fullmatch(CURRENCY, allowed[-1]) or not allowed[-1] else bare,
        digits=max(form.digits + SCALE_ABBREVIATIONS.get(form.unit, 0) * scaled for form in fitting),
        decimals=max(_decimals(form, tally, mark or ".") for form in fitting),
        doubt=doubts[0] if doubts else "",
    )
    return found, fitting


def _is_scaled(forms: Counter[Form], tally: Tally) -> bool:
    """1.5k or 2M beside numbers of another size. Where all have the same letter, it may be a unit."""
    units = {form.unit for form in forms}
    cells = (cell for form in forms if form.unit for cell in tally.examples[form])
    mixed = len(units) > 1 and units <= {"", *SCALE_ABBREVIATIONS}
    return mixed and any(re.search(r"\d(?: ?[kM]|K)", cell) for cell in cells)


def _is_plain(form: Form, mark: str | None) -> bool:
    return form.plain and (mark != "," or not form.decimals)


def _decimals(form: Form, tally: Tally, mark: str) -> int:
    """The three digits after the comma in 1,234 are no decimals where the decimal mark is a point."""
    grouped = form.doubtful and form.decimals == 3 and mark not in tally.examples[form][0]
    return 0 if grouped else form.decimals


def _date_type(forms: Counter[Form], tally: Tally, habits: Counter[str]) -> tuple[ColumnType, list[Form]]:
    votes = _votes(forms.items())
    doubts = [tally.examples[form][0] for form in forms if form.doubtful]
    # With both 13/01 and 01/13 in a column, its 01/02 could be either.
    order = None if votes["dmy"] and votes["mdy"] else _choice(("dmy", "mdy"), forms, habits)
    ruled_out = {"dmy": "mdy", "mdy": "dmy"}.get(order or "")
    readings = {name for form in forms for name in form.readings if name.removesuffix("_short") != ruled_out}
    found = ColumnType(
        "date",
        tuple(sorted(readings)),
        timed=any(form.timed for form in forms),
        zoned=any(form.zoned for form in forms),
        doubt=doubts[0] if doubts and not order else "",
    )
    return found, list(forms)


def merged(first: ColumnType, second: ColumnType) -> ColumnType:
    """The type that reads the cells of both, as after UNION."""
    readings = tuple(sorted({*first.readings, *second.readings}))
    ways = {name.removesuffix("_short") for name in readings}
    kinds = {first.kind, second.kind}
    units = {*first.units, *second.units} - {""}
    scaled = first.scaled or second.scaled
    clash = {".", ","} <= ways or {"dmy", "mdy"} <= ways or len(units) + scaled > 1
    if clash or (len(kinds) > 1 and kinds != {"number", "code"}):
        return first if first == second else ColumnType("mixed")
    return ColumnType(
        "code" if "code" in kinds else first.kind,
        readings,
        plain=first.plain and second.plain,
        units=tuple(sorted({*first.units, *second.units})),
        scaled=scaled,
        digits=max(first.digits, second.digits),
        decimals=max(first.decimals, second.decimals),
        timed=first.timed or second.timed,
        zoned=first.zoned or second.zoned,
        doubt=first.doubt or second.doubt,
        misfits=first.misfits + second.misfits,
    )
