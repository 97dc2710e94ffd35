"""Renders a judgement as an answer: Markdown with numbered citations, a source list and tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from headway.answers.answer import Answer, Finding
from headway.answers.deliverables import (
    Deliverables,
    Prose,
)
from headway.answers.export.file_names import suffix
from headway.answers.judging import Judgement
from headway.answers.labels import Labels, labels_for
from headway.answers.markdown.inline import escape_line, label, neutralize
from headway.answers.markdown.source_list import SourceList, with_sources
from headway.answers.markdown.writer import write_notes, write_parts


def render(judgement: Judgement, *, notes: Sequence[str] = ()) -> Answer:
    """Write out the judged answer. `notes` are remarks about the run, such as which sources were down."""
    labels, sources = labels_for(judgement.language), SourceList(judgement.evidence)
    answer = Answer(
        "", judgement.status, judgement.reason, list(judgement.problems), language=judgement.language
    )
    if judgement.status == "failed":
        gaps = _gap_list(judgement.gaps or [judgement.reason], labels)
        body = _join(f"**{labels.nothing}**", gaps, write_notes(notes, labels))
        return replace(answer, text=with_sources(body, sources, labels), body=body)

    body = _join(
        _banner(judgement, labels),
        _main_text(judgement.deliverables, labels),
        _gap_list([*judgement.gaps, *judgement.unmet], labels),
        write_notes(notes, labels),
    )
    text = with_sources(body, sources, labels, also=_sources_to_list(judgement))
    tables = [
        each.as_answer_table(labels, unbacked=judgement.unbacked) for each in judgement.deliverables.tables
    ]
    findings = [
        Finding(each.claim.text, list(each.verdict.evidence))
        for each in judgement.claims
        if each.verdict.evidence and each.claim.text
    ]
    return replace(answer, text=text, body=body, sources=sources.sources, tables=tables, findings=findings)


def render_file(prose: Prose, answer: Answer, judgement: Judgement) -> Answer:
    """Render a prose file that accompanies the answer. It has a source list of its own."""
    labels, sources = labels_for(judgement.language), SourceList(judgement.evidence)
    body = _join(_banner(judgement, labels), write_parts(prose.parts, labels)).lstrip()
    return replace(answer, text=with_sources(body, sources, labels), body=body, sources=sources.sources)


def _banner(judgement: Judgement, labels: Labels) -> str:
    if judgement.status != "unverified":
        return ""
    return f"> **⚠ {labels.unbacked if judgement.unbacked else labels.unsourced}**"


def _main_text(deliverables: Deliverables, labels: Labels) -> str:
    text = write_parts(deliverables.answer.parts, labels)
    if renamed := {asked: name for asked, name in deliverables.renamed.items() if suffix(asked)}:
        mention = rf"(?<![A-Za-z0-9_./-])(?:{'|'.join(map(re.escape, renamed))})(?![A-Za-z0-9])"
        text = re.sub(mention, lambda match: neutralize(renamed[match[0]]), text)
    charts = (
        f"![{label(each.title)}]({quote(each.file)})\n{escape_line(each.title)} {each.verdict.tag}"
        for each in deliverables.charts
    )
    return _join(text, *charts)


def _gap_list(gaps: Sequence[str], labels: Labels) -> str:
    listed = "\n".join(f"- {escape_line(gap)}" for gap in dict.fromkeys(gaps))
    return listed and f"## {labels.gaps}\n\n{listed}"


def _sources_to_list(judgement: Judgement) -> list[str]:
    """The evidence that supports a claim in any file or, if there is none, what was cited wrongly."""
    verdicts = [each.verdict for each in judgement.claims]
    ids = [id_ for each in verdicts for id_ in each.evidence]
    return list(dict.fromkeys(ids or [id_ for each in verdicts for id_ in each.miscited]))


def _join(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
