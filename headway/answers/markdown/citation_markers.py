"""Takes the model's citations out of a text, and makes the tags that stand in their place.

A marker is what the model writes, such as [E1] or [memory], in any of many spellings. A tag is what code
inserts after checking a claim. Rendering replaces each tag with a numbered citation or a warning. The model's
own bibliography is removed too, because only code may say what was read.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from headway.answers.labels import translations
from headway.answers.markdown.inline import mask
from headway.answers.markdown.parser import Block
from headway.evidence import Evidence, Span
from headway.text.sentences import split_sentences
from headway.text.urls import url_pattern

_ID = r"\^?E ?\d{1,6}(?: ?[-–~] ?E?\d{1,6})?(?:†[^\]】\n]{0,40}|,? ?(?:pp?\.|page) ?\d+(?:[-–]\d+)?)?"
_ITEM = rf"(?:{_ID}|(?:from )?(?:model )?memory|hypothetical)"
_ITEMS = rf" ?(?:(?:sources?|see|evidence):? )?{_ITEM}(?:(?:[,;，、&/ ]|and){{1,6}}{_ITEM})*+ ?"
_MARKER = re.compile(
    rf"(?<![ \t])[ \t]*+(?P<tick>`?)(?:\\?[\[【［〔]{{1,2}}(?P<square>{_ITEMS})\\?[\]】］〕]{{1,2}}"
    rf"(?:\((?:https?:|#)(?:[^\s()]|\([^\s()]*+\))*+\))?|[(（](?P<round>{_ITEMS})[)）])(?P=tick)"
    r"(?:[,;，、](?= ?[\[【]E\d))?|(?P<code>`[^`\n]++`)",
    re.I,
)
_NUMBERED_LINK = re.compile(r"\[{1,2}\^?\d{1,3}\]{1,2}\((?:[^\s()]|\([^\s()]*+\))*+\)")
_EMPTIED = re.compile(r" ?[(（](?:see|see also|cf\.|sources?|evidence|出典|来源|출처)[:：]? ?[)）]", re.I)
_RANGE = re.compile(r"E ?(\d+)(?: ?[-–~] ?E?(\d+))?", re.I)
_LONGEST_RANGE = 50


# A tag lies between two Unicode noncharacters. Sanitising removes those from all outside text, so that
# neither a page nor the model can forge a tag.
TAG = re.compile("( ?)\ufdd0([^\ufdd1]*)\ufdd1")

_BIBLIOGRAPHY_TITLES = (
    "source|references?|citations?|bibliography|works cited|footnotes|further reading|sources (?:used|cited)|"
    "quelle|literatur|fuente|referencias|références|referências|fonte|bibliografia|источник|литература|"
    "参考文献|参考资料|参考資料|参考来源|资料来源|数据来源|來源|参考|参照|情報源|참고 ?문헌|참고 ?자료|참고"
)
_BIBLIOGRAPHY_ENTRY = re.compile(r"\\?[\[【]\^?E?\d+\\?[\]】]")
_BARE_MARKER = re.compile(r"E\d+(?:[-–,; ]+E\d+)*|memory")
_FOOTNOTE_DEFINITION = re.compile(r"\[\^\w+\]:")


@dataclass(frozen=True)
class CitationMarkers:
    """What the markers in a text say: the evidence ids cited, or why it has no source."""

    ids: tuple[str, ...] = ()
    memory: bool = False
    hypothetical: bool = False  # its figures are supposed, for the sake of an example

    def __bool__(self) -> bool:
        return bool(self.ids or self.memory or self.hypothetical)

    def __or__(self, other: "CitationMarkers") -> "CitationMarkers":
        ids = tuple(dict.fromkeys(self.ids + other.ids))
        return CitationMarkers(ids, self.memory or other.memory, self.hypothetical or other.hypothetical)


def take_markers(text: str, known: Container[str]) -> tuple[str, CitationMarkers]:
    """Remove the model's markers from a text. Return the rest of the text, and what they said."""
    found = CitationMarkers()

    def take(match: re.Match[str]) -> str:
        nonlocal found
        items = match["square"] or match["round"] or ""
        ids = tuple(_ids(items))
        if not match["square"] and not (ids and all(each in known for each in ids)):
            return match[0]  # code, or ordinary words such as "(E330)"
        found |= CitationMarkers(ids, "memory" in items.lower(), "hypothetical" in items.lower())
        around = text[max(match.start() - 1, 0) : match.start()] + text[match.end() : match.end() + 1]
        return " " if re.fullmatch("[A-Za-z0-9]{2}", around) else ""

    rest = _MARKER.sub(take, text)
    return _EMPTIED.sub("", rest) if found else rest, found


def rewrite_markers(text: str, known: Container[str]) -> tuple[str, tuple[str, ...]]:
    """Spell every marker as [E1, E2], without the ids that are not known. Also return the ids that remain."""
    cited: dict[str, None] = {}

    def rewrite(match: re.Match[str]) -> str:
        markers = take_markers(match[0], known)[1]
        ids = [id for id in markers.ids if id in known]
        cited.update(dict.fromkeys(ids))
        items = ", ".join([*ids, *["memory"] * markers.memory])
        return (f" [{items}]" if items else "") if markers else match[0]

    return _MARKER.sub(rewrite, text), tuple(cited)


def _ids(items: str) -> Iterator[str]:
    for first, last in _RANGE.findall(re.sub(r"page ?\d+", "", items, flags=re.I)):
        start, end = sorted((int(first), int(last or first)))
        numbers = range(start, end + 1) if end - start <= _LONGEST_RANGE else (start, end)
        yield from (f"E{number}" for number in numbers)


def sentences(markdown: str) -> list[str]:
    """Split Markdown into sentences that join up to the same text.

    A marker after a full stop stays with the sentence before it.
    """
    masked = _MARKER.sub(lambda match: match["code"] or "\0" * len(match[0]), markdown)
    masked = _NUMBERED_LINK.sub(lambda match: "\0" * len(match[0]), masked)
    return split_sentences(markdown, mask(masked))


def make_tag(content: str) -> str:
    """A tag that holds a verdict's name, or spans joined by commas. It is empty if the content is."""
    return f"\ufdd0{content}\ufdd1" if content else ""


def replace_tags(text: str, cite: Callable[[list[Span]], str], mark: Callable[[str], str]) -> str:
    """Replace each tag with `cite(spans)` or `mark(verdict)`. An empty result takes its space with it."""

    def one(match: re.Match[str]) -> str:
        space, content = match.groups()
        shown = mark(content) if content.islower() else cite([*map(Span.parse, content.split(","))])
        return shown and space + shown

    return TAG.sub(one, text.replace("\ufdd1(", "\ufdd1 ("))  # "](" would make a link


def cited_in(text: str) -> list[list[Span]]:
    """The spans of each tag that is a citation, in order."""
    return [[*map(Span.parse, tag.split(","))] for _, tag in TAG.findall(text) if not tag.islower()]


def with_markers_bracketed(rows: Sequence[list[str]]) -> list[list[str]]:
    """Put brackets around a bare "E2" in a table's "Source" column, to make it a marker."""
    columns = {at for at, name in enumerate(rows[0]) if _bibliography_title().fullmatch(name.strip())}
    return [
        [
            f"[{cell.strip()}]" if at in columns and _BARE_MARKER.fullmatch(cell.strip()) else cell
            for at, cell in enumerate(row)
        ]
        for row in rows
    ]


def without_bibliography(blocks: Sequence[Block], evidence: Evidence) -> list[Block]:
    """Remove the model's bibliography and footnote definitions.

    The markers of a closing "Source: [E1]" line are kept, since they may be the only citation for the table
    above it.
    """
    kept = [block for block in _outside_bibliography(blocks, evidence) if block.text or block.kind == "rule"]
    while kept and kept[-1].kind == "rule":
        kept.pop()
    return kept


def in_bibliography(blocks: Sequence[Block], evidence: Evidence) -> list[bool]:
    """Tell for each block whether any of it looks like part of a list of sources."""
    return [
        rest.text != block.text.strip() or block.text.startswith("\\[")
        for block, rest in zip(blocks, _outside_bibliography(blocks, evidence), strict=True)
    ]


def _outside_bibliography(blocks: Sequence[Block], evidence: Evidence) -> Iterator[Block]:
    """Yield each block with only the text that is not part of a list of sources."""
    listing, is_first = False, True
    for at, block in enumerate(blocks):
        if listing and (block.inside or block.kind == "table" or _is_bibliography_entry(block)):
            yield Block("paragraph")
            continue
        listing = False
        if block.kind in ("paragraph", "heading"):
            lines = [line for line in block.text.split("\n") if not _FOOTNOTE_DEFINITION.match(line)]
            following = "".join(each.text for each in blocks[at + 1 : at + 2])
            start = (
                None if block.inside else _start_of_bibliography(lines, following, evidence, first=is_first)
            )
            listing = start is not None
            block = replace(
                block, text="\n".join(_markers_alone(line, evidence) for line in lines[:start]).strip()
            )
        is_first = is_first and not (block.text or block.kind == "rule")
        yield block


@cache
def _bibliography_title() -> re.Pattern[str]:
    titles = "|".join(
        [_BIBLIOGRAPHY_TITLES, *(re.escape(labels.sources) for labels in translations().values())]
    )
    return re.compile(rf"[*_( ]*+(?:{titles})[*_ ]*+(?:[:：][*_ ]*+(?P<rest>.*))?", re.I)


def _start_of_bibliography(
    lines: list[str], following: str, evidence: Evidence, *, first: bool
) -> int | None:
    """The index of the line that heads a bibliography. A list that opens the answer is not one."""
    for at, (line, entry) in enumerate(pairwise([*lines, following])):
        title = _bibliography_title().fullmatch(line)
        if title and not title["rest"] and (at or not first) and not _is_claim(entry, evidence):
            return at
    return None


def _is_claim(line: str, evidence: Evidence) -> bool:
    """Whether a line under a "Sources" heading is a claim, as in a section on the sources of iron.

    A claim cites a page, whereas an entry of a bibliography names it.
    """
    text, markers = take_markers(line, evidence)
    passages = [evidence[each] for each in markers.ids if each in evidence]
    named = any(each.title and each.title.casefold() in text.casefold() for each in passages)
    return bool(passages and text.strip()) and not (
        named or url_pattern().search(text) or _BIBLIOGRAPHY_ENTRY.match(line)
    )


def _is_bibliography_entry(block: Block) -> bool:
    return block.kind == "paragraph" and bool(
        _BIBLIOGRAPHY_ENTRY.match(block.text) or url_pattern().search(block.text)
    )


def _markers_alone(line: str, evidence: Evidence) -> str:
    """Reduce a line of "Source:" and a reference to its markers.

    Any other line is returned unchanged, such as one that gives the source of a river.
    """
    title = _bibliography_title().fullmatch(line)
    text, markers = take_markers(title["rest"] or "", evidence) if title else ("", CitationMarkers())
    if (
        url_pattern().search(text)
        or _BIBLIOGRAPHY_ENTRY.search(text)
        or (markers and not any(map(str.isalnum, text)))
    ):
        return "".join(f"[{each}]" for each in markers.ids + ("memory",) * markers.memory)
    return line
