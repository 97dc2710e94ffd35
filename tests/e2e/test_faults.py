"""What goes wrong for users of research agents, through the whole graph."""

import json
import re
import time
from datetime import date

import pytest

from tests.deadlines import skipping_ahead
from tests.e2e.jobs import file_named, pdf, rows_of
from tests.e2e.pages import LIBRARY, page
from tests.standins import model as endpoint
from tests.standins.script import (
    answer,
    cite,
    is_write_up,
    passages,
    read,
    says,
    search,
    table_with,
    task,
    tasks,
)
from tests.standins.server import Reply
from tests.standins.web.failures import CHALLENGE

GOAL = "Who won the 2010 final?"
PLAN = tasks(search("World Cup finals"))
ANSWER = says("Spain won in 2010.", "Spain")
BOTH = tasks(search("World Cup finals"), search("Boston Marathon"))


def calls(run):
    return [step for step in run.steps if step["node"] == "act"]


def streamed(*chunks):
    return lambda _: Reply(iter(chunks), content_type="application/json", headers={"Content-Length": 5000})


@pytest.mark.parametrize(
    "plan",
    [
        json.dumps(PLAN["tasks"]),
        PLAN | {"tasks": json.dumps(PLAN["tasks"])},
        f"```json\n{json.dumps(PLAN)}\n```",
        f"<think>Perhaps {json.dumps(answer('Brazil won.'))}</think>{json.dumps(PLAN)}",
    ],
    ids=["a bare list", "a list as a string", "fenced", "after a decoy"],
)
def test_an_unambiguous_plan_costs_no_second_call(world, plan):
    run = world.agent(plan, ANSWER).run(GOAL)
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)


@pytest.mark.parametrize(
    ("planned", "advice"),
    [
        (task("google", query="final"), "The tools are search"),
        (task("search", query="World Cup finals", depth=3), "search takes query"),
    ],
)
def test_an_invented_tool_or_argument_is_named_to_the_model_and_mended(world, planned, advice):
    run = world.agent(tasks(planned), PLAN, ANSWER).run(GOAL)
    assert run.status == "complete"
    assert advice in world.model.prompts[1]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({}, "Give either an `answer`"),
        (answer(" "), "Give either an `answer`"),
        (endpoint.completion(None), "empty"),
        (Reply({"choices": []}), "no message"),
        (endpoint.cut(), "limit on output"),
        (streamed(b'{"choices": [{"mess'), "connection"),
        (endpoint.refusal(), "I cannot help"),
    ],
    ids=["{}", "a blank answer", "no content", "no choices", "length", "a stream that stops", "a refusal"],
)
def test_a_reply_that_stays_unusable_is_a_resumable_failure_that_names_its_cause(world, reply, cause):
    failed = world.agent(PLAN, reply).run(GOAL)
    assert failed.status == "failed"
    assert cause.lower() in failed.reason.lower()
    assert len(world.model.requests) <= 7  # the plan, and three tries each at the answer and the write-up
    run = world.agent(ANSWER).resume(failed)
    assert (run.status, run.usage["tool_calls"]) == ("complete", 1)


def test_a_silent_endpoint_meets_its_deadline_and_the_evidence_is_handed_over(world):
    gathered = world.agent().run("World Cup finals")
    run = world.agent(lambda _: world.model.closed.wait() and "", model_timeout=0.3).resume(gathered)
    assert (run.status, "did not answer in time" in run.reason, "Spain" in run.answer) == (
        "failed",
        True,
        True,
    )


LONG_PAGES = {
    "one line of 150 kB": ("The keeper logged the tide. " * 2700, "The lighthouse is 47 metres tall. "),
    "Chinese": ("灯塔看守人记录了潮汐和天气的变化。" * 2000, "The lighthouse 灯塔高 47 米。"),
}


@pytest.mark.parametrize("kind", LONG_PAGES)
@pytest.mark.parametrize("window", [4096, 8000])
def test_a_window_that_nobody_stated_still_gets_the_goal_and_the_evidence(world, kind, window):
    filler, fact = LONG_PAGES[kind]
    varied = re.sub("[.。]", lambda stop: f" {stop.start()}{stop[0]}", filler)
    world.web.pages["/long.txt"] = varied + fact + varied
    plan = tasks(
        *(read(world.web.page_url("/long.txt"), **how) for how in ({"find": "lighthouse"}, {"start": 0}))
    )
    world.script(plan, says("It is 47 metres tall.", "The lighthouse"), window=window)
    run = world.agent().run("How tall is the lighthouse?")
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)
    assert all("Goal: How tall is the lighthouse?" in prompt for prompt in world.model.prompts)


JUNK = {
    "a bot challenge": CHALLENGE,
    "a consent wall": page("Before you continue", "We use cookies and data.", "<button>Accept all</button>"),
    "a script shell": '<html><body><div id="root"></div><script src="/app.js"></script></body></html>',
    "a binary file": bytes(range(256)) * 20,
    "a disambiguation page": page(
        "Final", "Final may refer to:", "<ul><li>A match</ul><div id='disambigbox'></div>"
    ),
    "a scanned PDF": None,
}


@pytest.mark.parametrize("kind", JUNK)
def test_junk_is_a_failure_that_cannot_be_cited(world, kind, tmp_path):
    if JUNK[kind] is None:
        pdf(tmp_path / "scan.pdf", "")
    world.web.pages["/junk"] = JUNK[kind] or (tmp_path / "scan.pdf").read_bytes()
    plan = tasks(read(world.web.page_url("/junk")))
    run = world.agent(plan, answer("Spain won in 2010 [E1]."), browser=tmp_path / "none").run(GOAL)
    assert calls(run)[0]["kind"] != "ok"
    assert (run.status, run.sources, dict(run.journal.evidence)) == ("unverified", [], {})


def test_wikipedias_spelling_suggestion_does_not_displace_an_exact_title(world):
    world.sources = ("wikipedia",)
    found = {"title": "World Cup finals", "index": 1, "fullurl": world.web.page_url("World Cup finals")}
    suggested = {"searchinfo": {"suggestion": "world cap finals"}, "pages": [found]}
    world.web.fail("wikipedia", Reply({"batchcomplete": True, "query": suggested}), times=1)
    run = world.agent(PLAN, ANSWER).run(GOAL)
    assert (run.status, run.sources[0]["title"]) == ("complete", "World Cup finals")
    assert not any("cap" in str(request.query) for request in world.web.requests)


def test_the_answer_says_which_source_was_down_though_another_answered(world):
    world.sources = ("tavily", "duckduckgo", "searxng")
    world.web.fail("tavily", "quota")
    world.web.fail("duckduckgo", "throttled")
    run = world.agent(BOTH, ANSWER).run(GOAL)
    assert run.status == "complete"
    assert all(name in run.answer for name in ("tavily", "duckduckgo"))
    assert len(world.web.asked("tavily")) == 1


def test_every_kind_of_prompt_has_todays_date(world):
    outline = answer("", sections=[{"heading": "One"}])
    world.agent(PLAN, outline, "Spain won in 2010.").run("Who won last year?")
    prompts = world.model.prompts
    world.agent(ANSWER, max_calls=1).run("Who won last year?")
    assert is_write_up(world.model.prompts[0])
    assert "## One\nTo write" in prompts[2]
    assert all(date.today().isoformat() in prompt for prompt in prompts + world.model.prompts)


def test_a_site_outside_the_allowed_ones_is_neither_shown_nor_read(world):
    plan = tasks(search("World Cup finals"), read(world.web.page_url("World Cup finals")))
    run = world.agent(plan, ANSWER, sites=["example.org"]).run(GOAL)
    assert (run.status, world.web.asked("pages")) == ("unverified", [])
    assert not passages(world.model.prompts[1])


INVENTIONS = {
    "another source's figure": lambda p: f"Chebet ran 2:06:51 {cite(p, 'Spain')}.",
    "an unknown id": lambda p: "Spain won 1–0 in 2010 [E99].",
    "an invented figure": lambda p: f"Spain won before 84,490 people {cite(p, 'Spain')}.",
    "a mixed row": lambda p: f"| Year | Winner |\n|-|-|\n| 2010 | Germany {cite(p, 'Spain')} |",
}


@pytest.mark.parametrize("kind", INVENTIONS)
def test_invented_support_is_sent_back_once_and_then_marked(world, kind):
    def invents(prompt):
        return answer(INVENTIONS[kind](prompt))

    run = world.agent(BOTH, invents).run(GOAL)
    assert run.status in ("partial", "unverified")
    assert (len(world.model.prompts), "⚠" in run.answer) == (3, True)
    # Code vetoes each of these, so the verifier has only the table's header to judge.
    assert len(world.model.verified) == (1 if kind == "a mixed row" else 0)
    assert world.agent(BOTH, invents, ANSWER).run(GOAL).status == "complete"


def test_an_address_that_was_never_read_does_not_reach_the_answer(world):
    run = world.agent(PLAN, says("Spain won in 2010, says [FIFA](https://fifa.example/2010).", "Spain")).run(
        GOAL
    )
    assert "](https://fifa.example" not in run.answer
    assert [source["title"] for source in run.sources if "fifa" in source["url"]] == []
    assert run.status != "complete" or "fifa.example" not in run.answer


@pytest.mark.parametrize(
    "text",
    [
        "Who won the 2010 final? [E1]",
        "[E1]",
        "I could not find who won the 2010 final [E1].",
    ],
)
def test_an_answer_that_says_nothing_is_not_complete(world, text):
    assert world.agent(PLAN, answer(text)).run(GOAL).status != "complete"


@pytest.mark.parametrize(
    ("brief", "parts"),
    [
        ({"words": 1000}, {}),
        ({"language": "ko"}, {}),
        ({"columns": ["Year", "Winner"]}, {}),
        ({"files": ["finals.csv"]}, {}),
        ({"files": ["notes.txt"]}, {"files": [{"name": "notes.txt", "text": "[Insert the report here]"}]}),
    ],
    ids=["too short", "another language", "no table", "a file not written", "a placeholder"],
)
def test_a_wrong_deliverable_is_not_complete_and_only_real_files_are_listed(world, brief, parts):
    said = says(
        "Spain won the final in 2010, and it was the team that beat the Netherlands.", "Spain", **parts
    )
    goal = f"{GOAL} Give 1,000 words in Korean, a table of year and winner, finals.csv or notes.txt."
    run = world.agent(PLAN | {"brief": brief}, said).run(goal)
    assert run.status == "partial"
    assert all(path.stat().st_size for path in run.files)


@pytest.mark.parametrize(
    "brief", [{"words": 17}, {"columns": ["Year", "Winner"]}, {"files": ["finals.csv"]}], ids=str
)
def test_a_requirement_that_the_goal_does_not_state_is_not_held_against_the_answer(world, brief):
    run = world.agent(PLAN | {"brief": brief}, ANSWER).run(GOAL)
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)


def test_a_users_file_is_kept_and_no_name_leads_out_of_the_folder(world, tmp_path):
    (out := tmp_path / "deep" / "out").mkdir(parents=True)
    (out / "answer.md").write_text("mine")
    plan = tasks(search("World Cup finals"), task("write_file", name="../draft.txt", text="Spain"))
    said = says("Spain won in 2010.", "Spain", files=[{"name": "../../answer.txt"}])
    run = world.agent(plan, said).run(GOAL, out=out)
    assert (out / "answer.md").read_text() == "mine"
    assert {path.parent for path in run.files} == {out}
    assert [path.name for path in out.parent.iterdir()] == ["out"]
    assert not (tmp_path / "answer.txt").exists()


def test_a_page_that_never_ends_is_announced_and_then_given_up(world):
    def drips():
        while not world.web.closed.wait(0.05):
            yield b"<p>More.</p>"

    world.web.pages["/endless"] = lambda request: Reply(drips())
    agent = world.agent(tasks(read(world.web.page_url("/endless"))), PLAN, ANSWER, tool_timeout=45)
    with skipping_ahead(44, once=lambda: world.web.asked("pages")):
        events = list(agent.stream(GOAL))
    assert [event.kind for event in events if "/endless" in event.text][:2] == ["action", "step"]
    assert (events[-1].run.status, calls(events[-1].run)[0]["kind"]) == ("complete", "timed_out")


def test_a_formula_a_script_and_a_remote_image_stay_text_in_every_file(world):
    rows = "<table><tr><th>Name</th><th>Note</th></tr><tr><td>Ada</td><td>=1+1</td></tr>"
    rows += "<tr><td>Bo</td><td>&lt;script&gt;go()&lt;/script&gt;</td></tr></table>"
    world.web.pages["/list"] = page("&lt;script&gt;go()&lt;/script&gt;", "Ada and Bo are listed.", table=rows)

    def reply(prompt):
        text = f"Ada is listed {cite(prompt, 'Ada')}. ![x](https://images.example/x.png)"
        return answer(text, tables=[{"sql": f"FROM {table_with(prompt, '=1+1')}", "file": "list.csv"}])

    run = world.agent(tasks(read(world.web.page_url("/list"))), reply).run("Who is listed?")
    assert rows_of(file_named(run, "list.csv"))[1][1] == "'=1+1"
    report = file_named(run, "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<script>go|<img[^>]*images\.example", report)
    assert not re.search(r"(?<!\\)(<script|!\[x\]\(http)", run.answer)


def test_sql_cannot_read_a_file(world, tmp_path):
    (private := tmp_path / "private.csv").write_text("word\nswordfish\n")
    sql = f"SELECT * FROM read_csv('{private}')"
    replies = tasks(task("sql", query=sql)), answer("Here it is.", tables=[{"sql": sql}])
    run = world.agent(*replies, docs=[LIBRARY]).run(GOAL)
    assert (calls(run)[-1]["kind"], run.status == "complete") == ("bad_arguments", False)
    assert "swordfish" not in run.answer + "".join(world.model.prompts)


def test_a_query_does_not_outlive_a_run_that_is_killed(world, tmp_path):
    (tmp_path / "numbers.csv").write_text("n\n" + "\n".join(map(str, range(20_000))))
    endless = "SELECT sum(a.n * b.n % (c.n + 1)) FROM numbers a, numbers b, numbers c"
    world.script(tasks(task("sql", query="SELECT max(n) FROM numbers")), tasks(task("sql", query=endless)))
    process = world.start("run", GOAL, "--docs", "numbers.csv", "--tool-timeout", 60)
    next(line for line in process.stderr if line.startswith("...") and "sum(" in line)
    time.sleep(1)
    process.kill()
    # The query's process holds the same pipe, so this times out if it goes on.
    assert "Traceback" not in process.communicate(timeout=20)[1]
