"""A brief holds only what the goal or a setting states."""

import pytest

from headway.models.replies import BriefReply
from headway.research.brief import make_brief
from headway.settings import read_settings


def brief(goal, settings=None, **proposed):
    return make_brief(BriefReply(**proposed), goal, read_settings(settings or {}))


def test_an_invented_length_table_and_file_are_dropped():
    made = brief("Who won the final?", words=17, columns=["Year", "Winner"], files=["answer.txt"])
    assert (made["words"], made["columns"], made["files"]) == (None, [], [])


@pytest.mark.parametrize(
    ("goal", "proposed", "kept"),
    [
        ("Write 300 words on Spain.", 300, 300),
        ("Write 1,500 words on Spain.", 1500, 1500),
        ("Write 300 to 400 words on Spain.", 350, 350),
        ("スペインについて2000字で書いて", 2000, 2000),
        ("Write 300 words on Spain.", 500, None),
        ("Name 3 winners since 1994.", 100, None),
        ("Who scored 0 goals?", 0, None),
    ],
)
def test_a_length_counts_if_the_goal_has_the_number(goal, proposed, kept):
    assert brief(goal, words=proposed)["words"] == kept


@pytest.mark.parametrize(
    ("goal", "proposed", "is_kept"),
    [
        ("List the finals with their years and winners.", ["Year", "Winner"], True),
        ("List the finals with their years.", ["Year", "Attendance"], False),
        ("Who was the winner?", ["Winner"], False),
    ],
)
def test_columns_count_if_the_goal_names_every_one(goal, proposed, is_kept):
    assert brief(goal, columns=proposed)["columns"] == (proposed if is_kept else [])


@pytest.mark.parametrize(
    ("goal", "kept"),
    [
        ("Save the finals as finals.csv", ["finals.csv"]),
        ("List the finals as a CSV.", ["finals.csv"]),
        ("Who won, by https://example.org/finals.csv ?", []),
        ("List the finals.", []),
    ],
)
def test_a_file_counts_if_the_goal_gives_its_name_or_its_format(goal, kept):
    assert brief(goal, files=["finals.csv", "notes.txt"])["files"] == kept


def test_settings_win_over_the_model():
    settings = {"language": "fr", "words": 50, "columns": ["winner"], "knowledge": False}
    made = brief("Write 300 words.", settings, language="de", words=300, needs_sources=False)
    assert made == {"language": "fr", "words": 50, "columns": ["winner"], "files": [], "needs_sources": True}


def test_the_language_is_the_goals_unless_the_model_names_another():
    goal = "北海道の名物は何ですか"
    assert (brief(goal)["language"], brief(goal, language="en")["language"]) == ("ja", "en")
