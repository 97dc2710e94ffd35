"""Checks Markdown block by block, and replaces the model's citation markers with the tags of verdicts."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from headway.answers.claim_checker import ClaimChecker
from headway.answers.claims import Claim, ClaimKind, ClaimVerdict
from headway.answers.deliverables import CheckedTable, Part
from headway.answers.markdown.citation_markers import (
    CitationMarkers,
    in_bibliography,
    make_tag,
    sentences,
    take_markers,
    with_markers_bracketed,
    without_bibliography,
)
from headway.answers.markdown.parser import Block, parse

_CLOSING = re.compile(r"(?<![.!?:;…])(?:[.:]|[。：]|[!?！？])$")


def check_prose(markdown: str, checker: ClaimChecker) -> list[Part]:
    blocks = parse(markdown)
    if len(blocks) == 1 and blocks[0].tag in ("markdown", "md"):
        blocks = parse(blocks[0].text)
    if checker.fact_checker and checker.is_models:
        blocks = without_bibliography(blocks, checker.evidence)
    blocks = _with_stray_markers_attached(blocks, checker)
    # Nothing is removed from a user's text. Its list of sources is spared only the vetoes.
    listed = [False] * len(blocks) if checker.is_models else in_bibliography(blocks, checker.evidence)
    parts: list[Part] = []
    heading = lead = CitationMarkers()
    for at, block in enumerate(blocks):
        if block.kind == "heading":
            heading = lead = CitationMarkers(memory=_markers(block, 0, checker).memory)
            parts += _heading(block, checker)
        elif block.kind == "paragraph":
            kind: ClaimKind = "source list" if listed[at] else "sentence"
            parts += _paragraph(block, checker, lead if block.inside else heading, kind)
            if not block.inside:
                lead = CitationMarkers(memory=heading.memory or _markers(block, -1, checker).memory)
        elif block.kind == "rule":
            parts.append(block)
        else:
            before = _markers(blocks[at - 1], -1, checker) if at else CitationMarkers()
            after = _markers(blocks[at + 1], 0, checker) if blocks[at + 1 : at + 2] else CitationMarkers()
            around = before | after or heading
            parts += (
                _table(block, checker, around) if block.kind == "table" else _code(block, checker, around)
            )
    return parts


def check_rows(
    cells: Sequence[Sequence[Claim]], checker: ClaimChecker, around: CitationMarkers, raws: Sequence[str]
) -> CheckedTable:
    """Check a table that the model typed, header first. A column of nothing but markers is left out."""
    header, *rows = cells
    names = [cell.text.strip() for cell in header]
    around = reduce(or_, (cell.markers for cell in header), CitationMarkers()) or around
    kept = [
        at
        for at in range(len(names))
        if any(row[at].text.strip() for row in rows) or not any(row[at].raw for row in rows)
    ] or [0]
    columns, texts = [names[at] for at in kept], [[row[at].text.strip() for at in kept] for row in rows]
    if duplicate := checker.find_duplicate(CheckedTable(columns, texts, [])):
        return duplicate
    title = Claim(
        raws[0],
        "",
        " | ".join(names),
        CitationMarkers(),
        tuple(url for cell in header for url in cell.unread),
    )
    caption = checker.sentence(title, CitationMarkers(), "heading")
    table = CheckedTable(columns, [], [], caption=caption if caption.needs_repair else ClaimVerdict())
    numbered = all(row[0].text.strip(" .") == str(n) for n, row in enumerate(rows, 1))
    skip = int(numbered and len(names) > 1 and len(rows) > 2 and not any(map(str.isdigit, names[0])))
    for row, text, raw in zip(rows, texts, raws[1:], strict=True):
        checked = [replace(row[0], text=""), *row[1:]] if skip else row
        verdict = checker.row(checked, names, around, raw)
        if not verdict.withheld:
            table.rows.append(text)
            table.verdicts.append(verdict)
            table.typed_ids.append([row[at].markers.ids for at in kept])
    return checker.add_table(table)


def check_csv(text: str, checker: ClaimChecker, around: CitationMarkers, delimiter: str) -> CheckedTable:
    # "[E1, E2]" in an unquoted cell must not be split in two.
    text = re.sub(r"(?<=\d), ?(?=E\d+(?:, ?E\d+){0,50}\])", " ", text)
    rows = [
        row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if any(map(str.strip, row))
    ] or [[""]]
    width = max(map(len, rows))
    cells = [
        [checker.read_literal(cell) for cell in row + [""] * (width - len(row))]
        for row in with_markers_bracketed(rows)
    ]
    return check_rows(cells, checker, around, [delimiter.join(row) for row in rows])


def check_lines(text: str, checker: ClaimChecker, around: CitationMarkers) -> list[tuple[str, ClaimVerdict]]:
    """Check code or bare values line by line, without changing their form."""
    if not checker.fact_checker:
        return [(line, ClaimVerdict()) for line in text.split("\n")]
    lines = []
    for line in text.split("\n"):
        claim = checker.read_literal(line)
        verdict = checker.sentence(claim, around) if any(map(str.isalnum, claim.text)) else ClaimVerdict()
        if not verdict.withheld:
            lines.append((claim.text, verdict))
    return lines


def _markers(block: Block, line: int, checker: ClaimChecker) -> CitationMarkers:
    if block.kind not in ("paragraph", "heading"):
        return CitationMarkers()
    return take_markers(block.text.split("\n")[line], checker.evidence)[1]


def _with_stray_markers_attached(blocks: Sequence[Block], checker: ClaimChecker) -> list[Block]:
    """Move a line of nothing but markers to the end of the line before, if that has none."""
    result: list[Block] = []
    for block in blocks:
        if block.kind != "paragraph":
            result.append(block)
            continue
        lines: list[str] = []
        for line in block.text.split("\n"):
            stray = not take_markers(line, checker.evidence)[0].strip()
            if stray and lines and not take_markers(lines[-1], checker.evidence)[1]:
                lines[-1] += f" {line}"
            elif (
                stray
                and not lines
                and result
                and result[-1].kind == "paragraph"
                and not _markers(result[-1], -1, checker)
            ):
                result[-1] = replace(result[-1], text=f"{result[-1].text} {line}")
            else:
                lines.append(line)
        result.append(replace(block, text="\n".join(lines)))
    return result


def _heading(block: Block, checker: ClaimChecker) -> list[Part]:
    claim = checker.read(block.text)
    verdict = checker.sentence(claim, CitationMarkers(), "heading")
    if verdict.withheld or not claim.markdown:
        return []
    return [replace(block, text=f"{claim.markdown} {verdict.tag}".strip())]


def _paragraph(block: Block, checker: ClaimChecker, around: CitationMarkers, kind: ClaimKind) -> list[Part]:
    pieces = [block.text] if kind == "source list" else sentences(block.text)
    claims = [checker.read(piece) for piece in pieces]
    following = []
    for claim in reversed(claims):
        around = CitationMarkers(memory=claim.markers.memory) if claim.markers else around
        following.append(around)
    text = ""
    for piece, claim, nearby in zip(pieces, claims, reversed(following), strict=True):
        worded = any(map(str.isalnum, claim.text)) or claim.unread
        verdict = checker.sentence(claim, nearby, kind) if worded else ClaimVerdict()
        if not verdict.withheld:
            text += _tagged(claim.markdown, verdict) + piece[len(piece.rstrip()) :]
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return [replace(block, text="\n".join(lines))] if lines else []


def _tagged(sentence: str, verdict: ClaimVerdict) -> str:
    """Insert the verdict's tag before the sentence's closing punctuation."""
    if not verdict.tag:
        return sentence
    closing = _CLOSING.search(sentence)
    at = closing.start() if closing and not sentence[: closing.start()].endswith("\\") else len(sentence)
    return f"{sentence[:at].rstrip()} {verdict.tag}{sentence[at:]}"


def _table(block: Block, checker: ClaimChecker, around: CitationMarkers) -> list[Part]:
    cells = [[checker.read(cell) for cell in row] for row in with_markers_bracketed(block.cells)]
    table = check_rows(cells, checker, around, block.text.split("\n"))
    return [table] if table.rows else []


def _code(block: Block, checker: ClaimChecker, around: CitationMarkers) -> list[Part]:
    if not checker.fact_checker:
        return [block]
    if block.tag in ("csv", "tsv") and "\n" in block.text and len(block.text) < csv.field_size_limit():
        table = check_csv(block.text, checker, around, "," if block.tag == "csv" else "\t")
        return [table] if table.rows else []
    lines = check_lines(block.text, checker, around)
    if not lines:
        return []
    spans = dict.fromkeys(span for _, verdict in lines if verdict.evidence for span in verdict.spans)
    flags = sorted({make_tag(verdict.flag) for _, verdict in lines})
    tags = " ".join(filter(None, [ClaimVerdict("supported", (*spans,)).tag, *flags]))
    code = replace(block, text="\n".join(line for line, _ in lines))
    return [code, Block("paragraph", f"↑ {tags}", inside=block.inside)] if tags else [code]
