import subprocess
import sys

import pytest

from headway.reading.terms import terms
from headway.text.normalize import alphanumeric, fold_word, normalize


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("１２，３４５", "12,345"),
        ("١٢٫٥٪", "12.5%"),
        ("៤២", "42"),
        ("4–2", "4-2"),
        ("in 2002—a record", "in 2002 -- a record"),
        ("the U.S. team’s[3]", "the US team's"),
    ],
)
def test_digits_and_punctuation_get_one_form(text: str, normal: str) -> None:
    assert normalize(text) == normal


@pytest.mark.parametrize(("accented", "bare"), [("Łódź", "Lodz"), ("Bodø", "Bodo"), ("Straße", "STRASSE")])
def test_search_ignores_the_same_accents_as_the_check(accented: str, bare: str) -> None:
    assert fold_word(accented) == bare.lower()
    assert terms(accented) == terms(bare)


def test_a_phrase_is_compared_by_its_letters_and_digits() -> None:
    assert alphanumeric("Net_sales (ＵＳ$), 2024") == "netsalesus2024"


def test_importing_the_guard_loads_no_language_data() -> None:
    code = "import sys, headway.guard, headway.text.sanitize; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"idna", "numpy", "unicode_rbnf", "headway.text.language"} & set(loaded.split())
