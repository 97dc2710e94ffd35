"""Reads HTML as headings, paragraphs and tables.

Walking a page's nodes in Python would cost more than parsing it. So separator characters are inserted into
the tree where the text divides, and the parser returns all of the text in one call.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, compress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from headway.reading.blocks import Outline, tidy
from headway.reading.formats import article, block_pages, boilerplate
from headway.reading.formats.html_metadata import PageMetadata
from headway.reading.formats.html_tables import HtmlTable, read_table
from headway.reading.links import Anchor
from headway.reading.unreadable import Unreadable

_BREAK = "\u2029"  # Separates paragraphs. It is white space, so in a cell or heading it becomes a space.
_SLOT = "\0"  # Encloses the number that stands for a table, heading, <pre> or link. Parsed text never has it.
_DIVIDER = re.compile(rf"{_BREAK}|{_SLOT}(\d+){_SLOT}")
_PARAGRAPHS = (
    "p,div,li,dt,br,hr,blockquote,section,article,aside,header,figcaption,summary,address,center,dl,ul,ol"
)
_MOST_MOVED = 1000  # streamed parts. Moving each costs a search of the whole page.
_DEEPEST = 1000
_CONTAINER = re.compile(
    r"<(/?)(?:div|table|[uod]l|section|article|aside|header|footer|nav|main|blockquote|pre|sup)[\s>]", re.I
)
_COMMENTS = "Readers' comments (not the page's own text)"
_HEADINGS = "h1,h2,h3,h4,h5,h6"
_LINKS = "a[href],area[href]"


@dataclass
class _Step:
    """A paragraph, heading, table or piece of code, with the call that adds it to the outline."""

    add: Callable[[], None]
    anchors: list[Anchor] = field(default_factory=list)
    text: str = ""  # of a paragraph or heading
    is_heading: bool = False


def read_page(html: str, outline: Outline) -> None:
    """Read the main content of a web page. Raises Unreadable for a block page, such as a bot check."""
    tree = _tree(html, outline.name)
    _finish_streaming(tree)
    features = block_pages.PageFeatures.of(tree)
    stated = PageMetadata(tree)
    is_article = article.is_article(tree)
    outline.base = base.attrs.sget("href") if (base := tree.css_first("base[href]")) else ""
    whole_page = boilerplate.visible(tree.clone())
    comments = boilerplate.take_comments(tree)
    root = boilerplate.content_of(tree)
    heading = root.css_first("h1")
    title, date = stated.title or features.title or tidy(heading.text() if heading else ""), stated.date
    outline.describe(title, stated.publication, date)
    outline.label(f"published {date}" if date and is_article else "")  # The byline may be left out.
    _add(root, outline, partial(article.in_article, tree.html or "") if is_article else None)
    outline.end_sections()
    outline.label(_COMMENTS)
    for markup in comments:
        comment = boilerplate.content_of(LexborHTMLParser(markup))
        comment.unwrap_tags(["a"])  # Its links are not the page's own.
        _add(comment, outline)
    named = outline.named_links()
    outline.other_links(_anchor(a) for a in whole_page.css(_LINKS) if a.attrs.sget("href") not in named)
    features.check(outline.finish())


def read_markup(html: str, outline: Outline, *, first_row_is_header: bool = False) -> None:
    """Read HTML that was converted from another format, and so has no boilerplate to remove."""
    tree = _tree(html, outline.name)
    if boilerplate.has_hidden_text(tree):
        outline.caveat("hidden", f"{outline.name} has hidden text, which was left out.")
    _add(boilerplate.visible(tree), outline, first_row_is_header=first_row_is_header)


def _finish_streaming(tree: LexborHTMLParser) -> None:
    """React sends late content hidden at the page's end, for a script to move into its placeholder."""
    parts = tree.css('div[hidden][id^="S:"]')
    for late in parts:
        del late.attrs["hidden"]
    for late in reversed(parts[:_MOST_MOVED]):
        number = late.attrs.sget("id")[2:]
        placeholder = f'template[id="B:{number}"],template[id="P:{number}"]'
        if number.isalnum() and (place := tree.css_first(placeholder)):
            place.replace_with(late)
            late.decompose(recursive=False)


def _tree(html: str, title: str) -> LexborHTMLParser:
    """Parse the HTML. Deep nesting is refused first, since it makes parsing and searching slow."""
    tags = _CONTAINER.findall(html)
    depths = accumulate(tags, lambda depth, closes: max(depth - 1, 0) if closes else depth + 1, initial=0)
    if max(depths) > _DEEPEST:
        raise Unreadable(f"{title} nests its elements more than {_DEEPEST:,} deep, which is over the limit.")
    return LexborHTMLParser(html)


def _add(
    root: LexborNode,
    outline: Outline,
    choose: Callable[[list[str]], list[bool]] | None = None,
    *,
    first_row_is_header: bool = False,
) -> None:
    """Add an element's content. `choose` says which paragraphs to keep. Tables and code are always kept."""
    _annotate_text(root)
    _number_lists(root)
    slots: list[_Step | Anchor] = []

    def slot(content: _Step | Anchor) -> str:
        slots.append(content)
        return f"{_SLOT}{len(slots) - 1}{_SLOT}"

    inner: set[int] = set()
    for table in root.css("table"):
        if table.mem_id in inner:
            continue
        if parsed := read_table(table, first_row_is_header):
            inner.update(node.mem_id for node in table.css("table"))
            table.replace_with(slot(_Step(partial(_add_table, outline, parsed), _anchors(table))))
    for node in root.css("td,th,caption"):  # Only layout tables are left by this point.
        node.insert_after(" ")
    for node in root.css("tr"):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in reversed(root.css(f"{_HEADINGS},pre")):
        if _SLOT in (text := node.text()):
            continue  # The tag was never closed, so it contains a table.
        if node.tag == "pre":
            step = _Step(partial(outline.lines, text), _anchors(node))
        else:
            step = _Step(partial(outline.heading, int(str(node.tag)[1]), text), _anchors(node), text, True)
        node.replace_with(slot(step))
    for node in root.css(_LINKS):
        node.insert_before(slot(_anchor(node)))

    steps = list(_steps(root.text(), slots, outline))
    kept = choose([step.text for step in steps]) if choose else [True] * len(steps)
    for at, step in reversed(list(enumerate(steps))):
        kept[at] = kept[at] or not step.text or (step.is_heading and any(kept[at + 1 : at + 2]))
    for step in compress(steps, kept):
        with outline.linking(step.anchors):
            step.add()


def _steps(text: str, slots: list[_Step | Anchor], outline: Outline) -> Iterator[_Step]:
    """Divide the text at its breaks and slots. A link goes with the first text that follows its slot."""
    parts: list[str] = []
    anchors: list[Anchor] = []
    for position, part in enumerate(_DIVIDER.split(text + _BREAK)):
        if position % 2 == 0:
            parts.append(part)
        elif isinstance(content := slots[int(part)] if part else None, Anchor):
            anchors.append(content)
        else:
            if (paragraph := "".join(parts)).strip():
                yield _Step(partial(outline.paragraph, paragraph), anchors, paragraph)
                anchors = []
            if content:
                yield replace(content, anchors=anchors + content.anchors)
                anchors = []
            parts = []


def _anchors(root: LexborNode) -> list[Anchor]:
    return list(map(_anchor, root.css(_LINKS)))


def _anchor(node: LexborNode) -> Anchor:
    """A link that shows only a picture or an icon takes its description for its text."""
    text = tidy(_DIVIDER.sub(" ", node.text()))
    if not text:
        described = node.css_first('[aria-label],[title],[alt]:not([alt=""])')
        names = described.attributes if described else {}
        text = tidy(names.get("aria-label") or names.get("title") or names.get("alt") or "")
    return Anchor(text, node.attrs.sget("href"))


def _annotate_text(root: LexborNode) -> None:
    """Insert text for markup that carries meaning: paragraph breaks, powers, deletions and formulas."""
    for node in root.css(f"{_PARAGRAPHS},dd,sup,del,s,strike"):
        if (tag := node.tag) == "sup":
            if node.text().strip().lstrip("-−+").isdigit():
                node.insert_before("^")  # 10^6 is not 106.
        elif tag in ("del", "s", "strike"):
            node.insert_before("~~")
            node.insert_after("~~")
        else:
            node.insert_before(_BREAK)
            node.insert_after(_BREAK)
    for node in root.css(
        "math[alttext],img.tex,img.mwe-math-fallback-image-inline,img.mwe-math-fallback-image-display"
    ):
        node.replace_with(f" {node.attrs.get('alttext') or node.attrs.get('alt') or ''} ")


def _number_lists(root: LexborNode) -> None:
    for listing in root.css("ol"):
        start = listing.attrs.get("start") or ""
        items = [item for item in listing.iter() if item.tag == "li"]
        first = int(start) if start.isdecimal() and len(start) < 10 else 1
        for number, item in enumerate([] if "reversed" in listing.attrs else items, first):
            item.insert_before(f"{number}. ")


def _add_table(outline: Outline, parsed: HtmlTable) -> None:
    outline.table(parsed.header, parsed.rows, parsed.caption)
    for note in parsed.notes:
        outline.paragraph(note)
