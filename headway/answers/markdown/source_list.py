"""Numbers the sources that a text cites, and writes its citations and the list of them in a style."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from headway.answers.labels import Labels
from headway.answers.markdown import inline
from headway.answers.markdown.citation_markers import cited_in, replace_tags
from headway.answers.markdown.inline import code_span, escape, link_target
from headway.answers.markdown.thinning import is_arithmetic, with_runs_joined, without_arithmetic
from headway.evidence import Evidence, Passage, Span
from headway.publication import Publication, unknown
from headway.state import Source
from headway.text.paper_ids import doi_url
from headway.text.sanitize import one_line

if TYPE_CHECKING:
    from headway.answers.bibliography.author_year import AuthorYear, ListedWork

LONGEST_CODE = 600  # characters of a computation in the list; report.html has all of it
AUTHORS_SHOWN = 3
_NUMBER = r"\d+(?:, pp?\. \d+(?:, \d+)*)?"


@dataclass(frozen=True)
class Citation:
    n: int
    label: str  # "2", or "2, p. 14"
    url: str  # "" for what has no address, such as a computation
    spans: tuple[Span, ...] = ()
    page: int | None = None


class SourceList:
    """Sources in the order first cited. A page is one source, however many of its passages are cited."""

    def __init__(
        self,
        evidence: Evidence,
        sources: Sequence[Source] = (),
        *,
        style: str = "numeric",
        language: str = "en",
    ) -> None:
        self.is_numeric = style == "numeric"
        self._style, self._language = style, language
        self._formatted: tuple[int, AuthorYear] | None = None  # with the number of sources that it covers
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
                found[citation.label] = replace(citation, spans=earlier + citation.spans)
        return sorted(found.values(), key=lambda citation: (citation.n, citation.page or 0))

    def worded(self, citations: Sequence[Citation], labels: Labels) -> list[tuple[str, Citation, str]]:
        """Each author-year citation of a claim, with the separator before it and its words.

        They are in the order of the references, and a further page of a work does not repeat its name.
        """
        order = {each["n"]: at for at, work in enumerate(self.author_year.works) for each in work.sources}
        worded: list[tuple[str, Citation, str]] = []
        before = ""
        for each in sorted(citations, key=lambda each: (order.get(each.n, len(order)), each.page or 0)):
            name, words = self.name(each.n, labels), self.name(each.n, labels, each.page)
            if name != before:
                worded.append(("; " if worded else "", each, words))
            elif each.page:
                worded.append((", ", each, words.removeprefix(name).lstrip(", ")))
            before = name
        return worded

    def name(self, n: int, labels: Labels, page: int | None = None) -> str:
        """What an author-year citation calls a source."""
        if self.computation(source := self.sources[n - 1]):
            return f"{labels.computed} {self.computations.index(source) + 1}"
        return self.author_year.label(n, page) if self.is_work(source) else source["title"]

    def is_work(self, source: Source) -> bool:
        """Tell whether it belongs in a bibliography, as a computation or a tool's result does not."""
        return not (self.computation(source) or source["url"].startswith("tool:"))

    @property
    def computations(self) -> list[Source]:
        return [source for source in self.sources if self.computation(source)]

    @property
    def author_year(self) -> "AuthorYear":
        """The sources so far, in the style. Cite all first, since a later one may turn 2020 into 2020a."""
        from headway.answers.bibliography.author_year import AuthorYear

        if not self._formatted or self._formatted[0] != len(self.sources):
            works = list(filter(self.is_work, self.sources))
            self._formatted = len(self.sources), AuthorYear(self._style, self._language, works)
        return self._formatted[1]

    def inputs(self, computation: Passage) -> list[Citation]:
        """The citations of what it read. A folder that was listed is not itself a source."""
        sources = [
            self._source((url, ""), title, url, self._read.get(url, computation).read_at, snippet=False)
            for title, url in dict.fromkeys(map(tuple, computation.inputs))
            if not (url.startswith("file:") and url.endswith("/"))
        ]
        return [Citation(each["n"], str(each["n"]), link_target(each["url"])) for each in sources]

    def computation(self, source: Source) -> Passage | None:
        passage = self.evidence.get(source["evidence"][0]) if source["evidence"] else None
        return passage if passage and passage.form == "computation" else None

    def _cite(self, span: Span, passage: Passage) -> Citation:
        id_, computed = span.id, passage.form == "computation"
        snippet = passage.form == "snippet" and passage.url not in self._read
        key = (passage.url, (passage.computation or id_) if computed else "")
        source = self._source(key, passage.title, passage.url, passage.read_at, snippet=snippet)
        if id_ not in source["evidence"]:
            source["evidence"].append(id_)
        n, url = source["n"], "" if computed else link_target(passage.url)
        if passage.page is None:
            return Citation(n, str(n), url, (span,))
        source["pages"] = sorted({*source["pages"], passage.page})
        return Citation(
            n,
            f"{n}, p. {passage.page}",
            url and f"{url.split('#')[0]}#page={passage.page}",
            (span,),
            passage.page,
        )

    def _key(self, source: Source) -> tuple[str, str]:
        computed = self.computation(source)
        return source["url"], (computed.computation or source["evidence"][0]) if computed else ""

    def _source(self, key: tuple[str, str], title: str, url: str, read_at: str, *, snippet: bool) -> Source:
        if key not in self._by_key:
            read = None if key[1] else self._read.get(url)
            self._by_key[key] = Source(
                n=len(self.sources) + 1,
                title=one_line(read.title if read and read.publication else title)[:300]
                or _short_location(url),
                url=url,
                read_at=read_at,
                snippet_only=snippet,
                pages=[],
                evidence=[],
                **unknown() | (read.publication if read else Publication()),
            )
            self.sources.append(self._by_key[key])
        return self._by_key[key]


def _by_source(citations: list[Citation]) -> list[Citation]:
    """Join the citations of several pages of one source into one, which links to the first of them."""
    joined = []
    for (n, has_pages), group in groupby(citations, key=lambda each: (each.n, each.page is not None)):
        first, *others = same = list(group)
        pages = ", ".join(str(each.page) for each in same)
        joined += [replace(first, label=f"{n}, pp. {pages}")] if has_pages and others else same
    return joined


def with_sources(
    body: str,
    sources: SourceList,
    labels: Labels,
    also: Sequence[str] = (),
    *,
    is_report: bool = False,
    remark: str = "",
) -> str:
    """Replace the body's tags with citations and warnings, and append the source list.

    Citations are reference links, which keeps URLs out of the text for someone who reads the raw Markdown.
    The sources of the evidence ids in `also` are listed even if the body does not cite them. A report has
    so many citations that it gets one for each source, and not for each page or each sentence in a row.
    `remark` follows the list.
    """
    targets: dict[str, str] = {}

    def links(citations: list[Citation]) -> str:
        citations = _by_source(citations) if is_report and sources.is_numeric else citations
        targets.update({each.label: each.url for each in citations if each.url})
        if sources.is_numeric or not citations:
            return "".join(f"[[{each.label}]]" if each.url else f"[{each.label}]" for each in citations)
        shown = (
            separator + (f"[{inline.label(words)}][{each.label}]" if each.url else inline.label(words))
            for separator, each, words in sources.worded(citations, labels)
        )
        return f"({''.join(shown).replace('|', '&#124;')})"  # A bar would end a table's cell.

    def computation(computed: Passage) -> str:
        inputs = sources.inputs(computed)
        code = one_line(computed.computation or computed.title)
        code = (
            code
            if len(code) <= LONGEST_CODE
            else f"{code[: LONGEST_CODE // 2]} … {code[-LONGEST_CODE // 2 :]}"
        )
        return code_span(code) + (f" ← {links(inputs)}" if inputs else "")

    def numbered(source: Source) -> str:
        n, title = source["n"], inline.label(source["title"])
        if computed := sources.computation(source):
            return f"{n}. {labels.computed}: {computation(computed)}"
        if target := link_target(source["url"]):
            targets[str(n)], title = target, f"[{title}][{n}]"
        if is_report and source["url"].startswith("file:"):  # Unlike a page, it seldom changes.
            source = source | {"read_at": ""}
        return f"{n}. {' · '.join([title, *map(escape, details(source, labels))])}"

    def warning(verdict: str) -> str:
        return "" if verdict == "inferred" else f"[⚠ {getattr(labels, verdict)}]"

    if is_report:
        body = with_runs_joined(without_arithmetic(body, sources.evidence), sources.evidence)
        also = [id_ for id_ in also if not is_arithmetic(sources.evidence[id_])]
    for spans in [*cited_in(body), [Span(id_) for id_ in also]]:
        sources.cite(spans)
    text = replace_tags(body, lambda spans: links(sources.cite(spans)), warning)
    if sources.is_numeric:
        lines = list(map(numbered, sources.sources))
    else:
        lines = [f"- {reference(work, labels)}" for work in sources.author_year.works]
        lines += [
            f"- {sources.name(source['n'], labels)}: {computation(computed)}"
            if (computed := sources.computation(source))
            else f"- {' · '.join([inline.label(source['title']), *map(escape, details(source, labels))])}"
            for source in sources.sources
            if not sources.is_work(source)
        ]
    ordered = sorted(targets, key=lambda label: [int(number) for number in re.findall(r"\d+", label)])
    definitions = "\n".join(f"[{label}]: {targets[label]}" for label in ordered)
    sections = [text, f"## {labels.sources}" if lines else "", "\n".join(lines), remark, definitions]
    return "\n\n".join(filter(None, sections)) + "\n"


def reference(work: "ListedWork", labels: Labels) -> str:
    """An entry of an author-year list in Markdown, which ends with the work's DOI, address or file name."""
    source = work.sources[0]
    target = link_target(doi_url(source["doi"]) if source.get("doi") else source["url"])
    is_file = target.startswith("file:")
    address = f"[{inline.label(_short_location(target))}]({target})" if is_file else target and f"<{target}>"
    snippet = f"({labels.snippet})" if source["snippet_only"] else ""
    return " ".join(filter(None, [work.reference, address, snippet]))


def unlinked(markdown: str, style: str) -> str:
    """The text with citations that are no links, for use without its source list."""
    if style == "numeric":
        return re.sub(rf"\[(\[{_NUMBER}\])\]", r"\1", markdown)
    return re.sub(rf"(?<!\\)\[((?:\\.|[^\[\]\\])++)\]\[{_NUMBER}\]", r"\1", markdown)


def addresses(sources: Sequence[Source], style: str, language: str) -> list[str]:
    """Each source's address, after what its citations call it. A computation has only its address."""
    if style == "numeric":
        return [f"[{source['n']}] {source['url']}" for source in sources]
    works = [source for source in sources if link_target(source["url"])]
    named = SourceList({}, works, style=style, language=language).author_year
    return [
        f"({named.label(each['n'], None)}) {each['url']}" if each in works else each["url"]
        for each in sources
    ]


def details(source: Source, labels: Labels) -> list[str]:
    """What follows a source's title: its publication, location, pages, time of reading and snippet note."""
    authors = source.get("authors", [])
    separator = "; " if any("," in name for name in authors) else ", "
    location = _short_location(source["url"])
    # A paper's authors identify it, and its title links to the file.
    is_named = location == source["title"] or (authors and source["url"].startswith("file:"))
    parts = [
        separator.join(authors[:AUTHORS_SHOWN]) + " et al." * (len(authors) > AUTHORS_SHOWN),
        ", ".join(str(part) for part in (source.get("venue"), source.get("year")) if part),
        f"doi:{source['doi']}" if source.get("doi") else "",
        "" if is_named else location,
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
