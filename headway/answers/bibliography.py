"""Removing the model's own list of sources. Only code may say what was read."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace

from headway.answers.blocks import Block
from headway.answers.inline import URL
from headway.answers.labels import translations
from headway.answers.marks import take_marks

_TITLES = (
    "source|references?|citations?|bibliography|works cited|footnotes|further reading|sources (?:used|cited)|"
    "quelle|literatur|fuente|referencias|références|referências|fonte|bibliografia|источник|литература|"
    "参考文献|参考资料|参考資料|参考来源|资料来源|数据来源|來源|参考|参照|情報源|참고 ?문헌|참고 ?자료|참고"
)
_ENTRY = re.compile(r"\\?[\[【]\^?E?\d+\\?[\]】]")
_DEFINITION = re.compile(r"\[\^\w+\]:")


def without_bibliography(blocks: Sequence[Block], known: Container[str]) -> list[Block]:
    """The marks of a closing "Source: [E1]" line stay, as they may be all that cites the table above it."""
    titles = "|".join([_TITLES, *(re.escape(labels.sources) for labels in translations().values())])
    title = re.compile(rf"[*_( ]*+(?:{titles})[*_ ]*+(?:[:：][*_ ]*+(?P<rest>.*))?", re.I)
    kept: list[Block] = []
    listing = False
    for block in blocks:
        if listing and (block.inside or block.kind == "table" or _is_entry(block)):
            continue
        listing = False
        if block.kind == "paragraph" or block.kind == "heading":
            lines = [line for line in block.text.split("\n") if not _DEFINITION.match(line)]
            for at, line in enumerate(lines):
                found = title.fullmatch(line) if kept or at else None
                if found and not found["rest"] and not block.inside:
                    lines, listing = lines[:at], True
                    break
                if found and block.kind == "paragraph" and _only_refers(found["rest"] or "", known):
                    marks = take_marks(line, known)[1]
                    lines[at] = "".join(f"[{each}]" for each in marks.ids + ("memory",) * marks.memory)
            block = replace(block, text="\n".join(lines).strip())
            if not block.text:
                continue
        kept.append(block)
    while kept and kept[-1].kind == "rule":
        kept.pop()
    return kept


def _is_entry(block: Block) -> bool:
    return block.kind == "paragraph" and bool(_ENTRY.match(block.text) or URL.search(block.text))


def _only_refers(rest: str, known: Container[str]) -> bool:
    """Whether what follows "Source:" is a reference, rather than a fact such as where a river rises."""
    text, marks = take_marks(rest, known)
    return bool(URL.search(text) or _ENTRY.search(text) or (marks and not any(map(str.isalnum, text))))
