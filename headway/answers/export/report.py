"""Renders a run as one self-contained HTML page: the answer, its passages, and a timeline."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from headway.answers.answer import Answer
from headway.answers.export.page_body import page_body
from headway.answers.labels import labels_for
from headway.answers.markdown.citation_markers import replace_tags
from headway.answers.markdown.inline import link_target
from headway.answers.markdown.parser import parser
from headway.answers.markdown.source_list import Citation, SourceList, details, reference
from headway.evidence import Evidence, Passage, Span
from headway.reading.render import passage_cells
from headway.state import Step, Usage
from headway.text.sanitize import plain
from headway.verdicts import FAILED

Form = Literal["page", "fragment", "print"]

_RIGHT_TO_LEFT = {"ar", "fa", "he", "ur"}
_MOST_WHOLE_CARDS = 300  # With more, a card has only the cited words and those around them.
_CONTEXT_CHARS = 120


def report(
    answer: Answer,
    *,
    goal: str,
    evidence: Evidence,
    steps: Sequence[Step],
    usage: Usage,
    charts: Mapping[str, bytes],
    form: Form = "page",
) -> str:
    """Render the report as a whole page, a fragment for a notebook, or a page that is only to be printed.

    None contains a script: passages open as HTML popovers.
    """
    labels = labels_for(answer.language)
    sources = SourceList(evidence, answer.sources, style=answer.cite_style, language=answer.language)
    # A notebook may show several answers, and their ids must differ.
    scope = "hw" + hashlib.sha256(plain(goal + answer.text).encode()).hexdigest()[:8]
    cards: dict[tuple[int, tuple[Span, ...]], str] = {}

    def button(citation: Citation, words: str, spans: list[Span]) -> str:
        if form == "print":
            return f'<a class="hw-cite" href="#{scope}-source-{citation.n}">{escape(words)}</a>'
        shown = citation.spans or tuple(
            each for each in spans if each.id in evidence and evidence[each.id].inputs
        )
        card = cards.setdefault((citation.n, shown), f"{scope}-{len(cards)}")
        return f'<button type="button" class="hw-cite" popovertarget="{card}">{escape(words)}</button>'

    def cite(spans: list[Span]) -> str:
        citations = sources.cite(spans)
        if citations and not sources.is_numeric:
            worded = sources.worded(citations, labels)
            # A line may break on either side of a button, so its punctuation is kept with it.
            after = [*(before.strip() for before, _, _ in worded[1:]), ")"]
            shown = " ".join(
                f"<span>{'(' * (at == 0)}{button(each, words, spans)}{after[at]}</span>"
                for at, (_, each, words) in enumerate(worded)
            )
            return f'<span class="hw-author-year">{shown}</span>'
        buttons = [button(each, each.label, spans) for each in citations]
        return f'<span class="hw-cites">&nbsp;{"".join(buttons[:1])}</span>{"<wbr>".join(["", *buttons[1:]])}'

    def flag(verdict: str) -> str:
        if verdict == "inferred":  # As a word, it would read as part of the sentence.
            return Markup('<abbr class="hw-inferred" title="{}">∴</abbr>').format(labels.inferred)
        return Markup('<span class="hw-flag">{}</span>').format(getattr(labels, verdict))

    id_prefix = f"{scope}-" if form == "fragment" else ""
    page = page_body(answer.body or plain(answer.text), charts, labels.sources, id_prefix)
    html = page.html
    if form != "page":  # Relative links to the files would not work from a notebook or a PDF.
        html = re.sub(r'<a href="[^":]*">(<code>[^<]*</code>)</a>', r"\1", html)
    heading, body = (
        replace_tags(each, cite, flag).replace(' <span class="hw-cites">', '<span class="hw-cites">')
        for each in (page.title_html, html)
    )
    template = _templates().get_template("report.html" if form == "fragment" else "page.html")
    return template.render(
        answer=answer,
        goal=goal,
        page_title=page.title or goal,
        heading=Markup(heading),
        body=Markup(body),
        scope=scope,
        sources_anchor=page.sources_anchor,
        is_abridged=len(cards) > _MOST_WHOLE_CARDS,
        labels=labels,
        direction="rtl" if answer.language in _RIGHT_TO_LEFT else "ltr",
        sources=sources,
        cards=cards,
        remarks=[
            each for each in answer.claims if each["verdict"] in ("supported", "inferred") and each["reason"]
        ],
        failed=[each for each in answer.claims if each["verdict"] in FAILED],
        evidence=evidence,
        steps=steps,
        usage=usage,
        form=form,
    )


def _highlighted(passage: Passage, spans: Sequence[Span], is_abridged: bool) -> list[tuple[str, bool]]:
    """Split a passage into pieces, each with whether a span covers it."""
    pieces, at = [], 0
    for start, end in sorted((span.start, span.end) for span in spans if span.end is not None):
        pieces += [(passage.text[at:start], False), (passage.text[max(at, start) : end], True)]
        at = max(at, end)
    pieces.append((passage.text[at:], False))
    if is_abridged and len(pieces) > 1:
        before, after = pieces[0][0], pieces[-1][0]
        pieces[0] = ("…" * (len(before) > _CONTEXT_CHARS) + before[-_CONTEXT_CHARS:], False)
        pieces[-1] = (after[:_CONTEXT_CHARS] + "…" * (len(after) > _CONTEXT_CHARS), False)
    return [piece for piece in pieces if piece[0]]


def _highlighted_rows(passage: Passage, spans: Sequence[Span]) -> set[int]:
    """The positions, among the passage's header and rows, of those in which a span starts."""
    before = (passage.text[: span.start].split("\n")[:-1] for span in spans if span.end is not None)
    return {sum(bool(plain(line).strip()) for line in lines) for lines in before}


def _money(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def _shown(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def prepare() -> None:
    """Compile the templates before they are needed."""
    for name in _templates().list_templates(extensions=["html", "css"]):
        _templates().get_template(name)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(money=_money, link=link_target, cells=passage_cells, details=details)
    environment.filters.update(highlighted=_highlighted, highlighted_rows=_highlighted_rows)
    environment.filters.update(reference=reference, markdown=lambda text: Markup(parser().renderInline(text)))
    return environment
