"""Builds a document's content as a list of blocks, each a passage of prose or a table."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from headway.caveats import Caveat, CaveatKind
from headway.evidence import Passage
from headway.publication import Publication, known
from headway.reading.data.identifiers import unique
from headway.reading.links import Anchor, Link, resolve
from headway.reading.table import Table
from headway.text.sentences import sentence_ends

Block = Passage | Table

PASSAGE_CHARS = 700
LONGEST_HEADING = 150
_HEADING_START, _HEADING_END = 60, 30  # how much of a longer heading stands in `section`
_LONGEST_LEAD_IN = 300
_MOST_PLACES = 200  # blocks in which a link's text is looked for
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,30}[A-Za-z]"  # a terminal's colour code
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"  # control codes that are not white space
    r"\xad\u200b\ufeff\u202a-\u202e\u2066-\u2069"  # soft hyphen, zero-width spaces, direction overrides
    r"\ud800-\udfff\U000e0000-\U000e007f]"  # halves of surrogate pairs, and tag characters
)
_WEAKER_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[;,] |[；，、]", " ")]


def tidy(text: str) -> str:
    """The text on one line, without characters that cannot be seen."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).split())


def short_heading(text: str) -> str:
    """A heading as it stands in a `section`."""
    if len(text) <= LONGEST_HEADING:
        return text
    return f"{text[:_HEADING_START].rsplit(' ', 1)[0]} … {text[-_HEADING_END:].split(' ', 1)[-1]}"


def headings_of(passage: Passage) -> list[str]:
    """The headings above a passage, from the outermost. A long one is whole if the passage begins with it."""
    names = passage.section.split(" > ") if passage.section else []
    first_line = passage.text.partition("\n")[0]
    return [first_line if "…" in name and name == short_heading(first_line) else name for name in names]


def pieces(text: str, limit: int = PASSAGE_CHARS) -> Iterator[str]:
    """The text in pieces of about equal size, each cut at the end of a sentence if there is one."""
    start = 0
    while (left := len(text) - start) > limit:
        even_length = left // math.ceil(left / limit)
        breaks = _breaks(text[start : start + limit + 1], limit // 4, limit)
        end = start + min(breaks, key=lambda at: abs(at - even_length), default=limit)
        yield text[start:end]
        start = end
    yield text[start:]


def _breaks(text: str, first: int, last: int) -> list[int]:
    """Where to cut between two positions: at sentence ends, or else line breaks, commas or spaces."""
    # A line break alone ranks below a full stop, and the next line keeps its indentation.
    ends = (min(end, len(text[:end].rstrip()) + 1) for end in sentence_ends(text.replace("\n", " ")))
    found = [end for end in ends if first < end <= last]
    for pattern in _WEAKER_BREAKS:
        found = found or [match.end() for match in pattern.finditer(text, first, last)]
    return found


class Outline:
    """Collects what a format's reader finds, in order, and cuts it into blocks."""

    def __init__(self, title: str, url: str) -> None:
        self.title = self.name = tidy(title)[: 2 * LONGEST_HEADING]  # `name` is for messages.
        self.url = url
        self.publication = Publication()
        self.front_matter = ""
        self.date = ""
        self.caveats: list[Caveat] = []
        self.base = ""  # what relative links start from, if not from `url`
        self._anchors: list[tuple[Anchor, range]] = []  # each with the blocks in one of which it stands
        self._label = ""
        self._blocks: list[Block] = []
        self._headings: dict[int, str] = {}
        self._bare_heading = False
        self._page: int | None = None
        self._pending = ""

    def describe(self, title: str, publication: Publication, date: str) -> None:
        """Record what the file states about itself. This comes before any content."""
        self.title = tidy(title)[: 2 * LONGEST_HEADING] or self.title
        self.publication = publication | known(authors=list(map(tidy, publication.get("authors", []))))
        self.date = date

    def caveat(self, kind: CaveatKind, text: str) -> None:
        self.caveats.append(Caveat(kind=kind, source=self.url, text=text))

    def label(self, text: str) -> None:
        """Mark what follows, until the next label, by ending the `section` of its blocks with this text."""
        if text != self._label:
            self._flush()
            self._label = text

    def heading(self, level: int, text: str, closes: Sequence[int] = ()) -> None:
        """Start a section. It is under the headings of higher rank, but for the levels in `closes`."""
        text = tidy(text)
        if len(text) > LONGEST_HEADING:
            self.paragraph(text)
        elif text:
            self._close_section(level)
            self._headings = {
                above: name for above, name in self._headings.items() if above < level and above not in closes
            }
            self._headings[level] = text
            self._bare_heading = True

    def heading_of_any_length(self, level: int, text: str) -> None:
        """A long heading is the first line of its section, and `section` has only its start and end.

        It can so be found and cited whole, and is not repeated with every passage.
        """
        text = tidy(text)
        self.heading(level, short_heading(text))
        if len(text) > LONGEST_HEADING:
            self.paragraph(text)

    def page(self, number: int) -> None:
        self._flush()
        self._page = number

    def paragraph(self, text: str) -> None:
        self._add(tidy(text))

    def lines(self, text: str) -> None:
        """Add text whose line breaks and indentation mean something."""
        self._add("\n".join(line.rstrip() for line in _INVISIBLE.sub("", text).splitlines()).strip("\n"))

    def table(
        self, header: Sequence[str], rows: list[list[str]], caption: str = "", lead_in: Sequence[str] = ()
    ) -> None:
        """Add a table whose cells are tidy and whose rows are as wide as its header.

        `lead_in` is text from above the table that its rows need, such as their unit.
        """
        self._flush()
        self._bare_heading = False
        if len(caption) > LONGEST_HEADING:
            self.paragraph(caption)
            self._flush()
        columns = unique(header)
        above = " ".join(self._headings.values())
        missing = tidy(" ".join(text for text in lead_in if text not in above))
        if len(missing) > _LONGEST_LEAD_IN:
            missing = f"…{missing[-_LONGEST_LEAD_IN:].partition(' ')[2]}"
        section = self._section(caption[:LONGEST_HEADING] or missing)
        name = _table_name(section.rpartition(" > ")[2], columns, rows)
        self._blocks.append(Table(name, columns, rows, len(rows), self.title, self.url, section, self._page))

    @contextmanager
    def linking(self, anchors: Iterable[Anchor]) -> Iterator[None]:
        """Record the links of the content that is added inside this context."""
        first, before = len(self._blocks), self._pending
        yield
        if before and self._blocks[first:] and getattr(self._blocks[first], "text", "") == before:
            first += 1  # That block has only earlier content.
        end = len(self._blocks) + bool(self._pending or self._bare_heading)
        self._anchors += [(anchor, range(first, end)) for anchor in anchors]

    def named_links(self) -> set[str]:
        """The `href` of each link that has been recorded with a text."""
        return {anchor.href for anchor, _ in self._anchors if anchor.text}

    def other_links(self, anchors: Iterable[Anchor]) -> None:
        """Record links that may be outside the content, such as those of a menu."""
        self._anchors += [(anchor, range(0)) for anchor in anchors]

    def links(self) -> list[Link]:
        """The links in the order in which they were recorded. This comes after `finish`."""
        placed = ((anchor, self._place(anchor, places)) for anchor, places in self._anchors)
        return resolve(placed, [block.section for block in self._blocks], self.url, self.base)

    def end_sections(self) -> None:
        """What follows is under none of the headings so far."""
        self._close_section(0)
        self._headings, self._bare_heading = {}, False

    def include(self, heading: str, blocks: Sequence[Block], caveats: Sequence[Caveat]) -> None:
        """Add the content of another document, such as an attachment, under a heading."""
        self.end_sections()
        for block in blocks:
            section = " > ".join(filter(None, [heading, block.section]))
            self._blocks.append(replace(block, title=self.title, url=self.url, section=section))
        for caveat in caveats:
            self.caveat(caveat["kind"], caveat["text"])

    def finish(self) -> list[Block]:
        self.end_sections()
        return self._blocks

    def _place(self, anchor: Anchor, places: range) -> int | None:
        """The first of these blocks that has the link's text, or else the last of them."""
        places = places[: max(len(self._blocks) - places.start, 0)]
        for at in places[:-1][:_MOST_PLACES]:
            if isinstance(block := self._blocks[at], Table) or anchor.text[:30] in block.text:
                return at
        return places[-1] if places else None

    def _add(self, text: str) -> None:
        if not text:
            return
        self._bare_heading = False
        for piece in filter(None, map(str.rstrip, pieces(text))):
            if len(self._pending) + len(piece) >= PASSAGE_CHARS:
                self._flush()
            self._pending = f"{self._pending}\n{piece}" if self._pending else piece

    def _close_section(self, level: int) -> None:
        # A heading with nothing under it, such as a headline in a list, would otherwise be lost.
        if self._bare_heading and level <= max(self._headings):
            self._add(self._headings.pop(max(self._headings)))
        self._flush()

    def _flush(self) -> None:
        if self._pending:
            passage = Passage(self._pending, self.title, self.url, section=self._section(), page=self._page)
            self._blocks.append(passage)
            self._pending = ""

    def _section(self, caption: str = "") -> str:
        names = dict.fromkeys([*self._headings.values(), caption, self._label])
        return " > ".join(name for name in names if name and not self._is_title(name))

    def _is_title(self, heading: str) -> bool:
        """Whether a heading repeats the page's title, which may have the site's name after it."""
        return self.title == heading or self.title.startswith((f"{heading} - ", f"{heading} | "))


def _table_name(label: str, columns: list[str], rows: list[list[str]]) -> str:
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    slug = "_".join(re.findall("[a-z0-9]+", plain)[:3])[:24].rstrip("_")
    if not slug[:1].isalpha():
        slug = f"table_{slug}".rstrip("_")
    content = "\n".join(map("\t".join, [columns, *rows]))
    return f"{slug}_{hashlib.sha256(content.encode()).hexdigest()[:6]}"
