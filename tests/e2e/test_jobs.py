"""The ten jobs, through real clients, with a scripted model: these test the machinery, not the answers."""

import random
import re
import threading

import pytest

from tests.e2e import jobs
from tests.e2e.jobs import file_named, rows_of
from tests.standins.reports import report
from tests.standins.script import answer, cite, is_write_up, read, says, search, table_with, task, tasks
from tests.standins.verifier import judging
from tests.standins.web import Paper

KOREAN_COLUMNS = ["연도", "우승국", "스코어"]
PLAN_WORLD_CUP = tasks(
    search("World Cup finals results"), language="ko", columns=KOREAN_COLUMNS, files=["finals.csv"]
)


def copy_the_finals(prompt):
    sql = (
        'SELECT Year AS 연도, "Final Winner" AS 우승국, "Final Score" AS 스코어 '
        f"FROM {table_with(prompt, 'Spain')} WHERE Year > 1992"
    )
    text = f"2022년까지 30년 동안 열린 월드컵 결승의 결과는 아래 표와 같습니다. {cite(prompt, 'Spain')}"
    return answer(text, tables=[{"sql": sql, "file": "finals.csv"}])


@pytest.mark.parametrize("throttled", [False, True])
def test_the_world_cup_table_is_copied_by_code_even_when_search_is_throttled(world, throttled):
    world.sources = ("duckduckgo", "wikipedia")
    if throttled:
        world.web.fail("duckduckgo", "throttled")
    # Code hints that "30" is only in the question, and leaves the verdict to the verifier.
    world.script(PLAN_WORLD_CUP, copy_the_finals, verifier=judging({"30년": "supported"}))
    run = world.agent().run(jobs.WORLD_CUP)
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)
    header, *rows = rows_of(file_named(run, "finals.csv"))
    assert header == KOREAN_COLUMNS
    assert [row[0] for row in rows] == [str(year) for year in range(1994, 2023, 4)]
    assert rows[4] == ["2010", "Spain", "1–0"]
    assert "결승" in run.answer


def test_with_every_source_down_the_table_from_memory_is_labelled_in_the_answer_and_the_csv(world):
    def stubborn(prompt):
        if not is_write_up(prompt):
            return tasks(read(f"{world.web.url}/try/{len(world.model.prompts)}"))
        table = (
            "| 연도 | 우승국 | 스코어 |\n|---|---|---|\n| 2018 | 프랑스 | 4–2 |\n| 2022 | 아르헨티나 | 3–3 |"
        )
        return answer(f"기억에 따르면 월드컵 결승 결과는 다음과 같습니다.\n\n{table}")

    world.fail_everything()
    run = world.agent(PLAN_WORLD_CUP, stubborn).run(jobs.WORLD_CUP)
    assert (run.status, run.exit_code, run.sources) == ("unverified", 4, [])
    assert run.usage["model_calls"] <= 4
    assert "unverified" in run.answer.lower()
    assert "searxng" in run.answer
    _, *rows = rows_of(file_named(run, "finals.csv"))
    assert len(rows) == 2
    assert all("unverified" in " ".join(row).lower() for row in rows)


def test_the_marathon_gives_one_file_with_both_races_and_the_cancelled_year(world):
    def both_races(prompt):
        def race(label, phrase):
            columns = f"'{label}' AS 组别, Year AS 年份, Athlete AS 姓名, Country AS 国籍, Time AS 成绩"
            return f"SELECT {columns} FROM {table_with(prompt, phrase)} WHERE Year >= 2018"

        sql = f"{race('Men', 'Chebet')} UNION ALL {race('Women', 'Linden')}"
        text = f"下表分别列出男子组和女子组的冠军，2020年的比赛取消了。{cite(prompt, 'Chebet')}"
        return answer(text, tables=[{"sql": sql, "file": name} for name in ("boston.csv", "copy.csv")])

    run = world.agent(tasks(search("Boston Marathon winners"), language="zh"), both_races).run(jobs.BOSTON)
    assert run.status == "complete", run.reason
    _, *rows = rows_of(file_named(run, ".csv"))
    assert ["Men", "2022", "Evans Chebet", "Kenya", "2:06:51"] in rows
    assert [row[2] for row in rows if row[1] == "2020"] == ["Cancelled", "Cancelled"]
    assert run.answer.count("Desiree Linden") == 1


def test_a_weather_report_is_saved_after_a_finish_with_nothing_in_it(world):
    def report(prompt):
        time, degrees = (
            re.search(r"\d\d:\d\d", prompt.partition("Evidence:")[2])[0],
            re.search(r"-?[\d.]+ ?°C", prompt)[0],
        )
        return answer(
            f"{time} 기준으로 서울의 기온은 {degrees}입니다. {cite(prompt, degrees)}", files=["weather.txt"]
        )

    world.sources = ("weather",)
    plan = tasks(task("weather", place="Seoul"), language="ko", files=["weather.txt"])
    run = world.agent(plan, {"assessment": "Done.", "answer": {}}, report).run(jobs.SEOUL)
    assert run.status == "complete", run.reason
    saved = file_named(run, "weather.txt").read_text(encoding="utf-8")
    assert re.search(r"\d\d:\d\d 기준.*°C", saved)
    assert "Open-Meteo" in saved


def test_an_address_in_the_goal_is_read_with_no_search(world):
    world.web.pages["/forecast.json"] = jobs.FORECAST
    url = world.web.page_url("/forecast.json")
    reply = says("明日の東京はくもりで、最高気温は11度の予報です。", "くもり")
    run = world.agent(tasks(read(url), language="ja"), reply).run(jobs.TOKYO.format(url=url))
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)
    assert [source["url"] for source in run.sources] == [url]
    assert world.web.asked("searxng") == []


def test_a_named_file_gets_written_prose_with_its_sources(world):
    def prose(prompt):
        return answer(
            f"海の幸では毛ガニやウニが代表的です。{cite(prompt, '毛ガニ')}"
            f"札幌発祥の料理にはスープカレーがあります。{cite(prompt, 'スープカレー')}"
        )

    run = world.agent(tasks(search("北海道 名物"), language="ja", files=["result.txt"]), prose).run(
        jobs.HOKKAIDO
    )
    assert run.status == "complete", run.reason
    saved = file_named(run, "result.txt").read_text(encoding="utf-8")
    assert "札幌発祥の料理" in saved
    assert run.sources[0]["url"] in saved


def essay_of(words, prompt):
    mark = cite(prompt, "Pulp Fiction")
    views = [
        f"{a} and {b}"
        for a in ("talk", "music", "time", "colour", "menace")
        for b in ("wit", "pace", "dread")
    ]
    sentences = [f"In Pulp Fiction the play of {views[n % 15]} matters {mark}." for n in range(words // 10)]
    return "\n\n".join(" ".join(sentences[n : n + 7]) for n in range(0, len(sentences), 7))


def test_a_short_essay_is_sent_back_and_papers_beside_the_point_are_left_out(world):
    world.sources = ("searxng", "wikipedia", "arxiv")
    world.web.papers = [
        Paper("Camera drones that film in any style", "We plan flight paths for camera drones.")
    ]
    plan = tasks(
        search("Tarantino style"), task("arxiv", query="Tarantino film style"), language="en", words=1000
    )
    agent = world.agent(plan, lambda p: answer(essay_of(110, p)), lambda p: answer(essay_of(1000, p)))
    run = agent.run(jobs.ESSAY)
    assert (run.status, run.usage["model_calls"]) == ("complete", 5)
    assert "110 words" in world.model.prompts[2]
    assert run.answer.count("matters") == 100
    assert "drones" not in run.answer + world.model.prompts[1]


def test_a_long_report_is_written_by_sections(world):
    outline = answer(
        "", sections=[{"heading": name, "covers": "Tarantino films"} for name in ("Talk", "Time", "Music")]
    )
    agent = world.agent(tasks(search("Tarantino style")), outline, lambda p: report(p, essay_of(1000, p)))
    run = agent.run("Write a report on Tarantino's style.", words=3000)
    assert (run.status, len(world.model.prompts), len(world.model.verified)) == ("complete", 3, 2)
    assert re.findall(r"^## (T\w+|Music)", run.answer, re.MULTILINE) == ["Talk", "Time", "Music"]
    assert re.findall(r"To write, in (\d+) words", world.model.prompts[2]) == ["1000"] * 3


def test_ten_calls_of_the_users_function_are_all_made_and_raise_no_alarm(world):
    chance, drawn = random.Random(3), []

    def draw() -> int:
        """A random number."""
        drawn.append(number := chance.randint(1, 6))
        return number

    def save(prompt):
        numbers = re.findall(r"^\[E\d+\].* (\d)$", prompt, re.MULTILINE)
        text = f"I drew {', '.join(numbers)}. {''.join(f'[E{n}]' for n in range(1, 11))}"
        return answer(text, files=[{"name": "random.txt", "text": "\n".join(numbers)}])

    run = world.agent(tasks(task("draw", times=10), files=["random.txt"]), save, tools=[draw]).run(
        jobs.RANDOM
    )
    assert run.status == "complete", run.reason
    assert len(drawn) == 10
    assert sorted(map(int, file_named(run, "random.txt").read_text().split())) == sorted(drawn)
    assert not [step for step in run.steps if step["node"] in ("detect_loop", "change_strategy")]


def test_an_errand_runs_independent_tasks_at_once_and_names_what_it_cannot_do(world):
    conditions, comparison = (world.web.page_url(f"/cards/{name}") for name in ("conditions", "comparison"))
    plan = tasks(
        read(conditions, question="申込条件"),
        read(comparison),
        *(task("search", f"カード{n}の詳細", after=["T2"]) for n in range(6)),
        language="ja",
    )

    def closing(prompt):
        text = f"申込みには18歳以上であることが必要です。{cite(prompt, '18歳')}"
        text += f"さくらカードは年会費が0円です。{cite(prompt, '0円')}"
        return answer(text, gaps=["カードの申込みは、使えるツールでは行えません。"])

    def page_once_both_are_requested(request, page=world.web.page):
        both_requested.wait(60)
        return page(request)

    both_requested = threading.Barrier(2)
    world.web.page = page_once_both_are_requested
    run = world.agent(plan, closing).run(jobs.CARDS)
    planned = run.steps[0]["tasks"]
    assert [(t["tool"], t["after"], t["status"]) for t in planned[1:3]] == [
        ("read", [], "ready"),
        ("search", ["T2"], "open"),
    ]
    assert len(planned) == 7
    assert (len(world.web.asked("pages")), both_requested.broken) == (2, False)
    assert len(world.model.prompts[1]) < 30_000
    assert run.status == "partial"
    assert "行えません" in run.answer


def test_the_second_hop_waits_for_the_first(world):
    def second_hop(prompt):
        found = [f"Croatia lost the 2018 final {cite(prompt, 'Croatia')}."]
        return tasks(search("Croatia semi-final", id="T2"), findings=found)

    plan = tasks(search("World Cup finals results"), task("search", "The loser's semi-final", after=["T1"]))
    agent = world.agent(plan, second_hop, says("Croatia beat England 2–1.", "England"))
    run = agent.run(jobs.TWO_HOPS.format(year=2018))
    assert run.status == "complete", run.reason
    assert [request.query["q"] for request in world.web.asked("searxng")] == [
        "World Cup finals results",
        "Croatia semi-final",
    ]
    assert "| Croatia" in world.model.prompts[2]


def test_a_false_premise_cannot_be_papered_over(world):
    papered, honest = (
        says("Croatia lost the 2020 final.", "Spain"),
        says("There was no final in 2020.", "Spain"),
    )
    plan = tasks(search("World Cup finals results"))
    world.script(plan, papered, honest, verifier=judging({"no final": "supported"}))
    run = world.agent().run(jobs.TWO_HOPS.format(year=2020))
    assert (run.status, run.usage["model_calls"]) == ("complete", 5)
    assert '"2020" is in the question, but not in' in world.model.verified[0]
    assert "no final in 2020" in run.answer


def test_own_data_is_computed_over_all_rows_charted_and_cited_by_page(world, tmp_path):
    totals = jobs.own_data(tmp_path / "data")
    excess = totals["2026-11"] - 150_000
    by_month = (
        "SELECT strftime(date, '%Y-%m') AS month, sum(revenue) AS revenue FROM sales GROUP BY 1 ORDER BY 1"
    )

    def compare(prompt):
        text = (
            f"The best month was 2026-11, with {totals['2026-11']:,} {cite(prompt, '2026-11 |')}. "
            f"That is {excess:,} above the 150,000 of the outlook {cite(prompt, '150,000')}."
        )
        return answer(
            text,
            calculations=[f"{totals['2026-11']} - 150000"],
            charts=[{"kind": "bar", "sql": by_month, "title": "Revenue by month", "file": "months.png"}],
        )

    plan = tasks(task("sql", query=by_month), task("search_docs", query="forecast"))
    events = list(world.agent(plan, compare, docs=[tmp_path / "data"]).stream(jobs.OWN_DATA))
    run = events[-1].run
    assert run.status == "complete", run.reason
    assert file_named(run, "months.png").read_bytes().startswith(b"\x89PNG")
    assert {source["url"].rpartition("/")[2]: source["pages"] for source in run.sources}["outlook.pdf"] == [3]
    assert world.web.requests == []
    first = next(event for event in events if not event.text.startswith("Indexing"))
    assert (first.kind, "openai:gpt-6-luna" in first.text) == ("notice", True)
