"""The bytes of each file, in the format that its name promises."""

import io
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from headway.answers.answer import Answer
from headway.answers.checked_table import CheckedTable
from headway.answers.deliverables import DELIMITERS, Content, Figure, Prose
from headway.answers.export.file_names import ANSWER, suffix
from headway.answers.export.spreadsheet import csv_bytes
from headway.answers.judging import Judgement
from headway.answers.labels import labels_for
from headway.answers.markdown.inline import as_text, code_span
from headway.answers.markdown.parser import parse, write
from headway.answers.rendering import render_file
from headway.evidence import Evidence
from headway.state import no_usage


def export(answer: Answer, judgement: Judgement) -> dict[str, bytes]:
    """The content of answer.md and of each file that the draft delivers, by file name."""
    if judgement.status == "failed":
        return {ANSWER: answer.text.encode()}
    deliverables, unbacked = judgement.deliverables, judgement.unbacked
    labels = labels_for(answer.language)
    charts = {figure.file: _picture(figure) for figure in deliverables.figures}

    def encode(content: Content, ending: str) -> bytes:
        if isinstance(content, Figure):
            return charts[content.file]
        if isinstance(content, Prose):
            document = answer if content is deliverables.answer else render_file(content, answer, judgement)
            return _document(document, ending, judgement.evidence, charts)
        if not isinstance(content, CheckedTable):
            return content.text(labels, unbacked=unbacked).encode(errors="replace")
        table = content.table(labels, unbacked=unbacked)
        if ending in DELIMITERS:
            return csv_bytes(table.columns, table.rows, DELIMITERS[ending])
        records = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
        return (json.dumps(records, ensure_ascii=False, indent=2) + "\n").encode()

    return {ANSWER: answer.text.encode()} | {
        name: encode(each, suffix(name)) for name, each in deliverables.files.items()
    }


def _picture(figure: Figure) -> bytes:
    """A chart travels without the answer, so a warning is drawn into it: in English, which needs no font."""
    if not figure.verdict.flag:
        return figure.png
    from PIL import Image, ImageDraw, ImageOps

    chart = Image.open(io.BytesIO(figure.png)).convert("RGB")
    size = max(chart.width // 50, 10)
    marked = ImageOps.expand(chart, (0, 2 * size, 0, 0), fill="#ffe9b8")
    warning = getattr(labels_for("en"), figure.verdict.flag)
    ImageDraw.Draw(marked).text((size, size), warning, fill="#6b4200", font_size=size, anchor="lm")
    out = io.BytesIO()
    marked.save(out, "PNG")
    return out.getvalue()


def _document(answer: Answer, ending: str, evidence: Evidence, charts: Mapping[str, bytes]) -> bytes:
    if ending == ".docx":
        from headway.answers.export.word_document import to_docx

        return to_docx(answer, charts)
    if ending in (".html", ".htm"):
        from headway.answers.export.report import report

        return report(answer, goal="", evidence=evidence, steps=[], usage=no_usage(), charts=charts).encode()
    return (answer.text if ending in (".md", ".markdown") else _plain_text(answer)).encode()


def _plain_text(answer: Answer) -> str:
    """Without Markdown, and with each address written out in the source list."""
    urls = {str(source["n"]): source["url"] for source in answer.sources}

    def strip(markdown: str) -> str:
        markdown = re.sub(r"\[(\[\d+(?:, p\. \d+)?\])\]", r"\1", markdown)
        markdown = re.sub(
            r"^!\[.*\]\((.*)\)$", lambda image: code_span(unquote(image[1])), markdown, flags=re.M
        )
        if (entry := re.match(r"\[(.*)\]\[(\d+)\](?= · |$)", markdown)) and entry[2] in urls:
            markdown = f"{entry[1]}{markdown[entry.end() :]}\n{code_span(urls[entry[2]])}"
        return as_text(markdown)

    blocks = []
    for block in parse(answer.text):
        text = block.text if block.kind == "code" else strip(block.text)
        kind = "paragraph" if block.kind in ("heading", "code") else block.kind
        blocks.append(
            replace(block, kind=kind, text=text, cells=[list(map(strip, row)) for row in block.cells])
        )
    return write(blocks) + "\n"
