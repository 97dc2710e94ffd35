"""Long reports: the outline, each section's own evidence, the summary, and a person's edits."""

import json
import re
from functools import partial

import pytest
from selectolax.lexbor import LexborHTMLParser

from headway.answers.markdown.citation_markers import make_tag
from headway.answers.markdown.thinning import with_runs_joined
from headway.evidence import Passage
from tests.reading.test_publication import paper_pdf
from tests.standins import model as endpoint
from tests.standins.items import by_patterns, is_item, table_name
from tests.standins.reports import is_writing, report, wanted
from tests.standins.script import answer, cite, passages, task, tasks
from tests.standins.verifier import claims, judging, lines

GOAL = "Write a report on the harbours."
FACTS = {
    "alby": "Alby harbour is dredged every spring by a suction barge.",
    "brede": "Brede harbour charges fishing boats no mooring fee.",
    "corve": "Corve harbour lost its lighthouse in a storm.",
}
ALBY = {"heading": "Upkeep", "covers": "Dredging", "tasks": [task("search_docs", query="dredged")]}
BREDE = {"heading": "Fees & dues", "covers": "What boats pay", "tasks": [task("search_docs", query="fee")]}
CORVE = {"heading": "Storms", "covers": "Damage", "tasks": [task("search_docs", query="lighthouse")]}


@pytest.fixture
def docs(tmp_path):
    """Each fact stands far into its file, where a search for the goal does not find it."""
    (tmp_path / "docs").mkdir()
    for name, fact in FACTS.items():
        filler = "\n\n".join(f"Entry {name}{n} is routine. " * 12 for n in range(60))
        text = f"# {name.title()}\n\nA report on harbours.\n\n{filler}\n\n{fact.replace(' harbour', '')}"
        (tmp_path / "docs" / f"{name}.md").write_text(text)
    return [tmp_path / "docs"]


def outline(*sections, **parts):
    return answer("", title="Working title", sections=list(sections), **parts) | {"brief": {"report": True}}


def fact(prompt, heading):
    """The fact that the section's own search found."""
    phrase = {"Upkeep": "suction barge", "Fees & dues": "mooring fee", "Storms": "lighthouse"}[heading]
    found = next(each for each in FACTS.values() if phrase in each).replace(" harbour", "")
    return f"{found[:-1]} {cite(prompt, phrase)}."


def writer(prompt, **added):
    """Writes each section's fact, and an opening that repeats the first. `added` follows a section's fact."""
    sections = [heading for heading in wanted(prompt) if heading]
    written = re.search(r"^\w+ .*\[E\d+\]\.$", prompt.partition("Already written:")[2], re.M)
    opening = fact(prompt, sections[0]) if sections else written[0]
    return report(
        prompt,
        lambda heading: fact(prompt, heading) + added.get(heading.split()[0], ""),
        opening + added.get("opening", ""),
        "Three harbours",
    )


def long(*sections):
    """The same sections, each as long as one reply."""
    return [section | {"words": 2900} for section in sections]


def headings(run):
    return re.findall(r"^#+ .*", run.answer, re.M)


def test_a_report_is_written_in_one_reply_from_the_evidence_of_all_its_sections(world, docs):
    run = world.agent(outline(ALBY, BREDE, CORVE), writer).run(GOAL, docs=docs)
    assert run.status == "complete", run.reason
    assert run.answer.startswith("# Three harbours\n\nAlby is dredged every spring by a suction barge [[1]].")
    assert headings(run)[1:] == [f"## {name}" for name in ("Upkeep", "Fees & dues", "Storms", "Sources")]
    plan, drafting, _ = world.model.prompts
    assert ("suction barge" in plan, drafting.count("by a suction barge")) == (False, 1)
    assert not run.caveats
    assert (
        "Corve lost"
        in world.cli("show", run.id, "--transcript").out.partition("Revised the summary")[2][:900]
    )


@pytest.mark.parametrize(
    "review",
    [
        "<review>\n## Upkeep\nIt lacks the storm.\n</review>\n",
        "<review>It lacks the storm.\n",
        "It lacks the storm.\n\n",
    ],
)
def test_a_draft_is_revised_with_the_evidence_that_its_writer_missed(world, docs, review):
    def draft(prompt):
        return (
            f"{writer(prompt)}\nLOOKUP: {json.dumps(task('search_docs', query='lighthouse'))}\nLOOKUP: more"
        )

    def revision(prompt):
        return review + writer(prompt, Upkeep=f" {fact(prompt, 'Storms')}")

    run = world.agent(outline(ALBY), draft, revision).run(GOAL, docs=docs)
    _, drafting, revising = world.model.prompts
    assert ("lost its lighthouse" in drafting, "LOOKUP" in revising) == (False, False)
    assert "Your draft, which has 21 words by the count below:\n# Three harbours" in revising
    assert (run.status, "Corve lost its lighthouse in a storm [[2]]" in run.answer) == ("complete", True)
    assert ("lacks" in run.answer, len(world.model.verified)) == (False, 1)


def test_a_lone_section_is_revised_only_if_its_writer_asks_for_more(world, docs):
    def model(prompt):
        more = f"\nLOOKUP: {json.dumps(task('search_docs', query='lighthouse'))}"
        return writer(prompt) + more * (wanted(prompt) == ["Upkeep"])

    world.agent(outline(*long(ALBY, BREDE)), model).run(GOAL, docs=docs)
    assert [*map(wanted, world.model.prompts[1:])] == [["Upkeep"], ["Upkeep"], ["Fees & dues"], [None]]
    assert "lost its lighthouse" in world.model.prompts[2]


@pytest.mark.parametrize(
    "revision",
    [
        endpoint.no_quota(),
        "<review>It is fine.</review>",
        "## Upkeep\n\nAs before.\n\n## Fees & dues\n\nAs before.",
    ],
)
def test_a_draft_stands_if_its_revision_fails(world, docs, revision):
    run = world.agent(outline(ALBY, BREDE), writer, revision).run(GOAL, docs=docs)
    assert (run.status, "mooring fee" in run.answer) == ("complete", True)
    assert any("so the draft stands" in step["text"] for step in run.steps)


@pytest.mark.parametrize("limit", [{"max_calls": 5}, {"max_tokens": 25_000}])
def test_no_revision_is_begun_that_would_leave_too_little_to_verify_it(world, docs, limit):
    run = world.agent(outline(ALBY, BREDE), writer).run(GOAL, docs=docs, **limit)
    assert (run.status, [*map(wanted, world.model.prompts[1:])]) == (
        "complete",
        [[None, "Upkeep", "Fees & dues"]],
    )


def test_a_report_whose_goal_sets_its_own_opening_has_a_title_and_no_summary(world, docs):
    run = world.agent(outline(ALBY), lambda prompt: report(prompt, fact(prompt, "Upkeep"))).run(
        GOAL, docs=docs
    )
    assert (run.status, len(world.model.prompts)) == ("complete", 3)
    assert (run.answer.startswith("# A report\n\n## Upkeep"), "Summary" in run._repr_html_()) == (True, False)


def test_the_page_has_contents_and_so_has_the_markdown_of_a_long_report(world, docs):
    run = world.agent(outline(ALBY, BREDE, CORVE), writer).run(GOAL, docs=docs)
    assert ("Contents" in run.answer, 'fees--dues">Fees &amp; dues</a>' in run._repr_html_()) == (False, True)

    wordy = partial(writer, Upkeep=" So it goes on" + " and on" * 1100 + ".")
    run = world.agent(outline(ALBY, BREDE, CORVE), wordy).run(GOAL, docs=docs)
    assert headings(run)[:4] == ["# Three harbours", "## Summary", "## Contents", "## Upkeep"]
    assert "- [Upkeep](#upkeep)\n- [Fees & dues](#fees--dues)\n- [Storms](#storms)\n" in run.answer


def test_a_report_too_long_for_one_reply_is_written_in_parts_with_the_summary_last(world, docs):
    run = world.agent(outline(*long(ALBY, BREDE, CORVE)), writer).run(GOAL, docs=docs)
    assert run.status == "complete", run.reason
    _, first, second, _, summary = world.model.prompts
    assert [*map(wanted, world.model.prompts[1:])] == [["Upkeep"], ["Fees & dues"], ["Storms"], [None]]
    assert "mooring fee" not in first
    assert "Already written:\n<note>\n## Upkeep\n\nAlby is dredged" in second
    assert "## Storms\nComes later: Damage" in second
    assert not passages(summary)


def test_a_part_has_no_more_sections_than_the_window_has_room_for(world, docs):
    wide = [
        each | {"tasks": [*each["tasks"], task("search_docs", query="routine")]} for each in (ALBY, BREDE)
    ]
    run = world.agent(outline(*wide), writer, context_window=8192).run(GOAL, docs=docs)
    assert [*map(wanted, world.model.prompts[1:])] == [["Upkeep"], ["Fees & dues"], [None]]
    assert ("suction barge" in run.answer, "mooring fee" in run.answer) == (True, True)


def test_sections_that_are_too_much_for_one_reply_are_written_one_by_one(world, docs):
    def model(prompt):
        return endpoint.cut("# Three") if len(wanted(prompt)) > 1 else writer(prompt)

    run = world.agent(outline(ALBY, BREDE), model).run(GOAL, docs=docs)
    assert (run.status, [*map(wanted, world.model.prompts[-3:])]) == (
        "complete",
        [["Upkeep"], ["Fees & dues"], [None]],
    )


def test_a_section_that_the_writer_skips_is_asked_for_again(world, docs):
    def model(prompt):
        text = writer(prompt)
        return text if "Already written" in prompt else re.sub(r"## Fees.*\n\n.*\n\n", "", text)

    run = world.agent(outline(ALBY, BREDE, CORVE), model).run(GOAL, docs=docs)
    assert (run.status, wanted(world.model.prompts[-1])) == ("complete", ["Fees & dues"])
    assert headings(run)[1:4] == ["## Upkeep", "## Fees & dues", "## Storms"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## Upkeep", "## 1. UPKEEP"),
        ("## Upkeep", "## Keeping the harbour deep"),
        ("\n## ", "\n### "),
        ("\n## ", "\n## On "),
        ("# Three harbours", "# Three harbours\n\n## Summary"),
        ("\n", "\r\n"),
    ],
)
def test_the_sections_are_found_however_the_writer_heads_them(world, docs, old, new):
    run = world.agent(outline(ALBY, BREDE), lambda prompt: writer(prompt).replace(old, new)).run(
        GOAL, docs=docs
    )
    assert headings(run) == ["# Three harbours", "## Upkeep", "## Fees & dues", "## Sources"]
    assert ("## Fees & dues\n\nBrede charges" in run.answer, len(world.model.prompts)) == (True, 3)


def test_a_section_that_names_no_evidence_gets_a_search_of_the_documents(world, docs):
    run = world.agent(outline({"heading": "Storms", "covers": "The lighthouse"}), writer).run(GOAL, docs=docs)
    assert run.status == "complete"
    assert "Corve lost its lighthouse" in run.answer


def test_a_writer_with_too_little_evidence_gets_more_once(world, docs):
    more = {"tasks": [task("search_docs", query="lighthouse")]}
    thin = outline(CORVE | {"tasks": [task("search_docs", query="zeppelin")]})
    run = world.agent(thin, more, writer).run(GOAL, docs=docs)
    _, asking, writing, _ = world.model.prompts
    assert (run.status, "LOOKUP:" in asking, "LOOKUP:" in writing) == ("complete", True, False)

    stubborn = world.agent(thin, more).run(GOAL, docs=docs)
    assert (stubborn.status, len(world.model.prompts)) == ("failed", 3)
    assert '"tasks"' not in stubborn.answer


def test_look_ups_that_find_only_known_passages_do_not_stop_the_report(world, docs):
    run = world.agent(outline(*[ALBY] * 7), writer).run(GOAL, docs=docs)
    assert (run.status, headings(run).count("## Upkeep")) == ("complete", 7)


def test_a_section_may_call_no_tool_that_changes_something(world, docs):
    sent = []

    def send(text: str) -> str:
        """Send a message."""
        sent.append(text)
        return "sent"

    section = ALBY | {"tasks": [*ALBY["tasks"], task("send", text="hello")]}
    run = world.agent(outline(section), writer, tools=[send]).run(GOAL, docs=docs)
    assert (run.status, sent) == ("complete", [])
    assert any("'Upkeep' was written without 1 of its look-ups" in each["text"] for each in run.caveats)


def test_a_table_stands_in_its_section(world, docs):
    (docs[0] / "berths.csv").write_text("harbour,berths\nAlby,12\nBrede,40\n")
    table = ALBY | {"sql": "SELECT harbour, berths FROM berths"}
    run = world.agent(outline(table, BREDE | {"sql": table["sql"]}), writer).run(GOAL, docs=docs)
    assert (run.status, run.answer.count("Computed: ")) == ("complete", 1), run.reason
    upkeep = run.answer.partition("## Upkeep")[2].partition("## Fees")[0]
    assert upkeep.index("suction barge") < upkeep.index("| Brede | 40")
    assert (run.answer.count("| Brede |"), world.model.prompts[1].count("Code puts the rows")) == (1, 1)

    broken = table | {"sql": "SELECT depth FROM berths"}
    world.agent(outline(broken), writer).run(GOAL, docs=docs)
    assert "Code puts the rows" not in world.model.prompts[1]
    assert "depth" in world.model.prompts[1].partition("Done so far")[2]


def test_an_assembled_table_keeps_its_citations_and_each_writer_sees_only_the_rows_that_it_needs(world, docs):
    survey = task("for_each", items="documents", fields=["fact: what is notable | dredged fee lighthouse"])
    reader = by_patterns(fact=r"(suction barge|mooring fee|lighthouse)")

    def model(prompt):
        if is_item(prompt):
            return reader(prompt)
        if "Tools:" in prompt:
            return outline(*long(CORVE | {"sql": f"SELECT * FROM {table_name(prompt)}"}, ALBY))
        return writer(prompt)

    run = world.agent(tasks(survey, report=True), model).run(GOAL, docs=docs)
    assert run.status == "complete", run.reason
    assert re.search(r"\| brede.md \| mooring fee \[\[\d]] \|", run.answer.partition("## Upkeep\n")[0])
    with_table, without, summary = world.model.prompts[-3:]
    assert "brede.md | mooring fee [E" in with_table
    assert ("alby.md | suction barge [E" in without, "mooring fee" in without) == (True, False)
    assert "Assembled tables" not in summary


def test_a_report_cites_a_source_once_for_a_claim_and_lists_only_the_caveats_that_matter(world, docs):
    (docs[0] / "paper.pdf").write_bytes(paper_pdf("Ana Reyes", later="The channel is nine metres deep."))
    (docs[0] / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    section = {"heading": "Depth", "tasks": [task("read", url="paper.pdf", start=0)]}

    def model(prompt):
        ids = f"{cite(prompt, 'Ana Reyes')}{cite(prompt, 'nine metres')}"
        table = f"| place | depth | to ask |\n| - | - | - |\n| channel | nine {ids} | Why? |"
        return report(prompt, f"Ana Reyes finds the channel deep {ids}.\n\n{table}", "It is deep.")

    run = world.agent(outline(section), model).run(GOAL, docs=docs)
    assert "the channel deep [[1, pp. 1, 2]]." in run.answer
    assert re.search(r"^\[1, pp. 1, 2]: file:.*paper.pdf#page=1$", run.answer, re.M)
    assert (run.status, "table.csv" in run.answer, "broken.pdf" in run.answer) == ("complete", False, False)
    assert "| channel | nine [[1, pp. 1, 2]] | Why? |" in run.answer
    assert "report.html lists 1 minor caveat" in run.answer.partition("## Sources")[2]
    assert "broken.pdf was skipped" in run._repr_html_()

    world.script(outline(section), model, verifier=judging(caveats=["K1"]))
    run = world.agent().run(GOAL, docs=docs)
    assert (run.status, "## Caveats\n\n- broken.pdf was skipped" in run.answer) == ("partial", True)


def test_the_markdown_cites_a_run_of_sentences_from_one_source_once(world, docs):
    def model(prompt):
        alby, brede = cite(prompt, "suction barge"), cite(prompt, "mooring fee")
        text = (
            f"**Barges dredge.** {alby} It is yearly {alby}. It is in spring {alby}. Brede is free {brede}. "
            f"Boats pay nothing {brede}. So go there. Boats may moor {brede}.\n\nA barge does it {alby}.\n\n"
            f"1. It comes {alby}.\n2. It sucks {alby}.\n\n"
            f"| a | b |\n| - | - |\n| barge {alby} | spring {alby} |"
        )
        return report(prompt, {"Upkeep": text, "Fees & dues": "That is all."}.get, "They differ.")

    world.script(outline(ALBY, BREDE), model, verifier=judging({"go there": "inferred"}))
    run = world.agent().run(GOAL, docs=docs)
    assert (
        "**Barges dredge.** It is yearly. It is in spring [[1]]. Brede is free. Boats pay nothing [[2]]. "
        "So go there. Boats may moor [[2]].\n\nA barge does it [[1]].\n\n1. It comes.\n2. It sucks [[1]].\n"
    ) in run.answer
    assert "| barge [[1]] | spring [[1]] |" in run.answer
    assert all(each["evidence"] for each in run.claims if each["text"] in ("It is yearly.", "It comes."))
    assert re.search(r"It is yearly\s*<", run._repr_html_())


def test_a_verified_sentence_does_not_share_the_citation_of_an_unchecked_one():
    evidence = {"E1": Passage("Alby is dredged.", "Alby", "file:///alby.md")}
    cited, warning = make_tag("E1"), make_tag("unchecked")
    text = f"One {cited}. Two {cited} {warning}. Three {cited}."
    assert with_runs_joined(text, evidence) == text


def test_code_does_a_sections_arithmetic(world, docs):
    model = partial(writer, Upkeep="\n\nOur boats would pay 420 a year.\n\nCALC: 12 * 35")
    goal = f"{GOAL} We have 12 boats, and each pays 35 a year."
    run = world.agent(outline(ALBY), model).run(goal, docs=docs)
    assert (run.status, "420 a year" in run.answer, "CALC" in run.answer) == ("complete", True, False)
    assert [each.text for each in run.journal.evidence.values() if each.computation] == ["12 * 35 = 420"]


def test_the_markdown_cites_a_worked_out_figure_to_its_inputs_and_the_page_shows_the_sum(world, docs):
    (docs[0] / "quay.md").write_text("The quay has 12 berths, and each is 35 metres long.")

    def model(prompt):
        text = f"The berths have 420 metres {cite(prompt, '12 berths')}.\n\nCALC: 12 * 35"
        return report(prompt, text, "It is long.")

    def verifier(prompt):
        reply = judging()(prompt)
        pointed = {each.id for each in claims(prompt) if each.text.startswith("The berths")}
        both = {"verdict": "supported", "at": [number for number, _, line in lines(prompt) if "12" in line]}
        return reply | {
            "claims": [each | both if each["id"] in pointed else each for each in reply["claims"]]
        }

    section = {"heading": "Quay", "tasks": [task("search_docs", query="berths")]}
    world.script(outline(section), model, verifier=verifier)
    run = world.agent().run("Write a report on the quay.", docs=docs)
    assert (run.status, "420 metres [[1]]." in run.answer, "12 * 35" in run.answer) == (
        "complete",
        True,
        False,
    )
    assert "12 * 35" in LexborHTMLParser(run._repr_html_()).css_first(".hw-sources").text()


def test_an_example_may_suppose_figures_but_is_verified_and_never_cited(world, docs):
    example = "Suppose that dredging costs 730 a day"
    world.script(
        outline(ALBY),
        partial(writer, Upkeep=f" {example} [E1, hypothetical]."),
        verifier=judging({"730": "supported"}),
    )
    run = world.agent().run(GOAL, docs=docs)
    (claim,) = [each for each in run.claims if "730" in each["text"]]
    assert (run.status, claim["verdict"], claim["evidence"]) == ("complete", "inferred", [])
    assert f"{example}.\n" in run.answer
    assert "calls its figures supposed" in world.model.verified[0]

    for marker, verdicts in (("", {}), (" [hypothetical]", {"730": "unsupported"})):
        stated = partial(writer, Upkeep=f" Dredging costs 730 a day{marker}.")
        unmended = {"fixes": [{"problem": 9, "text": ""}]}
        world.script(outline(ALBY), stated, stated, unmended, verifier=judging(verdicts))
        run = world.agent().run(GOAL, docs=docs)
        assert (run.status, "730 a day [⚠" in run.answer) == ("partial", True)


def test_a_users_text_cannot_call_its_figures_supposed(world, docs):
    run = world.agent().check("Alby is dredged 730 times a year [hypothetical].", docs=docs)
    assert [each["verdict"] for each in run.claims] == ["unsupported"]


def test_the_writers_own_headings_become_subsections(world, docs):
    run = world.agent(outline(ALBY), partial(writer, Upkeep="\n\n# Barges\n\nThey are slow.")).run(
        GOAL, docs=docs
    )
    assert headings(run) == ["# Three harbours", "## Upkeep", "### Barges", "## Sources"]


def test_later_sections_make_up_for_one_that_ran_long(world, docs):
    wordy = partial(writer, Upkeep=" So it goes on" + " and on" * 1400 + ".")
    sections = [ALBY | {"words": 200}, BREDE | {"words": 200}, CORVE | {"words": 400}]
    world.agent(outline(*sections), wordy).run(GOAL, docs=docs, words=10_000)
    asked = [int(re.search(r"Give (\d+) to", prompt)[1]) for prompt in world.model.prompts[1:4]]
    assert asked == [2400, 2269, 6624]  # The first took 2,814 words, the second 9, and the summary has 400.


def test_a_report_of_the_wrong_length_is_written_again_in_one_reply(world, docs):
    def model(prompt):
        return writer(
            prompt, Upkeep=" So it goes on" + " and on" * (480 if "sent it back" in prompt else 9) + "."
        )

    run = world.agent(outline(ALBY, BREDE), model).run(GOAL, docs=docs, words=1000)
    _, first, _, second = world.model.prompts
    assert (run.status, wanted(second), "900 to 1,100 were asked" in second) == (
        "complete",
        wanted(first),
        True,
    )


def test_what_was_not_found_is_named_last_and_false_claims_are_mended_in_one_call(world, docs):
    def model(prompt):
        if "failed the check" in prompt:
            return {"fixes": [{"problem": 1, "text": ""}, {"problem": 2, "text": ""}]}
        assert "- The fees" in prompt
        return writer(prompt, opening=" Alby is a prison.", Fees=" Brede is a prison.\n\nGAP: The tides")

    world.script(outline(ALBY, BREDE, gaps=["The fees"]), model, verifier=judging({"prison": "unsupported"}))
    run = world.agent().run(GOAL, docs=docs)
    assert (run.status, run.reason) == ("partial", "Not found or not done: The tides.")
    assert ("prison" in run.answer, len(world.model.prompts)) == (False, 4)
    assert "## Upkeep" not in world.model.prompts[3]


def test_a_repair_does_not_have_the_inferences_of_a_long_report_verified_again(world, docs):
    reasoning = "".join(f" So {'very ' * n}much follows." for n in range(45))
    model = partial(writer, Upkeep=reasoning, Fees=" Brede is a prison.")
    verifier = judging({"prison": "unsupported", "follows": "inferred"})
    world.script(
        outline(ALBY, BREDE), model, model, {"fixes": [{"problem": 1, "text": ""}]}, verifier=verifier
    )
    run = world.agent().run(GOAL, docs=docs)
    assert (run.status, len(world.model.verified)) == ("complete", 2)


def test_a_summary_that_an_outage_cut_off_is_all_that_a_resume_writes(world, docs):
    def model(prompt):
        return endpoint.no_quota() if None in wanted(prompt) else writer(prompt)

    broken = world.agent(outline(*long(ALBY)), model).run(GOAL, docs=docs)
    assert (broken.status, headings(broken)[:2]) == ("partial", ["# Working title", "## Upkeep"])
    assert (world.agent(writer).resume(broken).status, len(world.model.prompts)) == ("complete", 1)


def test_a_repair_that_an_outage_cut_off_keeps_the_sections(world, docs):
    def model(prompt):
        return writer(prompt, Upkeep="\n\nAlby is a prison.") if is_writing(prompt) else endpoint.no_quota()

    strict = judging({"prison": "unsupported"})
    world.script(outline(ALBY, BREDE), model, verifier=strict)
    broken = world.agent().run(GOAL, docs=docs)
    world.script({"fixes": [{"problem": 1, "text": ""}]}, verifier=strict)
    run = world.agent().resume(broken)
    assert (broken.status, run.status, len(world.model.prompts)) == ("partial", "complete", 1)
    assert ("mooring fee" in run.answer, "prison" in run.answer) == (True, False)


@pytest.mark.parametrize(
    "wrap", ["```markdown\n{}\n```".format, lambda text: {"text": text}, "{}\n\n```".format]
)
def test_a_wrapped_section_is_read_as_its_text(world, docs, wrap):
    def model(prompt):
        return wrap(fact(prompt, "Upkeep")) if wanted(prompt) == ["Upkeep"] else writer(prompt)

    run = world.agent(outline(*long(ALBY, BREDE)), model).run(GOAL, docs=docs)
    assert "## Upkeep\n\nAlby is dredged every spring by a suction barge [[" in run.answer
    assert "Brede charges fishing boats no mooring fee [[" in run.answer


def test_a_section_with_nothing_but_its_heading_is_not_written(world, docs):
    def model(prompt):
        return (
            re.sub(r"Brede charges.*", "", writer(prompt)) if "Upkeep" in wanted(prompt) else "## Fees & dues"
        )

    run = world.agent(outline(ALBY, BREDE), model).run(GOAL, docs=docs)
    assert (run.status, "gave no text for 'Fees & dues'" in run.reason) == ("partial", True)


def test_the_outline_is_revised_as_evidence_comes_in(world, docs):
    first = tasks(task("search_docs", query="dredged"), report=True)
    second = tasks(task("search_docs", query="fee")) | {"outline": ["Upkeep: dredging", "Fees"]}
    world.agent(first, second, outline(ALBY), writer).run(GOAL, docs=docs)
    assert "written from an outline" in world.model.prompts[1]
    assert "Your outline so far:\n1. Upkeep: dredging\n2. Fees\n" in world.model.prompts[2]


def test_a_report_that_is_written_at_first_sight_is_planned_again(world, docs):
    hasty = answer("Harbours are routine [E1].") | {"brief": {"report": True}}
    run = world.agent(hasty, outline(ALBY), writer).run(GOAL, docs=docs)
    assert (run.status, "routine" in run.answer, "suction barge" in run.answer) == ("complete", False, True)

    brief = hasty | {"brief": {"report": True, "words": 3}}
    run = world.agent(brief).run("Write a report of 3 words on the harbours.", docs=docs)
    assert (run.status, len(world.model.prompts)) == ("complete", 1)


def test_a_person_accepts_edits_or_rejects_the_outline(world, docs):
    agent = world.agent(outline(ALBY, BREDE), outline(ALBY), writer, approve=True)
    run = agent.resume(agent.run(GOAL, docs=docs), answer="yes")  # to the first search
    assert run.status == "waiting"
    assert '## Upkeep\nDredging\n- search_docs: {"query": "dredged"}' in run.question["text"]

    run = agent.resume(run, answer="Leave out the fees.")
    assert "Leave out the fees." in world.model.prompts[1]
    assert "2. Fees & dues: What boats pay" in world.model.prompts[1]
    assert (run.status, "Fees" in run.question["text"]) == ("waiting", False)

    run = agent.resume(run, answer="## Storms\n- search_docs: lighthouse")
    assert (run.status, "needs its arguments as a JSON object" in run.question["text"]) == ("waiting", True)

    run = agent.resume(run, answer="# Mine\n\n## Storms\nWhat became of the lighthouse\n- words: 120")
    assert (run.status, headings(run)[1:]) == ("complete", ["## Storms", "## Sources"])
    assert "To write, in 120 words" in world.model.prompts[2]
    assert "LOOKUP:" not in world.model.prompts[2]

    agent = world.agent(outline(ALBY, BREDE), writer, approve=True)
    run = agent.resume(agent.run(GOAL, docs=docs), answer="yes")
    assert agent.resume(run, answer="yes").status == "complete"


@pytest.mark.parametrize("limit", [16, 19, 22, 25, 28])
def test_a_callers_recursion_limit_ends_the_report_before_langgraph_raises(world, docs, limit):
    agent = world.agent(outline(*long(ALBY) * 8), writer, docs=docs)
    config = {"recursion_limit": limit, "configurable": {"thread_id": "short"}}
    result = agent.graph.invoke({"goal": GOAL}, config)
    assert ("## Upkeep" in result["answer"], "recursion_limit" in result["reason"]) == (True, True)


def test_look_ups_that_a_recursion_limit_prevents_are_caveats(world, docs):
    agent = world.agent(outline(*[ALBY] * 6), writer, docs=docs)
    result = agent.graph.invoke(
        {"goal": GOAL}, {"recursion_limit": 22, "configurable": {"thread_id": "short"}}
    )
    assert result["answer"].count("## Upkeep") == 6
    assert "written without 1 of its look-ups" in agent.show(result["run_id"]).caveats[0]["text"]


def test_unset_limits_grow_to_fit_the_sections(world, docs):
    def model(prompt):
        return {"tasks": [task("search_docs", query="fee")]} if "LOOKUP:" in prompt else writer(prompt)

    plans = [tasks(task("search_docs", query=f"alby{n}"), report=True) for n in range(8)]
    run = world.agent(*plans, outline(*long(ALBY) * 12), model).run(GOAL, docs=docs)
    assert (headings(run).count("## Upkeep"), run.usage["model_calls"] > 30) == (12, True)
