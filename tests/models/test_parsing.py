import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, model_validator

from headway.models.json_schema import schema_text
from headway.models.parsing import Malformed, read_reply, read_text
from tests.models.asking import GOOD, PLAN, Plan

JSON = json.dumps(GOOD)
DECOY = '{"verdict": "stop"}'


def read(text, reply=Plan):
    return read_reply([text], reply, None)


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{JSON}\n```",
        f"Here is the plan [E1], as {{promised}}:\n{JSON}\nHope that helps!",
        f"<think>Perhaps {DECOY}? No.</think>{JSON}",
        f"Perhaps {DECOY}, or {{'broken</think>\n{JSON}",
        f"{JSON}\nOnce more: {JSON}",
        f'The arguments are {{"query": "x"}}, so: {JSON}',
        json.dumps(JSON),
        json.dumps([GOOD]),
        json.dumps({"Plan": GOOD}),
        json.dumps(GOOD | {"jobs": json.dumps(GOOD["jobs"])}),
        json.dumps(GOOD | {"jobs": json.dumps([{"title": "look", "args": '{"query": "2010 final"}'}])}),
        JSON.replace("}]}", "},],}"),
    ],
)
def test_an_unambiguous_reply_is_taken(text):
    assert read(text) == PLAN


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (" \n", "empty"),
        ("I would search the web.", "no JSON"),
        ("{}", "verdict: Field required"),
        ("null", "valid dictionary"),
        (f"<think>{DECOY}", "no JSON"),
        (f"{DECOY} or {JSON}", "several"),
        (f'{{"draft": {DECOY}, "verdict": "g', "not valid"),
        (f"{{'draft': {DECOY}}}", "not valid"),
        ('{"a":' * 100_000, "not valid"),
        ("{} " * 100_000, "many"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused_with_the_problem_named(text, problem):
    with pytest.raises(Malformed, match=problem):
        read(text)


@given(st.text() | st.sampled_from(["a\n```json\n{}\n```", "<think>x</think>", "[1]", '", }']))
def test_a_string_inside_the_reply_is_never_altered(verdict):
    assert read(f"Sure:\n```json\n{json.dumps({'verdict': verdict})}\n```").verdict == verdict


@given(st.lists(st.sampled_from([*'{}[]",:\\ 1', "<think>", "</think>", '"verdict"', '"jobs"', JSON])))
def test_any_text_gives_a_reply_or_a_named_problem(pieces):
    with suppress(Malformed):
        assert isinstance(read("".join(pieces)), Plan)


def test_raw_newlines_are_kept_and_what_cannot_be_stored_is_not():
    plan = read('{"verdict": "a\nb\\ud83d", "jobs": [{"title": "t", "args": {"x": NaN, "y": 1e999}}]}')
    assert (plan.verdict, plan.jobs[0].args) == ("a\nb?", {"x": None, "y": None})


def test_a_bare_list_reaches_the_validators_and_their_exceptions_are_contained():
    class Listed(BaseModel):
        items: list[int]

        @model_validator(mode="before")
        @classmethod
        def wrap(cls, value):
            return {"items": value[:]}

    assert read("[1, 2]", Listed).items == [1, 2]
    with pytest.raises(Malformed, match="did not fit"):
        read("7", Listed)


def test_prose_loses_its_thinking_but_not_a_mention_of_the_tags():
    assert read_text("<think>hm</think>Spain won.") == read_text("hm</think>Spain won.") == "Spain won."
    mention = "Such models write <think> and </think> first."
    assert read_text(mention) == mention
    with pytest.raises(Malformed):
        read_text("<think>and on and on")


def test_the_schema_drops_titles_but_not_a_member_called_title():
    text = schema_text(Plan)
    assert json.loads(text)["$defs"]["Job"]["properties"]["title"] == {"type": "string"}
    assert " " not in text and "default" not in text and '"Plan"' not in text
