"""Figures whose scale or year is in a heading, a title or a file's name."""

import pytest

from headway.answers.check import Checker
from headway.evidence import Passage

LINE = "Purchases of equipment (1,577) (1,373)\nPension expense 410 334"
HEADING = "(Millions) 2018 2017"
URL = "file:///filings/report.pdf"

HEADED = [
    Passage(f"{HEADING}\n{LINE}", "Report", URL),
    Passage(LINE, "Report", URL, section="Cash flows (Millions)"),
    Passage(LINE, "Report", URL, about="Dollars in millions"),
    Passage("Item | Amount ($m)\nEquipment | (1,577)\nPension | 410", "Report", URL, "table"),
    Passage("Item | Amount\nEquipment | (1,577)\nPension | 410", "Report", URL, "table", "In millions"),
]


@pytest.mark.parametrize("passage", HEADED)
@pytest.mark.parametrize(
    "figure", ["$1,577 million", "$1,577", "$1.6 billion", "$1.58B", "$1,577,000,000", "$410 million"]
)
def test_a_heading_gives_its_scale_to_the_figures_below(passage, figure):
    support = Checker({"E1": passage}).claim(f"It spent {figure}.", ["E1"])
    assert (support.problems, support.hints) == ([], [])


@pytest.mark.parametrize("passage", HEADED)
@pytest.mark.parametrize("figure", ["$1,577 billion", "$1,757 million", "$16 million"])
def test_another_scale_or_figure_is_vetoed(passage, figure):
    assert Checker({"E1": passage}).claim(f"It spent {figure}.", ["E1"]).problems


def test_a_heading_in_another_passage_of_the_page_is_pointed_out():
    evidence = {"E1": Passage(HEADING, "Report", URL, page=60), "E2": Passage(LINE, "Report", URL, page=60)}
    support = Checker(evidence).claim("It spent $1,373 million in 2017.", ["E2"])
    assert support.problems == []
    assert ["E1" in hint for hint in support.hints] == [True, True]
    assert Checker(evidence).claim("It spent $1,373 billion.", ["E2"]).problems


def test_a_scale_that_no_passage_states_is_a_hint():
    support = Checker({"E1": Passage(LINE, "Report", URL)}).claim("It spent $1,577 million.", ["E1"])
    assert support.problems == []
    assert "which E1 does not state" in support.hints[0]


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (Passage("Sales rose in fiscal 2022.", "", ""), "Sales rose in FY2022."),
        (Passage("Sales rose in FY2022.", "", ""), "Sales rose in 2022."),
        (Passage("Sales rose in FY22.", "", ""), "Sales rose in 2022."),
        (Passage("Sales rose.", "Annual report 2022", ""), "Sales rose in 2022."),
        (Passage("Sales rose.", "", "file:///ACME_2022_10K.pdf"), "The 2022 10-K says that sales rose."),
        (Passage("The maker of tape grew in the pandemic.", "", ""), "3M grew during COVID-19."),
    ],
)
def test_a_year_or_a_code_may_be_written_another_way(passage, claim):
    assert Checker({"E1": passage}).claim(claim, ["E1"]).problems == []
