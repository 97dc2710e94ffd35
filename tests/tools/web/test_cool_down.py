"""A run's wait for a source that is cooling down."""

import time

import pytest

from headway.background import Stop, Stopped, wait
from headway.tools import circuit_breaker, cool_down
from headway.tools.cool_down import CoolDownWaiter
from headway.tools.tool import Context
from headway.tools.web.request_error import RequestError
from tests.tools.web.kit import SEARCHERS, Kit, together


class Run:
    def __init__(self, kit, time_left=900):
        self.kit, self.time_left = kit, time_left
        self.waiter, self.notices = CoolDownWaiter(), []
        self.context = Context(notify=self.notices.append)

    def start(self, tool="search", **args):
        args = args or {"query": "Arctic tern"}
        return self.waiter.call(self.kit.tools[tool], args, self.context, 45, self.time_left)

    def call(self, tool="search", **args):
        return wait(self.start(tool, **args))


@pytest.fixture(autouse=True)
def cool_downs_pass_only_while_waited_for(monkeypatch):
    """A wait ends its cool-down almost at once, so that no test depends on the machine's speed."""

    async def sleep_until(end):
        await original(time.time() + 0.05)
        for breaker in list(circuit_breaker.breakers.values()):
            if breaker.open_until == end:
                breaker.open_until = 0.0

    original = cool_down._sleep_until
    monkeypatch.setattr(cool_down, "_sleep_until", sleep_until)


def cool(kit, seconds, *sources):
    circuit_breaker.restore(kit.settings, {name: time.time() + seconds + n for n, name in enumerate(sources)})


def test_a_run_waits_for_the_source_that_returns_first_and_says_so(web):
    run = Run(Kit(web, "searxng", "wikipedia"))
    cool(run.kit, 60, "wikipedia", "searxng")
    assert run.call().kind == "ok" and not web.asked("searxng")
    (notice,) = run.notices
    assert notice.startswith("Waiting") and "wikipedia" in notice


def test_a_run_does_not_wait_while_another_source_has_the_answer(web):
    run = Run(Kit(web, "searxng", "wikipedia"))
    cool(run.kit, 60, "searxng")
    assert run.call().kind == "ok" and not run.notices


def test_a_run_waits_when_the_other_source_finds_nothing(web):
    web.languages["Arctic tern"] = "de"
    run = Run(Kit(web, "searxng", "wikipedia"))
    cool(run.kit, 60, "searxng")
    assert run.call().kind == "ok" and len(run.notices) == 1


def test_reading_an_article_waits_for_wikipedia(web):
    run = Run(Kit(web))
    cool(run.kit, 60, "wikipedia")
    assert run.call("read", url="https://en.wikipedia.org/wiki/Basalt").kind == "ok"


def test_a_run_does_not_wait_for_an_outage_that_it_met_itself_and_the_next_run_does(web):
    web.fail("searxng", "throttled", times=1)
    kit = Kit(web, "searxng")
    first, second = Run(kit), Run(kit)
    outcomes = [*together([first.start() for _ in range(4)]), first.call()]
    assert outcomes[-1].tool_down and not first.notices
    assert second.call().kind == "ok"


@pytest.mark.parametrize(("seconds", "time_left"), [(600, 900), (60, 30)])
def test_a_long_cool_down_or_one_beyond_the_budget_is_not_waited_for(web, seconds, time_left):
    run = Run(Kit(web, "searxng"), time_left)
    cool(run.kit, seconds, "searxng")
    assert run.call().tool_down and not run.notices and not web.requests


def test_a_run_that_has_waited_in_vain_also_waits_for_the_source_that_it_saw_fail(web):
    run = Run(Kit(web, "searxng", "wikipedia"))
    cool(run.kit, 30, "wikipedia")
    web.fail("searxng", "throttled", times=1)
    web.fail("wikipedia", "throttled")
    assert run.call().kind == "ok" and len(run.notices) == 2


@pytest.mark.parametrize(("retry_after", "kind"), [(None, "ok"), (600, "throttled")])
def test_a_doubled_cool_down_is_cut_to_its_first_length_unless_the_server_asked_for_more(
    web, retry_after, kind
):
    run = Run(Kit(web, "searxng"))
    breaker = circuit_breaker.breaker_for("searxng", run.kit.settings)
    breaker.times_opened = 5
    breaker.open(RequestError("throttled", "refused", retry_after=retry_after))
    breaker.open_until -= 61
    saved = circuit_breaker.cool_downs(run.kit.settings)
    assert saved["searxng"] > time.time() + 600
    assert run.call().kind == kind
    circuit_breaker.restore(run.kit.settings, saved)  # as another run that began before would
    assert breaker.is_open == (kind != "ok")


def test_parallel_tasks_share_one_wait(web):
    run = Run(Kit(web, "searxng"))
    cool(run.kit, 60, "searxng")
    outcomes = together([run.start(query=f"Arctic tern {n}") for n in range(5)])
    assert [outcome.kind for outcome in outcomes] == ["ok"] * 5 and len(run.notices) == 1


def test_a_run_waits_for_a_source_only_once(web):
    run = Run(Kit(web, "searxng"))
    cool(run.kit, 60, "searxng")
    assert run.call().kind == "ok"
    cool(run.kit, 60, "searxng")
    assert run.call().tool_down and len(run.notices) == 1


def test_the_waits_of_a_run_are_bounded_when_every_source_stays_down(web):
    run = Run(Kit(web))
    cool(run.kit, 60, *SEARCHERS)
    for source in SEARCHERS:
        web.fail(source, "throttled")
    assert run.call().tool_down and run.call().tool_down
    assert len(run.notices) == len(web.requests) == cool_down.MAX_WAITS


def test_stopping_the_run_ends_the_wait(web):
    stop, run = Stop(), Run(Kit(web, "searxng"))
    run.context = Context(notify=lambda notice: stop.request())
    cool(run.kit, 60, "searxng")
    with pytest.raises(Stopped):
        wait(run.start(), stop)
    assert not web.requests
