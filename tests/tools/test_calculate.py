import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.tools.builtin.calculate import CALCULATE
from headway.tools.tool import Context


def calculate(expression):
    return asyncio.run(CALCULATE.run({"expression": expression}, Context()))


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("2 / 3", "0.666666666667"),
        ("(1250 - 1000) / 1000 * 100", "25"),
        ("2 ^ 70", "1180591620717411303424"),
        ("1_000 × 3 ÷ 4", "750"),
        ("-7 // 2", "-4"),
        ("-7 % 2", "1"),
        ("0 * -1", "0"),
        ("round(2.675, 2)", "2.68"),
        ("round(1250, -2)", "1300"),
        ("sqrt(2) ** 2", "2"),
        ("mean([1, 2, 6]) + max(1, 2)", "5"),
        ("days('2024-01-31', '2024-03-01')", "30"),
    ],
)
def test_results_are_free_of_float_noise(expression, result):
    [passage] = calculate(expression).passages
    assert passage.text == f"{expression} = {result}"


def test_the_inputs_count_as_typed_by_the_model():
    expression = "round(1250.50 / days('2024-01-31', '2024-03-01'), 2)"
    [passage] = calculate(expression).passages
    assert (passage.form, passage.url, passage.computation) == ("computation", "tool:calculate", expression)
    assert passage.typed == ["1250.50", "2024-01-31", "2024-03-01"]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", "divides by zero"),
        ("sqrt(-1)", "no defined value"),
        ("ln(0)", "no defined value"),
        ("9 ** 9 ** 9", "over 100 digits"),
        ("max(1,000, 5)", "thousands separators"),
        ("2024-12-31 - 2024-11-10", "days"),
        ("200 * 15% + 3", "fraction"),
        ("days('2024-02-31', '2024-03-01')", "not a date"),
        ("sqrt(1, 2)", "does not take"),
        ("price * 2", "not understood"),
        ("open('notes.txt')", "not understood"),
        ("(1).real", "not understood"),
        ("", "not an arithmetic"),
        ("-" * 1900 + "1", "not an arithmetic"),
        ("1+" * 2000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_an_outcome_that_names_its_cause(expression, cause):
    outcome = calculate(expression)
    assert (outcome.kind, outcome.passages) == ("bad_arguments", [])
    assert cause in outcome.detail


@given(st.lists(st.sampled_from([*"0129.+-*/%(),'e j\0", "round(", "days(", "mean(", "**"]), max_size=12))
def test_no_expression_raises(pieces):
    assert calculate("".join(pieces)).kind in ("ok", "bad_arguments")
