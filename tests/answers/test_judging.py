import json
import subprocess
import sys
from dataclasses import replace

import pytest

from headway.answers.answer import Problem
from headway.answers.draft import Draft
from tests.answers.samples import (
    CHART,
    COPIED,
    CUP,
    EVIDENCE,
    FINALS,
    WON,
    answered,
    assessed,
    exported,
    judged,
    read_csv,
    typed,
)
from tests.standins.verifier import judging

MARKED = "unverified: not found in the sources"
MEMORY = "unverified: from the model's memory"


def test_a_judgement_lists_every_claim_with_its_verdict():
    text = (
        f"# Finals\n\n{WON} It drew 77,777 [E1]. Spain won in 2010 [memory].\n\n{typed(FINALS[1:2], ' [E2]')}"
    )
    judgement = judged(Draft(text, files={"plan.md": "Sales should reach 4,200 units [E3]."}))
    assert [(each.claim.text, each.verdict.flag, each.verdict.evidence) for each in judgement.claims] == [
        ("Finals", "", ()),
        ("Brazil won the 1994 final.", "", ("E1",)),
        ("It drew 77,777.", "unsupported", ()),
        ("Spain won in 2010.", "memory", ()),
        ("Year | Winner | Score", "", ()),
        ("Year: 1998; Winner: France; Score: 3–0", "", ("E2",)),
        ("Sales should reach 4,200 units.", "", ("E3",)),
        ("plan.md", "", ()),
    ]
    wrong = judgement.claims[2]
    assert wrong.cited == ("E1",)
    assert assessed(judgement).problems == (Problem(wrong.verdict.reason, "It drew 77,777 [E1]."),)


def test_a_judgement_keeps_the_models_gaps_apart_from_unmet_requirements():
    judgement = judged(Draft(WON, gaps=["The referee"]), files=["cup.csv"])
    assert assessed(judgement).status == "partial"
    assert [gap.claim.text for gap in judgement.gaps] == ["The referee"]
    assert judgement.unmet == (Problem("cup.csv was asked for and not written."),)


@pytest.mark.parametrize(
    "ending",
    [
        " [E1][E2].",
        " [E1, E2].",
        " (E1).",
        " (see [E1]).",
        "【E1】.",
        " [E1-E2].",
        ". [E1]",
        ".[e1]",
        " [^E1].",
        " [E1], [E2].",
        " [[E1]].",
        " `[E1]`.",
        " \\[E1\\].",
        " [E1](https://made.example/up).",
        f" [1]({CUP}).",
        " [7].",
        ".",
    ],
)
def test_every_spelling_of_a_marker_gives_the_same_answer(ending):
    answer = answered(f"Brazil won in 1994{ending} Sales should reach 4,200 units [E3].")
    assert answer.text.startswith("Brazil won in 1994 [[1]]. Sales should reach 4,200 units [[2, p. 7]].")
    assert answer.status == "complete"


@pytest.mark.parametrize(
    "claim",
    [
        "The crowd was 94,194 [E3].",
        "Brazil won in 1994 [E9].",
        "Brazil won in 1994 ([report](https://never.example/read)).",
        "It drew 77,777 people.",
        "It is shown at `https://unread.example/a` [E1].",
    ],
)
def test_invented_support_is_marked_and_sent_back_verbatim(claim):
    answer = answered(f"{WON} {claim}")
    assert answer.status == "partial"
    assert [problem.claim for problem in answer.problems] == [claim]
    assert answer.text.count(MARKED) == 1
    assert "never.example" not in answer.text


@pytest.mark.parametrize(
    "place",
    [
        "## A Crowd Of 77,777",
        "- a\n  1. It drew 77,777.",
        "> It drew 77,777.",
        "```\ncrowd = 77777\n```",
        "    77777",
    ],
)
def test_no_kind_of_block_hides_a_claim(place):
    assert MARKED in answered(f"{WON}\n\n{place}").text


def test_abbreviations_do_not_end_a_sentence():
    claim = "Dr. J. Smith saw 3.5 goals in the U.S. final [E1]."
    assert [problem.claim for problem in answered(claim).problems] == [claim]


@pytest.mark.parametrize(
    "ending",
    [
        "## Sources\n\n1. Made Up Press, https://made.example/a\n2. Another, 1977",
        "**References:**\n[1] Made Up Press",
        "---\nSources:\n- [Made Up](https://made.example/a)",
        "Source: https://made.example/a",
        "[1]: https://made.example/a",
        "![Made Up](https://made.example/a.png)",
    ],
)
def test_the_models_own_sources_do_not_survive(ending):
    assert answered(f"{WON}\n\n{ending}").text == answered(WON).text


@pytest.mark.parametrize(
    "text",
    [
        typed(FINALS, " [E2]"),
        f"The finals [E2]:\n\n{typed(FINALS)}",
        f"{typed(FINALS)}\n\nSource: [E2]",
        typed(FINALS),
    ],
)
def test_a_typed_table_is_cited_from_a_cell_or_a_neighbouring_line(text):
    answer, files = exported(text)
    assert answer.status == "complete"
    assert read_csv(files["table.csv"])[1:] == answer.tables[0].rows == FINALS


def test_a_marker_outside_the_cells_still_counts():
    answer = answered(f"{typed(FINALS)}\n| 2006 | Italy | 1–1 | [memory]\nSource: [E2]")
    assert (answer.problems, [row[-1] for row in answer.tables[0].rows]) == ([], ["", "", "", MEMORY])


def test_a_line_of_markers_belongs_to_the_line_before():
    assert answered("Spain won in 2010.\n\n[memory]").problems == []
    assert answered("It was a draw.\nSources: [E2]").status == "complete"


def test_an_answer_whose_only_claim_misquotes_its_source_is_partial():
    answer = answered("The crowd was 77,777 [E1].")
    assert (answer.status, answer.findings) == ("partial", []) and MARKED in answer.text


def test_a_figure_is_not_laundered_through_a_file_name():
    answer = answered(Draft(f"{WON} The crowd was 77777.", files={"77777.md": None}))
    assert answer.status == "partial"


def test_a_source_column_is_read_as_markers():
    answer = answered("| Year | Source |\n|-|-|\n| 1994 | [E2] |\n| 2010 | memory |\n| 1998 | E2 |")
    assert answer.tables[0].rows == [["1994", ""], ["2010", MEMORY], ["1998", ""]]


def test_a_section_about_sources_is_not_taken_for_a_bibliography():
    assert "Zidane" in answered(f"{WON}\n\n## Sources\n\n- Zidane scored twice [E4].").text


def test_a_row_mixed_from_two_rows_is_marked_in_the_text_and_the_csv():
    answer, files = exported(typed([FINALS[0], ["1998", "Brazil", "2–0"]], " [E2]"))
    assert [problem.claim for problem in answer.problems] == ["| 1998 | Brazil | 2–0 [E2] |"]
    assert [row[-1] for row in read_csv(files["table.csv"])] == ["Note", "", MARKED]


def test_a_guess_passed_through_sql_marks_every_row():
    evidence = EVIDENCE | {"E5": replace(EVIDENCE["E5"], typed=["77777"])}
    answer, files = exported(Draft(WON, tables=[COPIED], charts=[CHART]), evidence=evidence)
    assert answer.status == "partial" and files["c.png"] != exported(Draft(WON, charts=[CHART]))[1]["c.png"]
    assert {row[-1] for row in answer.tables[0].rows} == {MARKED}


def test_memory_is_labelled_and_covers_the_sentences_that_lead_up_to_it():
    answer = answered(f"{WON} Italy won in 2006. Spain won in 2010 [memory].")
    assert (answer.status, answer.problems, answer.text.count(MEMORY)) == ("partial", [], 2)


def test_memory_is_left_out_when_it_is_not_allowed():
    answer, files = exported(
        f"{WON} Spain won in 2010 [memory].\n\n{typed([['2006', 'Italy', '1–1']], '[memory]')}",
        knowledge=False,
    )
    assert (answer.status, len(answer.problems), list(files)) == ("partial", 2, ["answer.md"])
    assert "Spain" not in answer.text and "Italy" not in answer.text


@pytest.mark.parametrize("mark", ["", " [memory]"])
def test_with_no_evidence_the_answer_and_every_file_say_so(mark):
    files = {
        "a.txt": "Spain won the final in 2010.",
        "b.json": '{"winner": "Spain"}',
        "c.txt": "4\n5",
        "d.py": "x = 1",
    }
    answer, saved_files = exported(
        Draft(f"결과입니다{mark}.\n\n{typed(FINALS)}", files=files), evidence={}, language="Korean"
    )
    assert answer.status == "unverified"
    assert answer.text.startswith("> **⚠ 미검증 (unverified)")
    assert len(saved_files) == 6 and all(b"unverified" in content for content in saved_files.values())
    assert all("unverified" in row[-1] for row in read_csv(saved_files["table.csv"])[1:])
    assert json.loads(saved_files["b.json"])


def test_with_no_evidence_and_no_knowledge_the_claims_are_withheld():
    answer, files = exported(
        Draft("Spain won in 2010.", files={"a.txt": "Spain"}), evidence={}, knowledge=False
    )
    assert (answer.status, list(files)) == ("failed", ["answer.md"])
    assert "Spain" not in answer.text


def test_a_goal_that_needs_no_sources_is_labelled_and_its_code_stays_usable():
    code = "if a[1] < b:\n    print('<b>', 77777)"
    draft = Draft(f"Sorted, it is [1, 2, 3].\n\n```python\n{code}\n```", files={"sort.py": code})
    answer, files = exported(draft, evidence={}, needs_sources=False, knowledge=False)
    assert (answer.status, answer.problems) == ("unverified", [])
    assert all(part in answer.text for part in ("Unsourced", code, "[1, 2, 3]"))
    assert files["sort.py"].decode() == code + "\n"


@pytest.mark.parametrize("text", ["", "I could not find the winner."])
def test_gaps_and_no_claim_are_a_failure_that_names_the_gaps(text):
    answer = answered(Draft(text, gaps=["The 2020 winner"]), notes=["Wikipedia was down."])
    assert (answer.status, answer.reason) == ("failed", "The 2020 winner.")
    assert "Wikipedia was down." in answer.text


@pytest.mark.parametrize(
    "text", ["", " \n", "[E1]", "---", "# Answer", "... [E1]", "![a](https://a.example/a.png)"]
)
def test_a_blank_answer_is_never_a_success(text):
    answer = answered(text)
    assert answer.status == "failed" and answer.problems


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Who won in 1994? [E1]", "failed"),
        ("I could not find who won in 1994 [E1].", "failed"),
        ("Who won in 1994? Brazil did [E1].", "complete"),
        ("I could not find the referee, but Brazil won in 1994 [E1].", "complete"),
    ],
)
def test_the_goal_said_back_or_a_bare_apology_is_not_complete_for_being_cited(text, status):
    verifier = judging({"Who won": "no_claim", "find who": "no_claim"})
    assert answered(text, given="Who won in 1994?", verifier=verifier).status == status


def test_a_gap_makes_a_sourced_answer_partial():
    answer = answered(Draft(WON, gaps=["The referee"]))
    assert (answer.status, answer.problems) == ("partial", [])
    assert "## Gaps\n\n- The referee" in answer.text


def test_judging_loads_none_of_the_libraries_that_make_files():
    code = (
        "import sys; from headway.answers.draft import Draft; from tests.answers import samples as s; "
        "judgement = s.judged(Draft(s.WON, charts=[s.CHART]), files=['a.docx', 'a.html']); "
        "print(*sorted(judgement.deliverables.files), *({'matplotlib', 'docx'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["a.docx", "a.html", "c.png"]
