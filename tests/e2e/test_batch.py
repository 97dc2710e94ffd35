"""Many goals into one CSV."""

import re
import shutil
from pathlib import Path

import openpyxl
import pytest

from headway import UsageError
from headway.runs.batch.goals import read_goals
from tests.e2e.jobs import rows_of
from tests.e2e.test_resuming import until
from tests.standins import model as endpoint
from tests.standins.script import answer, cite, search, tasks

WINNERS = {
    "1994": "Brazil",
    "1998": "France",
    "2002": "Brazil",
    "2006": "Italy",
    "2010": "Spain",
    "2014": "Germany",
}
TEMPLATE = "Who won the {year} final?"


def model(prompt):
    year = re.search(r"Goal: Who won the (\d+)", prompt)[1]
    if "Evidence:" not in prompt:
        return tasks(search("World Cup finals"))
    mark = cite(prompt, "Spain")
    return answer(f"{WINNERS[year]} won in {year} {mark}.\n\n| Winner |\n|---|\n| {WINNERS[year]} {mark} |")


def test_results_come_in_input_order_with_the_wanted_columns_and_a_bad_row_spoils_no_other(world):
    Path("finals.csv").write_text("Year,status\n2010,=1+1\n,blank\n1998,x\n1994,y\n2010,again\n")
    world.script(lambda prompt: endpoint.refusal() if "1998 final" in prompt else model(prompt))
    done = world.cli("batch", "finals.csv", "--template", TEMPLATE, "--columns", "winner")
    header, *rows = rows_of(Path("finals-answers.csv"))
    assert done.returncode == 3
    assert header == ["Year", "status_2", "winner", "answer", "status", "sources", "cost", "reason", "run"]
    assert [(row[0], row[2], row[4]) for row in rows] == [
        ("2010", "Spain", "complete"),
        ("", "", "failed"),
        ("1998", "", "failed"),
        ("1994", "Brazil", "complete"),
        ("2010", "Spain", "complete"),
    ]
    assert (rows[0][1], rows[0][5]) == ("'=1+1", f"[1] {world.web.page_url('World Cup finals')}")
    assert rows[0][3].startswith("Spain won in 2010")

    again = world.agent(model).batch("finals.csv", TEMPLATE, columns=["winner"])
    assert again.rows[2]["winner"] == "France"
    assert len(world.model.requests) == 3
    assert [path.name for path in Path().glob("*answers*")] == ["finals-answers.csv"]


def test_killed_halfway_and_run_again_no_row_is_lost_or_paid_for_twice(world):
    goals = [f"Who won the {year} final? ({n})" for n in range(5) for year in WINNERS]
    Path("goals.txt").write_text("\n".join(goals))
    world.script(model, latency=0.1)
    process = world.start("batch", "goals.txt", "--concurrency", 4)
    until(lambda: len(world.model.requests) >= len(goals))
    process.kill()
    process.wait()
    assert world.cli("batch", "goals.txt", "--json").json["statuses"] == {"complete": len(goals)}
    assert [row[0] for row in rows_of(Path("goals-answers.csv"))[1:]] == goals
    assert len(world.model.requests) <= 3 * len(goals) + 4


def test_the_total_cost_cap_holds_and_raising_it_does_the_rest(world):
    goals = [{"year": year, "n": n} for n in range(6) for year in WINNERS]
    agent = world.agent(model)
    capped = agent.batch(goals, TEMPLATE + " ({n})", max_total_cost=0.016)
    assert 0 < capped.cost_usd <= 0.016
    assert {row["status"] for row in capped.rows} == {"complete", "pending"}
    assert agent.batch(goals, TEMPLATE + " ({n})").exit_code == 0
    assert len(world.model.requests) == 3 * len(goals)


@pytest.mark.parametrize(("heals", "last"), [(True, "complete"), (False, "pending")])
def test_rows_wait_out_one_cool_down_of_the_search_and_are_not_guessed(world, monkeypatch, heals, last):
    def guessing(prompt):
        if heals and "Done so far" in prompt:
            world.web.heal("searxng")
        if "Done so far" in prompt:  # Only the first cool-down may end during the test.
            monkeypatch.setattr("headway.tools.circuit_breaker.BROKEN_COOL_DOWN", 100.0)
        return answer("I think so. [memory]") if "Withdrawn" in prompt else model(prompt)

    monkeypatch.setattr("headway.tools.circuit_breaker.BROKEN_COOL_DOWN", 2.0)
    world.web.fail("searxng", "broken")
    done = world.agent(guessing).batch([{"year": year} for year in WINNERS], TEMPLATE, concurrency=1)
    assert [row["status"] for row in done.rows[:1] + done.rows[2:]] == ["unverified"] + [last] * 4


def test_one_query_that_breaks_the_search_does_not_open_its_breaker_for_the_other_rows(world):
    def breaking(prompt):
        if "1998 final" in prompt and "Done so far" not in prompt:
            world.web.fail("searxng", "broken", times=2)
        return answer("I think so. [memory]") if ": broken" in prompt else model(prompt)

    done = world.agent(breaking).batch([{"year": year} for year in WINNERS], TEMPLATE, concurrency=1)
    assert [row["status"] for row in done.rows] == ["complete", "unverified"] + ["complete"] * 4


def workbook(path):
    book = openpyxl.Workbook()
    for row in (["Finals to look up"], [], ["Year", "Note"], [2010, "a"], [1998, "é"]):
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"year,note\n2010,a\n1998,b\n"),
        ("b.CSV", "Finals to look up\r\n\r\nYEAR;Note\r\n 2010 ;a\r\n;\r\n1998;é\r\n".encode("utf-8-sig")),
        ("c.tsv", "year\tnote\n2010\ta\n1998\té\n".encode("utf-16")),
        ("d.txt", "\ufeff2010\r\n\r\n 1998 \r\n".encode()),
        ("e.xlsx", None),
    ],
)
def test_a_goals_file_gives_the_same_goals_however_it_was_saved(name, content):
    Path(name).write_bytes(content) if content else workbook(name)
    assert [row.goal for row in read_goals(name, TEMPLATE)[1]] == [
        "Who won the 2010 final?",
        "Who won the 1998 final?",
    ]


@pytest.mark.parametrize(("template", "message"), [(None, "--template"), ("Who is {name}?", r"\{year\}")])
def test_a_table_that_does_not_say_what_to_ask_is_refused(template, message):
    Path("a.csv").write_text("year,note\n2010,a\n")
    with pytest.raises(UsageError, match=message):
        read_goals("a.csv", template)


def test_a_row_that_spent_its_budget_is_not_paid_for_again_until_that_budget_grows(world):
    agent = world.agent(model, max_calls=2)
    for _ in range(2):
        assert agent.batch([{"year": 2010}], TEMPLATE, concurrency=32).rows[0]["status"] == "partial"
    assert len(world.model.requests) == 2
    assert agent.batch([{"year": 2010}], TEMPLATE, max_calls=5).rows[0]["status"] == "complete"


def test_other_documents_give_other_answers(world, tmp_path):
    for name, csv in (("Adams", "answers.csv"), ("Brown", "answers-2.csv")):
        (tmp_path / f"{name}.txt").write_text(f"The chair is {name}.")
        done = world.agent(docs=[f"{name}.txt"]).batch(["Who is the chair?"])
        assert (name in done.rows[0]["answer"], done.path.name) == (True, csv)


YEARS = [{"year": 2010}, {"year": 2014}]


@pytest.mark.parametrize(
    "other",
    [
        {"template": "Who won the {year} final, in short?"},
        {"goals": [{"year": 1998}]},
        {"goals": YEARS[:1]},
        {"persona": "Be brief."},
    ],
)
def test_another_job_writes_beside_a_csv_and_each_job_keeps_its_own(world, other, caplog):
    agent, job = world.agent(model), {"goals": YEARS, "template": TEMPLATE}
    first = agent.batch(**job)
    content = first.path.read_bytes()
    assert agent.batch(**job | other).path.name == "answers-2.csv"
    assert (first.path.read_bytes(), "answers.csv was left as it is" in caplog.text) == (content, True)
    paid = len(world.model.requests)
    assert [agent.batch(**job | other).path.name, agent.batch(**job).path] == ["answers-2.csv", first.path]
    assert (len(world.model.requests), len(list(Path().glob("*.csv")))) == (paid, 2)


def test_added_rows_go_in_the_same_csv(world):
    agent = world.agent(model)
    first = agent.batch([*YEARS, {"year": ""}], TEMPLATE)
    assert agent.batch([{"year": 1998}, *YEARS], TEMPLATE).path == first.path
    assert len(world.model.requests) == 9


def test_worse_results_never_replace_finished_ones(world):
    def delete_runs():
        world.cli("delete", "--older-than", 0)

    good = world.agent(model).batch(YEARS, TEMPLATE)
    content = good.path.read_bytes()
    delete_runs()
    assert world.agent(model).batch(YEARS, TEMPLATE).path == good.path
    assert list(Path().glob("*.csv")) == [Path("answers.csv")]

    content = good.path.read_bytes()
    delete_runs()
    outage = world.agent(endpoint.no_quota()).batch(YEARS, TEMPLATE)
    assert (outage.exit_code, outage.path.name, good.path.read_bytes()) == (1, "answers-2.csv", content)


@pytest.mark.parametrize("csv", [None, "results/mine.csv"])
def test_the_same_batch_from_another_folder_is_not_paid_for_again(world, monkeypatch, tmp_path, csv):
    agent = world.agent(model)
    first = agent.batch(YEARS, TEMPLATE, csv=csv)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    again = agent.batch(YEARS, TEMPLATE, csv=csv)
    assert (again.rows, again.path.is_relative_to(Path.cwd())) == (first.rows, True)
    assert len(world.model.requests) == 6
    agent.batch(YEARS, TEMPLATE, csv="afresh.csv")
    assert len(world.model.requests) == 12


def test_a_half_done_batch_of_format_1_goes_on_without_paying_twice(world):
    """The fixture was killed with two rows finished, one waiting for its answer, and one not begun."""
    Path("home").mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1-batch.db", "home/headway.db")
    Path("finals.csv").write_text("year\n2010\n2014\n1998\n1994\n")
    done = world.agent(model).batch("finals.csv", TEMPLATE, columns=["winner"])
    assert [row["winner"] for row in done.rows] == ["Spain", "Germany", "France", "Brazil"]
    asked = sorted(re.search(r"Goal: Who won the (\d+)", prompt)[1] for prompt in world.model.prompts)
    assert (asked, len(world.web.asked("searxng"))) == (["1994", "1994", "1998"], 1)
