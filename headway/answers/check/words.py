"""What the check takes for a word, and the key under which it looks one up."""

import re

from headway.text.normalize import fold_word
from headway.text.patterns import LETTER, LETTER_OR_DIGIT, UNSPACED

WORD = re.compile(f"{LETTER}{LETTER_OR_DIGIT}*")
HAS_UNSPACED = re.compile(f"[{UNSPACED}]")  # such text has no words, and is matched as a substring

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
_ANY_FUNCTION_WORD = frozenset(" ".join(FUNCTION_WORDS.values()).split())


def word_key(word: str) -> str:
    """The word without case or accents. Two capitals are kept, so that "US" differs from "us"."""
    return word if len(word) == 2 and word.isupper() else fold_word(word)


def is_function_word(word: str) -> bool:
    return word.lower() in _ANY_FUNCTION_WORD


def is_caseless(text: str) -> bool:
    return text.lower() == text.upper()
