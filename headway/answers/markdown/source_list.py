"""Numbers the sources that a text cites, and writes the list of them."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote, urlsplit

from headway.answers.labels import Labels
from headway.answers.markdown import inline
from headway.answers.markdown.citation_markers import replace_tags
from headway.answers.markdown.inline import code_span, escape, link_target
from headway.evidence import Evidence, Passage, Span
from headway.state import Source
from headway.text.sanitize import one_line


@dataclass(frozen=True)
class Citation:
    n: int
    label: str  # "2", or "2, p. 14"
    url: str  # "" for what has no address, such as a computation
    spans: tuple[Span, ...] = ()


class SourceList:
    """Sources in the order first cited. A page is one source, however many of its passages are cited."""

    def __init__(self, evidence: Evidence, sources: Sequence[Source] = ()) -> None:
        self.evidence = evidence
        self.sources = deepcopy(list(sources))
        self._read: dict[str, Passage] = {}
        for passage in evidence.values():
            if passage.form not in ("snippet", "computation"):
                self._read.setdefault(passage.url, passage)
        self._by_key = {self._key(source): source for source in self.sources}

    def cite(self, spans: Sequence[Span]) -> list[Citation]:
        """The citations for one claim. Citing a computation also cites the sources that it read."""
        found: dict[str, Citation] = {}
        for each in (each for each in spans if each.id in self.evidence):
            passage = self.evidence[each.id]
            for citation in (*self.inputs(passage), self._cite(each, passage)):
                earlier = found[citation.label].spans if citation.label in found else ()
                found[citation.label] = Citation(
                    citation.n, citation.label, citation.url, earlier + citation.spans
                )
        return sorted(found.values(), key=lambda citation: citation.n)

    def inputs(self, computation: Passage) -> list[Citation]:
        sources = [
            self._source((url, ""), title, url, self._read.get(url, computation).read_at, snippet=False)
            for title, url in dict.fromkeys(map(tuple, computation.inputs))
        ]
        return [Citation(each["n"], str(each["n"]), link_target(each["url"])) for each in sources]

    def computation(self, source: Source) -> Passage | None:
        passage = self.evidence.get(source["evidence"][0]) if source["evidence"] else None
        return passage if passage and passage.form == "computation" else None

    def _cite(self, span: Span, passage: Passage) -> Citation:
        id_, computed = span.id, passage.form == "computation"
        snippet = passage.form == "snippet" and passage.url not in self._read
        key = (passage.url, id_ if computed else "")
        source = self._source(key, passage.title, passage.url, passage.read_at, snippet=snippet)
        if id_ not in source["evidence"]:
            source["evidence"].append(id_)
        n, url = source["n"], "" if computed else link_target(passage.url)
        if passage.page is None:
            return Citation(n, str(n), url, (span,))
        source["pages"] = sorted({*source["pages"], passage.page})
        return Citation(
            n, f"{n}, p. {passage.page}", url and f"{url.split('#')[0]}#page={passage.page}", (span,)
        )

    def _key(self, source: Source) -> tuple[str, str]:
        return source["url"], source["evidence"][0] if self.computation(source) else ""

    def _source(self, key: tuple[str, str], title: str, url: str, read_at: str, *, snippet: bool) -> Source:
        if key not in self._by_key:
            self._by_key[key] = Source(
                n=len(self.sources) + 1,
                title=one_line(title)[:300] or _short_location(url),
                url=url,
                read_at=read_at,
                snippet_only=snippet,
                pages=[],
                evidence=[],
            )
            self.sources.append(self._by_key[key])
        return self._by_key[key]


def with_sources(body: str, sources: SourceList, labels: Labels, also: Sequence[str] = ()) -> str:
    """Replace the body's tags with citations and warnings, and append the source list.

    Citations are reference links, which keeps URLs out of the text for someone who reads the raw Markdown.
    The sources of the evidence ids in `also` are listed even if the body does not cite them.
    """
    targets: dict[str, str] = {}

    def links(citations: list[Citation]) -> str:
        targets.update({each.label: each.url for each in citations if each.url})
        return "".join(f"[[{each.label}]]" if each.url else f"[{each.label}]" for each in citations)

    def warning(verdict: str) -> str:
        return "" if verdict == "inferred" else f"[⚠ {getattr(labels, verdict)}]"

    text = replace_tags(body, lambda spans: links(sources.cite(spans)), warning)
    sources.cite([Span(id_) for id_ in also])
    lines = []
    for source in sources.sources:
        n, title = source["n"], inline.label(source["title"])
        if computed := sources.computation(source):
            parts = [f"{labels.computed}: {code_span(computed.computation or computed.title)}"]
            parts[0] += f" ← {links(inputs)}" if (inputs := sources.inputs(computed)) else ""
        elif target := link_target(source["url"]):
            targets[str(n)] = target
            parts = [f"[{title}][{n}]", *map(escape, details(source, labels))]
        else:
            parts = [title, *map(escape, details(source, labels))]
        lines.append(f"{n}. {' · '.join(parts)}")
    ordered = sorted(targets, key=lambda label: [int(number) for number in label.split(", p. ")])
    definitions = "\n".join(f"[{label}]: {targets[label]}" for label in ordered)
    sections = [text, f"## {labels.sources}" if lines else "", "\n".join(lines), definitions]
    return "\n\n".join(filter(None, sections)) + "\n"


def details(source: Source, labels: Labels) -> list[str]:
    """The details after a source's title: its location, pages, time of reading, and any snippet note."""
    parts = [
        _short_location(source["url"]) if _short_location(source["url"]) != source["title"] else "",
        "p. " + ", ".join(map(str, source["pages"])) if source["pages"] else "",
        f"{labels.read} {datetime.fromisoformat(source['read_at']):%Y-%m-%d %H:%M} UTC"
        if source["read_at"]
        else "",
        labels.snippet if source["snippet_only"] else "",
    ]
    return [part for part in parts if part]


def _short_location(url: str) -> str:
    """A site's host, a document's file name or a tool's name."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return one_line(url)
    return one_line(parts.hostname or unquote(parts.path).rsplit("/", 1)[-1] or url)
