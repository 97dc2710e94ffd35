"""One spelling for text that is to be compared, and a guess at its language."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Han, and Hangul, whose particles stick to the word: these are matched as substrings."""

LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963])"
WORD = re.compile(rf"{LETTER}(?:{LETTER}|\d)*")
HAS_UNSPACED = re.compile(f"[{UNSPACED}]")

_SAME = {
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("’‘ʼ", "'"),
    **dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", " "),
    **dict.fromkeys("\u200b\u200e\u200f\u00ad\ufeff", ""),
    **{"〜": "~", "٫": ".", "٬": ",", "٪": "%", "½": ".5", "¼": ".25", "¾": ".75"},
}
_PUNCTUATION = str.maketrans(_SAME)
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_FOOTNOTE = re.compile(r"\[(?:\d{1,3}|[a-z]|(?:note|n) \d{1,2})\]")
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,5}")
_ACCENT = re.compile("[\u0300-\u036f\u064b-\u065f\u093c]")
_BARE_LETTERS = str.maketrans("øłđðıħ", "olddih")

FUNCTION_WORDS = {
    "en": "the of and to in is was were are for with by that at on from it as has had which its an a"
    " what how did does they this",
    "de": "der die das und ist von mit den im wurde ein eine für auf dem sich nicht hat zu am bei des in",
    "es": "el la los las de del y en que por con una un se fue es para al su a tras según",
    "fr": "le la les de des du et en est une un dans par pour au sur qui été à a",
    "it": "il la di che è e del della nel per con una un ha dei gli le nella in a",
    "pt": "o os a as de do da dos das e em no na que foi com uma um por para",
    "nl": "de het een van en is op met voor werd dat zijn door naar in",
}
_MARKERS = {name: frozenset(words.split()) for name, words in FUNCTION_WORDS.items()}
_ALL_MARKERS = frozenset().union(*_MARKERS.values())
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u30fa]"),
    "ko": re.compile("[\uac00-\ud7af]"),
    "zh": re.compile("[\u3400-\u9fff]"),
    "th": re.compile("[\u0e00-\u0e7f]"),
    "ru": re.compile("[\u0400-\u04ff]"),
    "ar": re.compile("[\u0600-\u06ff]"),
    "hi": re.compile("[\u0900-\u097f]"),
}
_SAMPLE = 400


def plain(text: str) -> str:
    """The text with ASCII digits, one kind of dash and apostrophe, and no footnote marks."""
    if not text.isascii():
        # An em dash parts two clauses, so the figures on its sides are no score or range.
        text = re.sub(r"[—―](?:(?<!\d.)|(?!\d))", " -- ", text)
        text = unicodedata.normalize("NFKC", text.translate(_PUNCTUATION))
        text = _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return _DOTTED.sub(lambda letters: letters[0].replace(".", ""), _FOOTNOTE.sub("", text))


@lru_cache(maxsize=65536)
def fold(word: str) -> str:
    """A word without case or accents. "US" stays apart from "us"."""
    if len(word) == 2 and word.isupper():
        return word
    if word.isascii():
        return word.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_BARE_LETTERS)


def squeeze(text: str) -> str:
    """Only the letters and digits, for finding a phrase whatever its spacing and punctuation."""
    return re.sub(r"[\W_]+", "", text.casefold())


def language(text: str) -> str:
    """The main language of the text's script, or for Latin letters the one whose function words it uses.

    "" where nothing tells.
    """
    sample = text[:_SAMPLE]
    words = Counter(re.findall(r"\w+", sample.lower()))
    scores = {name: sum(words[word] for word in markers & words.keys()) for name, markers in _MARKERS.items()}
    latin = max(scores, key=scores.__getitem__)
    if not sample.isascii():
        for name, script in _SCRIPTS.items():
            if len(script.findall(sample)) > 8 * scores[latin]:
                return name
    return latin if scores[latin] else "es" if re.search("[¿¡ñ]", sample) else ""


def is_function_word(word: str) -> bool:
    return word.lower() in _ALL_MARKERS


def is_caseless(text: str) -> bool:
    return text.lower() == text.upper()
