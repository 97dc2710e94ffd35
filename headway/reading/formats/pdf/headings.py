"""Decides which paragraphs of a PDF are headings, from their type and their place."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import pairwise

from headway.reading.blocks import PASSAGE_CHARS
from headway.reading.formats.pdf.bold_paragraphs import Style
from headway.reading.formats.pdf.page import BOLD_LEVEL, Element, Text
from headway.reading.formats.pdf.title_lines import NUMBER

_MOST_LINES = 6
_LONGEST_TITLE = 90  # for a heading that has nothing but its bold type to show that it is one
_LARGE = 1.2  # times the body's size
_SMALL = 0.9
_FEWEST_IN_SERIES = 3
_SERIES_PAGES = 4  # how far from a heading the others of its series are looked for
_LONGEST_FOOTER = 80
_SHORTEST_WRAPPED = 50  # characters in a full line of prose
_LABEL = re.compile(r"[^\W\d]+(?: \d+)?(?:[:!]| ?[—–])")  # as in "Warning:" and "Abstract—"
_FULL_STOP = re.compile(r"[.?!。][\"”’)]*(?:\^\S+)?$")  # A footnote's mark may follow it.


def mark_headings(pages: Mapping[int, list[Element]], body_size: float) -> None:
    """Set `level` and `series` on the paragraphs that are headings."""
    if not body_size:
        return
    _join_across_pages(pages)
    placed = [(number, each) for number, own in pages.items() for each in own if not _is_margin(each, own)]
    levels: dict[Style, int] = {}
    series: defaultdict[tuple[Style, bool], list[tuple[int, Text]]] = defaultdict(list)
    for (number, text), (_, following) in pairwise(placed):
        if not (isinstance(text, Text) and (style := text.style)) or style.size < _SMALL * body_size:
            continue
        if text.is_ranked:
            continue
        is_numbered, is_sentence = bool(NUMBER.match(text.text)), _is_sentence(text.text)
        is_large = style.size > _LARGE * body_size
        if text.level and (is_numbered or not is_sentence):
            if style.is_italic and not is_numbered and not is_large:
                text.series = style, False
            elif text.level != BOLD_LEVEL:
                levels[style] = text.level
            elif is_numbered:
                text.level = levels.get(style, BOLD_LEVEL)
        elif is_numbered:
            if len(text.lines) == 1 and not is_sentence and _may_head(text) and isinstance(following, Text):
                text.level = levels.get(style, BOLD_LEVEL)
        else:
            text.level = text.level if is_large or text.text.endswith("?") else 0
            if _may_head(text) and _introduces(text, following):
                series[style, is_sentence].append((number, text))
    # One bold sentence is emphasis. Several in one type, each above text of its own, are headings.
    for (style, is_sentence), texts in series.items():
        for number, text in texts:
            near = sum(abs(number - other) <= _SERIES_PAGES for other, _ in texts)
            is_title = not is_sentence and " " in text.text and style in _styles_near(pages, number)
            if near >= _FEWEST_IN_SERIES or is_title:
                text.level = BOLD_LEVEL if is_sentence else levels.get(style, BOLD_LEVEL)
                text.series = (style, is_sentence) if is_sentence or style.is_italic else None
    _mark_other_types(placed, body_size)


def _mark_other_types(placed: list[tuple[int, Element]], body_size: float) -> None:
    """Italics and capitals have many uses. Their titles are headings where several stand above prose."""
    titles: list[tuple[int, Text]] = []
    above_prose: defaultdict[Hashable, list[tuple[int, str]]] = defaultdict(list)
    for (number, text), (_, following) in pairwise(placed):
        if not (isinstance(text, Text) and text.other_type) or text.level or text.size < _SMALL * body_size:
            continue
        if len(text.text) < _LONGEST_TITLE and text.text[:1].isalpha() and _may_head(text):
            titles.append((number, text))
            if isinstance(following, Text) and _is_plain_paragraph(following):
                above_prose[text.other_type].append((number, text.text))
    for number, text in titles:
        near = {title for at, title in above_prose[text.other_type] if abs(number - at) <= _SERIES_PAGES}
        if len(near) >= _FEWEST_IN_SERIES:
            text.level, text.series = BOLD_LEVEL, text.other_type


def _is_plain_paragraph(text: Text) -> bool:
    is_set_off = text.other_type or text.style or text.level
    return (
        len(text.lines) > 1
        and len(text.lines[0]) > _SHORTEST_WRAPPED
        and text.text[:1].isupper()
        and not is_set_off
    )


def _styles_near(pages: Mapping[int, list[Element]], number: int) -> set[Style | None]:
    """The styles of the headings on a page and the pages around it."""
    around = range(number - _SERIES_PAGES, number + _SERIES_PAGES + 1)
    near = (each for at in around for each in pages.get(at, ()))
    return {each.style for each in near if isinstance(each, Text) and each.level}


def _is_sentence(text: str) -> bool:
    """Whether it has a full stop and is not capitalised as a title is."""
    words = [word for word in text.split() if len(word) > 3]
    is_title = not any(word.islower() for word in words) and text.lower() != text
    return bool(_FULL_STOP.search(text)) and not (is_title and len(text) < _LONGEST_TITLE)


def _may_head(text: Text) -> bool:
    """Abstracts are longer than headings. Notices have a label, or are long and in capitals."""
    return (
        len(text.lines) <= _MOST_LINES
        and len(text.text) < PASSAGE_CHARS
        and text.text[:1].isalnum()
        and not (text.text[0].islower() or text.text.endswith((":", ",")))
        and not _LABEL.match(text.text)
        and not (text.text.isupper() and len(text.text) > _LONGEST_TITLE)
    )


def _introduces(text: Text, following: Element) -> bool:
    """Whether prose or a lesser heading comes next."""
    if not isinstance(following, Text):
        return False
    if following.style:
        is_larger = following.size > _LARGE * text.size
        is_alike = following.style == text.style and _is_sentence(text.text) >= _is_sentence(following.text)
        return not (is_larger or is_alike)
    if following.other_type and _is_sentence(text.text):
        return True
    return not following.level and following.text.count(" ") > 4


def _is_margin(element: Element, page: list[Element]) -> bool:
    """Whether this is a page number, a header or a footer."""
    if not isinstance(element, Text):
        return False
    is_at_edge = element is page[0] or element is page[-1]
    is_brief = len(element.text) < _LONGEST_FOOTER and not _FULL_STOP.search(element.text)
    return element.is_running or (is_at_edge and is_brief and not element.style and not element.level)


def _join_across_pages(pages: Mapping[int, list[Element]]) -> None:
    """Put together a bold sentence that the end of a page divides, on the page where its text begins."""
    for before, after in pairwise(pages.values()):
        start = next((each for each in reversed(before) if not _is_margin(each, before)), None)
        rest = next((each for each in after if not _is_margin(each, after)), None)
        if (
            isinstance(start, Text)
            and isinstance(rest, Text)
            and start.style
            and start.style == rest.style
            and len(start.text) > _LONGEST_TITLE
            and not _FULL_STOP.search(start.text)
            and _FULL_STOP.search(rest.text)
        ):
            rest.text, rest.lines = f"{start.text} {rest.text}", [*start.lines, *rest.lines]
            before[:] = [each for each in before if each is not start]
