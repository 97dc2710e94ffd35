import json
from typing import Any

import pytest
from pydantic import BaseModel

from headway import Agent
from headway.models.parsing import Malformed, read_reply, read_text
from tests.models.asking import ask, model_at
from tests.standins.model import ModelServer, completion
from tests.standins.script import answer, cite


class Task(BaseModel):
    tool: str
    args: dict[str, Any]


class Move(BaseModel, extra="forbid"):
    tasks: list[Task] = []
    answer: dict[str, str] | None = None


ARGS = {"query": "2010 final"}
CALL = json.dumps({"name": "search", "arguments": ARGS})
XML = "<function=search>\n<parameter=query>\n2010 final\n</parameter>\n</function>"
SEARCH = Task(tool="search", args=ARGS)


def read(text):
    return read_reply([text], Move, None)


@pytest.mark.parametrize(
    "text",
    [
        f"I will search.\n<tool_call>\n{CALL}\n</tool_call>",
        f"<think>{XML.replace('2010', '1910')}</think><tool_call>\n{XML}\n</tool_call>",
        f"<function=search>{json.dumps(ARGS)}</function>",
        '<function_calls><invoke name="search"><parameter name="query">2010 final</parameter></invoke>',
        "<tool_call>search\n<arg_key>query</arg_key>\n<arg_value>2010 final</arg_value>\n</tool_call>",
        f"[TOOL_CALLS]search[ARGS]{json.dumps(ARGS)}",
        f"[TOOL_CALLS][{CALL}]",
        f"<|channel|>commentary to=functions.search <|constrain|>json<|message|>{json.dumps(ARGS)}",
        "<|python_tag|>" + json.dumps({"name": "search", "parameters": ARGS}),
        json.dumps({"tool_calls": [{"function": {"name": "search", "arguments": json.dumps(ARGS)}}]}),
        json.dumps({"tool": "search", "args": ARGS}),
        '[search(query="2010 final")]',
    ],
)
def test_a_tool_call_written_as_text_is_a_task(text):
    with ModelServer(text) as server:
        assert ask(model_at(server), reply=Move, calls=1).value == Move(tasks=[SEARCH])


def test_native_tool_calls_are_tasks_in_their_order_and_once_each():
    calls = [
        {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for name, args in [("search", ARGS), ("read", {"url": "u"})]
    ]
    with ModelServer(completion(CALL, "tool_calls", tool_calls=calls)) as server:
        tasks = ask(model_at(server), reply=Move, calls=1).value.tasks
    assert tasks == [SEARCH, Task(tool="read", args={"url": "u"})]


def test_arguments_in_tags_keep_their_backslashes_and_lists():
    text = r'<function=f><parameter=a>x\times \n2</parameter><parameter=b>["c"]</parameter></function>'
    assert read(text).tasks[0].args == {"a": r"x\times \n2", "b": ["c"]}


def test_a_call_named_answer_is_the_answer():
    assert read('{"name": "answer", "arguments": {"text": "Spain"}}') == Move(answer={"text": "Spain"})


def test_a_call_that_a_reply_only_quotes_is_not_made():
    quoted = {"text": f"Qwen writes {XML} or {CALL}."}
    assert read(f"Sure: {json.dumps({'answer': quoted})}") == Move(answer=quoted)
    with pytest.raises(Malformed):
        read(f"Sure: {json.dumps({'unknown': quoted})}")


@pytest.mark.parametrize("text", [XML[:-30], f"<tool_call>{CALL[:-5]}", "search(query=open('x'))"])
def test_an_unfinished_or_computed_call_is_not_made(text):
    with pytest.raises(Malformed):
        read(text)


def test_a_tool_call_is_not_passed_off_as_prose():
    with pytest.raises(Malformed, match="called a tool"):
        read_text(f"<tool_call>{CALL}</tool_call>")


def test_a_run_makes_the_call_and_its_answer_keeps_the_latex():
    formula = r"\frac{a}{b} \times \beta"
    asked = []

    def look_up(term: str, count: int) -> str:
        """Look a term up."""
        asked.append((term, count))
        return f"The gain of the circuit is {formula} at any load."

    def write(prompt):
        reply = answer(f"The gain of the circuit is {formula} {cite(prompt, 'any load')}.")
        return json.dumps(reply).replace("\\\\", "\\")

    call = "<function=look_up><parameter=term>gain</parameter><parameter=count>2</parameter></function>"
    with ModelServer(call, write) as server:
        run = Agent(**server.settings(), tools=[look_up], web=False).run("What is the circuit's gain?")
    assert asked == [("gain", 2)]
    assert formula in run.answer
