"""Which language a text is in. The script decides where it can, then common words, then py3langid."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

from headway.text.sanitize import plain

UNSPACED = frozenset({"zh", "ja", "th", "lo", "km", "my"})

_SAMPLE = 20_000
_WORDS_FOR_STATISTICS = 8
_SURE = 0.6
_LETTERS_PER_WORD = {"CJK": 1.5, "HIRAGANA": 2, "KATAKANA": 4, "HANGUL": 2.5}
_NOT_PROSE = re.compile(
    r'https?://\S+|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|(?<![\w-])[\w-]++\.[a-z]{2,4}\b'
)
_PARTICLES = re.compile(
    r"(?<=[a-z]) (?:(?:a|d[aeiou]|de[lnr]|in|l[ae]|of|the|v[ao]n) ){1,2}(?=[A-Z])"
)  # in names
_OLD_CODES = {"iw": "he", "jw": "jv", "in": "id", "nb": "no", "nn": "no", "jp": "ja", "kr": "ko", "cn": "zh"}
_ALIKE = [{"id", "ms"}, {"no", "da"}, {"hr", "bs", "sr"}, {"es", "gl"}, {"pt", "gl"}, {"cs", "sk"}]


def language_of(text: str) -> str:
    """The text's ISO 639-1 code, or "en" if unsure."""
    return _detect(text) or "en"


def language_code(name_or_tag: str) -> str:
    """The code for a name or tag such as Korean, 한국어 or ko-KR; empty if the name is unknown."""
    asked = name_or_tag.strip().casefold()
    names = _names()
    for word in (asked, *re.findall(r"[^\s(),_-]+", asked)):
        if word in names:
            return names[word]
    tag = re.fullmatch(r"([a-z]{2,3})(?:[-_][\w.-]+)?", asked)
    return _OLD_CODES.get(tag[1], tag[1]) if tag else ""


def other_language(text: str, wanted: str) -> str:
    """The language that the text is plainly in instead of the wanted one, or ""."""
    text = _PARTICLES.sub(" ", text[:_SAMPLE])
    found = _detect(text)
    if not found or found == wanted or {found, wanted} in _ALIKE or wanted not in _names().values():
        return ""
    scripts = _scripts(_prose(text))
    own = next((script for script, codes in _data()["scripts"].items() if wanted in codes), "LATIN")
    if (wanted, found) == ("ja", "zh"):  # a short Japanese phrase may have no kana
        return found if scripts["CJK"] > 15 else ""
    if found in _data()["scripts"].get(own, []):
        return found if sum(scripts.values()) >= 5 else ""
    if own == max(scripts, key=scripts.__getitem__) == "LATIN":
        words = _ordinary_words(_prose(text))
        votes = _votes(words)
        return found if len(words) >= 4 and votes[wanted] < max(votes[found] / 2, len(words) / 10) else ""
    latin_names = own == "LATIN" and len(re.findall("[A-Z][a-z]", text)) * 3 >= sum(scripts.values())
    return (
        "" if latin_names or scripts[own] * (8 if own == "LATIN" else 4) >= sum(scripts.values()) else found
    )


def _detect(text: str) -> str:
    prose = _prose(text)
    scripts = _scripts(prose)
    script = max(scripts, key=lambda name: scripts[name] * (1 if name == "LATIN" else 2), default="")
    if script == "LATIN" or not script:
        return _latin(prose)
    if script in ("CJK", "HIRAGANA", "KATAKANA"):
        kana = scripts["HIRAGANA"] + scripts["KATAKANA"]
        return "ja" if kana * 10 > scripts["CJK"] else "zh"
    candidates: list[str] = _data()["scripts"].get(script, [])
    if len(candidates) == 1:
        return candidates[0]
    found = _classify("".join(char for char in prose if not char.isascii() or char == " "))
    return found if found in candidates or not candidates else candidates[0]


def _latin(prose: str) -> str:
    if "¿" in prose:
        return "es"
    words = _ordinary_words(prose)
    votes = _votes(words)
    (best, most), (_, next_most) = votes.most_common(2)
    if best == "en" and most > 1.5 * next_most and most * 6 >= len(words):
        return "en"
    if len(words) >= _WORDS_FOR_STATISTICS:
        return _classify(" ".join(words))
    if most > next_most:
        return best
    if votes["en"] == most and "".join(words).isascii():
        return ""
    found = _classify(prose)
    return found if not most or votes[found] == most else ""


def _ordinary_words(prose: str) -> list[str]:
    """A capital inside a sentence starts a name, which says nothing of the language around it."""
    return [
        word.lower() for word in re.findall(r"(?:^|(?<=[.?!] |.\n))[^\W\d_]+|\b(?![A-ZÀ-Þ])[^\W\d_]+", prose)
    ]


def _votes(words: list[str]) -> Counter[str]:
    common = {code: set(listed.split()) for code, listed in _data()["words"].items()}
    return Counter({code: sum(word in known for word in words) for code, known in common.items()})


def _prose(text: str) -> str:
    sample = plain(text[:_SAMPLE]).strip()
    prose = _NOT_PROSE.sub(" ", sample)
    return prose if any(map(str.isalpha, prose)) else sample


def _scripts(prose: str) -> dict[str, float]:
    """Roughly how many words each script has, leaving out Latin words that look like names."""
    letters = Counter(unicodedata.name(char, "?").split()[0] for char in prose if char.isalpha())
    words: dict[str, float] = defaultdict(float)
    for script, number in letters.items():
        words[script] = number / _LETTERS_PER_WORD.get(script, 5)
    words["LATIN"] = len(re.findall(r"(?<![A-Za-zÀ-ỿ])[a-zà-ÿ][a-zà-ỿ]+", prose))
    return words


def _classify(text: str) -> str:
    code, probability = _classifier().classify(text)
    return _OLD_CODES.get(code, str(code)) if probability >= _SURE and len(code) == 2 else ""


@cache
def _classifier() -> Any:
    """Takes most of a second to load, so English and the scripts of one language never reach it."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _names() -> dict[str, str]:
    return {name: code for code, names in _data()["names"].items() for name in names.split(", ")}


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("language.toml").read_text(encoding="utf-8"))
