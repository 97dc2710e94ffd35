"""A figure is the same value to the citation check as it is to SQL."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headway.answers.check import Checker
from headway.evidence import Passage
from headway.reading.data.ingest.type_inference import type_of, value_in
from headway.reading.data.sql import query
from headway.reading.table import Table
from headway.text.numbers import PLACES_BY_POWER, numbers_in

NUMBERS = [
    ("3兆", "3000000000000"),
    ("3兆円", "3000000000000"),
    ("2千", "2000"),
    ("1.5万", "15000"),
    ("5百万", "5000000"),
    ("1億2千万", "120000000"),
    ("1千2百万", "12000000"),
    ("1억 2,000만", "120000000"),
    ("1万2000亿", "1200000000000"),
    ("2万5000", "25000"),
    ("3 Millionen", "3000000"),
    ("2,5 Mio. €", "2500000"),
    ("4 mil millones", "4000000000"),
    ("12 тыс.", "12000"),
    ("7 миллиардов", "7000000000"),
    ("2 crore", "20000000"),
    ("$3tn", "3000000000000"),
    ("12,34,567", "1234567"),
    ("١٬٢٤٧", "1247"),
    ("๔๒", "42"),
    ("5 Milan", "5"),
]
DATES = [
    "1987-05-04",
    "1987. 5. 4.",
    "1987年5月4日",
    "1987년 5월 4일",
    "4.5.1987",
    "4. 5. 1987",
    "4th of May 1987",
    "May 4, 1987",
    "4-May-1987",
    "4. Mai 1987",
    "4 de mayo de 1987",
    "4 мая 1987 г.",
    "4 maja 1987",
]


def computed(expression: str, cells: list[str]) -> list[str]:
    table = Table("t", ["cell"], [[cell] for cell in cells], len(cells))
    return [value for [value] in query(f"SELECT {expression} FROM t", {"t": table}.get).rows]


def is_backed(claim: str, source: str) -> bool:
    evidence = {"E1": Passage(f"item | value\nit | {source}", "", "https://example.org", "table")}
    return not Checker(evidence).claim(claim, ["E1"]).problems


@pytest.mark.parametrize(("written", "value"), NUMBERS)
def test_a_number_has_one_value(written: str, value: str) -> None:
    assert computed("cell + 0", [written]) == [value]
    assert value_in(written, type_of([written])) == Decimal(value)
    assert is_backed(f"It was {value}.", written)
    assert not is_backed(f"It was {int(value) * 3}.", written)


@pytest.mark.parametrize("written", DATES)
def test_a_date_has_one_value(written: str) -> None:
    assert computed("strftime(cell, '%Y-%m-%d')", [written]) == ["1987-05-04"]
    assert is_backed("It was on 4 May 1987.", written)
    assert not is_backed("It was on 5 May 1987.", written)


@pytest.mark.parametrize("cell", ["Season 2004", "3 Kings 1999", "Round 1, 2004"])
def test_a_word_that_is_no_month_makes_no_date(cell: str) -> None:
    assert type_of([cell]).kind == "text"


@st.composite
def with_places(draw: st.DrawFn) -> str:
    terms = st.tuples(
        st.integers(1, 999), st.sets(st.sampled_from(list(PLACES_BY_POWER)[:5]), min_size=1, max_size=2)
    )
    return "".join(
        str(amount) + "".join(PLACES_BY_POWER[power][0] for power in sorted(powers))
        for amount, powers in draw(st.lists(terms, min_size=1, max_size=3))
    )


@settings(max_examples=5, deadline=None)
@given(st.lists(with_places(), min_size=20, max_size=20))
def test_any_place_values_add_up_alike(cells: list[str]) -> None:
    assert [[Decimal(value)] for value in computed("cell + 0", cells)] == [numbers_in(c, "zh") for c in cells]


def test_a_total_row_may_have_a_scale_word_that_no_other_cell_has() -> None:
    table = Table("t", ["item", "cell"], [["a", "600,000"], ["b", "400,000"], ["Total", "1 million"]], 3)
    assert query("SELECT cell + 0 FROM t_totals", {"t": table}.get).rows == [["1000000"]]
