"""Detects text whose font maps its glyphs to the wrong characters."""

import re
import string

_FEWEST_CHARACTERS = 40
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_REPEATED = re.compile(r"(.)\1{2,}")  # such as a row of dots
_LOWER_CASE = string.ascii_lowercase.encode()


def is_gibberish(text: str) -> bool:
    """Whether the text is mostly unmapped glyphs, or is words with each letter's code shifted.

    The shift comes from a font whose glyph numbers are taken for character codes: "The" becomes "7KH".
    """
    text = _REPEATED.sub("", text.replace(" ", ""))
    if len(text) < _FEWEST_CHARACTERS:
        return False
    if len(_UNMAPPED.findall(text)) > 0.3 * len(text):
        return True
    codes = text[:400].encode("ascii", "ignore")
    if len(set(codes)) < 15 or len(codes) < 0.8 * len(text[:400]) or _share(codes.lower(), b"aeiou") > 0.25:
        return False
    if _share(codes, string.digits.encode()) > 0.3 or max(map(codes.count, set(codes))) > 0.25 * len(codes):
        return False
    shifted = (bytes((code + shift) % 256 for code in codes) for shift in range(20, 96))
    return any(_share(each, _LOWER_CASE) > 0.8 and _share(each, b"aeiou") > 0.3 for each in shifted)


def _share(codes: bytes, wanted: bytes) -> float:
    return 1 - len(codes.translate(None, wanted)) / len(codes)
