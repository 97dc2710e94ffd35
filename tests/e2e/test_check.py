"""`headway check` and `agent.check`."""

import subprocess
from pathlib import Path

import docx
import pytest

from headway import Agent, UsageError
from headway.answers.markdown.references import with_inline_links
from tests.standins import verifier as stand_in
from tests.standins.verifier import judging
from tests.standins.web import Web

NOTES = "Norvik bought Halden in 2016 for $25 million. The mill in Derby employs 410 people."
RIGHT = "Norvik bought Halden in 2016."
FILLER = "".join(
    f"<p>The archive's shelf {n} holds maps and ledgers of the old canal.</p>" for n in range(900)
)


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "notes.txt").write_text(NOTES)
    return tmp_path / "docs"


@pytest.fixture
def web(world):
    def page(text):
        return f"<html><title>News</title><body><article>{text}</article></body></html>"

    pages = {"/deal": page(f"{FILLER}<p>{NOTES}</p>"), "/lake": page("<p>The lake is 75 metres deep.</p>")}
    world.web = world.stack.enter_context(Web(pages))
    return world.web


def verdicts(run):
    return [claim["verdict"] for claim in run.claims]


def test_a_false_claim_is_marked_and_never_repaired(world, docs, tmp_path):
    model = world.script(verifier=judging({"prison": "unsupported"}))
    report = tmp_path / "report.md"
    report.write_text(f"# Norvik\n\n{RIGHT} It paid $52 million. Its founder went to prison.")
    process = world.cli("check", report, "--docs", docs, "--json")
    result = process.json
    assert (process.returncode, result["status"], model.prompts) == (3, "partial", [])
    assert [each["verdict"] for each in result["claims"]] == ["no_claim", "supported", *["unsupported"] * 2]
    assert (
        "went to prison [⚠ unverified" in result["answer"] and "'prison' is unsupported" in result["answer"]
    )
    assert "hw-flag" in Path(result["files"][-1]).read_text()


def test_a_true_text_is_complete_in_one_call_and_is_kept_as_a_run(world, docs):
    world.script()
    run = world.agent().check(RIGHT, docs=[docs], id="mine")
    assert (run.status, run.exit_code, run.usage["model_calls"]) == ("complete", 0, 1)
    assert world.agent().show("mine").claims == run.claims
    assert run.coverage == {(docs / "notes.txt").as_uri(): 1}


def test_with_no_model_the_vetoes_are_given_and_a_resume_verifies_the_rest(world, docs):
    run = Agent("none").check(f"{RIGHT} It paid $52 million.", docs=[docs])
    assert (verdicts(run), run.exit_code) == (["unchecked", "unsupported"], 3)
    run = Agent("none").check(RIGHT, docs=[docs])
    assert (verdicts(run), run.status, run.exit_code) == (["unchecked"], "unverified", 4)
    model = world.script()
    assert world.agent().resume(run, model=model.settings()["model"]).status == "complete"


def test_a_resumed_check_reads_a_changed_document_again(world, docs):
    run = Agent("none").check(RIGHT, docs=[docs])
    (docs / "notes.txt").write_text(NOTES.replace("2016", "2017"))
    model = world.script()
    run = world.agent().resume(run, model=model.settings()["model"])
    assert (verdicts(run), model.prompts) == (["unsupported"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Norvik paid $25 million [1]. The lake is 75 metres deep [2].\n\n[1]: {deal}\n[2]: {lake}",
        "Norvik paid $25 million.[^a] The lake is 75 metres deep.[^b]\n\n[^a]: News, {deal}\n[^b]: {lake}",
        "Norvik paid $25 million. [1] The lake is 75 metres deep. [2]\n\n## Sources\n\n1. {deal}\n2. {lake}",
        "Norvik paid $25 million. ([News 7]({deal})) The lake is 75 metres deep. ([News]({lake}))",
        "[Norvik]({deal}) paid $25 million. The [lake][l] is 75 metres deep.\n\n[l]: {lake}",
    ],
)
def test_a_text_is_checked_against_the_pages_that_it_links_to(world, web, text):
    world.script()
    deal, lake = f"{web.url}/deal", f"{web.url}/lake"
    run = world.agent().check(text.format(deal=deal, lake=lake))
    found = [(claim["text"], claim["evidence"][0]["url"]) for claim in run.claims if claim["evidence"]]
    assert found == [("Norvik paid $25 million.", deal), ("The lake is 75 metres deep.", lake)]
    assert run.status == "complete" and run.coverage[deal] < 0.5
    swapped = world.agent().check(text.format(deal=lake, lake=deal))
    assert verdicts(swapped)[0] == "unsupported"


def test_a_claim_whose_link_cannot_be_read_is_unchecked_with_a_caveat(world, web):
    world.script()
    run = world.agent().check(
        f"The lake is 75 metres deep [1]({web.url}/lake). It has 19 isles [2]({web.url}/no)."
    )
    assert (verdicts(run), run.exit_code) == (["supported", "unchecked"], 4)
    assert [(each["kind"], each["source"]) for each in run.caveats] == [("unread", f"{web.url}/no")]


def test_with_documents_no_link_is_fetched_and_no_other_file_is_read(world, web, docs, tmp_path):
    (tmp_path / "secret.txt").write_text("The vault's code is 7731.")
    model = world.script()
    text = f"{RIGHT} [1]({web.url}/deal) The vault's code is 7731 [2]({(tmp_path / 'secret.txt').as_uri()})."
    assert verdicts(world.agent().check(text, docs=[docs])) == ["supported", "unsupported"]
    assert not web.requests and "7731" not in str(stand_in.lines(model.verified[0]))


def test_a_file_among_the_documents_is_no_source_for_itself(world, docs):
    world.script()
    document = docx.Document()
    document.add_paragraph(f"{RIGHT} It paid $52 million.")
    document.save(docs / "report.docx")
    assert verdicts(world.agent().check(docs / "report.docx", docs=[docs])) == ["supported", "unsupported"]


def test_each_claim_finds_its_passage_in_a_large_collection(world, docs):
    (docs / "canal.html").write_text(
        f"<html><body>{FILLER}<p>The lock was rebuilt in 1931.</p></body></html>"
    )
    world.script()
    run = world.agent().check(f"{RIGHT} The lock was rebuilt in 1931.", docs=[docs])
    assert [Path(claim["evidence"][0]["url"]).name for claim in run.claims] == ["notes.txt", "canal.html"]


def test_standard_input_can_be_checked(world, docs):
    world.script()
    process = world.start("check", "-", "--docs", docs, stdin=subprocess.PIPE)
    assert process.communicate(RIGHT, timeout=90)[0].startswith("Norvik bought Halden in 2016 [[1]].")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (" \n", "empty"),
        ("No links.", "--docs"),
        ("x" * 300_001, "in parts"),
        (Path("gone.md"), "cannot be read"),
    ],
    ids=["empty", "no sources", "long", "missing"],
)
def test_bad_input_is_refused_with_its_remedy_and_stores_no_run(given, message):
    with pytest.raises(UsageError, match=message):
        Agent("none").check(given)
    assert Agent("none").runs() == []


def test_several_references_in_one_bracket_each_become_a_link():
    text = "So [1, 2] and [2-3], not `a[1]` or [9].\n\n[1]: https://a.example\n[2]: b.pdf\n[3]: https://c.example"
    linked = (
        "So [^1](https://a.example)[^1](b.pdf) and [^1](b.pdf)[^1](https://c.example), not `a[1]` or [9]."
    )
    assert with_inline_links(text).strip() == linked


@pytest.mark.parametrize(
    "rest",
    [
        "## Sources\n\n1. notes.txt\n\nIn conclusion, its founder went to prison [1].",
        "## Sources\n\n- Its founder went to prison.",
        "[^1]: Its founder went to prison.",
        "[^1]: Its founder went to prison, says https://news.example/a",
        "[Update]: prison",
        "It was sold ([after its founder went to prison](notes.txt)).",
        "| plant | open |\n|---|---|\n| Derby | yes |\n\n| plant | prison |\n|---|---|\n| Derby | yes |",
        "| plant | open |\n|---|---|\n| Derby | yes | prison |",
        "".join(f"{'  ' * depth}- Halden\n" for depth in range(12)) + "  " * 12 + "- prison",
    ],
)
def test_no_words_of_a_text_escape_the_verifier(world, docs, rest):
    world.script(verifier=judging({"prison": "unsupported"}))
    run = world.agent().check(f"{RIGHT}\n\n{rest}", docs=[docs])
    assert run.exit_code == 3 and "prison" in run.result.body


@pytest.mark.parametrize(("figure", "shown"), [("[999](notes.txt)", "999"), ("[500-900]", "500-900")])
def test_a_figure_in_brackets_reaches_the_verifier(world, docs, figure, shown):
    world.script(verifier=judging({shown: "contradicted"}))
    assert verdicts(world.agent().check(f"The mill employs {figure} people.", docs=[docs])) == [
        "contradicted"
    ]


def test_a_texts_structure_is_not_vetoed_and_its_code_is_kept(docs):
    code = "print('https://a.example/x')"
    text = (
        f"## 2.3 The mill\n\n{RIGHT} See Table 7 [cite: 31, 32]."
        ' <img width="300"> It is in Derby<sup>9</sup>.\n\n'
        f"It is a mill, says [News, 3 May 2021](notes.txt) [1].\n\n```\n{code}\n```\n\n"
        "## 7. References\n\n1. Smith (2021), page 88. [Notes](notes.txt)"
    )
    run = Agent("none").check(text, docs=[docs])
    assert set(verdicts(run)) == {"unchecked"} and "'https://a.example/x'" in run.answer


def test_a_page_that_only_the_list_of_sources_names_is_read(world, web):
    world.script()
    run = world.agent().check(f"The lake is 75 metres deep.\n\n## Sources\n\n- [News]({web.url}/lake)")
    assert (run.status, verdicts(run)[0]) == ("complete", "supported")


def test_equal_rows_under_different_headings_each_get_a_verdict(world, docs):
    model, table = world.script(), "| plant | open |\n|---|---|\n| Derby | yes |"
    world.agent().check(f"## Norvik\n\n{table}\n\n## Halden\n\n{table}", docs=[docs])
    assert sum(claim.about == "row" for claim in stand_in.claims(model.verified[0])) == 2
