"""The write-up that needs no model: passages and tables as they stand in their sources."""

import re
from collections.abc import Sequence

from headway.answers.answer import Answer, Finding
from headway.answers.blocks import write
from headway.answers.inline import escape, escape_line
from headway.answers.labels import labels_for
from headway.answers.language import language_of
from headway.answers.marks import Verdict
from headway.answers.names import ANSWER, free_name
from headway.answers.plain import plain
from headway.answers.sheet import Sheet, passage_cells
from headway.answers.sources import SourceList, noted, with_sources
from headway.answers.spreadsheet import csv_bytes
from headway.evidence import Evidence

_SOME_ROWS = re.compile(r"[\d,]+ of (?:over )?[\d,]+ rows shown")


def excerpts(evidence: Evidence, *, notes: Sequence[str] = ()) -> Answer:
    passages = {id_: passage for id_, passage in evidence.items() if plain(passage.text).strip()}
    language = language_of("\n".join(passage.text[:500] for passage in passages.values()))
    labels = labels_for(language)
    sections = [f"*{labels.excerpts}*" if passages else f"**{labels.nothing}**"]
    sheets: list[Sheet] = []
    last_heading = ""
    for id_, passage in passages.items():
        heading = escape(" › ".join(dict.fromkeys(filter(None, (passage.title, passage.section)))))
        if heading and heading != last_heading:
            sections.append(f"### {heading}")
        last_heading, cited = heading, Verdict((id_,))
        cells = passage_cells(passage)
        if cells and (part := _SOME_ROWS.match(passage.about)):  # as a file, it would pass for the whole
            sheet = Sheet(cells[0], cells[1:], [Verdict()] * (len(cells) - 1), True)
            sections += [write(sheet.blocks(labels)), f"{part[0]} {cited.tag}"]
        elif cells:
            name = free_name("table.csv", (sheet.file for sheet in sheets))
            sheets.append(Sheet(cells[0], cells[1:], [Verdict()] * (len(cells) - 1), True, cited, name))
            sections.append(write(sheets[-1].blocks(labels)))
        else:
            lines = plain(passage.text).strip().split("\n")
            sections.append("\n".join(f"> {escape_line(line)}".rstrip() for line in lines) + f" {cited.tag}")
    body = "\n\n".join(filter(None, [*sections, noted(notes, labels)]))
    sources = SourceList(evidence)
    text = with_sources(body, sources, labels)
    tables = [sheet.table(labels) for sheet in sheets]
    return Answer(
        text=text,
        status="excerpts" if passages else "failed",
        reason="These are the best passages found, word for word." if passages else "No passage was found.",
        sources=sources.sources,
        tables=tables,
        findings=[Finding(plain(passage.text), [id_]) for id_, passage in passages.items()],
        files={ANSWER: text.encode()}
        | {table.name: csv_bytes(table.columns, table.rows) for table in tables},
        language=language,
        body=body,
    )
