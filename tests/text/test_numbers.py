from decimal import Decimal

import pytest

from headway.text.numbers import numbers_in, scales_in


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Write a 1,000-word essay on the 3 causes.", "1000 3"),
        ("Say it in five hundred words.", "500"),
        ("A twenty-five-word summary", "25"),
        ("A two-thousand-word report", "2000"),
        ("about a thousand words", "1000"),
        ("two hundred and five thousand", "205000"),
        ("half a million", "500000"),
        ("800-1000 words", "800 1000"),
        ("2k words", "2000 2"),
        ("3 to 5 million", "3 3000000 5000000"),
        ("It fell to −4.5 degrees.", "-4.5"),
        ("800字でまとめて", "800"),
        ("８００字でまとめて", "800"),
        ("写2千字的报告", "2000"),
        ("写八百字", "800"),
        ("一千二百万零五", "12000005"),
        ("3.5万亿", "3500000000000"),
        ("1억 2000만 명", "120000000"),
        ("Schreibe den Bericht mit zweitausend Wörtern.", "2000"),
        ("Escribe el informe en mil quinientas palabras.", "1500"),
        ("١٢٤٧", "1247"),
        ("Who won the cup?", ""),
    ],
)
def test_numbers_are_read_in_digits_and_words(text: str, values: str) -> None:
    assert numbers_in(text) == [Decimal(value) for value in values.split()]


def test_the_language_decides_whether_a_point_may_separate_thousands() -> None:
    assert numbers_in("1.250", "en") == [Decimal("1.25")]
    assert numbers_in("1.250", "de") == [Decimal("1.25"), 1250]


@pytest.mark.parametrize(
    ("heading", "scales"),
    [("Sales (millions)", [10**6]), ("Staff ('000)", [1000]), ("売上 (百万円)", [10**6]), ("Miles", [])],
)
def test_a_heading_gives_its_scale(heading: str, scales: list[int]) -> None:
    assert scales_in(heading) == scales
