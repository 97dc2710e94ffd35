"""`for_each` assembles a table with verified, cited cells from documents, parts, rows, links or a list."""

import json
import re
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from headway.checkpoints.run_records import id_for
from headway.checkpoints.run_store import RunStore
from headway.research.for_each.tables import assembled_tables, evidence_ids
from headway.runs.resuming import outdated_sources
from tests.deadlines import until
from tests.standins.items import assembling, by_patterns, is_item, item_of, shown, table_name
from tests.standins.model import bad_key
from tests.standins.script import answer, task, tasks
from tests.standins.server import Reply, Server
from tests.standins.verifier import approving, judging

GOAL = "Give each firm's auditor and staff."
FIELDS = ["auditor: who audits it", "staff: the number of employees | employs"]
READER = by_patterns(auditor=r"audited by (\w+)", staff=r"(?:employs|headcount is) ([\d,]+\d)")


def filler(count, start=0):
    return "\n\n".join(
        f"Note {n} describes the valuation of warehouse {n}. " + "Prices were reviewed in spring. " * 15
        for n in range(start, start + count)
    )


def folder(**texts):
    Path("docs").mkdir(exist_ok=True)
    for name, text in texts.items():
        Path(f"docs/{name}.md").write_text(text)
    return ["docs"]


def firms(count):
    return folder(
        **{
            f"firm{n:02}": f"Firm {n} is audited by Audit{'ABC'[n % 3]}. It employs {100 + n}."
            for n in range(count)
        }
    )


def rows(run):
    return [row[: len(stored(run)["columns"])] for row in run.tables[0].rows]


def stored(run):
    return [*assembled_tables(run.journal).values()][-1]


def items_read(world):
    return [item_of(prompt) for prompt in world.model.prompts if is_item(prompt)]


def test_each_document_gets_a_row_whose_cells_are_verified_and_cited(world):
    docs = folder(a="Alder is audited by Marsh.\n\nIt employs 1,200 people.", b="Birch is audited by Quill.")
    run = world.agent(assembling("documents", FIELDS, READER), docs=docs).run(GOAL)
    assert run.status == "complete", run.reason
    assert rows(run) == [["a.md", "Marsh", "1,200"], ["b.md", "Quill", "not stated"]]
    assert re.search(
        r"\| a.md \| Marsh \[\[1]] \| 1,200 \[\[1]] \|\n\| b.md \| Quill \[\[2]] \| not stated \|", run.answer
    )
    assert [source["url"].rpartition("/")[2] for source in run.sources] == ["a.md", "b.md"]
    claim = next(each for each in run.claims if "1,200" in each["text"])
    assert (claim["verdict"], claim["evidence"][0]["quote"]) == ("supported", "It employs 1,200 people.")
    assert "b.md" in run.tables[0].rows[1][-1]
    assert len(world.model.verified) == 2  # one call for all the cells, and one for the answer
    assert not run.caveats  # Both documents were read whole.
    assert re.search(r"a.md \| Marsh \[E\d\]", world.model.prompts[-1])


def test_a_field_that_the_best_passages_lack_is_searched_for_again_with_the_models_words(world):
    text = f"Alder is audited by Marsh.\n\n{filler(40)}\n\nThe headcount is 340.\n\n{filler(40, 40)}"
    reader = by_patterns("headcount", auditor=r"audited by (\w+)", staff=r"headcount is (\d+)")
    run = world.agent(assembling("documents", FIELDS, reader), docs=folder(a=text)).run(GOAL)
    assert rows(run) == [["a.md", "Marsh", "340"]]
    first, second = filter(is_item, world.model.prompts)
    assert "headcount" not in first and "- auditor" not in second
    cited = {id for cell in stored(run)["rows"][0] for id in evidence_ids(cell)}
    assert {id for id in run.journal.evidence if id not in run.journal.returned} - cited == {
        f"E{len(run.journal.evidence)}"
    }


def test_not_stated_after_the_best_passages_is_a_caveat_that_leaves_the_table_complete(world):
    docs = folder(a=f"Alder is audited by Marsh.\n\n{filler(60)}")
    world.script(assembling("documents", FIELDS, READER), verifier=judging(caveats=["K1"]))
    run = world.agent(docs=docs).run(GOAL)
    assert (run.status, rows(run)) == ("complete", [["a.md", "Marsh", "not stated"]])
    assert "only the best passages" in run.caveats[0]["text"]
    assert max(run.coverage.values()) < 1 or len(run.coverage) > 1


def test_reading_everything_covers_the_document_and_settles_values_that_differ(world):
    text = f"Alder was audited by Marsh.\n\n{filler(60)}\n\nIt is now audited by Quill."

    def reader(prompt):
        has_both = "Marsh" in prompt and "Quill" in prompt
        return by_patterns(auditor=rf"{'now ' * has_both}audited by (\w+)", staff="(nothing)")(prompt)

    run = world.agent(assembling("documents", FIELDS, reader, whole=True), docs=folder(a=text)).run(GOAL)
    assert (run.status, rows(run), run.caveats) == ("complete", [["a.md", "Quill", "not stated"]], [])
    assert run.coverage[Path("docs/a.md").resolve().as_uri()] == 1


def test_the_entries_of_a_section_come_once_each_and_in_order(world):
    risks = "\n\n".join(f"Risk: hazard {n} may hurt us. {filler(1, n)}" for n in range(1, 60))
    text = f"## Business\n\nRisk: none here.\n\n## Risks\n\n{risks}\n\n## Property\n\nRisk: nor here."
    script = assembling("parts a.md > Risks", ["risk"], by_patterns(risk=r"Risk: ([^.]+)"))
    run = world.agent(script, docs=folder(a=text)).run("List every risk.")
    assert len(items_read(world)) > 2
    assert rows(run) == [["a.md", f"hazard {n} may hurt us"] for n in range(1, 60)]
    assert run.status == "complete", run.reason


def test_an_entry_that_two_parts_see_differently_comes_once_and_whole(world):
    def reader(prompt):
        found = [
            (id, word) for id, text in shown(prompt).items() for word in re.findall("Floods|the mill", text)
        ]
        cell = {"field": "risk", "at": [id for id, _ in found], "value": " ".join(word for _, word in found)}
        return {"rows": [{"cells": [cell]}] if found else []}

    text = "\n\n".join([filler(2), f"{filler(1, 2)} Floods", f"the mill {filler(1, 3)}", filler(2, 4)])
    agent = world.agent(assembling("parts", ["risk"], reader), docs=folder(a=text), evidence_chars=700)
    run = agent.run("List every risk.")
    given = {str(reader(prompt)["rows"][:1]).partition("'value': ")[2] for prompt in world.model.prompts}
    assert len(given - {""}) == 3  # its start, its end, and all of it
    assert rows(run) == [["a.md", "Floods the mill"]]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT sum(staff), count(staff), count(*) FROM {}", [["1200", "2", "6"]]),
        ("SELECT document FROM {} WHERE staff > 500", [["a.md"]]),
        ("SELECT count(*) FROM {} WHERE staff = 'not stated'", [["3"]]),
    ],
)
def test_empty_cells_of_either_kind_do_not_spoil_a_column_of_numbers(world, sql, expected):
    docs = folder(a="It employs 1,000.", b="It employs 200.", c="Firm.", d="Firm.", e="Firm.")
    Path("docs/f.pdf").write_bytes(b"%PDF-1.4 broken")
    run = world.agent(assembling("documents", FIELDS, READER, sql), docs=docs).run(GOAL)
    assert run.tables[0].rows == expected
    assert [row[2]["text"] for row in stored(run)["rows"]][-2:] == ["not stated", "could not be read"]
    assert run.status == "partial" and "f.pdf" in run.reason


def test_joined_cells_keep_their_citations_unless_the_query_adds_words(world):
    docs = folder(a="Alder is audited by Marsh.\n\nIt employs 1,200 people.", b="Birch is audited by Quill.")
    joined = "auditor || ' (' || CASE WHEN document = 'a.md' THEN '1,200' ELSE 'Alder' END || ')'"
    sql = f"SELECT document, {joined} AS facts FROM {{}}"
    run = world.agent(assembling("documents", FIELDS, READER, sql), docs=docs).run(GOAL)
    assert "| a.md | Marsh (1,200) [[1]] |\n| b.md | Quill (Alder) |" in run.answer
    claim = next(each for each in run.claims if "Marsh" in each["text"])
    quotes = {each["quote"] for each in claim["evidence"]}
    assert quotes == {"Alder is audited by Marsh.", "It employs 1,200 people."}


def test_a_cell_keeps_its_citation_when_the_query_sorts_and_renames(world):
    sql = 'SELECT staff AS "People", auditor FROM {} ORDER BY staff DESC'
    run = world.agent(assembling("documents", FIELDS, READER, sql), docs=firms(4)).run(GOAL)
    for n, (staff, _, source) in zip((3, 2, 1, 0), run.tables[0].rows, strict=True):
        assert staff == str(100 + n) and set(re.findall(r"firm\d+", source)) == {f"firm{n:02}"}


def test_a_count_is_not_cited_to_a_cell_that_happens_to_equal_it(world):
    docs = folder(a="It employs 10.", **{f"f{n}": "A firm." for n in range(9)})
    run = world.agent(assembling("documents", FIELDS, READER, "SELECT count(*) FROM {}"), docs=docs).run(GOAL)
    assert run.tables[0].rows == [["10"]]


def inventing(times):
    asked = Counter()

    def reader(prompt):
        reply, item = READER(prompt), item_of(prompt)
        asked[item] += 1
        if item == "firm01.md" and asked[item] <= times:
            reply["cells"][-1]["value"] = "999"
        return reply

    return reader


def test_a_figure_that_its_passage_lacks_is_asked_for_again(world):
    run = world.agent(assembling("documents", FIELDS, inventing(1)), docs=firms(3)).run(GOAL)
    assert (run.status, rows(run)[1]) == ("complete", ["firm01.md", "AuditB", "101"])
    assert "staff: 999" in [*filter(is_item, world.model.prompts)][-1]
    assert sum("auditor (who audits it): AuditB" in prompt for prompt in world.model.verified) == 1


@pytest.mark.parametrize("sql", ["SELECT * FROM {}", "SELECT sum(staff) FROM {}"])
def test_a_cell_that_fails_twice_keeps_the_run_from_being_complete(world, sql):
    run = world.agent(assembling("documents", FIELDS, inventing(9), sql), docs=firms(3)).run(GOAL)
    assert run.status == "partial" and "999" in run.reason
    assert items_read(world).count("firm01.md") == 2


def test_a_cell_that_the_verifier_rejects_is_marked(world):
    world.script(assembling("documents", FIELDS, READER), verifier=judging({"AuditB": "contradicted"}))
    run = world.agent(docs=firms(3)).run(GOAL)
    assert run.status == "partial"
    assert [claim["verdict"] for claim in run.claims if "AuditB" in claim["text"]] == ["contradicted"]
    assert "⚠" in re.search(r"AuditB[^|]*", run.answer)[0]
    assert [bool(row[-1]) for row in run.tables[0].rows] == [False, True, False]


@pytest.mark.parametrize("settings", [{"verify": False}, {}])
def test_cells_are_unchecked_without_a_verifier_that_can_be_trusted(world, settings):
    world.script(assembling("documents", FIELDS, READER), verifier=approving)
    run = world.agent(docs=firms(3), **settings).run(GOAL)
    assert run.status != "complete"
    assert {claim["verdict"] for claim in run.claims} == {"unchecked"}
    assert bool(world.model.verified) == (not settings)


@pytest.mark.parametrize("failure", ["No.", bad_key()])
def test_one_item_that_the_model_cannot_read_spoils_no_other(world, failure):
    def reader(prompt):
        return failure if item_of(prompt) == "firm00.md" else READER(prompt)

    run = world.agent(assembling("documents", FIELDS, reader), docs=firms(12)).run(GOAL)
    assert [row[2] for row in rows(run)] == ["could not be read", *(str(100 + n) for n in range(1, 12))]


def test_the_guard_stops_a_table_whose_items_all_fail(world):
    run = world.agent(assembling("documents", FIELDS, lambda prompt: "No."), docs=firms(40)).run(GOAL)
    assert len(set(items_read(world))) == 8
    assert len(stored(run)["unread"]) == 32 and run.status != "complete"


def test_what_the_budget_leaves_undone_is_named_and_a_resume_does_only_that(world):
    agent = world.agent(assembling("documents", FIELDS, READER), docs=firms(30))
    run = agent.run(GOAL, max_calls=16)
    assert run.status == "partial" and run.usage["model_calls"] <= 16
    assert any("The estimate for the 30 items" in step["text"] for step in run.steps)
    assert rows(run)[-1] == ["firm29.md", "not read yet", "not read yet"]
    assert any(f"lacks {30 - len(items_read(world))} of its items" in each["text"] for each in run.caveats)
    assert {claim["verdict"] for claim in run.claims if "firm" in claim["text"]} == {"supported"}
    run = agent.resume(run.id, max_calls=60)
    assert (run.status, run.caveats) == ("complete", [])
    assert sorted(items_read(world)) == [f"firm{n:02}.md" for n in range(30)]


def test_unset_limits_grow_with_the_items_and_the_planner_sees_only_a_preview(world):
    agent = world.agent(assembling("documents", FIELDS, READER), docs=firms(70), evidence_chars=4000)
    events = list(agent.stream(GOAL))
    assert events[-1].run.status == "complete" and len(rows(events[-1].run)) == 70
    assert "more rows, which SQL reaches" in world.model.prompts[-1]
    assert "firm69.md |" not in world.model.prompts[-1]
    assert "Reading [####################] 70 of 70" in [event.text for event in events]


def test_a_resume_after_an_outage_reads_only_the_rest(world):
    down = threading.Event()

    def reader(prompt):
        return bad_key() if item_of(prompt) > "firm03.md" and not down.is_set() else READER(prompt)

    agent = world.agent(assembling("documents", FIELDS, reader), docs=firms(30))
    run = agent.run(GOAL)
    assert run.status == "failed"
    down.set()
    assert agent.resume(run.id).status == "complete"
    assert items_read(world).count("firm00.md") == 1


def test_a_kill_repeats_only_the_calls_in_flight(world):
    reached, killed = threading.Event(), threading.Event()

    def reader(prompt):
        if item_of(prompt) == "firm07.md" and not killed.is_set():
            reached.set()
            killed.wait(60)
        return READER(prompt)

    world.script(assembling("documents", FIELDS, reader))
    process = world.start("run", GOAL, "--docs", *firms(12), "--id", "wide")
    assert any("11 of 12" in line for line in process.stderr)
    store = RunStore(world.agent().graph.store, id_for("wide"))
    while sum(event["type"] == "item" for event in store.all("journal").values()) < 11:
        time.sleep(0.05)  # The others of its wave are being stored.
    assert reached.wait(60)
    process.kill()
    process.wait()
    killed.set()
    assert world.cli("resume", "wide", "--json").json["status"] == "complete"
    assert Counter(items_read(world)) == Counter([f"firm{n:02}.md" for n in [*range(12), 7]])


def test_each_reading_that_a_stop_cuts_off_is_counted_once(world):
    asked, released = threading.Semaphore(0), threading.Event()

    def reader(prompt):
        asked.release()
        released.wait(60)
        return READER(prompt)

    agent = world.agent(assembling("documents", FIELDS, reader), docs=firms(3))
    stream = agent.stream(GOAL)
    next(event for event in stream if "for_each" in event.text)
    assert all(asked.acquire(timeout=60) for _ in range(3))
    stream.close()
    until(lambda: agent.show("last").status == "interrupted")
    released.set()
    assert agent.show("last").usage["model_calls"] == 1 + 3
    run = agent.resume("last")
    assert run.usage["model_calls"] == 3 + sum(step["usage"]["model_calls"] for step in run.journal.steps)


def test_the_table_survives_a_fork_and_a_follow_up(world):
    agent = world.agent(assembling("documents", FIELDS, READER), docs=firms(3))
    first = agent.run(GOAL)
    for run in (agent.fork(first.id), agent.follow_up(first.id, "Give the table again.")):
        assert (run.status, run.tables[0].rows) == ("complete", first.tables[0].rows)
    assert len(items_read(world)) == 3


def test_only_the_item_whose_file_changed_is_read_again(world):
    agent = world.agent(assembling("documents", FIELDS, READER), docs=firms(3))
    first = agent.run(GOAL)
    folder(firm01="Firm 1 is audited by Quill. It employs 77.")
    assert rows(agent.fork(first.id))[1] == ["firm01.md", "Quill", "77"]
    assert sorted(items_read(world)) == ["firm00.md", "firm01.md", "firm01.md", "firm02.md"]


@pytest.mark.parametrize("items", ["documents", "search_docs Alder; Birch"])
def test_a_row_that_stated_nothing_is_read_again_when_its_file_changes(world, items):
    def reader(prompt):
        name = {"a": "Alder", "b": "Birch"}[item_of(prompt)[0].lower()]
        return by_patterns(auditor=rf"{name} is audited by (\w+)", staff=rf"{name} is .* employs (\d+)")(
            prompt
        )

    docs = folder(a="Alder is audited by Marsh. It employs 12.", b="There is nothing to report.")
    agent = world.agent(assembling(items, FIELDS, reader), docs=docs)
    first = agent.run(GOAL)
    assert rows(first)[1][1:] == ["not stated"] * 2
    folder(b="Birch is audited by Quill. It employs 77.")
    assert "has changed" in outdated_sources(first)
    second = agent.fork(first.id)
    assert rows(second)[1][1:] == ["Quill", "77"]
    assert not outdated_sources(second)


def test_a_follow_up_drops_not_stated_and_the_counts_of_it_when_the_file_changes(world):
    count = "SELECT count(*) AS silent FROM {} WHERE auditor = 'not stated'"
    docs = folder(a="Alder is audited by Marsh.", b="There is nothing to report.")
    agent = world.agent(assembling("documents", FIELDS, READER, sql=count), docs=docs)
    first = agent.run(GOAL)
    folder(b="Birch is audited by Quill.")
    second = agent.follow_up(first.id, "How many name no auditor?")
    texts = [[cell["text"] for cell in row] for row in stored(second)["rows"]]
    assert texts == [["a.md", "Marsh", "not stated"], ["b.md", "not read yet", "not read yet"]]
    assert (first.tables[0].rows[0][0], second.tables[0].rows[0][0]) == ("1", "0")
    assert [each.text for each in second.journal.evidence.values() if each.computation] == ["silent\n0"]
    assert any("Files have changed" in caveat["text"] for caveat in second.caveats)


def test_rows_are_judged_from_their_own_cells_and_can_be_joined(world):
    Path("notes.csv").write_text("id,note\n1,The parcel came late\n2,The parcel came broken\n")

    def model(prompt):
        if is_item(prompt):
            return by_patterns(fault=r"came (\w+)")(prompt)
        if "Assembled tables" not in prompt:
            return tasks(task("for_each", items="SELECT id, note FROM notes", fields=["fault"]))
        sql = f"SELECT n.id, fault FROM notes n JOIN {table_name(prompt)} t ON n.id = t.id ORDER BY 1"
        return answer("", tables=[{"sql": sql}])

    run = world.agent(model, docs=["notes.csv"]).run("What is the fault in each note?")
    assert [row[:2] for row in run.tables[0].rows] == [["1", "late"], ["2", "broken"]]
    assert run.status == "complete", run.reason


def test_each_entry_of_a_list_gets_one_search(world):
    reader = by_patterns(name=r"(Chebet|Tarantino)")
    run = world.agent(assembling("search Boston Marathon; Quentin Tarantino", ["name"], reader)).run("Who?")
    assert rows(run) == [["Boston Marathon", "Chebet"], ["Quentin Tarantino", "Tarantino"]]
    assert run.usage["tool_calls"] == 3


class Site(Server):
    def respond(self, request):
        text = "This module is part of the library, and its page describes how to use it. " * 5
        links = "".join(f'<li><a href="/m{n}">mod{n}</a> {text}</li>' for n in range(3))
        excluded = f"http://localhost:{self.server_port}/excluded"
        bodies = {"/": f'<ul>{links}</ul><p><a href="{excluded}">mod9</a> {text}</p>'}
        bodies |= {f"/m{n}": f"<p>{text}</p><p>Deprecated since 3.{n + 5}.</p>" for n in range(2)}
        page = f"<html><title>Modules</title><main>{bodies.get(request.path)}</main></html>"
        return Reply(page, 200 if request.path in bodies else 404)


def test_links_are_followed_under_the_address_rules(world):
    with Site() as site:
        reader = by_patterns(version=r"since (\d\.\d+)")
        script = assembling(f"links {site.url}/ > mod", ["version"], reader)
        agent = world.agent(script, allow_hosts=["127.0.0.1"])
        run = agent.run(f"When was each module on {site.url}/ deprecated?")
    assert [(row[0], row[2]) for row in rows(run)] == [
        ("mod0", "3.5"),
        ("mod1", "3.6"),
        ("mod2", "could not be read"),
        ("mod9", "could not be read"),
    ]
    assert "/excluded" not in [request.path for request in site.requests]
    assert run.status == "partial"


@pytest.mark.parametrize(
    ("column", "version"), [("url", "3.5"), ("url || '?' || owner", "could not be read")]
)
def test_with_documents_a_rows_address_is_read_only_if_its_table_has_it(world, column, version):
    with Site() as site:
        Path("modules.csv").write_text(f"owner,url\nsecret,{site.url}/m0\n")
        script = assembling(
            f"SELECT {column} FROM modules", ["version"], by_patterns(version=r"since (3\.\d+)")
        )
        run = world.agent(script, docs=["modules.csv"], web=True, allow_hosts=["127.0.0.1"]).run("When?")
    assert rows(run)[0][1] == version
    assert bool(site.requests) == (version == "3.5")


def test_bad_items_get_an_error_that_gives_the_forms(world):
    script = [tasks(task("for_each", items="everything", fields=["x"])), answer("No.")]
    world.agent(*script, docs=firms(2)).run(GOAL)
    assert '"parts a.pdf > Heading"' in world.model.prompts[1] and '"links' not in world.model.prompts[1]


@pytest.mark.parametrize("settings", [{}, {"docs": ["docs"]}])
def test_the_tool_adds_little_to_a_simple_question(world, settings):
    firms(2)
    world.agent(answer("Hello."), model="openai:own-model", **settings).run("Who?")
    line = re.search(r"- for_each.*\n", world.model.prompts[0])[0]
    schema = json.dumps(world.model.requests[0].json["response_format"], separators=(",", ":"))
    option = re.search(
        r'\{"type":"object","properties":\{"tool":\{"enum":\["for_each"\].*?"tool","args"\]\}', schema
    )
    assert len(line) + len(option[0]) <= 550
