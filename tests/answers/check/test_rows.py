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
        ("1998 | France | 0–3 | Brazil", "E1"),
        ("2022 | Spain", "E1"),
        ("2022 | Spain", ""),
        ("2010 | 브라질", "E1"),
        ("2010 | Spain | James Rodríguez", "E1 E11"),
        ("2019 | Evans Chebet | Kenya", "E2"),
        ("2019 | Lawrence Cherono | 2:09:51", "E9"),
        ("2018 | Lawrence Cherono | 2:07:57", "E9"),
        ("Altamar | 1990 | 350", "E12"),
        ("Okafor | Forward", "E14"),
        ("2010 | Spain | 90,490", "E1"),
    ],
)
def test_a_wrong_or_mixed_up_row_is_caught(checker, row, cited):
    assert checker.row(row.split(" | "), cited.split()).problems


def test_under_the_sources_own_heading_a_cell_must_come_from_that_column(checker):
    assert checker.row(["1998", "Brazil"], ["E1"], ["Year", "Champion"]).problems
    assert not checker.row(["1998", "Brazil"], ["E1"], ["Year", "Runner-up"]).problems
    assert checker.row(["Okafor", "Center"], ["E14"], ["Player", "Position"]).problems


def test_a_column_that_numbers_the_rows_needs_no_source(checker):
    assert checker.row(["17", "Spain", "2010"], ["E1"], ["#", "Team", "Year"]).problems == []


def test_a_row_may_count_the_source_rows_that_hold_its_name(checker):
    assert checker.row(["Kenya", "3"], ["E2"], ["Country", "Wins"]).problems == []
    assert checker.row(["Kenya", "4"], ["E2"], ["Country", "Wins"]).problems
