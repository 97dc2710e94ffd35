"""The jobs that `benchmarks.commands` times beyond a simple question: their inputs, and a model for them."""

import json
import re
from pathlib import Path

from benchmarks.peers.pages import TOWNS, in_lead, in_prose, title
from benchmarks.wide import FIELDS
from tests.graph.script import question_of, team
from tests.standins import reports
from tests.standins.items import assembling, by_patterns
from tests.standins.model import bad_key
from tests.standins.script import answer, passages, says, task, tasks

TABLE = "Give each firm's auditor and staff as firms.xlsx."
SECTION_SENTENCES = 20
_SENTENCE = re.compile(r"(?<=\. )[A-Z][^.|\n]{40,}(?=\.)")

table = assembling(
    "documents", FIELDS, by_patterns(auditor=r"audited by (\w+)", staff=r"employs (\d+)"), file="firms.xlsx"
)


def table_then_outage(prompt: str) -> object:
    """Fills in the table and fails before the answer, which leaves a run to resume."""
    return bad_key() if "Assembled tables" in prompt else table(prompt)


def text_to_check(claims: int) -> str:
    return "\n\n".join(in_lead(town).answer for town in TOWNS[:claims])


def write_questions(folder: Path, count: int) -> None:
    """A set for `headway score`, on the documents in `folder`/docs."""
    records = [
        {"id": fact.town, "question": fact.question, "answer": fact.evidence, "file": f"{fact.town}.html"}
        for fact in map(in_prose, TOWNS[:count])
    ]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, records)))


def question(prompt: str) -> object:
    """Answers what a railway's electrification cost, and grades any answer as right."""
    if prompt.startswith("You grade"):
        return {"reason": "The figures agree.", "verdict": "right"}
    if "<source> D1" in prompt:
        return _details(prompt)
    fact = in_prose(re.findall(r"^Goal: .* the (\w+) Railway", prompt, re.M)[0])
    if fact.evidence not in prompt:
        return tasks(task("search_docs", query="electrification", document=fact.town))
    return says(fact.answer, fact.evidence)(prompt)


def report(sections: int) -> object:
    """Outlines a section for each of some railways, and writes it from sentences of its passages."""
    outline = [
        {"heading": title(town), "covers": "Its works", "tasks": [task("search_docs", query=f"{town} cost")]}
        for town in TOWNS[:sections]
    ]

    def reply(prompt: str) -> object:
        if "<source> D1" in prompt:
            return _details(prompt)
        if not reports.is_writing(prompt):
            return answer("", title="Railways", sections=outline) | {"brief": {"report": True}}
        said = [f"{s} [{id}]." for id, text in passages(prompt).items() for s in _SENTENCE.findall(text)[:3]]

        def section(heading: str) -> str:
            own = [each for each in said if heading.split()[0] in each] + said
            return "\n\n".join(" ".join(own[at : at + 4]) for at in range(0, SECTION_SENTENCES, 4))

        return reports.report(prompt, section, (said or re.findall(r"^\w.*?\[E\d+\]\.", prompt, re.M))[0])

    return reply


def sub_researchers(count: int) -> object:
    parent = team(*(in_prose(town).question for town in TOWNS[:count]))
    return lambda prompt: question(prompt) if question_of(prompt) else parent(prompt)


def _details(prompt: str) -> object:
    """The details of the documents that a bibliography asks about."""
    ids = re.findall(r"<source> (D\d+)", prompt)
    return {"documents": [{"id": id, "title": "", "authors": [], "year": ""} for id in ids]}
