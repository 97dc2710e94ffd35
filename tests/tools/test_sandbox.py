import sys
from pathlib import Path

import pytest

from headway.background import wait
from headway.errors import UsageError
from headway.tools import runner
from headway.tools.builtin import python_sandbox
from headway.tools.tool import Context
from tests.standins.server import Reply, Server

pytest.importorskip("pydantic_monty")


def run(code, **context):
    return wait(runner.call(python_sandbox.python_tool(), {"code": code}, Context(**context), 60))


def test_what_is_printed_and_the_last_value_are_a_computation():
    code = "total = sum([12, 30])\nprint(total)\ntotal / 4"
    (passage,) = run(code).passages
    assert (passage.text, passage.form, passage.computation) == ("42\n10.5", "computation", code)


@pytest.mark.parametrize(("code", "text"), [("0", "0"), ("1 > 2", "false"), ("10**5000", "1" + "0" * 5000)])
def test_false_and_huge_values_are_results(code, text):
    assert run(code).passages[0].text == text


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        ("print('Brazil won in 1994')", ["Brazil won in 1994"]),
        ("year = 1990 + 4\nyear", ["1990", "4"]),
        ("0x7CA", ["1994"]),
        ("dict(Brazil=5)", ["5", "Brazil"]),
        ("shares = [17 / 40]\nprint(f'{round(shares[0], 3):.2f}', end='\\n')", ["17", "40"]),
        ("list(range(3000))[1994]", ["3000", "1994"]),
    ],
)
def test_what_the_model_put_in_is_recorded_as_typed(code, typed):
    assert run(code).passages[0].typed == typed


def test_syntax_newer_than_the_hosts_still_has_its_literals_recorded():
    assert "1994" in run('f"{"a" + str(1994)}"').passages[0].typed


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("(", "SyntaxError"),
        ("1 / 0", "ZeroDivisionError"),
        ("x = 1", "Print the result"),
        ("'a' * 10**9", "MemoryError"),
        ("while True: print('a' * 10000)", "MemoryError"),
    ],
)
def test_code_that_fails_is_bad_arguments_with_the_reason(code, message, monkeypatch):
    monkeypatch.setattr(python_sandbox, "SECONDS", 2)  # Endless printing goes on up to the time limit.
    outcome = run(code)
    assert (outcome.kind, outcome.passages) == ("bad_arguments", [])
    assert message in outcome.detail


def test_an_endless_loop_is_stopped(monkeypatch):
    monkeypatch.setattr(python_sandbox, "SECONDS", 0.1)
    assert "time limit" in run("while True: pass").detail


def test_files_the_environment_and_the_network_are_out_of_reach(monkeypatch):
    monkeypatch.setenv("NOTE", "private")
    note = Path("note.txt").resolve()
    note.write_text("private")
    with Server(lambda request: Reply("private")) as server:
        attempts = [
            f"open({str(note)!r}).read()",
            f"open({str(note)!r}, 'w').write('changed')",
            "import os\nos.getenv('NOTE')",
            f"import urllib.request\nurllib.request.urlopen({server.url!r}).read()",
        ]
        assert {run(code).kind for code in attempts} == {"bad_arguments"}
    assert (server.requests, note.read_text()) == ([], "private")


def test_long_output_is_cut_between_values():
    (passage,) = run("for n in range(900): print(123456)", budget=500).passages
    assert set(passage.text.split()) == {"123456"} and len(passage.text) <= 500
    assert "Only the start" in passage.about
    assert run("7**2000", budget=500).kind == "bad_arguments"


def test_a_missing_extra_names_itself(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    with pytest.raises(UsageError, match="'python' extra"):
        python_sandbox.python_tool()
