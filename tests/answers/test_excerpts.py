from headway.answers.excerpts import excerpts, export_excerpts
from headway.evidence import Passage
from tests.answers.samples import (
    COLUMNS,
    EVIDENCE,
    FINALS,
    read_csv,
)


def test_excerpts_are_verbatim_cited_and_in_order():
    odd = Passage("# not *a* heading [1]\n<b>x</b> \x1b[2J", "Odd", "https://odd.example/")
    answer = excerpts({"E3": EVIDENCE["E3"], "E2": EVIDENCE["E2"], "E9": odd}, notes=["Add a model."])
    assert answer.status == "excerpts"
    assert "> Sales should reach 4,200 units in May. [[1, p. 7]]" in answer.text
    assert "> \\# not \\*a\\* heading \\[1]\n> \\<b>x\\</b> [[3]]" in answer.text
    assert read_csv(export_excerpts(answer)["table.csv"]) == [COLUMNS, *FINALS]


def test_no_excerpts_is_a_failure():
    answer = excerpts({}, notes=["Wikipedia was down."])
    assert answer.status == "failed" and "Wikipedia was down." in answer.text
