from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from tests.e2e.pages import LIBRARY
from tests.nodes.harness import GOAL
from tests.standins.model import bad_key
from tests.standins.script import answer, says, search, task, tasks

PLAN = tasks(search("World Cup finals"))


def planned(run):
    return [(task["tool"], task["args"]) for task in run.state["tasks"]]


def test_the_models_tasks_get_ids_and_those_that_can_run_are_ready(start):
    run = start(tasks(search("World Cup finals"), task("read", after=["T1"])))
    assert run.run(plan) == "act"
    assert [(task["id"], task["status"]) for task in run.state["tasks"]] == [("T1", "ready"), ("T2", "open")]


def test_a_goal_that_needs_no_source_is_answered_with_no_round(start):
    run = start(answer("Bonjour.") | {"brief": {"needs_sources": False}}, goal="Say hello in French.")
    assert run.run(plan) == "verify"
    assert (run.journal.answer["text"], run.state["brief"]["needs_sources"]) == ("Bonjour.", False)


def test_documents_are_searched_before_the_first_call_so_that_one_call_answers(start, world):
    run = start(says("Spain won in 2010.", "Spain"), docs=[LIBRARY], web=True)
    assert run.round(plan) == "reflect"
    assert (planned(run), run.model.prompts) == ([("search_docs", {"query": GOAL})], [])
    run.run(reflect)
    assert run.journal.answer["text"].startswith("Spain won in 2010. [E")
    assert (len(run.model.prompts), world.web.requests) == (1, [])


def test_the_brief_is_still_asked_for_after_that_search(start):
    run = start(answer("Spanien.") | {"brief": {"language": "de"}}, docs=[LIBRARY])
    run.round(plan)
    run.run(reflect)
    assert ("brief" in run.schema["properties"], run.state["brief"]["language"]) == (True, "de")


def test_a_first_search_that_finds_nothing_does_not_count_against_the_model(start):
    run = start(PLAN, goal="Xylophone quasars?", docs=[LIBRARY])
    assert run.round(plan) == "reflect"
    assert ([call.kind for call in run.calls], run.state["guard"]["barren"]) == (["empty"], 0)


def test_each_of_several_goals_gets_its_own_search_of_the_documents(start):
    run = start(PLAN, goal="1. Who won in 2010?\n2. Who won in Boston?", docs=[LIBRARY])
    run.run(plan)
    assert [args["query"] for _, args in planned(run)] == ["Who won in 2010?", "Who won in Boston?"]


def test_a_users_own_search_docs_is_not_called_unasked(start):
    def search_docs(shelf: int) -> str:
        """Fetch a shelf."""
        return "Nothing."

    run = start(tasks(task("calculate", expression="1 + 1")), docs=[LIBRARY], tools=[search_docs])
    run.run(plan)
    assert planned(run) == [("calculate", {"expression": "1 + 1"})]


def test_with_no_model_an_address_in_the_goal_is_read_and_other_goals_are_searched(start):
    run = start(goal="1. Who won? https://example.org/cup\n2. Boston winners")
    assert run.run(plan) == "act"
    assert planned(run) == [
        ("read", {"url": "https://example.org/cup", "question": "Who won?"}),
        ("search", {"query": "Boston winners"}),
    ]


def test_with_one_call_allowed_the_plan_is_made_by_keyword_and_the_call_is_kept(start):
    run = start(PLAN, max_calls=1)
    assert run.run(plan) == "act"
    assert (planned(run), run.model.prompts) == ([("search", {"query": GOAL})], [])


def test_only_as_many_tasks_are_ready_as_the_budget_covers(start):
    run = start(tasks(search("Spain"), search("Boston"), search("Tarantino")), max_tool_calls=2)
    run.run(plan)
    assert run.statuses == ["ready", "ready", "open"]


def test_with_approve_the_tasks_are_put_to_the_user(start):
    run = start(PLAN, approve=True)
    assert run.run(plan) == "ask_human"
    assert (run.state["question"]["kind"], run.state["question"]["tasks"]) == ("approve", run.state["tasks"])


def test_a_model_that_fails_is_not_asked_for_a_write_up(start):
    run = start(bad_key())
    assert (run.run(plan), run.state["halt"]["kind"]) == ("verify", "model_failed")
