"""Goals that use for_each, sub-researchers and binary files, with a model for them that keeps no state."""

import re

import openpyxl

from tests.standins.items import assembling, by_patterns
from tests.standins.reports import is_writing, report
from tests.standins.script import answer, cite, task, tasks

FIRMS = 40  # more than the default limit on model calls
TABLE = "Give each firm's staff as firms.xlsx. case-wide"
REPORT = "Report on the first two firms as firms.pdf. case-wide"
_assemble = assembling("documents", ["staff"], by_patterns(staff=r"employs (\d+)"), file="firms.xlsx")


def write_firms(folder):
    """A file for each firm. The last one cannot be read."""
    folder.mkdir(parents=True)
    for n in range(FIRMS - 1):
        (folder / f"firm{n:02}.md").write_text(f"Firm{n:02} employs {100 + n} people. By Ana Reyes, 2019.")
    (folder / "last.pdf").write_bytes(b"%PDF-1.4 broken")
    return folder


def model(prompt):
    if "<source> D1" in prompt:  # A bibliography asks for the details of the first pages.
        return {"documents": [{"id": "D1", "title": "", "authors": ["Ana Reyes"], "year": "2019"}]}
    if TABLE in prompt:
        return _assemble(prompt)
    if "your part of a larger goal" in prompt:
        firm = re.search(r"^Goal: (\w+)", prompt, re.M)[1]
        if "\nEvidence:" not in prompt:
            return tasks(task("search_docs", query=firm))
        return answer(f"{firm} employs {100 + int(firm[4:])} people {cite(prompt, firm + ' employs')}.")
    said = f"Firm01 employs 101 people {cite(prompt, 'Firm01 employs')}."
    if is_writing(prompt):
        return report(prompt, said, said, "Two firms")
    if not re.search(r"^- T\d+ research", prompt, re.M):
        return tasks(*(task("research", question=f"Firm0{n} staff") for n in (0, 1)), files=["firms.pdf"])
    return answer("", title="Firms", sections=[{"heading": "Staff", "covers": "Firm01"}])


def check_bibliography(result):
    assert "Reyes, 2019" in result.answer
    (path,) = [path for path in result.files if path.name == "refs.bib"]
    assert "author = {Reyes, Ana}" in path.read_text()


def check_table(result):
    """`result` is a run, or a row of a batch."""
    (path,) = [path for path in result.files if path.name == "firms.xlsx"]
    table, sources, caveats = (list(sheet.values) for sheet in openpyxl.load_workbook(path))
    assert (len(table), table[1]) == (FIRMS + 1, ("firm00.md", 100, "firm00.md (staff)"))
    assert table[-1][:2] == ("last.pdf", "could not be read") and "last.pdf" in str(caveats)
    address = next(row[2] for row in sources if "Firm07 employs 107 people." in str(row[-1]))
    claim = next(claim for claim in result.claims if "firm07" in claim["text"])
    assert (claim["verdict"], claim["evidence"][0]["url"]) == ("supported", address)
    assert result.coverage[address] == 1
    assert any("last.pdf" in caveat["text"] for caveat in result.caveats)
    return address
