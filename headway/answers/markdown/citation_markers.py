"""Reads the model's citation markers, and makes the tags that take their place.

A marker is what the model writes, such as [E1] or [memory], in any of many spellings. A tag is what code
inserts after checking a claim. Rendering replaces each tag with a numbered citation or a warning.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass

from headway.answers.markdown.inline import mask
from headway.text.sentences import split_sentences

_ID = r"\^?E ?\d{1,6}(?: ?[-–~] ?E?\d{1,6})?(?:†[^\]】\n]{0,40}|,? ?(?:pp?\.|page) ?\d+(?:[-–]\d+)?)?"
_ITEM = rf"(?:{_ID}|(?:from )?(?:model )?memory)"
_ITEMS = rf" ?(?:(?:sources?|see|evidence):? )?{_ITEM}(?:(?:[,;，、&/ ]|and){{1,6}}{_ITEM})*+ ?"
_MARKER = re.compile(
    rf"(?<![ \t])[ \t]*+(?P<tick>`?)(?:\\?[\[【［〔]{{1,2}}(?P<square>{_ITEMS})\\?[\]】］〕]{{1,2}}"
    rf"(?:\((?:https?:|#)(?:[^\s()]|\([^\s()]*+\))*+\))?|[(（](?P<round>{_ITEMS})[)）])(?P=tick)"
    r"(?:[,;，、](?= ?[\[【]E\d))?|(?P<code>`[^`\n]++`)",
    re.I,
)
_EMPTIED = re.compile(r" ?[(（](?:see|see also|cf\.|sources?|evidence|出典|来源|출처)[:：]? ?[)）]", re.I)
_RANGE = re.compile(r"E ?(\d+)(?: ?[-–~] ?E?(\d+))?", re.I)
_LONGEST_RANGE = 50


# A tag lies between two Unicode noncharacters. Sanitising removes those from all outside text, so that
# neither a page nor the model can forge a tag.
_TAG = re.compile("\ufdd0([^\ufdd1]*)\ufdd1")


@dataclass(frozen=True)
class CitationMarkers:
    """What the markers in a text say: the evidence ids cited, and whether it is from memory."""

    ids: tuple[str, ...] = ()
    memory: bool = False

    def __bool__(self) -> bool:
        return bool(self.ids or self.memory)

    def __or__(self, other: "CitationMarkers") -> "CitationMarkers":
        return CitationMarkers(tuple(dict.fromkeys(self.ids + other.ids)), self.memory or other.memory)


def take_markers(text: str, known: Container[str]) -> tuple[str, CitationMarkers]:
    """Remove the model's markers from a text. Return the rest of the text, and what they said."""
    found = CitationMarkers()

    def take(match: re.Match[str]) -> str:
        nonlocal found
        items = match["square"] or match["round"] or ""
        ids = tuple(_ids(items))
        if not match["square"] and not (ids and all(each in known for each in ids)):
            return match[0]  # code, or ordinary words such as "(E330)"
        found |= CitationMarkers(ids, "memory" in items.lower())
        around = text[max(match.start() - 1, 0) : match.start()] + text[match.end() : match.end() + 1]
        return " " if re.fullmatch("[A-Za-z0-9]{2}", around) else ""

    rest = _MARKER.sub(take, text)
    return _EMPTIED.sub("", rest) if found else rest, found


def _ids(items: str) -> Iterator[str]:
    for first, last in _RANGE.findall(re.sub(r"page ?\d+", "", items, flags=re.I)):
        start, end = sorted((int(first), int(last or first)))
        numbers = range(start, end + 1) if end - start <= _LONGEST_RANGE else (start, end)
        yield from (f"E{number}" for number in numbers)


def sentences(markdown: str) -> list[str]:
    """Split Markdown into sentences that join up to the same text.

    A marker after a full stop stays with the sentence before it.
    """
    masked = mask(_MARKER.sub(lambda match: match["code"] or "\0" * len(match[0]), markdown))
    return split_sentences(markdown, masked)


def make_tag(flag: str, evidence: Sequence[str]) -> str:
    """A tag that holds the flag or, without one, the evidence ids. It is empty if there is neither."""
    inside = flag or ",".join(evidence)
    return f"\ufdd0{inside}\ufdd1" if inside else ""


def replace_tags(text: str, cite: Callable[[list[str]], str], flag: Callable[[str], str]) -> str:
    """Replace each tag with `cite(evidence_ids)` or `flag(name)`."""

    def one(match: re.Match[str]) -> str:
        return flag(match[1]) if match[1] in ("memory", "unsupported") else cite(match[1].split(","))

    return _TAG.sub(one, text.replace("\ufdd1(", "\ufdd1 ("))  # "](" would make a link
