import pytest

from headway.models.replies import FixReply, RepairReply
from headway.research.repair import can_be_fixed, fixed_answer, fixed_text, texts_of


def problems(*claims):
    return [{"text": "It is not in the sources.", "claim": claim} for claim in claims]


def fixed(text, replacements):
    fixes = [FixReply(problem=n, text=new) for n, new in enumerate(replacements.values(), 1)]
    return fixed_text(text, problems(*replacements), fixes)


@pytest.mark.parametrize(
    ("text", "claim", "rest"),
    [
        ("One. Two. Three.", "Two.", "One. Three."),
        ("| n |\n|-|\n| 1 |\n| 2 |\n| 3 |", "| 2 |", "| n |\n|-|\n| 1 |\n| 3 |"),
        ("| n |\n|-|\n| 1 |\n| 2 |", "| 2 |", "| n |\n|-|\n| 1 |\n"),
        ("- One.\n- Two.\n- Three.", "Two.", "- One.\n- Three."),
        ("1. One.\n   * Two.\n2. Three.", "Two.", "1. One.\n2. Three."),
        ("1. One.\n2. Two.", "Two.", "1. One.\n"),
        ("- One. Two.\n- Three.", "One.", "- Two.\n- Three."),
        ("## One\nTwo.", "One", "Two."),
    ],
    ids=["sentence", "row", "last row", "item", "nested item", "last item", "part of an item", "heading"],
)
def test_an_empty_fix_removes_the_claim_and_a_line_that_holds_nothing_else(text, claim, rest):
    assert fixed(text, {claim: ""}) == rest


def test_an_item_goes_when_all_its_sentences_do():
    assert fixed("- One. Two.\n- Three.", {"One.": "", "Two.": ""}) == "- Three."


def test_a_fix_keeps_the_list_marker_and_is_not_itself_fixed():
    assert fixed("- One.\n- Two.\n", {"One.": r"Two. \1", "Two.": "Three."}) == "- Two. \\1\n- Three.\n"


def test_a_fix_for_no_listed_problem_changes_nothing():
    assert fixed_text("One.", problems("One."), [FixReply(problem=0), FixReply(problem=2)]) == "One."


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"text": "One. Two."}, True),
        ({"text": "One. Two. One."}, False),
        ({"text": "One.", "files": [{"name": "a.txt", "text": "One."}]}, False),
        ({"text": "Two."}, False),
    ],
    ids=["once", "twice", "also in a file", "nowhere"],
)
def test_only_a_claim_that_stands_exactly_once_is_fixed_alone(answer, expected):
    assert can_be_fixed(problems("One."), texts_of(answer)) is expected


def test_a_fault_of_the_whole_answer_needs_a_whole_answer():
    assert not can_be_fixed(problems("One.", ""), ["One."])


def test_fixes_reach_gaps_and_files():
    answer = {"text": "One.", "gaps": ["Two."], "files": [{"name": "a.txt", "text": "Three."}]}
    repair = RepairReply(fixes=[{"problem": 1}, {"problem": 2, "text": "Four."}], calculations=["2 + 2"])
    reply = fixed_answer(answer, problems("Two.", "Three."), repair)
    assert (reply.text, reply.gaps, reply.files[0].text) == ("One.", [], "Four.")
    assert reply.calculations == ["2 + 2"]
