import pytest

from headway.answers.draft import Draft
from tests.answers.samples import (
    FINALS,
    WON,
    answered,
    complaints,
    typed,
)


@pytest.mark.parametrize(
    ("draft", "wishes", "complaint"),
    [
        (WON, {"words": 1000}, "has 5 words, but 900 to 1,100"),
        ("巴西赢得了1994年的决赛[E1]。", {"words": 100, "language": "zh"}, "has 14 characters"),
        (WON, {"language": "Korean"}, "Korean"),
        (WON, {"columns": ["Year"]}, "there is none"),
        (typed(FINALS), {"columns": ["year", "Host"]}, "names: Host."),
        (WON, {"files": ["cup.csv"]}, "cup.csv was asked for"),
        (f"{WON} I saved it as cup.csv.", {}, "mentions cup.csv"),
        (f"{WON} [insert the rest here]", {}, "placeholder"),
        (Draft(WON, files={"a.csv": "Year,Crowd\n1994,94,194"}), {}, "longer than its header"),
        (Draft(WON, files={"a.txt": "TODO"}), {}, "placeholder"),
        ('{"answer": "Brazil won in 1994 [E1]"}', {}, "raw JSON"),
        ("Zidane scored twice in the 1998 final ... [E4]", {}, "snippets"),
    ],
)
def test_a_wrong_deliverable_is_not_complete(draft, wishes, complaint):
    answer = answered(draft, **wishes)
    assert answer.status == "partial" and complaint in complaints(answer)


def test_length_is_that_of_the_main_deliverable_without_citations():
    answer = answered(
        Draft("Saved as essay.md.", files={"essay.md": f"{WON} " * 20}), words=100, files=["essay.md"]
    )
    assert answer.status == "complete"
