"""The reply schema that the model is sent: one choice first, and only what the run can use."""

from pathlib import Path
from typing import Literal

import pytest

from headway import guard
from headway.checkpoints.journal_events import UserReplied
from headway.nodes.fallback import fallback
from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from headway.research.planner import MOST_QUESTIONS
from tests.e2e.pages import LIBRARY
from tests.standins.model import completion
from tests.standins.script import answer, search, task, tasks

PLAN = tasks(task("calculate", expression="2 * 3"))


def actions(run):
    """Map each action that was offered to its fields."""
    choice = run.schema["properties"]["next"]
    options = [option["properties"] for option in choice.get("anyOf", [choice])]
    return {fields["action"]["enum"][0]: fields for fields in options}


def tools(run):
    """Map each tool that was offered to the fields of a task that calls it."""
    calls = [call["properties"] for call in actions(run)["research"]["tasks"]["items"]["anyOf"]]
    return {name: call for call in calls if "args" in call for name in call["tool"]["enum"]}


def after_planning(start, *replies, **settings):
    run = start(*replies or [PLAN], **settings)
    run.run(plan)
    return run


def test_the_reply_begins_with_its_action_and_answering_comes_first(start):
    run = after_planning(start)
    assert list(run.schema["properties"]) == ["next", "brief"]
    assert {name: list(fields) for name, fields in actions(run).items()} == {
        "answer": ["action", "text"],
        "research": ["action", "reason", "tasks"],
    }
    assert list(actions(run)) == ["answer", "research"]


def test_a_reply_in_that_form_takes_only_its_actions_fields(start):
    chosen = {"action": "answer", "text": "Spain.", "tasks": [search("World Cup finals")]}
    run = after_planning(start, {"next": chosen, "brief": {"language": "en"}})
    assert (run.journal.answer["text"], run.state["tasks"]) == ("Spain.", [])


def order(sku: str, count: int, speed: Literal["slow", "fast"] = "slow") -> str:
    """Order an item."""
    return "Ordered."


@pytest.mark.parametrize("models", [{"model": "openai:own-model"}, {"fallback_model": "openai:own-model"}])
def test_each_tools_arguments_are_typed_and_closed(start, models):
    offered = tools(after_planning(start, tools=[order], **models))
    assert offered["order"]["args"] == {
        "type": "object",
        "properties": {
            "sku": {"type": "string"},
            "count": {"type": "integer"},
            "speed": {"enum": ["slow", "fast"]},
        },
        "required": ["sku", "count"],
        "additionalProperties": False,
    }
    assert all(call["args"]["additionalProperties"] is False for call in offered.values())
    assert ("times" in offered["order"], "times" in offered["search"]) == (True, False)


def test_a_hosted_model_that_is_not_held_to_the_schema_gets_built_in_tools_types_only_once(start):
    run = after_planning(start, tools=[order])
    offered = tools(run)
    assert offered["search"] is offered["read"] and "properties" not in offered["read"]["args"]
    assert "start?: integer" in run.model.prompts[0]
    assert offered["order"]["args"]["required"] == ["sku", "count"]


@pytest.mark.parametrize(
    ("goal", "has_file_tools"),
    [("Who won?", False), ("Who won? See https://example.org/cup.html", False), ("Save it as cup.md", True)],
)
def test_files_are_offered_only_to_a_goal_that_names_one(start, goal, has_file_tools):
    run = after_planning(start, goal=goal)
    offered = (
        "write_file" in tools(run),
        "write_file" in run.model.prompts[0],
        "files" in actions(run)["answer"],
    )
    assert offered == (has_file_tools,) * 3


def test_sql_tables_and_charts_are_offered_once_a_table_has_been_read(start):
    def offered():
        return ["sql" in tools(run), *(name in actions(run)["answer"] for name in ("tables", "charts"))]

    run = start(tasks(search("World Cup finals")), answer("Spain."))
    run.round(plan)
    assert offered() == [False] * 3
    run.run(reflect)
    assert offered() == [True] * 3


def test_a_data_file_can_be_queried_even_if_the_first_search_misses_it(start):
    Path("sales.csv").write_text("shop,amount\nNorth,9\nSouth,10\n")
    run = start(PLAN, goal="Xylophone?", docs=["sales.csv"])
    run.round(plan)
    run.run(reflect)
    assert "sql" in tools(run)


def test_a_run_on_documents_is_not_offered_the_web(start):
    run = start(PLAN, docs=[LIBRARY])
    run.round(plan)
    run.run(reflect)
    assert ("search_docs" in tools(run), "search" in tools(run)) == (True, False)


def test_with_evidence_an_answer_quotes_it_before_its_text_and_the_brief_is_not_asked_again(start):
    run = start(PLAN, answer("6 [E1]."))
    run.round(plan)
    run.run(reflect)
    assert list(actions(run)["answer"])[:4] == ["action", "quote", "evidence", "text"]
    assert (list(run.schema["properties"]), "findings" in actions(run)["research"]) == (["next"], True)


def test_a_withdrawn_tool_is_in_neither_the_schema_nor_the_prompt(start):
    run = start(PLAN)
    run.state["guard"] = guard.no_counts() | {"withdrawn": {"tool:search": "It is down."}}
    run.run(plan)
    assert ("search" in tools(run), "- search(" in run.model.prompts[0]) == (False, False)


def test_asking_is_offered_only_with_ask_and_only_so_often(start):
    run = after_planning(start, ask=True)
    assert list(actions(run)["ask"]) == ["action", "question"]
    ctx = run.ctx
    for _ in range(MOST_QUESTIONS):
        ctx.log(UserReplied(kind="model", question="Which?", answer="That."))
    run.state |= ctx.state_changes()
    run.run(reflect)
    assert "ask" not in actions(run)


@pytest.mark.parametrize(("words", "has_sections"), [(200, False), (3000, True)])
def test_sections_are_offered_only_for_a_long_answer(start, words, has_sections):
    assert ("sections" in actions(after_planning(start, words=words))["answer"]) == has_sections


def test_the_write_up_can_only_answer(start):
    run = start(answer("Spain [memory]."))
    run.state["halt"] = {"kind": "stuck", "reason": "Stuck."}
    run.run(fallback)
    assert list(actions(run)) == ["answer"]


def test_an_honest_token_count_is_not_taken_for_a_cut_prompt_because_of_the_schema(start):
    """Ollama reports 1,027 tokens when it halves a window of 2,048, and the stand-in counts so here."""
    run = after_planning(start, completion(PLAN, usage=(1027, 20)), ask=True)
    assert (run.state["halt"], len(run.model.prompts)) == (None, 1)
