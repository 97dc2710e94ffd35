"""Infers a column's type from the forms of all its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from headway.reading.data.ingest.cell_patterns import CURRENCY
from headway.reading.data.ingest.cells import (
    EXAMPLES,
    TEXT,
    Form,
    FormCounts,
    is_currency,
    number_in,
    seconds_in,
)
from headway.text.numbers import SCALE_ABBREVIATIONS

_CURRENCY_SIGNS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹"}  # other ways to write them
MAX_DIGITS = 38
MAX_DECIMALS = 9  # with more, a product of a few columns would overflow DECIMAL

# code: digits with leading zeros, or versions such as 1.1 and 1.10. They are told apart as text, but
# sort and add as numbers.
# mixed: the result of a query that stacks columns of different types.
DataType = Literal["text", "number", "code", "duration", "date", "mixed"]


@dataclass(frozen=True)
class ColumnType:
    """How to read a column's cells. It is stored in profiles, so its field names must stay the same."""

    kind: DataType = "text"
    readings: tuple[str, ...] = ()  # a number's decimal mark if it matters, or keys of `DATE_FORMATS`
    plain: bool = False  # a SQL cast reads every cell as it is
    units: tuple[str, ...] = ()  # that a number may have; "" stands for none
    scaled: bool = False  # k, m and b are thousand, million and billion
    scale_words: bool = True  # a cell may have "million" or 万; SQL converts the column faster if none does
    digits: int = 0
    decimals: int = 0
    timed: bool = False
    zoned: bool = False
    time_of_day: bool = False  # a duration since midnight, in a column that has am or pm
    doubt: str = ""  # an example of an ambiguous cell, if no other cell shows how to read it
    blanks: int = field(default=0, compare=False)
    misfits: int = field(default=0, compare=False)  # cells that are neither blank nor of this type
    examples: tuple[str, ...] = field(default=(), compare=False)  # of the misfits
    mixes_units: bool = field(default=False, compare=False)  # such a column is text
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
        if self.decimals > MAX_DECIMALS or self.digits + self.decimals > MAX_DIGITS:
            return "DOUBLE"
        return "DECIMAL" if self.decimals or self.digits > 18 else "BIGINT"


def types_of(columns: Sequence[FormCounts]) -> list[ColumnType]:
    """The types of a table's columns. A 31/01/2024 in one column shows how to read 01/02/2024 in another."""
    table_votes: Counter[str] = Counter()
    for column in columns:
        if _majority_type(column) != "text":
            table_votes += _votes(column.counts.items())
    grouped = not table_votes["."] and any(map(_points_group_thousands, columns))
    return [_type_of(column, table_votes, grouped) for column in columns]


def type_of(cells: Sequence[str]) -> ColumnType:
    column = FormCounts()
    column.add(cells)
    return types_of([column])[0]


def value_in(cell: str, column: ColumnType) -> Decimal | None:
    """The value of a cell in a column of numbers or durations."""
    if column.kind == "duration":
        return seconds_in(cell, time_of_day=column.time_of_day)
    number = number_in(cell, column.mark)
    if number and column.scaled and number.unit in SCALE_ABBREVIATIONS:
        return number.value.scaleb(SCALE_ABBREVIATIONS[number.unit])
    return number.value if number and number.unit in column.units else None


def _majority_type(column: FormCounts) -> str:
    types: Counter[str] = Counter()
    for form, count in column.counts.items():
        types[form.kind] += count
    del types["blank"]
    if 5 * types["duration"] >= types["number"] > 0:  # times under a minute are written as plain seconds
        types["duration"] += types.pop("number")
    best = max(("number", "date", "duration"), key=lambda kind: types[kind])
    return best if types[best] and 2 * types[best] >= types.total() else "text"


def _votes(forms: Iterable[tuple[Form, int]]) -> Counter[str]:
    """For each decimal mark or date order, the number of cells that can be read only with it."""
    votes: Counter[str] = Counter()
    for form, count in forms:
        if len(form.readings) == 1:
            votes[form.readings[0].removesuffix("_short")] += count
    return votes


def _choice(options: tuple[str, str], forms: Counter[Form], table_votes: Counter[str]) -> str | None:
    """The option that the column's cells favour, or else the only one that the rest of the table uses."""
    own = _votes(forms.items())
    if any(own[option] for option in options):
        return max(options, key=lambda option: own[option])
    usual = [option for option in options if table_votes[option]]
    return usual[0] if len(usual) == 1 else None


def _type_of(column: FormCounts, table_votes: Counter[str], grouped: bool) -> ColumnType:
    kind = _majority_type(column)
    forms = Counter({form: count for form, count in column.counts.items() if form.kind == kind})
    if kind == "number":
        found, fitting = _number_type(forms, column, table_votes, grouped)
    elif kind == "date":
        found, fitting = _date_type(forms, column, table_votes)
    elif kind == "duration":
        fitting = [form for form in column.counts if form.kind == kind or form.plain]
        decimals, timed = max(form.decimals for form in fitting), any(form.timed for form in fitting)
        of_day = any(form.meridiem for form in fitting)
        found = ColumnType("duration", digits=9, decimals=decimals, timed=timed, time_of_day=of_day)
    else:
        found, fitting = ColumnType(), list(forms)
    others = [form for form in column.counts if form.kind != "blank" and form not in fitting]
    return replace(
        found,
        blanks=sum(count for form, count in column.counts.items() if form.kind == "blank"),
        misfits=sum(column.counts[form] for form in others),
        examples=tuple(cell for form in others for cell in column.examples[form])[:EXAMPLES],
    )


def _number_type(
    forms: Counter[Form], column: FormCounts, table_votes: Counter[str], grouped: bool
) -> tuple[ColumnType, list[Form]]:
    """`grouped` says that points seem to group thousands in this table, though no cell proves it."""
    mark = _choice((".", ","), forms, table_votes)
    in_doubt = mark is None
    mark = mark or ("," if grouped else None)
    scaled = _is_scaled(forms, column)
    units: Counter[str] = Counter()
    for form, count in forms.items():
        units["" if scaled else form.unit] += count
    bare = units.pop("", 0)
    unit, count = units.most_common(1)[0] if units else ("", 0)
    if len({_CURRENCY_SIGNS.get(each, each) for each in units if len(units) > 1 and is_currency(each)}) > 1:
        return ColumnType(mixes_units=True), []
    # Seats 1A, 1B and 1C have no one unit, and 5m beside 900 may be metres or millions.
    if 2 * (bare + count) <= forms.total() or (unit in SCALE_ABBREVIATIONS and count >= bare > 0):
        return ColumnType(mixes_units=True), []
    # One "5a" among bare numbers does not give the column a unit, but one "$" on its first row does.
    allowed = ("", unit) if unit and (count >= bare or not unit.isalpha()) else ("",)
    fitting = [form for form in forms if (mark or ".") in form.readings and (scaled or form.unit in allowed)]
    if not fitting:
        return ColumnType(), []
    ambiguous = [column.examples[form][0] for form in fitting if form.ambiguous and in_doubt]
    found = ColumnType(
        "code" if any(form.padded for form in fitting) or _are_versions(fitting) else "number",
        (mark or ".",) if any(form.ambiguous or len(form.readings) == 1 for form in fitting) else (),
        plain=all(form.kind == "blank" or _is_plain(form, mark) for form in column.counts),
        units=allowed,
        scaled=scaled,
        scale_words=any(form.scale_word for form in forms),
        unitless=0 if re.fullmatch(CURRENCY, allowed[-1]) or not allowed[-1] else bare,
        digits=max(form.digits + SCALE_ABBREVIATIONS.get(form.unit, 0) * scaled for form in fitting),
        decimals=max(_decimals(form, column, mark or ".") for form in fitting),
        doubt=ambiguous[0] if ambiguous else "",
    )
    return found, fitting


def _points_group_thousands(column: FormCounts) -> bool:
    """Whether 1.200 is a thousand and more. As a decimal it would be 1.2 beside 950, or 1.20 as a price."""
    forms = [form for form in column.counts if form.kind == "number"]
    ambiguous = [form for form in forms if form.ambiguous]
    if not ambiguous or any("," in column.examples[form][0] for form in ambiguous):
        return False
    signs = [
        any(form.zero_ended for form in ambiguous),
        any(not form.decimals and form.digits < 4 for form in forms),
        any(form.unit and is_currency(form.unit) for form in ambiguous),
    ]
    return sum(signs) > 1 and not any(form.digits > 3 and not form.ambiguous for form in forms)


def _are_versions(forms: list[Form]) -> bool:
    """Whether the column has cells like both 1.10 and 1.1, which no one way of writing numbers gives."""
    decimals = {form.decimals for form in forms if form.zero_ended}
    is_shorter = (0 < form.decimals < max(decimals, default=0) for form in forms)
    return all(form.plain for form in forms) and any(is_shorter)


def _is_scaled(forms: Counter[Form], column: FormCounts) -> bool:
    """Whether k, m and b are multipliers here. If every cell has the same letter, it may be a unit."""
    units = {form.unit for form in forms}
    cells = (cell for form in forms if form.unit for cell in column.examples[form])
    mixed = len(units) > 1 and units <= {"", *SCALE_ABBREVIATIONS}
    return mixed and any(re.search(r"\d(?: ?[kM]|K)", cell) for cell in cells)


def _is_plain(form: Form, mark: str | None) -> bool:
    return form.plain and (mark != "," or not form.decimals)


def _decimals(form: Form, column: FormCounts, mark: str) -> int:
    """The number of decimal places. In 1,234 there are none if the decimal mark is a point."""
    grouped = form.ambiguous and form.decimals == 3 and mark not in column.examples[form][0]
    return 0 if grouped else form.decimals


def _date_type(
    forms: Counter[Form], column: FormCounts, table_votes: Counter[str]
) -> tuple[ColumnType, list[Form]]:
    if any(form.readings == ("month_number",) for form in forms) and any(
        re.fullmatch(r"\d+[-/]\d{4}", cell) for cell in column.examples.get(TEXT, [])
    ):
        return ColumnType(), list(column.counts)  # 5/2019 beside 45/2019 numbers a case or a law
    votes = _votes(forms.items())
    ambiguous = [column.examples[form][0] for form in forms if form.ambiguous]
    # With both 13/01 and 01/13 in a column, its 01/02 could be either.
    order = None if votes["dmy"] and votes["mdy"] else _choice(("dmy", "mdy"), forms, table_votes)
    ruled_out = {"dmy": "mdy", "mdy": "dmy"}.get(order or "")
    readings = {name for form in forms for name in form.readings if name.removesuffix("_short") != ruled_out}
    found = ColumnType(
        "date",
        tuple(sorted(readings)),
        timed=any(form.timed for form in forms),
        zoned=any(form.zoned for form in forms),
        doubt=ambiguous[0] if ambiguous and not order else "",
    )
    return found, list(forms)


def merged(first: ColumnType, second: ColumnType) -> ColumnType:
    """The type that reads the cells of both, as after UNION."""
    readings = tuple(sorted({*first.readings, *second.readings}))
    conventions = {name.removesuffix("_short") for name in readings}
    types = {first.kind, second.kind}
    units = {*first.units, *second.units} - {""}
    scaled = first.scaled or second.scaled
    clash = {".", ","} <= conventions or {"dmy", "mdy"} <= conventions or len(units) + scaled > 1
    if clash or first.time_of_day != second.time_of_day or (len(types) > 1 and types != {"number", "code"}):
        return first if first == second else ColumnType("mixed")
    return ColumnType(
        "code" if "code" in types else first.kind,
        readings,
        plain=first.plain and second.plain,
        units=tuple(sorted({*first.units, *second.units})),
        scaled=scaled,
        scale_words=first.scale_words or second.scale_words,
        digits=max(first.digits, second.digits),
        decimals=max(first.decimals, second.decimals),
        timed=first.timed or second.timed,
        zoned=first.zoned or second.zoned,
        time_of_day=first.time_of_day,
        doubt=first.doubt or second.doubt,
        misfits=first.misfits + second.misfits,
    )
