"""Reads any of the three systems' Markdown: its text with no name on it, and its cited claims."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

CONTEXT_WORDS = 70
NAMES = re.compile(r"\bheadway\b|\bgpt[- _]?researcher\b|\bpaper[- _]?qa2?\b", re.I)
SOURCE_LIST = re.compile(
    r"^(?:#+ |\*\*)(?:\d+\. )?(?:Sources|References|Bibliography)[^\w\n]*$.*?(?=^##? |\Z)", re.I | re.M | re.S
)
DEFINITION = re.compile(r"^\[([^\]\n]+)\]: <?([^\s>]+)>?$", re.M)
LINK = re.compile(r"\[([^\[\]\n]*)\]\(([^()\s]+)\)")  # gpt-researcher's citations
REFERENCE_LINK = re.compile(r"\[([^\[\]\n]*)\]\[([^\[\]\n]+)\]")
MARKER = re.compile(r"\[\[([^\[\]\n]+)\]\]")  # Headway's
CHUNK = re.compile(r"([^\s(),;]+) pages (\d+)-(\d+)")  # paper-qa's
TAG = re.compile(r"⟦(\d+)⟧")  # stands for a citation of any kind
BRACKETED_TAGS = re.compile(r"\(((?:[\s,;]*⟦\d+⟧)+)[\s,;]*\)")
SENTENCE_END = re.compile(
    r"(?<!\bal)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bFig)[.!?][^\w\s⟦]*(?: ?⟦\d+⟧)*(?= +[^\sa-z⟦])"
)


@dataclass(frozen=True)
class Source:
    file: str
    pages: tuple[int, ...] = ()


@dataclass(frozen=True)
class Claim:
    """A sentence or table cell that has a source. It is one citation, however many sources it has."""

    text: str
    context: str  # what a reader needs to understand it
    sources: tuple[Source, ...]


@dataclass(frozen=True)
class Report:
    markdown: str
    files: dict[str, str] = field(default_factory=dict)  # paper-qa's name for a document, to its file

    @classmethod
    def read(cls, path: Path) -> "Report":
        """From a result of this benchmark, or from a run's answer.md."""
        if path.suffix != ".json":
            return cls(path.read_text())
        result = json.loads(path.read_text())
        return cls(result["answer"], result.get("files", {}))

    def unnamed(self) -> str:
        """The whole report as it reads once rendered, so with its citations but no addresses."""
        text = MARKER.sub(r"[\1]", LINK.sub(r"\1", self._with_inline_links()))
        return NAMES.sub("the system", text).strip()

    def uncited(self) -> str:
        """The text with no citation and no source list."""
        return NAMES.sub("the system", _untagged(self._tagged()[0]))

    def words(self) -> int:
        return sum(any(map(str.isalnum, each)) for each in self.uncited().split())

    def claims(self) -> list[Claim]:
        text, sources = self._tagged()
        return [
            Claim(_untagged(unit), _untagged(context), tuple(dict.fromkeys(sources[int(n)] for n in tags)))
            for unit, context in _units(text)
            if (tags := TAG.findall(unit))
        ]

    def _with_inline_links(self) -> str:
        """The Markdown with `[text](address)` for each `[text][label]`, and no definitions of labels."""
        targets = dict(DEFINITION.findall(self.markdown))
        return REFERENCE_LINK.sub(
            lambda found: f"[{found[1]}]({targets[found[2]]})" if found[2] in targets else found[0],
            DEFINITION.sub("", self.markdown),
        )

    def _tagged(self) -> tuple[str, list[Source]]:
        sources: list[Source] = []
        targets = dict(DEFINITION.findall(self.markdown))

        def tag(source: Source) -> str:
            sources.append(source)
            return f"⟦{len(sources) - 1}⟧"

        def marker(found: re.Match) -> str:
            file = _source_at(targets.get(found[1], "")).file
            return tag(Source(file, tuple(map(int, re.findall(r"\d+", found[1])[1:]))))

        def chunk(found: re.Match) -> str:
            pages = tuple(range(int(found[2]), int(found[3]) + 1))
            return tag(Source(self.files[found[1]], pages)) if found[1] in self.files else found[0]

        def link(found: re.Match) -> str:
            """A link inside a sentence keeps its words. One to a heading or a CSV cites nothing."""
            if found[2].startswith("#") or found[2].endswith(".csv"):
                return found[1]
            is_aside = re.search(r"[(;] ?$", found.string[: found.start()][-2:])
            return ("" if is_aside else found[1]) + tag(_source_at(found[2]))

        text = SOURCE_LIST.sub("", self._with_inline_links())
        text = MARKER.sub(marker, text)
        text = CHUNK.sub(chunk, LINK.sub(link, text))
        return BRACKETED_TAGS.sub(lambda found: re.sub(r"[\s,;]", "", found[1]), text), sources


def _source_at(address: str) -> Source:
    path, _, page = address.partition("#page=")
    return Source(unquote(path).rpartition("/")[2], (int(page),) if page else ())


def _untagged(text: str) -> str:
    return re.sub(r" *⟦\d+⟧", "", text).strip()


def _units(markdown: str) -> Iterator[tuple[str, str]]:
    """Each sentence and table cell, with its context."""
    heading, before, columns, row = "", "", [], []
    tokens = MarkdownIt().enable("table").parse(markdown)
    for index, token in enumerate(tokens):
        parent = tokens[index - 1].type
        if token.type == "table_open":
            columns = []
        elif token.type == "tr_close":
            yield from _cells(row, columns, heading)
            row = []
        elif token.type != "inline":
            continue
        elif parent == "heading_open":
            heading, before = token.content, ""
        elif parent in ("th_open", "td_open"):
            (columns if parent == "th_open" else row).append(token.content)
        else:
            for sentence in _sentences(" ".join(token.content.split())):
                recent = " ".join(before.split()[-CONTEXT_WORDS:])
                yield sentence, f"Under the heading “{heading}”" + (f", after: {recent}" if recent else "")
                before += f" {_untagged(sentence)}"


def _cells(row: list[str], columns: list[str], heading: str) -> Iterator[tuple[str, str]]:
    """A cell that holds nothing but citations cites its whole row."""
    for column, cell in zip(columns, row, strict=False):
        context = f"In a table under the heading “{heading}”"
        if re.search(r"\w", _untagged(cell)):
            yield cell, f"{context}, in the row “{row[0]}” and the column “{column}”"
        else:
            pairs = ((name, _untagged(each)) for name, each in zip(columns, row, strict=True))
            yield "; ".join(f"{name}: {text}" for name, text in pairs if text) + cell, context


def _sentences(text: str) -> list[str]:
    ends = [found.end() for found in SENTENCE_END.finditer(text)]
    return [text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True)]
