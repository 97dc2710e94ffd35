"""Renders a judgement as an answer: Markdown with numbered citations, a source list and tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from headway.answers.answer import Answer, Finding
from headway.answers.claims import ClaimRecord, JudgedClaim, Quote
from headway.answers.deliverables import Prose
from headway.answers.export.file_names import suffix
from headway.answers.judging import Judgement
from headway.answers.labels import Labels, labels_for
from headway.answers.markdown.citation_markers import make_tag
from headway.answers.markdown.contents import with_contents
from headway.answers.markdown.inline import escape, escape_line, label, neutralize
from headway.answers.markdown.source_list import SourceList, with_sources
from headway.answers.markdown.writer import (
    ROWS_IN_MARKDOWN,
    ROWS_IN_PAGE,
    write_caveats,
    write_notes,
    write_parts,
)
from headway.answers.requirements import length
from headway.answers.status import Assessment
from headway.caveats import Caveat
from headway.evidence import Evidence
from headway.verdicts import FAILED

# A report of up to this many words is about four pages. Its Markdown is read through, and has no contents.
LONGEST_WITHOUT_CONTENTS = 2200


def render(
    judgement: Judgement,
    assessment: Assessment,
    *,
    notes: Sequence[str] = (),
    caveats: Sequence[Caveat] = (),
    cite_style: str = "numeric",
) -> Answer:
    """Write out the judged answer. `notes` are remarks about the run, such as which sources were down."""
    labels = labels_for(judgement.language)
    sources = SourceList(judgement.evidence, style=cite_style, language=judgement.language)
    answer = Answer(
        "",
        assessment.status,
        assessment.reason,
        list(assessment.problems),
        language=judgement.language,
        claims=[_record(each, judgement.evidence) for each in (*judgement.claims, *judgement.cells)],
        caveats=list(caveats),
        cite_style=cite_style,
    )
    gaps = [f"{escape_line(each.claim.text)} {_gap_tag(each)}".strip() for each in judgement.gaps]
    ending = _join(write_caveats(caveats, labels), write_notes(notes, labels))
    if answer.status == "failed":
        body = _join(f"**{labels.nothing}**", _gap_list(gaps or [escape_line(answer.reason)], labels), ending)
        return replace(answer, text=with_sources(body, sources, labels), body=body)

    gaps += [escape_line(problem.text) for problem in judgement.unmet]
    is_report = judgement.deliverables.answer.is_report
    short_ending, minor = ending, ""
    if is_report and not judgement.pending:
        material = [each for each in caveats if each["text"] in assessment.caveats]
        short_ending = _join(write_caveats(material, labels), write_notes(notes, labels))
        if count := len(caveats) - len(material):
            minor = f"report.html lists {count} minor caveat{'s' * (count > 1)} about these sources."
    short, body = (
        _join(
            _with_banner(_main_text(judgement, labels, is_page=is_page), answer, judgement),
            _gap_list(gaps, labels),
            ending if is_page else short_ending,
        )
        for is_page in (False, True)
    )
    short, listed = _join(short, _failures(judgement)), _sources_to_list(judgement)
    text = with_sources(short, sources, labels, listed, is_report=is_report, remark=minor)
    unbacked = is_unbacked(answer, judgement)
    tables = [
        each.as_answer_table(labels, judgement.evidence, unbacked=unbacked)
        for each in judgement.deliverables.tables
    ]
    findings = [
        Finding(each.claim.text, list(each.verdict.evidence))
        for each in judgement.claims
        if each.verdict.name == "supported" and each.kind != "query"
    ]
    return replace(answer, text=text, body=body, sources=sources.sources, tables=tables, findings=findings)


def render_file(prose: Prose, answer: Answer, judgement: Judgement) -> Answer:
    """Render a prose file that accompanies the answer. It has a source list of its own."""
    labels = labels_for(judgement.language)
    sources = SourceList(judgement.evidence, style=answer.cite_style, language=judgement.language)
    texts = (_prose_text(prose, judgement, labels, is_page=is_page) for is_page in (False, True))
    short, body = (_with_banner(text, answer, judgement).lstrip() for text in texts)
    text = with_sources(short, sources, labels, is_report=prose.is_report)
    return replace(answer, text=text, body=body, sources=sources.sources)


def is_unbacked(answer: Answer, judgement: Judgement) -> bool:
    """Whether the answer needed sources and has none, so that each of its files must carry a warning."""
    return judgement.fact_checked and judgement.is_models and answer.status == "unverified"


def _with_banner(text: str, answer: Answer, judgement: Judgement) -> str:
    """Put above the text a warning that holds for all of it. That replaces the marks on unchecked claims."""
    labels = labels_for(judgement.language)
    if answer.status == "unverified" and judgement.is_models:
        warning = labels.unbacked if judgement.fact_checked else labels.unsourced
    elif judgement.pending and len(judgement.pending) == sum(bool(each.key) for each in judgement.claims):
        warning = labels.none_checked
    else:
        return text
    return _join(f"> **⚠ {warning}**", re.sub(f" ?{make_tag('unchecked')}", "", text))


def _record(judged: JudgedClaim, evidence: Evidence) -> ClaimRecord:
    verdict = judged.verdict
    quotes = [
        Quote(url=evidence[span.id].url, page=evidence[span.id].page, quote=span.text(evidence))
        for span in (() if verdict.name == "unchecked" else verdict.spans)
    ]
    return ClaimRecord(text=judged.claim.text, verdict=verdict.name, reason=verdict.reason, evidence=quotes)


def _gap_tag(gap: JudgedClaim) -> str:
    return gap.verdict.tag if gap.verdict.name in FAILED else ""


def _failures(judgement: Judgement) -> str:
    """List why each claim of a text that the user gave has failed."""
    failed = [each for each in judgement.claims if each.verdict.name in FAILED and not judgement.is_models]
    listed = "\n".join(f"- “{escape(each.claim.text)}” {escape(each.verdict.reason)}" for each in failed)
    return listed and f"## {labels_for(judgement.language).failed}\n\n{listed}"


def _prose_text(prose: Prose, judgement: Judgement, labels: Labels, *, is_page: bool) -> str:
    """Return the Markdown for report.html and the documents that are made like it, or for answer.md."""
    is_listed = prose.is_report and (is_page or length(prose, judgement.language) > LONGEST_WITHOUT_CONTENTS)
    parts = with_contents(prose, labels) if is_listed else prose.parts
    return write_parts(
        parts, labels, ROWS_IN_PAGE if is_page else ROWS_IN_MARKDOWN, is_report=prose.is_report
    )


def _main_text(judgement: Judgement, labels: Labels, *, is_page: bool) -> str:
    deliverables = judgement.deliverables
    text = _prose_text(deliverables.answer, judgement, labels, is_page=is_page)
    if renamed := {asked: name for asked, name in deliverables.renamed.items() if suffix(asked)}:
        mention = rf"(?<![A-Za-z0-9_./-])(?:{'|'.join(map(re.escape, renamed))})(?![A-Za-z0-9])"
        text = re.sub(mention, lambda match: neutralize(renamed[match[0]]), text)
    charts = (
        f"![{label(each.title)}]({quote(each.file)})\n{escape_line(each.title)} {each.verdict.tag}"
        for each in deliverables.charts
    )
    return _join(text, *charts)


def _gap_list(gaps: Sequence[str], labels: Labels) -> str:
    listed = "\n".join(f"- {gap}" for gap in dict.fromkeys(gaps))
    return listed and f"## {labels.gaps}\n\n{listed}"


def _sources_to_list(judgement: Judgement) -> list[str]:
    """The evidence that supports a claim in any file or, if there is none, what was cited wrongly."""
    failed = [each for each in judgement.claims if each.verdict.name in FAILED]
    wrongly = [id_ for each in failed for id_ in (*each.cited, *(span.id for span in each.verdict.spans))]
    return judgement.cited or list(dict.fromkeys(wrongly))


def _join(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
