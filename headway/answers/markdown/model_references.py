"""Removes the model's own list of sources, because only code may say what was read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

from headway.answers.labels import translations
from headway.answers.markdown.citation_markers import CitationMarkers, take_markers
from headway.answers.markdown.parser import Block
from headway.evidence import Evidence
from headway.text.urls import url_pattern

_TITLES = (
    "source|references?|citations?|bibliography|works cited|footnotes|further reading|sources (?:used|cited)|"
    "quelle|literatur|fuente|referencias|références|referências|fonte|bibliografia|источник|литература|"
    "参考文献|参考资料|参考資料|参考来源|资料来源|数据来源|來源|参考|参照|情報源|참고 ?문헌|참고 ?자료|참고"
)
_ENTRY = re.compile(r"\\?[\[【]\^?E?\d+\\?[\]】]")
_BARE_MARKER = re.compile(r"E\d+(?:[-–,; ]+E\d+)*|memory")
_DEFINITION = re.compile(r"\[\^\w+\]:")


def with_markers_bracketed(rows: Sequence[list[str]]) -> list[list[str]]:
    """Put brackets around a bare "E2" in a table's "Source" column, to make it a marker."""
    columns = {at for at, name in enumerate(rows[0]) if _title().fullmatch(name.strip())}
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
    kept: list[Block] = []
    listing = False
    for at, block in enumerate(blocks):
        if listing and (block.inside or block.kind == "table" or _is_entry(block)):
            continue
        listing = False
        if block.kind in ("paragraph", "heading"):
            lines = [line for line in block.text.split("\n") if not _DEFINITION.match(line)]
            following = "".join(each.text for each in blocks[at + 1 : at + 2])
            start = None if block.inside else _start_of_list(lines, following, evidence, first=not kept)
            listing = start is not None
            block = replace(
                block, text="\n".join(_markers_alone(line, evidence) for line in lines[:start]).strip()
            )
        if block.text or block.kind == "rule":
            kept.append(block)
    while kept and kept[-1].kind == "rule":
        kept.pop()
    return kept


@cache
def _title() -> re.Pattern[str]:
    titles = "|".join([_TITLES, *(re.escape(labels.sources) for labels in translations().values())])
    return re.compile(rf"[*_( ]*+(?:{titles})[*_ ]*+(?:[:：][*_ ]*+(?P<rest>.*))?", re.I)


def _start_of_list(lines: list[str], following: str, evidence: Evidence, *, first: bool) -> int | None:
    """The index of the line that heads a bibliography. A list that opens the answer is not one."""
    for at, (line, entry) in enumerate(pairwise([*lines, following])):
        title = _title().fullmatch(line)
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
    return bool(passages and text.strip()) and not (named or url_pattern().search(text) or _ENTRY.match(line))


def _is_entry(block: Block) -> bool:
    return block.kind == "paragraph" and bool(_ENTRY.match(block.text) or url_pattern().search(block.text))


def _markers_alone(line: str, evidence: Evidence) -> str:
    """Reduce a line of "Source:" and a reference to its markers.

    Any other line is returned unchanged, such as one that gives the source of a river.
    """
    title = _title().fullmatch(line)
    text, markers = take_markers(title["rest"] or "", evidence) if title else ("", CitationMarkers())
    if url_pattern().search(text) or _ENTRY.search(text) or (markers and not any(map(str.isalnum, text))):
        return "".join(f"[{each}]" for each in markers.ids + ("memory",) * markers.memory)
    return line
