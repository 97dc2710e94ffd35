"""Whatever a run leaves out is shown later, or counted in a caveat or in the coverage."""

import csv
import random
import re
from pathlib import Path

import pytest

from tests.e2e.pages import page
from tests.standins.model import prompt_of
from tests.standins.script import answer, cite, passages, read, says, search, task, tasks
from tests.standins.server import Reply

FILLER = "It is weighed against the others each year by the board, which reports on it at length."


def entries(count, name="Entry"):
    return [f"{name} {n} stands here. {FILLER} {FILLER} It ends with mark {n}." for n in range(count)]


def folder(**files):
    Path("docs").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("docs", ".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
    return [Path("docs")]


def url(name):
    return Path("docs", name).resolve().as_uri()


def left_out(run):
    return run.caveats, run.coverage


def texts(caveats, kind):
    return " ".join(caveat["text"] for caveat in caveats if caveat["kind"] == kind)


def words_of(text):
    """The text without its layout, which differs between a prompt and an answer."""
    return " " + " ".join(re.findall(r"\w+", text)) + " "


def decisions(world):
    return [prompt for prompt in world.model.prompts if "\nTools:\n" in prompt]


def read_on(address, prompt):
    starts = re.findall(r"read on with start=(\d+)", prompt)
    return (
        answer("Done.") if "this is the end of it" in prompt else tasks(read(address, start=int(starts[-1])))
    )


def test_two_reads_in_one_round_both_reach_the_prompt_whole(world):
    world.web.pages["/risks"] = page(
        "Risks", *(f"<h2>Risk {n}</h2><p>{e}</p>" for n, e in enumerate(entries(400)))
    )
    address = world.web.page_url("/risks")
    first = tasks(read(address, start=0))
    both = tasks(
        read(address, start=30_000), read(address, start=60_000), findings=["It begins [E1, E2, E3]."]
    )
    agent = world.agent(first, both, says("It stands there.", "Entry"))
    run = agent.run("List the risks.")
    shown = passages(decisions(world)[2])
    returned = run.journal.returned[len(passages(decisions(world)[1])) :]
    assert len(returned) > 100
    assert all(run.journal.evidence[id].text in shown[id] for id in returned)
    assert {"E1", "E2", "E3"} <= shown.keys()
    caveats, shares = left_out(run)
    assert caveats == []
    assert 0.35 < shares[address] < 0.45
    assert f"You have seen only {int(shares[address] * 100)}% of Risks." in decisions(world)[2]


def test_a_small_window_gets_smaller_parts_until_the_whole_source_is_read(world):
    world.web.pages["/log"] = page("Log", *entries(80))
    address = world.web.page_url("/log")
    world.script(tasks(read(address, start=0)), lambda prompt: read_on(address, prompt), window=6000)
    agent = world.agent(context_window=6000)
    run = agent.run("Read the log.")
    assert set(re.findall(r"ends with mark (\d+)", "".join(decisions(world)))) == set(map(str, range(80)))
    assert left_out(run) == ([], {address: 1.0})
    assert "You have seen only" not in decisions(world)[-1]


def test_what_did_not_fit_is_announced_and_shown_next(world):
    for n in range(4):
        world.web.pages[f"/p{n}"] = page(f"Page {n}", *entries(8, f"Page {n} entry"))
    reads = tasks(*(read(f"{world.web.url}/p{n}") for n in range(4)))
    more = tasks(task("calculate", expression="1 + 1"))
    agent = world.agent(reads, more, answer("Done."), evidence_chars=4000)
    run = agent.run("Read the pages.")
    _, second, third = decisions(world)[:3]
    assert "did not fit here" in second and "did not fit here" not in third
    assert passages(second).keys() | passages(third).keys() == run.journal.evidence.keys()


@pytest.mark.parametrize("seed", range(12))
def test_each_passage_is_shown_or_counted_whatever_the_tools_return_and_whatever_the_budget(world, seed):
    chance = random.Random(seed)

    def fetch(number: int):
        """A record."""
        own = random.Random(f"{seed} {number}")
        size, words = own.choice([1, 3, 40, 300]), own.choice(["plain words ", "1234 ", "記録 "])
        lines = [f"start{number}x{n} {words * own.randint(1, 60)}end{number}x{n}" for n in range(size)]
        return [{"line": line} for line in lines] if own.random() < 0.4 else "\n\n".join(lines)

    rounds = [
        tasks(*(task("fetch", number=10 * round + n) for n in range(chance.randint(1, 7))))
        for round in range(chance.randint(1, 3))
    ]
    world.script(*rounds, answer("Done."), window=chance.choice([3000, 4096, 8192, None]))
    agent = world.agent(
        tools=[fetch], evidence_chars=chance.choice([500, 3000, 24_000]), max_calls=chance.choice([2, 3, 20])
    )
    run = agent.run("Fetch the records.")
    caveats, shares = left_out(run)

    served = "\n".join(prompt_of(sent) for sent in world.model.requests if sent.status == 200)
    evidence = run.journal.evidence
    seen = words_of(served + run.answer)
    missed = [each for each in evidence.values() if words_of(each.text) not in seen]
    counted = re.search(r"([\d,]+) passages? left out", texts(caveats, "cut"))
    assert evidence and len(missed) <= (int(counted[1].replace(",", "")) if counted else 0)
    for call in (call for each in rounds for call in each["tasks"]):
        result = fetch(**call["args"])
        marks = re.findall(r"end\d+x\d+", str(result))
        own = [each for each in evidence.values() if f"fetch(number={call['args']['number']})" in each.about]
        if own and not all(words_of(mark) in seen for mark in marks):
            assert shares[own[0].part_of or own[0].url] < 1


def test_a_skipped_file_and_a_cell_left_out_of_a_sum_reach_the_model_and_the_run(world):
    docs = folder(jan_csv="Item,Amount\n" + "a,10\n" * 9 + "b,pending\n", feb_pdf="not a PDF")
    total = tasks(task("sql", query="SELECT sum(Amount) FROM jan"))
    agent = world.agent(total, says("The total is 90.", "90"), docs=docs)
    caveats, _ = left_out(agent.run("What is the total amount?"))
    assert "feb.pdf" in texts(caveats, "skipped_file") and "pending" in texts(caveats, "left_out")
    assert all(caveat["text"] in decisions(world)[1] for caveat in caveats)


def test_the_prompt_shows_a_few_caveats_and_counts_the_rest(world):
    docs = folder(note_txt="Spain won.", **{f"bad{n}_docx": "PK\x03\x04" for n in range(30)})
    world.agent(says("Spain won.", "Spain"), docs=docs).run("Who won?")
    assert decisions(world)[0].count("was skipped") == 8 and "(and 22 more)" in decisions(world)[0]


def test_a_run_that_left_nothing_out_says_nothing_of_it(world):
    agent = world.agent(says("Spain won.", "Spain"), docs=folder(note_txt="Spain won."))
    assert left_out(agent.run("Who won?")) == ([], {url("note.txt"): 1.0})
    assert "Left out" not in decisions(world)[0]


@pytest.mark.parametrize("others", [3, 99])
def test_files_that_were_never_opened_are_listed_or_summed_up_by_their_folder(world, others):
    docs = folder(note_txt="Spain won.", **{f"other{n}_txt": f"Basalt {n}." for n in range(others)})
    agent = world.agent(docs=docs)
    _, shares = left_out(agent.run("Spain"))
    rest = {url(""): 0.01} if others == 99 else {url(f"other{n}.txt"): 0.0 for n in range(3)}
    assert shares == {url("note.txt"): 1.0} | rest


def test_a_page_that_cannot_be_read_is_a_caveat_until_it_is_read(world):
    address, replies = world.web.page_url("/flaky"), [Reply("", 403)]
    world.web.pages["/flaky"] = lambda request: replies[0]

    def try_again(prompt):
        assert f"{address} could not be read" in prompt
        replies[0] = Reply(page("Flaky", *entries(1)), headers={"Content-Type": "text/html"})
        return tasks(read(address, start=0))

    agent = world.agent(tasks(read(address)), try_again, says("It stands there.", "Entry"))
    assert left_out(agent.run("Read it.")) == ([], {address: 1.0})


def test_pages_that_a_search_could_not_open_are_caveats(world):
    world.web.fail("pages", "blocked")
    agent = world.agent(tasks(search("World Cup finals")), answer("Done."))
    caveats, shares = left_out(agent.run("Who won?"))
    assert "could not be read" in texts(caveats, "skipped_file") and set(shares.values()) == {0.0}


def test_a_follow_up_is_told_that_its_pages_are_old(world, monkeypatch):
    agent = world.agent(tasks(search("World Cup finals")), says("Spain won.", "Spain"))
    with monkeypatch.context() as long_ago:
        long_ago.setattr("headway.tools.web.transport.timestamp", lambda: "2020-05-06T07:08:09+00:00")
        long_ago.setattr("headway.tools.web.http_cache.timestamp", lambda: "2020-05-06T07:08:09+00:00")
        first = agent.run("Who won in 2010?")
    caveats, _ = left_out(agent.follow_up(first.id, "And the latest?"))
    assert "a copy from 2020-05-06 at 07:08 UTC" in texts(caveats, "stale")
    assert "a copy from 2020-05-06" in decisions(world)[-1]


@pytest.mark.parametrize("window", [None, 4096])
def test_a_follow_up_to_a_long_goal_keeps_its_last_question_and_the_answer_to_it(world, window):
    long = " ".join(entries(50))
    reply = answer(f"{long[:3000]} The last answer is teal.") | {"brief": {"needs_sources": False}}
    first = world.agent(reply).run(f"{long} Lastly, what colour is it?")
    agent = world.agent(answer("Teal.") | {"brief": {"needs_sources": False}})
    run = agent.follow_up(first.id, "Repeat the last part.", context_window=window)
    prompt = decisions(world)[0]
    assert "Lastly, what colour is it?" in prompt and "The last answer is teal." in prompt
    assert ("earlier turns" in texts(left_out(run)[0], "cut")) == (long not in prompt) == bool(window)


def test_the_absence_of_a_term_can_be_cited(world):
    def reply(prompt):
        return answer(f"The log does not mention granite. {cite(prompt, '0 matches')}")

    docs = folder(log_txt="\n\n".join(entries(300)))
    run = world.agent(tasks(read("log.txt", find="granite")), reply, docs=docs).run("Is granite in the log?")
    assert (run.status, [source["url"] for source in run.sources]) == ("complete", [url("log.txt")])


def people(count):
    rows = (f"{n},{'Zelda Quill' if n == 5000 else f'Person {n}'},Leeds\n" for n in range(count))
    return folder(people_csv="Id,Name,City\n" + "".join(rows))


def test_with_no_model_a_name_deep_in_a_large_file_is_found(world):
    run = world.agent(docs=people(30_000)).run("In which city does Zelda Quill live?")
    assert run.status == "excerpts" and "| 5000 | Zelda Quill | Leeds |" in run.answer


def test_a_term_is_counted_in_every_row_of_a_large_file(world):
    finds = tasks(read("people.csv", find="quill"), read("people.csv", find="Leeds"))
    world.agent(finds, answer("Done."), docs=people(30_000)).run("Count them.")
    prompt = decisions(world)[1]
    assert "'quill', ignoring case: 1 match." in prompt and "5000 | Zelda Quill | Leeds" in prompt
    assert "'Leeds', ignoring case: 30,000 matches." in prompt and "only the first were shown" in prompt


def test_an_export_has_all_its_rows(world):
    reply = answer("Here they are.", tables=[{"sql": "SELECT * FROM people", "file": "all.csv"}])
    run = world.agent(reply | {"brief": {"files": ["all.csv"]}}, docs=people(150_000)).run(
        "Save everyone as all.csv."
    )
    with next(path for path in map(Path, run.files) if path.name == "all.csv").open(
        encoding="utf-8-sig"
    ) as file:
        assert [row[0] for row in csv.reader(file)][1:] == [str(n) for n in range(150_000)]


def test_an_overlong_reply_is_asked_for_again(world):
    agent = world.agent({"question": "Which year?"}, answer("Done."), ask=True)
    run = agent.resume(agent.run("Who won?"), "x" * 20_001)
    assert run.status == "waiting" and "the limit is 20,000" in str(run.question)
    agent.resume(run, "In 2010.")
    assert '"Which year?" and said: In 2010.' in decisions(world)[1]


def test_findings_that_no_longer_fit_are_counted(world):
    rounds = [
        tasks(task("calculate", expression=f"{n} + 1"), findings=entries(12, f"Round {n} finding"))
        for n in range(4)
    ]
    run = world.agent(*rounds, answer("Done.")).run("Add them.")
    [dropped] = re.findall(r"\((\d+) earlier findings are left out", decisions(world)[4])
    assert f"{dropped} of its own findings" in texts(run.caveats, "cut")
