"""Reads HTML as headings, paragraphs and tables.

Walking a page's nodes in Python would cost more than parsing it. So separator characters are inserted into
the tree where the text divides, and the parser returns all of the text in one call.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import accumulate, compress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from headway.reading.blocks import Outline, tidy
from headway.reading.formats import article, block_pages, boilerplate
from headway.reading.formats.html_tables import HtmlTable, read_table
from headway.reading.unreadable import Unreadable

_BREAK = "\u2029"  # Separates paragraphs. It is white space, so in a cell or heading it becomes a space.
_SLOT = "\0"  # Encloses the number that stands in for a table, heading or <pre>. Parsed text never has it.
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


def read_page(html: str, outline: Outline) -> None:
    """Read the main content of a web page. Raises Unreadable for a block page, such as a bot check."""
    tree = _tree(html, outline.name)
    _finish_streaming(tree)
    features = block_pages.PageFeatures.of(tree)
    authors, date = article.authors_and_date(tree)
    is_article = article.is_article(tree)
    comments = boilerplate.take_comments(tree)
    root = boilerplate.content_of(tree)
    heading = root.css_first("h1")
    outline.describe(features.title or tidy(heading.text() if heading else ""), authors, date)
    outline.label(f"published {date}" if date and is_article else "")  # The byline may be left out.
    _add(root, outline, partial(article.in_article, tree.html or "") if is_article else None)
    outline.end_sections()
    outline.label(_COMMENTS)
    for markup in comments:
        _add(boilerplate.content_of(LexborHTMLParser(markup)), outline)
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
    slots: list[Callable[[], None]] = []

    def replace(node: LexborNode, add: Callable[[], None]) -> None:
        node.replace_with(f"{_SLOT}{len(slots)}{_SLOT}")
        slots.append(add)

    headings: dict[int, str] = {}
    inner: set[int] = set()
    for table in root.css("table"):
        if table.mem_id in inner:
            continue
        if parsed := read_table(table, first_row_is_header):
            inner.update(node.mem_id for node in table.css("table"))
            replace(table, partial(_add_table, outline, parsed))
    for node in root.css("td,th,caption"):  # Only layout tables are left by this point.
        node.insert_after(" ")
    for node in root.css("tr"):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in reversed(root.css(f"{_HEADINGS},pre")):
        if _SLOT in (text := node.text()):
            continue  # The tag was never closed, so it contains a table.
        if node.tag == "pre":
            replace(node, partial(outline.lines, text))
        else:
            headings[len(slots)] = text
            replace(node, partial(outline.heading, int(str(node.tag)[1]), text))

    steps: list[tuple[str, Callable[[], None], bool]] = []  # its text, the call, and whether it is a heading
    for position, text in enumerate(root.text().split(_SLOT)):
        if position % 2:
            steps.append((headings.get(int(text), ""), slots[int(text)], int(text) in headings))
        else:
            paragraphs = filter(str.strip, text.split(_BREAK))
            steps += [(paragraph, partial(outline.paragraph, paragraph), False) for paragraph in paragraphs]
    kept = choose([text for text, _, _ in steps]) if choose else [True] * len(steps)
    for at in reversed(range(len(steps))):
        text, _, is_heading = steps[at]
        kept[at] = kept[at] or not text or (is_heading and any(kept[at + 1 : at + 2]))
    for _, add, _ in compress(steps, kept):
        add()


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
