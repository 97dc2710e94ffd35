"""Writes blocks, checked tables and notes as Markdown."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from headway.answers.deliverables import CheckedTable, Part
from headway.answers.labels import Labels
from headway.answers.markdown.inline import code_span, escape, escape_line
from headway.answers.markdown.parser import Block, Container, backticks
from headway.caveats import Caveat
from headway.evidence import Span

_CAVEATS_SHOWN = 30
ROWS_IN_MARKDOWN, ROWS_IN_PAGE = 60, 2000  # the most with which a table is shown whole
_ROWS_SHOWN_OF_LONGER = 25


def write_parts(
    parts: Sequence[Part], labels: Labels, most_rows: int = ROWS_IN_MARKDOWN, *, is_report: bool = False
) -> str:
    """The Markdown of a checked text. A table that occurs in it twice is written once."""
    blocks: list[Block] = []
    for at, part in enumerate(parts):
        if isinstance(part, Block):
            blocks.append(part)
        elif part not in parts[:at]:
            blocks += _table_blocks(part, labels, most_rows, is_report)
    return write_blocks(blocks)


def write_notes(notes: Sequence[str], labels: Labels) -> str:
    """A block quotation of remarks about the run, such as which sources were down."""
    return "\n>\n".join(f"> **{labels.note}:** {escape(note)}" for note in dict.fromkeys(notes) if note)


def write_caveats(caveats: Sequence[Caveat], labels: Labels) -> str:
    """A section that lists what was left out or assumed."""
    texts = list(dict.fromkeys(caveat["text"] for caveat in caveats))
    if len(texts) > _CAVEATS_SHOWN:
        texts[_CAVEATS_SHOWN:] = [f"{len(texts) - _CAVEATS_SHOWN:,} more are in run.caveats and --json."]
    listed = "\n".join(f"- {escape_line(text)}" for text in texts)
    return listed and f"## {labels.caveats}\n\n{listed}"


def write_blocks(blocks: Sequence[Block]) -> str:
    """The inverse of `parser.parse`."""
    lines: list[str] = []
    before: tuple[Container, ...] = ()
    for block in blocks:
        shared = sum(a is b for a, b in zip(before, block.inside, strict=False))
        opened = block.inside[shared:]
        if lines and not (opened and _in_list(before) and _in_list(opened[:1])):
            lines.append(_indent(block.inside[:shared]).rstrip())
        first = _indent(block.inside[:shared]) + "".join(container.marker for container in opened)
        for at, line in enumerate(_lines(block)):
            prefix = _indent(block.inside) if at else first
            lines.append(prefix + line if line else prefix.rstrip())
        before = block.inside
    return "\n".join(lines)


def _table_blocks(table: CheckedTable, labels: Labels, most_rows: int, is_report: bool) -> list[Block]:
    """The table and a caption that links to its file. Of a long table, only the first rows are shown.

    In a report, a table that is whole and needs no citation of its own has no caption.
    """
    total = len(table.rows)
    count = total if total <= most_rows or not table.file else _ROWS_SHOWN_OF_LONGER
    cells = [[escape(cell) for cell in row] for row in (table.columns, *table.rows[:count])]
    for at, (row, verdict) in enumerate(zip(cells[1:], table.verdicts, strict=False)):
        if is_report and table.typed_ids and verdict.name == "supported":
            for column, spans in _spans_by_cell(verdict.spans, table.typed_ids[at]).items():
                row[column] = f"{row[column]} {replace(verdict, spans=(*spans,)).tag}".strip()
        elif (verdict.flag or not table.copied) and not table.cell_verdicts:
            row[-1] = f"{row[-1]} {verdict.tag}".strip()
    for (at, column), verdict in table.cell_verdicts.items():
        if at < count:
            cells[at + 1][column] = f"{cells[at + 1][column]} {verdict.tag}".strip()
    link = f"[{code_span(table.file)}]({quote(table.file)})" if table.file else ""
    if count < total:
        link = labels.rows.format(shown=count, total=f"{total:,}", file=link)
    elif is_report and not table.caption.tag:
        link = ""
    caption = f"{link} {table.caption.tag}".strip()
    return [Block("table", cells=cells), *([Block("paragraph", caption)] if caption else [])]


def _spans_by_cell(spans: Sequence[Span], typed_ids: Sequence[tuple[str, ...]]) -> dict[int, list[Span]]:
    """Put a row's evidence in the cells where the writer cited it. Any other goes in the last of those."""
    last = max((column for column, ids in enumerate(typed_ids) if ids), default=len(typed_ids) - 1)
    placed: dict[int, list[Span]] = {}
    for span in spans:
        for column in [column for column, ids in enumerate(typed_ids) if span.id in ids] or [last]:
            placed.setdefault(column, []).append(span)
    return placed


def _in_list(inside: tuple[Container, ...]) -> bool:
    return bool(inside) and inside[-1].marker != "> "


def _indent(inside: tuple[Container, ...]) -> str:
    return "".join("> " if each.marker == "> " else " " * len(each.marker) for each in inside)


def _lines(block: Block) -> list[str]:
    match block.kind:
        case "heading":
            return [f"{block.tag} {block.text}"]
        case "code":
            fence = backticks(block.text, at_least=3)
            return [fence + block.tag, *block.text.split("\n"), fence]
        case "table":
            rows = [block.cells[0], ["---"] * len(block.cells[0]), *block.cells[1:]]
            return ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
        case "rule":
            return ["---"]
    return block.text.split("\n")
