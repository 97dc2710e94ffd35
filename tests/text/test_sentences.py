import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.answers.markdown.citation_markers import sentences
from headway.reading.blocks import pieces
from headway.text.sentences import split_sentences

CASES = [
    ["It rained. ", "Prof. Lee left at 3.5 km. ", "Why?"],
    ["J. K. Smith won, e.g. in May. ", "12 others lost."],
    ['She said "stop." ', "He did."],
    ["雨が降った。", "本当？", "はい！"],
    ["वह जीता। ", "वह हारा।"],
    ["Er kam am 3. Oktober. ", "Sie ging."],
    ["first line\n", "second line"],
]


@pytest.mark.parametrize("expected", CASES)
def test_plain_text_and_markdown_are_split_alike(expected: list[str]) -> None:
    assert split_sentences("".join(expected)) == sentences("".join(expected)) == expected


def test_a_passage_is_not_cut_after_an_abbreviation() -> None:
    first, second = "The panel met on Monday. ", "Then Prof. Lee spoke for an hour."
    assert list(pieces(first + second, 50)) == [first, second]


@given(st.text('aA1 .!。\n\0")'))
def test_the_sentences_join_up_to_the_text(text: str) -> None:
    assert "".join(split_sentences(text)) == text
