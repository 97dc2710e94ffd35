import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.answers.check import Checker
from headway.evidence import Passage

PIECES = [
    *"0159.,:-/|%\"' \n万億년月時分e²٣İß",
    " | ",
    "2020",
    "May ",
    "million",
    "two ",
    "Italy",
    "十",
    "http://",
    "1e99",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)


@given(texts, texts, st.sampled_from(["passage", "table", "computation"]))
def test_any_text_gets_a_verdict(source, text, form):
    passage = Passage(source, "", "", form, computation="SELECT", typed=[text])
    checker = Checker({"E1": passage}, given=text[:3])
    for support in (checker.claim(text, ["E1"]), checker.row(text.split("|"), [], source.split("|"))):
        assert set(support.evidence) <= {"E1"}


@given(st.integers(1, 10**12), st.sampled_from([",", ".", " ", "\u202f", ""]))
def test_a_number_is_found_whatever_its_separators(number, separator):
    checker = Checker({"E1": Passage(f"n\n{number:,}".replace(",", separator), "", "", "table")})
    assert not checker.claim(f"It is {number:,}.", ["E1"]).problems
    assert checker.claim(f"It is {number * 2 + 1:,}.", ["E1"]).problems


@pytest.mark.parametrize(
    "piece", ["1", "1,", "1 ", "A", "Ab ", "two ", "万", "一", '"', "May ", "a-", "ア", "1:", ", a", ": a"]
)
def test_a_long_run_of_one_thing_is_read_to_its_end(piece):
    text = piece * 4000
    checker = Checker({"E1": Passage(text, "", "")})
    assert '"7,654"' in checker.claim(f"{text}; then came 7,654 more", ["E1"]).problems[-1]


def test_a_stray_accent_is_no_word():
    checker = Checker({"E1": Passage("In 2010 \u0301 it rained.", "", "")}, given="\u0301")
    assert checker.claim("It rained \u093c in 2010.", ["E1"]).problems == []
