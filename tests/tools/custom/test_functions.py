import asyncio
import functools
import itertools
import json
import sqlite3
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.custom import custom_tools
from headway.tools.custom.read_only_marker import read_only


def convert(*objects):
    return custom_tools(objects, Settings())


def add(a: int, b: int = 2):
    """Add two numbers."""
    return a + b


async def add_later(a: int, b: int = 2):
    await asyncio.sleep(0)
    return a + b


@dataclass
class Adder:
    b: int

    def __call__(self, a: "int"):
        return self.add(a)

    def add(self, a):
        return a + self.b


KINDS = [add, add_later, lambda a: a + 2, functools.partial(add, b=2), Adder(2), Adder(2).add]


@pytest.mark.parametrize("function", KINDS)
def test_any_callable_is_a_tool_and_may_be_marked_read_only(call, function):
    plain, marked = convert(function) + convert(read_only(function))
    assert (plain.read_only, marked.read_only) == (False, True)
    assert (plain.name, plain.description, plain.schema) == (marked.name, marked.description, marked.schema)
    assert [call(tool, {"a": 40}).passages[0].text for tool in (plain, marked)] == ["42", "42"]


def test_the_arguments_are_shown_but_are_no_support_for_a_claim(call):
    (passage,) = call(add, {"a": 1987}).passages
    assert (passage.url, passage.form, passage.title, passage.section) == ("tool:add", "result", "add", "")
    assert "a=1987" in passage.about


def test_the_same_call_ten_times_runs_ten_times(call):
    numbers = itertools.count()
    (tool,) = convert(lambda: next(numbers))
    assert [call(tool).passages[0].text for _ in range(10)] == list("0123456789")


@pytest.mark.parametrize("args", [{}, {"a": "many"}, {"a": 1, "c": 1}, {"field_0": 1}])
def test_missing_mistyped_and_invented_arguments_are_bad_arguments(call, args):
    outcome = call(add, args)
    assert outcome.kind == "bad_arguments"
    assert "a, b" in outcome.detail


def test_arguments_arrive_in_their_declared_types_whatever_their_names(call):
    class Place(BaseModel):
        city: str

    def book(json: date, /, schema: Place, _id: Literal[1], n: int = Field(3, description="Nights"), **rest):
        return [json.year, schema.city, _id, n, rest]

    args = {"json": "2020-01-31", "schema": {"city": "Oslo"}, "_id": 1, "pets": True}
    assert json.loads(call(book, args).passages[0].text) == [2020, "Oslo", 1, 3, {"pets": True}]
    assert convert(book)[0].schema["properties"]["n"]["description"] == "Nights"


def test_bound_and_default_values_stay_out_of_the_schema(call):
    def fetch(query, token="default-secret", account=""):
        return account

    (tool,) = convert(functools.partial(fetch, account="bound-secret"))
    assert "secret" not in json.dumps(tool.schema) + tool.description
    assert call(tool, {"query": "q", "account": "another"}).kind == "bad_arguments"


def test_an_argument_that_json_cannot_hold_must_be_bound():
    def count(db: sqlite3.Connection, table: "NotImported"):  # noqa: F821
        return 0

    with pytest.raises(UsageError, match=r"'db'.*partial"):
        convert(count)
    assert list(convert(functools.partial(count, db=None))[0].schema["properties"]) == ["table"]


@pytest.mark.parametrize(
    "function",
    [lambda: 1 / 0, lambda: sys.exit(3), lambda: next(iter([])), lambda: Settings(max_calls="many")],
)
def test_whatever_a_function_raises_it_is_broken(call, function):
    assert call(function).kind == "broken"


def test_a_function_that_never_returns_holds_nothing_up(call):
    release = threading.Event()
    assert call(lambda: release.wait(), seconds=0.05).kind == "timed_out"
    assert call(add, {"a": 1}).kind == "ok"
    release.set()


def test_generators_are_drained(call):
    async def letters():
        yield "a"
        yield "b"

    assert call(letters).passages[0].text == call(lambda: iter("ab")).passages[0].text == '["a", "b"]'


def test_lambdas_are_numbered_and_other_clashes_are_refused():
    assert [tool.name for tool in convert(lambda: 1, lambda: 2, add, add)] == [
        "function",
        "function_2",
        "add",
    ]
    with pytest.raises(UsageError, match="Two tools are named 'add'"):
        convert(add, Adder(1).add)


@pytest.mark.parametrize("thing", [42, "add", Adder])
def test_what_is_not_a_tool_is_refused(thing):
    with pytest.raises(UsageError, match="Give a"):
        convert(thing)


def test_a_function_is_converted_once_for_many_runs():
    assert convert(add)[0].schema is convert(add)[0].schema


def test_the_mark_is_imported_without_any_library():
    code = (
        "import sys, headway.tools.custom.read_only_marker; "
        "print({'pydantic', 'langchain_core'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
