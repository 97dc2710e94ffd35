import re

import pytest

from headway.answers.check import Checker
from headway.evidence import Passage

CUP = [("FIFA World Cup", "https://en.example/cup")]


def computed(code, output, typed=(), inputs=()):
    return Passage(
        output, "SQL", "tool:sql", "computation", computation=code, typed=[*typed], inputs=[*inputs]
    )


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (computed("SELECT 4100+1", "n\n4101", ["4100", "1"]), "There were 4,101."),
        (computed("SELECT 1966 AS year", "year\n1966", ["1966"]), "It was in 1966."),
        (computed("SELECT 365 AS goals FROM t", "goals\n365", ["365"], CUP), "There were 365 goals."),
        (computed("SELECT 'won 4100 games' FROM t", "c\nwon 4100 games", ["won 4100 games"], CUP), "4,100."),
    ],
)
def test_a_guess_passed_through_a_computation_backs_nothing(evidence, passage, claim):
    checker = Checker(evidence | {"E20": passage})
    assert checker.claim(claim, ["E20"]).problems
    assert checker.claim(claim, []).problems


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (computed("SELECT sum(attendance) FROM t", "sum\n638428", [], CUP), "In all, 638,428 people came."),
        (computed("SELECT count(*) FROM t WHERE c = 'Brazil'", "n\n14", [], CUP), "Brazil played 14."),
        (computed("SELECT 100 * a / b FROM t", "share\n37.512", ["100"], CUP), "The share was 37.5%."),
        (computed("SELECT 'total', sum(a) FROM t", "l | n\ntotal | 917", ["total"], CUP), "It came to 917."),
        (computed("SELECT strftime(d, '%Y-%m') FROM t", "m\n2019-03", ["%Y-%m"], CUP), "It was March 2019."),
        (computed("94194 - 69000", "25194", ["94194", "69000"]), "The gap was 25,194."),
        (computed("482.6 / 12", "40.2167", ["482.6", "12"]), "That is 40.2 a month."),
        (computed("5 * 3", "15", ["5", "3"]), "That makes 15."),
    ],
)
def test_a_computation_on_sourced_figures_backs_its_result(evidence, passage, claim):
    checker = Checker(evidence | {"E20": passage})
    assert checker.computation("E20").problems == []
    assert checker.claim(claim, ["E20"]).problems == []


def test_a_computation_may_build_on_an_earlier_sound_one_only(evidence):
    first, second = (
        computed("94194 - 69000", "25194", ["94194", "69000"]),
        computed("25194*2", "50388", ["25194", "2"]),
    )
    assert not Checker(evidence | {"E20": first, "E21": second}).computation("E21").problems
    assert Checker(evidence | {"E20": second, "E21": first}).computation("E20").problems
    assert Checker({"E20": first, "E21": second}).computation("E21").problems


def test_the_goals_figures_may_be_computed_with():
    checker = Checker({"E1": computed("365 * 24", "8760", ["365", "24"])}, given="What is 365 times 24?")
    assert checker.claim("It is 8,760.", ["E1"]).problems == []


def calculated(expression, result):
    typed = re.findall(r"[\d.]+", expression)
    return Passage(
        f"{expression} = {result}", "", "tool:calculate", "computation", computation=expression, typed=typed
    )


@pytest.mark.parametrize("cited", [["E1"], ["E90"]])
def test_a_calculated_figure_is_cited_to_its_calculation(evidence, cited):
    checker = Checker(evidence | {"E90": calculated("88966 - 84490", 4476)})
    support = checker.claim("Qatar drew 4,476 more in 2022.", cited)
    assert (support.problems, sorted(support.evidence)) == ([], sorted({*cited, "E90"}))


def test_a_calculation_on_a_guess_backs_no_figure(evidence):
    checker = Checker(evidence | {"E90": calculated("99999 - 84490", 15509)})
    assert checker.claim("Qatar drew 15,509 more.", ["E1"]).problems


def test_a_constant_that_only_sorts_the_rows_is_no_guess(evidence):
    query = computed(
        "SELECT Champion FROM (SELECT *, 9 AS g FROM t) ORDER BY g", "Champion\nSpain", ["9"], CUP
    )
    assert Checker(evidence | {"E90": query}).computation("E90").problems == []


@pytest.mark.parametrize(
    ("passage", "hint"),
    [
        (
            computed("SELECT CASE WHEN a THEN 'bankrupt' END FROM t", "s\nbankrupt", ["bankrupt"], CUP),
            "bankrupt",
        ),
        (computed("SELECT a * 365 AS a FROM t", "a\n730", ["365"], CUP), "the constant 365"),
    ],
)
def test_typed_words_and_constants_are_hints_on_every_claim_that_cites_them(evidence, passage, hint):
    checker = Checker(evidence | {"E20": passage})
    for support in (checker.computation("E20"), checker.claim("So it is.", ["E20"])):
        assert support.problems == []
        assert hint in support.hints[0]


def test_a_figure_in_an_alias_is_pointed_out_and_is_no_source_for_another_computation(evidence):
    first = computed('SELECT count(*) AS "4100" FROM t', "4100\n8", [], CUP)
    checker = Checker(evidence | {"E20": first, "E21": calculated("4100 * 2", 8200)})
    assert "only in the query" in checker.claim("There were 4,100.", ["E20"]).hints[0]
    assert checker.computation("E21").problems


def test_the_rows_of_a_query_over_a_file_may_not_be_mixed():
    rows = Passage(
        "region | total\nNorth | 310\nSouth | 455", "", "file:///s.csv", "computation", computation="SELECT"
    )
    assert Checker({"E1": rows}).row(["North", "455"], ["E1"], ["Region", "Sum"]).problems


def test_a_computation_that_does_not_exist_is_vetoed():
    assert Checker({}).computation("E3").problems == ["E3 does not exist"]


def test_a_calculations_result_has_the_scale_of_its_inputs_and_a_year_may_have_a_prefix():
    table = Passage(
        "Item | 2020 | 2019\nAssets | 5,210 | 4,730", "Accounts", "file:///a", "table", "(Millions)"
    )
    typed = ["5210", "4730", "2"]
    mean = Passage(
        "4970", "calculate", "tool:calculate", "computation", computation="(5210+4730)/2", typed=typed
    )
    checker = Checker({"E1": table, "E2": mean})
    support = checker.claim("Assets averaged $4,970 million in FY2020.", ["E1"])
    assert (support.problems, support.hints, support.evidence) == ([], [], ["E1", "E2"])
    assert checker.claim("Assets averaged $4,980 million.", ["E1"]).problems
    assert checker.claim("Assets averaged $4,970 million in FY2018.", ["E1"]).hints
