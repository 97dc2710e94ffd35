"""reflect, and its plain request to a model that has the evidence and does not answer."""

import pytest

from headway.checkpoints.journal_events import UserReplied
from headway.nodes.change_strategy import change_strategy
from headway.nodes.outline import outline
from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from headway.nodes.write import write
from tests.standins.model import bad_key, cut
from tests.standins.reports import wanted
from tests.standins.script import answer, search, task, tasks

PLAN = tasks(search("World Cup finals"))
OUTLINE = answer("", sections=[{"heading": "Winner"}, {"heading": "Year"}])


def stalled(start, *replies):
    """Return a run whose second round has brought nothing new. `replies` follow that round."""
    run = start(PLAN, PLAN, *replies)
    run.round(plan)
    if run.round(reflect) == "change_strategy":
        run.run(change_strategy)
    return run


def test_an_answer_drops_the_tasks_that_are_still_open(start):
    run = start(tasks(search("World Cup finals"), task("read", after=["T1"])), answer("Spain won [E1]."))
    run.round(plan)
    run.run(reflect)
    assert (run.journal.answer["text"], run.statuses) == ("Spain won [E1].", ["done", "dropped"])


def test_an_answer_that_comes_with_tasks_is_put_off(start):
    run = start(PLAN, tasks(search("Boston")) | answer("Spain won [E1]."))
    run.round(plan)
    assert (run.run(reflect), run.journal.answer) == ("act", None)


def test_findings_are_shown_in_the_next_prompt(start):
    run = start(PLAN, tasks(search("Boston"), findings=["Spain lifted it [E1]."]), answer("Spain won [E1]."))
    run.round(plan)
    run.round(reflect)
    run.run(reflect)
    assert "Spain lifted it [E1]." in run.model.prompts[-1]


def test_a_round_that_brought_nothing_new_is_followed_by_a_plain_request(start):
    run = stalled(start, "Spain won [E1].")
    run.run(reflect)
    prompt = run.model.prompts[-1]
    assert (run.schema, "Spain" in prompt, "Tools:" in prompt) == (None, True, False)
    assert run.journal.answer["text"] == "Spain won [E1]."


@pytest.mark.parametrize("reply", ["NOT FOUND", '{"thought": "Hmm."}'])
def test_a_declined_plain_request_is_no_answer_and_is_followed_by_a_full_decision(start, reply):
    run = stalled(start, reply, tasks(search("Boston")))
    assert (run.run(reflect), run.journal.answer) == ("reflect", None)
    assert (run.run(reflect), bool(run.schema)) == ("act", True)


def test_json_in_reply_to_a_plain_request_is_read_as_a_decision(start):
    run = stalled(start, tasks(search("Boston")))
    assert (run.run(reflect), run.schema) == ("act", None)


def test_a_persons_hint_gets_a_full_decision_even_in_a_stall(start):
    run = stalled(start, tasks(search("Boston")))
    ctx = run.ctx
    ctx.log(UserReplied(kind="comment", question="Any comment?", answer="Try Boston."))
    run.state |= ctx.state_changes()
    run.run(reflect)
    assert run.schema
    assert "Try Boston." in run.model.prompts[-1]


def test_a_model_that_cannot_write_the_json_is_asked_for_plain_text(start):
    run = start(PLAN, lambda prompt: "Spain won [E1]." if "in plain text" in prompt else "Let me see.")
    run.round(plan)
    run.run(reflect)
    assert (run.journal.answer["text"], run.state["halt"]) == ("Spain won [E1].", None)


def test_an_answer_that_the_output_limit_cuts_is_asked_for_again_in_sections(start):
    def model(prompt):
        return OUTLINE if '"sections"' in str(run.model.requests[-1].json).replace("'", '"') else cut()

    run = start(PLAN, model)
    run.round(plan)
    assert (run.run(reflect), run.journal.unwritten_sections) == ("outline", [0, 1])


def test_a_section_that_is_written_is_kept_when_the_next_call_fails(start):
    run = start(PLAN, OUTLINE, "Spain won [E1].", bad_key())
    run.round(plan)
    run.run(reflect)
    run.run(outline)
    (written,) = run.branches(write)
    run.run(outline)
    (failed,) = run.branches(write)
    assert (written.index, written.text, failed.halt["kind"]) == (0, "Spain won [E1].", "model_failed")
    assert len(wanted(run.model.prompts[-1])) == 1
