"""Renders a run as one self-contained HTML page: the answer, its passages, and a timeline."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it.token import Token
from markupsafe import Markup

from headway.answers.answer import Answer
from headway.answers.labels import labels_for
from headway.answers.markdown.citation_markers import replace_tags
from headway.answers.markdown.inline import link_target
from headway.answers.markdown.parser import parser
from headway.answers.markdown.source_list import SourceList, details
from headway.evidence import Evidence, Passage, Span
from headway.reading.render import passage_cells
from headway.state import Step, Usage
from headway.text.sanitize import plain
from headway.verdicts import FAILED

_RIGHT_TO_LEFT = {"ar", "fa", "he", "ur"}


def report(
    answer: Answer,
    *,
    goal: str,
    evidence: Evidence,
    steps: Sequence[Step],
    usage: Usage,
    charts: Mapping[str, bytes],
    page: bool = True,
) -> str:
    """Render the report as a whole page or, with `page=False`, as a fragment for a notebook.

    Neither contains a script: passages open as HTML popovers.
    """
    labels = labels_for(answer.language)
    sources = SourceList(evidence, answer.sources)
    # A notebook may show several answers, and their ids must differ.
    scope = "hw" + hashlib.sha256(plain(goal + answer.text).encode()).hexdigest()[:8]
    cards: dict[tuple[int, tuple[Span, ...]], str] = {}

    def cite(spans: list[Span]) -> str:
        buttons = []
        for citation in sources.cite(spans):
            shown = citation.spans or tuple(
                each for each in spans if each.id in evidence and evidence[each.id].inputs
            )
            card = cards.setdefault((citation.n, shown), f"{scope}-{len(cards)}")
            buttons.append(
                f'<button type="button" class="hw-cite" popovertarget="{card}">{citation.label}</button>'
            )
        return f'<span class="hw-cites">&nbsp;{"".join(buttons)}</span>'

    def flag(verdict: str) -> str:
        style = "hw-inferred" if verdict == "inferred" else "hw-flag"
        return Markup('<span class="{}">{}</span>').format(style, getattr(labels, verdict))

    html = _html(answer.body or plain(answer.text), charts)
    if not page:  # A notebook is in another folder, so relative links to the files would not work.
        html = re.sub(r'<a href="[^":]*">(<code>[^<]*</code>)</a>', r"\1", html)
    body = replace_tags(html, cite, flag).replace(' <span class="hw-cites">', '<span class="hw-cites">')
    template = _templates().get_template("page.html" if page else "report.html")
    return template.render(
        answer=answer,
        goal=goal,
        body=Markup(body),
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
        page=page,
    )


def _html(markdown: str, charts: Mapping[str, bytes]) -> str:
    tokens = parser().parse(markdown)
    for token in tokens:
        token.children = token.children and [_embedded(child, charts) for child in token.children]
    html: str = parser().renderer.render(tokens, parser().options, {})
    return re.sub(r"<table>.*?</table>", r'<div class="hw-scroll">\g<0></div>', html, flags=re.S)


def _embedded(token: Token, charts: Mapping[str, bytes]) -> Token:
    """Embed one of the run's own charts as a data URL. Any other image is removed."""
    if token.type != "image":
        return token
    png = charts.get(unquote(str(token.attrs["src"])))
    if png is None:
        return Token("text", "", 0)
    token.attrs["src"] = "data:image/png;base64," + base64.b64encode(png).decode()
    return token


def _highlighted(passage: Passage, spans: Sequence[Span]) -> list[tuple[str, bool]]:
    """Split a passage into pieces, each with whether a span covers it."""
    pieces, at = [], 0
    for start, end in sorted((span.start, span.end) for span in spans if span.end is not None):
        pieces += [(passage.text[at:start], False), (passage.text[max(at, start) : end], True)]
        at = max(at, end)
    return [piece for piece in [*pieces, (passage.text[at:], False)] if piece[0]]


def _highlighted_rows(passage: Passage, spans: Sequence[Span]) -> set[int]:
    """The positions, among the passage's header and rows, of those in which a span starts."""
    before = (passage.text[: span.start].split("\n")[:-1] for span in spans if span.end is not None)
    return {sum(bool(plain(line).strip()) for line in lines) for lines in before}


def _money(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def _shown(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(money=_money, link=link_target, cells=passage_cells, details=details)
    environment.filters.update(highlighted=_highlighted, highlighted_rows=_highlighted_rows)
    return environment
