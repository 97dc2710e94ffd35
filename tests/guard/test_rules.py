import copy
import itertools
import json
import typing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway import guard
from headway.guard import Call, Seen, digest, judge, refusal, withdrawn_tools
from headway.state import Kind


class Run:
    """Drives the guard as the graph does."""

    def __init__(self, found=False):
        self.counts, self.seen = guard.no_counts(), Seen()
        if found:
            self.round(search("a good start", "ok", "first page"))

    def round(self, *calls):
        calls = [Call(c.tool, c.args, "blocked", refused=True) if self.refuses(c) else c for c in calls]
        counts, self.verdict = judge(self.counts, self.seen, calls)
        self.counts = json.loads(json.dumps(guard.withdraw(counts, self.verdict)))
        for call in calls:
            self.seen.add(call)
        return self.verdict.state

    def each(self, calls):
        return [self.round(call) for call in calls]

    def refuses(self, call):
        return refusal(self.counts, call.tool, call.args)


def search(query, kind="ok", *results, **flags):
    return Call("search", {"query": query}, kind, [digest(text) for text in results], **flags)


def read(url, kind="ok", **args):
    results = [digest(f"{url} {args}")] if kind == "ok" else []
    return Call("read", {"url": url, **args}, kind, results, host="" if results else url.split("/")[2])


def write(name, text):
    return Call("write_file", {"name": name, "text": text}, "ok", [digest(text)])


def draw(value):
    return Call("random_number", {"low": 1, "high": 6}, "ok", [digest(str(value))])


FAILURES = [
    lambda n: search(f"wording {n}", "throttled"),
    lambda n: search(f"wording {n}", "throttled", tool_down=True),
    lambda n: search(f"wording {n}", "empty"),
    lambda n: read(f"https://site{n}.test/", "blocked"),
    lambda n: read(f"https://site.test/{n}", "timed_out"),
]


def test_a_run_that_finds_nothing_is_exhausted_at_the_third_round_whatever_it_tries():
    for mix in itertools.product(FAILURES, repeat=3):
        states = Run().each(make(n) for n, make in enumerate(mix))
        assert states.index("exhausted") == 2


def test_a_run_with_evidence_is_warned_and_gets_two_rounds_to_change():
    states = Run(found=True).each(search(f"wording {n}", "ok", "first page") for n in range(4))
    assert states == ["progress", "stuck", "stuck", "exhausted"]


def test_rounds_without_a_call_are_barren():
    run = Run(found=True)
    assert [run.round() for _ in range(4)][-1] == "exhausted"


def test_new_evidence_ends_the_alarm():
    run = Run(found=True)
    run.each(search(f"wording {n}", "empty") for n in range(3))
    assert run.round(search("another idea", "ok", "second page")) == "progress"
    assert run.round(search("one more", "empty")) == "progress"


def test_one_query_in_changing_case_and_order_is_withdrawn():
    run = Run()
    assert run.each(search(q, "ok", "page") for q in ["cup winners", "Winners CUP"]) == ["progress", "stuck"]
    assert "2 times" in run.refuses(search("CUP, winners"))
    assert not run.refuses(search("cup losers"))


def test_alternating_between_two_calls_ends():
    states = Run().each([read("https://a.test/"), read("https://b.test/")] * 3)
    assert states == ["progress", "progress", "stuck", "stuck", "stuck", "exhausted"]


def test_a_repeat_is_withdrawn_even_beside_new_evidence():
    run = Run()
    for n in range(2):
        run.round(search("same", "ok", "page"), read(f"https://a.test/{n}"))
    assert run.refuses(search("same"))


def test_the_same_content_under_new_names_is_a_loop():
    states = Run().each(write(f"table{n}.csv", "year,winner\n2022,Evans Chebet") for n in range(5))
    assert states == ["progress", "stuck", "stuck", "stuck", "exhausted"]


def test_a_tool_that_is_down_is_withdrawn_at_once_and_can_be_reinstated():
    run = Run()
    assert run.round(search("a", "throttled", tool_down=True), read("https://a.test/")) == "stuck"
    assert withdrawn_tools(run.counts) == ["search"]
    assert run.refuses(search("b"))
    run.counts = guard.reinstate(run.counts, "search")
    assert not run.refuses(search("a"))


def test_failures_count_whatever_the_wording_while_other_tools_make_progress():
    run = Run()
    states = [run.round(search(f"wording {n}", "throttled"), read(f"https://a.test/{n}")) for n in range(6)]
    assert states == ["progress", "progress", "stuck", "progress", "progress", "progress"]
    assert withdrawn_tools(run.counts) == ["search"]


def test_a_success_clears_a_tools_failures():
    calls = [search(f"q{n}", "ok", f"page {n}") if n % 2 else search(f"q{n}", "broken") for n in range(12)]
    assert set(Run().each(calls)) == {"progress"}


def test_an_empty_result_withdraws_that_query_and_nothing_else():
    run = Run()
    assert run.round(search("2020 final", "empty")) == "progress"
    assert run.refuses(search("Final 2020"))
    assert not run.refuses(search("2018 final"))


@pytest.mark.parametrize(("kind", "site_withdrawn"), [("blocked", True), ("not_found", False)])
def test_one_sites_failures_never_withdraw_reading(kind, site_withdrawn):
    run = Run(found=True)
    run.each(read(f"https://www.a.test:8080/{n}", kind) for n in range(3))
    assert bool(run.refuses(read("https://a.test:8080/other"))) == site_withdrawn
    assert not run.refuses(read("https://b.test/"))


def test_bad_arguments_can_be_repaired():
    run = Run()
    run.each(Call("sql", {"query": f"SELEC {n}"}, "bad_arguments") for n in range(2))
    assert run.round(Call("sql", {"query": "SELECT 1"}, "ok", [digest("1")])) == "progress"


def test_a_second_chance_restores_what_failed_but_not_what_repeated():
    run = Run()
    run.each([read("https://a.test/")] * 2 + [search(f"q{n}", "throttled") for n in range(3)])
    assert run.verdict.state == "exhausted"
    run.counts = guard.second_chance(run.counts)
    assert run.refuses(read("https://a.test/"))
    assert run.round(search("q0", "throttled")) == "progress"


def test_a_forbidden_call_stays_forbidden():
    run = Run()
    run.counts = guard.forbid(run.counts, "pay", {"amount": 5}, "The user said no.")
    run.round(write("a.txt", "a change"))
    counts = guard.reinstate(guard.second_chance(run.counts), "pay")
    assert refusal(counts, "pay", {"amount": 5}) == "The user said no."
    assert refusal(counts, "pay", {"amount": 6}) is None


def edits(result):
    for text in ["a first draft", "a second draft", "a third draft", "the last draft"]:
        yield write("notes.txt", text)
        yield Call("read_file", {"name": "notes.txt"}, "ok", result(text))


HEALTHY = {
    "fifteen pages": [read(f"https://a.test/{n}") for n in range(15)],
    "paging": [read("https://a.test/long", start=n * 4000) for n in range(15)],
    "a query a year": [
        search(f"final {year}", "empty") if year % 2 else search(f"final {year}", "ok", str(year))
        for year in range(2000, 2023)
    ],
    "reading a changed file": list(edits(lambda text: [digest(text)])),
    "reading a changed file that is no evidence": list(edits(lambda text: [])),
    "a die": [draw(n) for n in [4, 4, 4, 2, 4, 2, 2, 6, 4, 6]],
    "a coin": [draw(n) for n in [1, 2, 2, 2, 2, 1, 1, 1, 2, 1]],
    "a live page": [search("score now", "ok", f"minute {n}") for n in range(15)],
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_work_raises_no_alarm_over_many_rounds_or_in_one(name):
    run = Run()
    for call in HEALTHY[name]:
        assert not run.refuses(call)
        assert run.round(call) == "progress"
    assert Run().round(*HEALTHY[name]) == "progress"


def test_a_function_that_only_ever_says_one_or_two_things_is_a_loop_in_the_end():
    assert "exhausted" in Run().each([draw(1)] * 8)
    assert "exhausted" in Run().each([draw(1), draw(2)] * 8)


def test_a_withdrawn_read_is_allowed_again_once_the_file_changes():
    run, look = Run(), Call("read_file", {"name": "a.txt"}, "ok", [digest("old")])
    run.each([look] * 3)
    assert run.refuses(look)
    run.round(write("a.txt", "new"))
    assert not run.refuses(look)


def test_the_counts_stay_small_and_keep_withdrawn_tools():
    run = Run()
    run.round(Call("browse", {}, "broken", tool_down=True))
    for n in range(300):
        run.round(search(f"{n} " + "long " * 200, "empty"), read(f"https://site{n}.test/", "blocked"))
    assert len(json.dumps(run.counts)) < 10_000
    assert withdrawn_tools(run.counts) == ["browse"]


def test_a_reason_carries_no_terminal_escapes():
    run = Run()
    run.each([Call("t\x1b[2J", {"query": "a\x1b[2J", "\x1b": 1}, "ok", ["x"])] * 2)
    assert "ended the same way" in run.verdict.reason
    assert run.verdict.reason.isprintable()


calls = st.builds(
    Call,
    tool=st.sampled_from(["search", "read"]),
    args=st.dictionaries(st.sampled_from(["query", "name", "text"]), st.sampled_from(["a", "b" * 30, 1])),
    kind=st.sampled_from(typing.get_args(Kind)),
    results=st.lists(st.sampled_from("wxyz"), max_size=2),
    host=st.sampled_from(["", "a.test"]),
    tool_down=st.booleans(),
)


@given(st.lists(st.lists(calls, max_size=3), max_size=10))
def test_judging_is_pure_spares_new_evidence_and_ends_any_drought(rounds):
    run = Run()
    for round in rounds:
        before = copy.deepcopy((run.counts, run.seen))
        counts, verdict = judge(run.counts, run.seen, round)
        assert (run.counts, run.seen) == before
        assert verdict.reason
        assert not (verdict.withdraw and verdict.state == "progress")
        assert not (any(map(run.seen.has_new_results, round)) and verdict.state == "exhausted")
        assert counts["barren"] < 4 or verdict.state == "exhausted"
        run.round(*round)
