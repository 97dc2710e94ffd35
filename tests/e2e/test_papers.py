"""Bibliographies, from the goal to the files."""

import re
from pathlib import Path

import pytest
from pybtex.database import parse_file

from headway import Agent, UsageError
from headway.reading import load
from headway.runs.client_settings import ALLOWED
from tests.e2e.jobs import file_named, rows_of
from tests.reading.test_publication import TITLE, paper_pdf
from tests.standins.items import assembling, by_patterns
from tests.standins.model import bad_key
from tests.standins.reports import report
from tests.standins.script import answer, cite, read, task, tasks
from tests.standins.web import Work

DEPTH = "The channel is nine metres deep."
GOAL = "How deep is the channel?"
DETAILS = {"id": "D1", "title": TITLE, "authors": ["Ana Reyes"], "year": "2019", "venue": "Ports"}
DETAILS["venue_type"] = "conference"


@pytest.fixture
def docs():
    Path("docs").mkdir()
    pdf = paper_pdf("Ana Reyes, Harbour Institute", foot="To appear in Ports '19", later=DEPTH)
    Path("docs/harbour.pdf").write_bytes(pdf)
    return "docs"


def asks_for_details(prompt):
    return "<source> D1" in prompt


def model(details=DETAILS, **parts):
    def reply(prompt):
        if asks_for_details(prompt):
            return {"documents": [details]} if isinstance(details, dict) else details
        brief = {"files": [each["name"] for each in parts.get("files", [])]}
        return answer(f"{DEPTH[:-1]} {cite(prompt, 'nine metres')}.", **parts) | {"brief": brief}

    return reply


def detail_calls(world):
    return list(filter(asks_for_details, world.model.prompts))


def test_one_call_completes_the_details_from_the_top_and_the_foot_of_the_first_page(world, docs):
    run = world.agent(model(), docs=docs, cite_style="apa").run(GOAL)
    assert (run.status, run.caveats, run.usage["model_calls"]) == ("complete", [], 3)
    assert "[Reyes, 2019, p. 2]" in run.answer and f"Reyes, A. (2019). {TITLE}. *Ports*." in run.answer
    assert [run.sources[0][name] for name in ("authors", "year", "venue", "doi")] == [
        ["Ana Reyes"],
        2019,
        "Ports",
        "",
    ]
    (entry,) = parse_file(file_named(run, "refs.bib")).entries.values()
    assert (entry.key, entry.fields["booktitle"]) == ("reyes2019dredging", "Ports")
    assert ">Reyes, 2019, p. 2</button>" in file_named(run, "report.html").read_text()
    (prompt,) = detail_calls(world)
    assert "Harbour Institute" in prompt and "To appear in" in prompt and DEPTH not in prompt


def test_values_from_the_models_memory_are_dropped_and_named_as_missing(world, docs):
    remembered = DETAILS | {"authors": ["Ana Reyes", "Bo Lind"], "year": "2020", "venue": "Nature"}
    run = world.agent(model(remembered), docs=docs, cite_style="harvard").run(GOAL)
    assert run.status == "complete" and f"[{TITLE}, n.d., p. 2]" in run.answer
    (caveat,) = run.caveats
    assert caveat["kind"] == "missing_details" and "(authors, year, venue)" in caveat["text"]


@pytest.mark.parametrize(("details", "limits"), [(DETAILS, {"max_calls": 2}), (bad_key(), {})])
def test_a_spent_budget_or_a_failed_call_costs_only_the_details(world, docs, details, limits):
    run = world.agent(model(details), docs=docs, cite_style="apa", **limits).run(GOAL)
    assert run.status == world.agent(docs=docs, **limits).run(GOAL).status and "n.d." in run.answer
    assert len(detail_calls(world)) == (0 if limits else 1)


def test_a_plain_question_pays_for_no_details(world, docs):
    run = world.agent(model(), docs=docs).run(GOAL)
    assert (run.usage["model_calls"], run.caveats) == (2, [])
    assert not any(path.suffix == ".bib" for path in run.files)


@pytest.mark.parametrize("asked", ["Save the references as cited.bib.", "Add a BibTeX file."])
def test_code_writes_the_bib_file_whatever_the_model_gives(world, docs, asked):
    files = [{"name": "cited.bib", "text": "@book{made, title={Up}, year={1887}}"}]
    run = world.agent(model(files=files), docs=docs).run(f"{GOAL} {asked}")
    assert run.status == "complete" and "[[1, p. 2]]" in run.answer
    assert [path.name for path in run.files if path.suffix == ".bib"] == ["cited.bib"]
    assert list(parse_file(file_named(run, "cited.bib")).entries) == ["reyes2019dredging"]


def test_a_crash_after_the_call_does_not_pay_for_it_again(world, docs, monkeypatch):
    agent = world.agent(model(), docs=docs, cite_style="chicago")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("headway.nodes.finish.deliver", lambda *arguments: 1 / 0)
        agent.run(GOAL)
    run = world.agent().resume()
    assert "[Reyes 2019, 2]" in run.answer
    assert (len(detail_calls(world)), run.usage["model_calls"]) == (1, 3)


def test_without_a_model_the_excerpts_use_what_code_found(docs):
    Path("docs/harbour.pdf").write_bytes(paper_pdf("Ana Reyes, Bo Lind and Cy Okafor", later=DEPTH))
    run = Agent(docs=docs, cite_style="apa").run(GOAL)
    assert "[Reyes et al., n.d., p. 2]" in run.answer and "(year, venue)" in run.caveats[-1]["text"]
    assert list(parse_file(file_named(run, "refs.bib")).entries) == ["reyesdredging"]


def test_an_unknown_style_is_refused_before_any_call(world, docs):
    with pytest.raises(UsageError, match=r"--cite-style.*'apa', 'chicago' or 'harvard'"):
        world.agent(model(), docs=docs, cite_style="mla").run(GOAL)
    assert not world.model.requests and "cite_style" in ALLOWED


def test_a_batch_has_the_style_in_its_answers_and_sources(world, docs):
    Path("goals.csv").write_text(f"goal\n{GOAL}\n")
    world.script(model())
    world.cli("batch", "goals.csv", "--docs", docs, "--cite-style", "apa")
    row = dict(zip(*rows_of(Path("goals-answers.csv")), strict=True))
    assert row["answer"] == f"{DEPTH[:-1]} (Reyes, 2019, p. 2)."
    assert row["sources"].startswith("(Reyes, 2019) file:")


def test_a_paper_that_was_found_and_read_is_cited_by_the_catalogues_record(world):
    world.sources = ("arxiv", "openalex")
    world.web.pages["/harbour.pdf"] = paper_pdf(later=DEPTH)
    copies = (world.web.page_url("/harbour.pdf"),)
    world.web.works = [
        Work(TITLE, "We dredge a channel.", ("Ana Reyes",), "2019-03-04", "10.1234/h", copies=copies)
    ]
    found = tasks(task("arxiv", query="harbour channel"))
    agent = world.agent(
        found,
        lambda prompt: tasks(
            read(re.search(r"<source> .* \| (\S+)", prompt.partition("Evidence:")[2])[1], pages="2")
        ),
        model(),
        cite_style="apa",
        exclude_sites="doi.org",
    )
    run = agent.run(GOAL)
    assert (run.status, run.sources[0]["doi"], detail_calls(world)) == ("complete", "10.1234/h", [])
    assert "*Journal of Examples*, *7*, 20–31. <https://doi.org/10.1234/h>" in run.answer


def test_the_cells_of_an_assembled_table_are_cited_in_the_style(world, docs):
    table = assembling(
        "documents", ["depth: how deep the channel is"], by_patterns(depth=r"is (nine metres)")
    )
    agent = world.agent(lambda prompt: (model() if asks_for_details(prompt) else table)(prompt), docs=docs)
    run = agent.run(GOAL, cite_style="apa")
    assert run.status == "complete" and "| nine metres ([Reyes, 2019, p. 2]" in run.answer


def test_a_search_of_the_folder_is_cited_by_its_name_and_is_no_reference(world, docs):
    def reply(prompt):
        if asks_for_details(prompt):
            return model()(prompt)
        return answer(
            f"{DEPTH[:-1]} {cite(prompt, 'nine metres')}. None has tides {cite(prompt, 'Searched')}."
        )

    run = world.agent(tasks(task("list_docs", containing="tides")), reply, docs=docs).run(
        GOAL, cite_style="apa"
    )
    assert "None has tides (The documents, listed or searched in full)." in run.answer
    assert "\n- The documents, listed or searched in full · list_docs" in run.answer
    assert list(parse_file(file_named(run, "refs.bib")).entries) == ["reyes2019dredging"]


def test_a_long_report_on_papers_gets_refs_bib_without_a_further_call(world, docs):
    Path("docs/harbour.pdf").write_bytes(paper_pdf("Ana Reyes, Bo Lind and Cy Okafor", later=DEPTH))
    outline = answer("", title="Harbours", sections=[{"heading": "Depth", "covers": "The channel"}])

    def writer(prompt):
        return report(prompt, f"{DEPTH[:-1]} {cite(prompt, 'nine metres')}.", "It is deep.")

    run = world.agent(outline | {"brief": {"report": True}}, writer, docs=docs).run(
        "Write a report on the channel."
    )
    assert list(parse_file(file_named(run, "refs.bib")).entries) == ["reyesdredging"]
    assert not detail_calls(world)


def test_the_date_of_a_pdfs_file_is_not_offered_as_the_date_of_the_paper(world, docs):
    Path("docs/harbour.pdf").write_bytes(paper_pdf("Ana Reyes", info="/CreationDate(D:20210304100000Z)"))
    assert load("docs/harbour.pdf").date
    world.agent(assembling("documents", ["year"], by_patterns(year=r"date: (\d{4})")), docs=docs).run(GOAL)
    assert not any("2021" in prompt for prompt in world.model.prompts)
