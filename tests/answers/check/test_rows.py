import pytest

from headway.answers.check import Checker
from headway.evidence import Passage

FIRMS = (
    "Altamar was founded in 1990 and has 200 staff. It is based in Porto and earns $5 million. "
    "Borealis was founded in 2004 and has 350 staff."
)


@pytest.fixture
def checker(evidence):
    more = {
        "E11": Passage(
            "Year | Top scorer\n2010 | Thomas Müller\n2014 | James Rodríguez", "Goals", "u", "table"
        ),
        "E12": Passage(FIRMS, "Firms", "u"),
        "E13": Passage(
            "Year | Race | Winner\n2021 | Men | Kipruto\n2021 | Women | Kipyokei", "Races", "u", "table"
        ),
        "E14": Passage("Player | Position\nOkafor | Guard\nLindqvist | Forward", "Squad", "u", "table"),
    }
    return Checker(evidence | more, given="the finals up to 2022")


@pytest.mark.parametrize(
    ("row", "cited"),
    [
        ("1998 | France | 3-0 | Brazil", "E1"),
        ("1998 | Brazil | 0–3 | France", "E1"),
        ("2006 | 이탈리아 | 1-1 (승부차기 5-3)", "E1"),
        ("2022 | Argentina | about 89,000", ""),
        ("2020 | Cancelled | — | n/a", "E2"),
        ("2010 | Spain | Thomas Muller", "E1 E11"),
        ("2019 | Lawrence Cherono | 2:07:57", "E9"),
        ("Altamar | 1990 | Porto | $5M", "E12"),
        ("2021 | Kipruto | Kipyokei", "E13"),
        ("Borealis | 350 | not found", "E12"),
    ],
)
def test_a_right_row_passes(checker, row, cited):
    assert checker.row(row.split(" | "), cited.split()).problems == []


@pytest.mark.parametrize(
    ("row", "cited"),
    [
        ("2002 | Brazil | 3–0", "E1"),
        ("2022 | Spain", "E1"),
        ("2022 | Spain", ""),
        ("2010 | Spain | James Rodríguez", "E1 E11"),
        ("2019 | Evans Chebet | Kenya", "E2"),
        ("Okafor | Forward", "E14"),
        ("2010 | Spain | 90,490", "E1"),
    ],
)
def test_a_wrong_or_mixed_up_row_is_vetoed(checker, row, cited):
    assert checker.row(row.split(" | "), cited.split()).problems


def test_under_the_sources_own_heading_a_cell_must_come_from_that_column(checker):
    assert checker.row(["1998", "Brazil"], ["E1"], ["Year", "Champion"]).problems
    assert not checker.row(["1998", "Brazil"], ["E1"], ["Year", "Runner-up"]).problems


def test_a_column_that_numbers_the_rows_needs_no_source(checker):
    assert checker.row(["17", "Spain", "2010"], ["E1"], ["#", "Team", "Year"]).problems == []


def test_a_row_may_count_the_source_rows_that_hold_its_name(checker):
    assert checker.row(["Kenya", "3"], ["E2"], ["Country", "Wins"]).problems == []
    assert checker.row(["Kenya", "4"], ["E2"], ["Country", "Wins"]).problems


def test_a_row_may_be_built_from_several_passages_of_one_source():
    texts = ["The climb was led by Ann Lloyd.", "In 1962 the party reached the top of the Eiger."]
    checker = Checker({f"E{n}": Passage(text, "Log", "file:///log.pdf") for n, text in enumerate(texts, 1)})
    support = checker.row(["Lloyd", "Eiger", "1962"], ["E1", "E2"], ["Leader", "Peak", "Year"])
    assert (support.problems, support.hints) == ([], [])


@pytest.mark.parametrize(
    ("row", "header"),
    [
        ("2023 | 900 | 45", "Year | Revenue | Profit"),
        ("Profit | 45 | Yes", "Item | 2023 | Grew"),
        ("Revenue | 0.9", "Item | 2023 ($bn)"),
    ],
)
def test_a_table_may_be_turned_given_a_column_of_judgements_or_put_in_another_unit(row, header):
    text = "Item | 2023 | 2022 | Audited\nRevenue | 900 | 810 | Yes\nProfit | 45 | 31 | No"
    checker = Checker({"E1": Passage(text, "Accounts", "u", "table", "In millions of dollars")})
    assert checker.row(row.split(" | "), ["E1"], header.split(" | ")).problems == []


LEAGUE = Passage("Club | Lost | Cups\nAvon | 23 | 1\nBrent | 17 | 2\nAvon | 6 | 0", "League", "", "table")


def test_a_count_of_rows_that_another_row_has_as_a_cell_is_not_vetoed():
    assert Checker({"E1": LEAGUE}).claim("Avon appears 2 times.", ["E1"]).problems == []


@pytest.mark.parametrize(("expression", "holds"), [("23 - 17", True), ("6 * 1", False)])
def test_a_figure_that_a_calculation_yields_needs_no_row(expression, holds):
    typed = expression.split()[::2]
    worked = Passage(
        f"{expression} = 6", "", "tool:calculate", "computation", computation=expression, typed=typed
    )
    support = Checker({"E1": LEAGUE, "E2": worked}).row(["Brent", "6"], ["E1"], ["Club", "Gap"])
    assert (support.problems == []) == holds
    assert support.evidence == (["E1", "E2"] if holds else ["E1"])


def test_a_mixed_row_is_only_a_hint_if_prose_may_be_the_source_of_a_cell(evidence):
    news = Passage("Brazil lost a quarter-final.", "News", "https://en.example/news")
    support = Checker(evidence | {"E11": news}).row(["2010", "Brazil"], ["E1", "E11"], ["Year", "Team"])
    assert support.problems == []
    assert "not in the same row" in support.hints[0]
