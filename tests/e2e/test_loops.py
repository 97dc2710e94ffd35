"""The guard and the budgets, on the whole graph."""

import itertools
import threading

import pytest

from tests.e2e.jobs import file_named
from tests.e2e.pages import page
from tests.standins.script import answer, is_write_up, read, says, search, task, tasks

GOAL = "Who won the World Cup in 2010?"
GUESS = answer("Spain won in 2010.")


def never_giving_up(next_task):
    turns = itertools.count()
    return lambda prompt: GUESS if is_write_up(prompt) else tasks(next_task(next(turns)))


def alarms(run):
    return [step["text"] for step in run.steps if step["node"] in ("detect_loop", "change_strategy")]


@pytest.mark.parametrize("how", ["throttled", "broken"])
@pytest.mark.parametrize("pattern", ["sss", "srs", "rsr", "rrr", "rss"])
def test_a_model_that_never_gives_up_is_stopped_within_four_calls(world, how, pattern):
    def next_task(n):
        return (
            search(f"World Cup winner {'list ' * n}")
            if pattern[n % 3] == "s"
            else read(f"{world.web.url}/{n}")
        )

    world.sources = ("tavily", "duckduckgo", "wikipedia")
    world.fail_everything(how)
    run = world.agent(never_giving_up(next_task)).run(GOAL)
    assert run.status == "unverified"
    assert len(world.model.requests) == run.usage["model_calls"] <= 4
    assert world.web.failed <= 12
    assert "guard" in run.reason


def test_a_withdrawn_tool_is_neither_offered_nor_run(world):
    world.fail_everything()
    run = world.agent(never_giving_up(lambda n: search(f"wording {n}"))).run(GOAL)
    assert "- search(" in world.model.prompts[0]
    assert "- search(" not in world.model.prompts[1]
    assert '"search"' not in str(world.model.requests[1].json["response_format"]).replace("'", '"')
    assert run.usage["tool_calls"] == 1


def test_no_knowledge_forbids_the_guess(world):
    world.fail_everything()
    run = world.agent(never_giving_up(lambda n: search(f"wording {n}")), knowledge=False).run(GOAL)
    assert run.status == "failed"
    assert all("Spain" not in path.read_text() for path in run.files if path.suffix == ".md")
    assert "Spain" not in run.answer


@pytest.mark.parametrize(
    "queries",
    [["World Cup finals", "finals world CUP", "Cup World finals"], ["World Cup finals", "Boston Marathon"]],
)
def test_a_repeated_call_is_sent_once(world, queries):
    run = world.agent(never_giving_up(lambda n: search(queries[n % len(queries)]))).run(GOAL)
    assert len(world.web.asked("searxng")) == len({frozenset(query.lower().split()) for query in queries})
    assert run.usage["model_calls"] <= 8
    assert (run.status, bool(run.sources)) == ("partial", True)


def test_new_wordings_that_bring_the_same_pages_are_a_loop(world):
    url = world.web.page_url("World Cup finals")
    run = world.agent(never_giving_up(lambda n: read(f"{url}?utm_source={n}", question=f"winner {n}"))).run(
        GOAL
    )
    assert (len(world.model.prompts) <= 6, len(world.model.verified)) == (True, 1)
    assert "nothing new" in run.reason


def test_the_same_content_saved_under_new_names_is_a_loop_and_one_file(world):
    run = world.agent(
        never_giving_up(lambda n: task("write_file", name=f"copy{n}.txt", text="Spain won."))
    ).run(GOAL)
    assert run.usage["model_calls"] <= 6
    assert file_named(run, ".txt")


def test_a_planner_that_always_adds_two_tasks_meets_the_budget(world):
    turns = itertools.count()

    def grow(prompt):
        more = [task("calculate", expression=f"{next(turns)} + 2010") for _ in range(2)]
        return GUESS if is_write_up(prompt) else tasks(*more)

    run = world.agent(grow, max_calls=5).run(GOAL)
    assert run.usage["model_calls"] == 5
    assert "--max-calls" in run.reason


def many_pages(world):
    world.web.pages |= {
        f"/p{n}": page(f"Page {n}", f"Fact number {n} is about topic {n * 7}.") for n in range(60)
    }
    return [read(f"{world.web.url}/p{n}") for n in range(60)]


def paging(world):
    world.web.pages["/long"] = page(
        "Long", *(f"Paragraph {n} goes on about item {n}. " * 9 for n in range(800))
    )
    return [read(f"{world.web.url}/long", start=n * 12_000) for n in range(15)]


def query_per_year(world):
    for year in range(2000, 2015):
        world.web.pages[f"Harvest{year}"] = page(
            f"Harvest{year}", f"Harvest{year} came to {year * 3} tonnes."
        )
    world.web.index.__init__(world.web.pages)
    return [search(f"Harvest{year}") for year in range(2000, 2015)]


def rereading_a_file(world):
    write = [task("write_file", name="notes.txt", text=f"draft {word}\n", append=True) for word in "abcdef"]
    return [step for change in write for step in (change, task("read_file", name="notes.txt"))]


@pytest.mark.parametrize("healthy", [many_pages, paging, query_per_year, rereading_a_file])
def test_healthy_repetition_raises_no_alarm(world, healthy):
    rounds = healthy(world)[:15]
    run = world.agent(*map(tasks, rounds), answer("That is all.")).run("Go through them.")
    assert alarms(run) == []
    assert run.usage["tool_calls"] == len(rounds)


@pytest.mark.parametrize(
    ("limit", "named"),
    [
        ({"max_tool_calls": 3}, "--max-tool-calls"),
        ({"max_calls": 4}, "--max-calls"),
        ({"max_cost": 0.002}, "--max-cost"),
    ],
)
def test_each_budget_is_hard_and_leaves_room_to_write_up_and_verify(world, limit, named):
    pages = iter(many_pages(world))
    write_up = says("Fact number 0 is about topic 0.", "Fact number 0")
    agent = world.agent(
        lambda prompt: write_up(prompt) if is_write_up(prompt) else tasks(next(pages)), **limit
    )
    run = agent.run("Collect every fact.")
    assert [step["node"] for step in run.steps[-3:]] == ["fallback", "verify", "finish"]
    assert (run.status, [claim["verdict"] for claim in run.claims]) == ("partial", ["supported"])
    assert named in run.reason
    assert run.usage["tool_calls"] <= agent.settings.max_tool_calls
    assert len(world.model.requests) <= agent.settings.max_calls
    assert run.usage["cost_usd"] <= agent.settings.max_cost


class Clock:
    """The clock of a run's time budget. It moves only when a test moves it."""

    now = 0.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in ("research.node_context", "research.run_handle"):
        monkeypatch.setattr(f"headway.{module}.time", clock)
    return clock


def test_a_tool_that_never_returns_ends_at_the_time_budget(world, clock):
    release = threading.Event()

    def hang() -> str:
        """Never returns."""
        clock.now += 1
        release.wait()
        return "late"

    def plan_slowly(n):
        clock.now = max(clock.now, 2999)  # A second is left, since a quarter is kept for the write-up.
        return task("hang")

    limits = {"max_seconds": 4000, "tool_timeout": 4000}
    run = world.agent(never_giving_up(plan_slowly), tools=[hang], **limits).run(GOAL)
    release.set()
    assert "--max-seconds" in run.reason
    assert [step.get("kind", step["node"]) for step in run.steps][:2] == ["plan", "timed_out"]


def test_with_one_model_call_it_goes_to_the_write_up(world):
    run = world.agent(says("Spain won in 2010.", "Spain"), max_calls=1).run(
        "World Cup finals: who won in 2010?"
    )
    assert (run.status, len(run.sources)) == ("partial", 1)


@pytest.mark.parametrize("limit", [{}, {"recursion_limit": 25}])
def test_the_bare_graph_ends_by_itself_whatever_the_frameworks_limit(world, limit):
    pages = iter(many_pages(world))
    write_up = says("Fact number 0 is about topic 0.", "Fact number 0")
    agent = world.agent(lambda prompt: write_up(prompt) if is_write_up(prompt) else tasks(next(pages)))
    state = agent.graph.invoke({"goal": "Collect every fact."}, {"configurable": {"thread_id": "1"}} | limit)
    assert (state["status"], len(state["sources"])) == ("partial", 1)


def test_the_prompt_at_round_fifty_is_inside_the_same_budget_as_at_round_five(world):
    world.web.pages |= {
        f"/big{n}": page(f"Big {n}", *(f"Item {n}.{k} is a fact. " * 20 for k in range(60)))
        for n in range(50)
    }
    rounds = [
        tasks(read(f"{world.web.url}/big{n}"), findings=[f"Item {n} is a fact [E{n + 1}]."])
        for n in range(50)
    ]
    agent = world.agent(*rounds, answer("That is all."), max_calls=60)
    agent.run("Collect every fact.")
    assert max(map(len, world.model.prompts)) < agent.settings.evidence_chars + 10_000


def test_calls_that_queue_behind_others_count_against_the_time_budget(world, clock):
    made = []

    def slow(n: int) -> str:
        """Takes a while."""
        made.append(n)
        clock.now += 50
        return f"Result {n}"

    plan = tasks(*(task("slow", times=50, n=n) for n in range(3)))
    run = world.agent(plan, GUESS, tools=[slow], max_seconds=4000).run(GOAL)
    assert "--max-seconds" in run.reason
    assert len(made) < 100
