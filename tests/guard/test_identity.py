import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.guard import digest, fingerprint


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("query", "World Cup winners", "  winners,  WORLD cup?"),
        ("query", "World Cup winners (1992-2022)", "1992-2022 world cup winners."),
        ("query", "Who won in 2010?", "who won in 2010"),
        ("query", '"World Cup" winners', 'winners "world-cup"'),
        ("query", "월드컵 우승국", "우승국, 월드컵"),
        ("query", "世界杯 冠军？", "冠军、世界杯"),
        ("query", "ЧЕМПИОНАТ мира", "мира чемпионат"),
        ("query", "ＦＩＦＡ ２０２２", "2022 fifa"),
        ("url", "https://Example.org/a?b=1&a=2&utm_source=x#top", "https://example.org/a?a=2&gclid=9&b=1"),
        ("url", "https://example.org", "https://example.org/"),
        ("count", 3, 3.0),
    ],
)
def test_calls_that_ask_the_same_thing_are_one(name, one, other):
    assert fingerprint("search", {name: one}) == fingerprint("search", {name: other})


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("expression", "10 - 3", "3 - 10"),
        ("query", "10 - 3", "3 - 10"),
        ("query", "10 - 3", "10 + 3"),
        ("query", "(1 + 2) * 3", "1 + (2 * 3)"),
        ("query", "10 minus 3", "3 minus 10"),
        ("query", "python 3.12", "python 12.3"),
        ("query", "water at -5 degrees", "water at 5 degrees"),
        ("query", "USD to EUR", "EUR to USD"),
        ("query", "C# tutorial", "C++ tutorial"),
        ("query", "C# tutorial", "C tutorial"),
        ("query", "jaguar -car", "jaguar car"),
        ("query", "select a, b from t", "select b, a from t"),
        ("query", "name = 'Ann'", "name = 'ann'"),
        ("query", "日本", "本日"),
        ("query", "काम", "कम"),
        ("query", "?", "!"),
        ("code", "x = 1\nif x:\n  y()", "x = 1\nif x:\ny()"),
        ("url", "https://example.org/A/b", "https://example.org/a/b"),
        ("url", "https://example.org/a?page=1", "https://example.org/a?page=2"),
        ("url", "https://example.org/#/one", "https://example.org/#/two"),
        ("start", 0, None),
    ],
)
def test_calls_that_may_get_different_answers_stay_apart(name, one, other):
    assert fingerprint("ask", {name: one}) != fingerprint("ask", {name: other})


def test_key_order_and_blank_arguments_do_not_matter_but_the_tool_does():
    assert fingerprint("t", {"a": 1, "b": 2, "c": None, "d": "", "e": []}) == fingerprint(
        "t", {"b": 2, "a": 1}
    )
    assert fingerprint("t", {"a": 1}) != fingerprint("u", {"a": 1})


def test_a_result_is_the_same_under_other_tracking_parameters():
    assert digest("See https://a.org/x?utm_id=1 now") == digest("See  https://a.org/x?fbclid=2\nnow")
    assert digest("See https://a.org/x?id=1") != digest("See https://a.org/x?id=2")


@given(st.text(st.characters()), st.sampled_from(["", "http://", "https://["]))
def test_any_text_has_a_short_fingerprint_and_digest(text, prefix):
    assert len(fingerprint("search", {"query": prefix + text})) == len(digest(prefix + text)) == 16


def test_importing_the_guard_leaves_langchain_alone():
    code = "import sys, headway.guard; sys.exit(any(name.startswith('lang') for name in sys.modules))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
