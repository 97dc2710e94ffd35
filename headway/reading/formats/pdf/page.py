"""Turns LiteParse's blocks for one page into headings, paragraphs and tables, in reading order."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from liteparse.types import LayoutBlock, LayoutCell, ParsedPage, TextItem

from headway.reading.formats.pdf.bold_paragraphs import Style, indexes_of, with_bold_apart
from headway.reading.formats.pdf.figure_tables import Grid, figure_tables
from headway.reading.formats.pdf.fonts import PageFonts, is_italic
from headway.reading.formats.pdf.lines import Line, Run, Span, is_inside, is_superscript, lines_of
from headway.reading.formats.pdf.title_lines import is_numbered_in_bold, other_type, titles_among

BOLD_LEVEL = 6  # of a heading that the library does not rank
_MARKUP = re.compile(r"\\([\\*_`])|\*+|</?(?:su[bp]|u)>")
_POWER = re.compile(r"<sup>(?=[-−+]?\d)")
_PHRASE = re.compile(r"[^\W\d] [^\W\d]+ [^\W\d]|[\u3040-\u9fff]{8}")
_NOT_A_LETTER = re.compile(r"[\W\d]+")
_JOINED_FIGURES = re.compile(r"\W*\d[\d.,]*\W* (?!\d{3}\b)\W*\d[\W\d]*")
_MOST_CAPTION_LINES = 5
_SENTENCE_START = re.compile(r"(?<=[a-z\d)][.!?]) (?=[A-Z])|(?<=。)")


@dataclass
class Text:
    text: str
    level: int = 0  # of a heading
    keeps_lines: bool = False
    is_running: bool = False  # It is a header or footer that many pages have.
    lines: Sequence[str] = ()  # as they are printed
    size: float = 0
    style: Style | None = None  # if all of it is bold
    other_type: Hashable = None  # if all of it is in italics or capitals, and is not bold
    series: Hashable = None  # A subheading has no fixed level. It ranks with the others of its series.
    is_ranked: bool = False  # Its level as a heading can be compared with those on other pages.
    is_aside: bool = False  # It stands outside the flow of the text, as a caption does.
    is_figure: bool = False  # It is a caption, or the text in a figure that has one.
    starts_flush: bool = False  # Its first line is known to have no indent.
    ends_full: bool = False  # Its last line is known to reach the margin.


@dataclass
class PageTable:
    grid: Grid
    caption: list[str]  # its title, period and unit, from the lines above it


Element = Text | PageTable


@dataclass(eq=False)
class _Block:
    source: LayoutBlock
    runs: list[Run]
    style: Style | None = None
    lines: list[Line] = field(init=False)

    def __post_init__(self) -> None:
        self.lines = lines_of(self.runs)


def elements_of(page: ParsedPage, fonts: PageFonts, extra: Sequence[Run] = ()) -> list[Element]:
    """`extra` is text that the page's content does not hold, such as the state of a check box."""
    blocks = _blocks(page, fonts)
    for run in extra:
        _insert(run, blocks)
    return _elements(blocks)


def elements_of_runs(runs: list[Run], layout: ParsedPage) -> list[Element]:
    """The elements of text that came from OCR, grouped and ordered as the blocks of `layout` are."""
    blocks = []
    for block in layout.blocks or ():
        if block.bbox and (own := [run for run in runs if is_inside(run.box, block.bbox)]):
            kind = "paragraph" if block.kind == "paragraph" else "lines"
            blocks.append(_Block(LayoutBlock(kind, bbox=block.bbox), own))
            runs = [run for run in runs if run not in own]
    return _elements([*blocks, _Block(LayoutBlock("lines"), runs)])


def tables_among(lines: list[Line], page: ParsedPage) -> list[Grid]:
    """The tables in some of a page's lines. One that the library found counts if all of it is there."""
    runs = {id(run.item): run for line in lines for run in line.runs}
    blocks = []
    for block in page.blocks or ():
        if block.kind == "table":
            own = [page.text_items[index] for index in indexes_of(block, page.text_items)]
            keys = [id(item) for item in own if item.text.strip()]
            if keys and all(key in runs for key in keys):
                blocks.append(_Block(block, [runs[key] for key in keys]))
    return list(_tables(blocks, lines))


def _blocks(page: ParsedPage, fonts: PageFonts) -> list[_Block]:
    free = {index: run_of(item) for index, item in enumerate(page.text_items) if item.text.strip()}
    styled = [pair for pair in with_bold_apart(page, fonts) if pair[0].kind not in ("rule", "figure")]
    sources = [block for block, _ in styled]
    claimed = [[free.pop(index) for index in block.text_item_indices if index in free] for block in sources]
    for block, runs in zip(sources, claimed, strict=True):
        if block.bbox and not block.text_item_indices:
            runs += [free.pop(index) for index, run in list(free.items()) if is_inside(run.box, block.bbox)]
    blocks = list(map(_Block, sources, claimed, (style for _, style in styled)))
    for line in lines_of(free.values()):  # The library leaves running headers and footers out of its blocks.
        is_near_edge = not 0.12 < line.box.middle / max(page.height, 1) < 0.88
        left_out = _Block(LayoutBlock("running" if is_near_edge else "paragraph"), line.runs)
        below = (n for n, other in enumerate(blocks) if other.lines and other.lines[0].box.top > line.box.top)
        blocks.insert(next(below, len(blocks)), left_out)
    return blocks


def run_of(item: TextItem) -> Run:
    box = Span(item.text, item.x, item.x + item.width, item.y, item.height)
    if item.rotation or _is_plain_prose(item) or _has_formula(item):
        return Run(box, [box], item)
    words = [Span(word.text, word.x, word.x + word.width, word.y, word.height) for word in item.words]
    return Run(box, words or [box], item)


def _has_formula(item: TextItem) -> bool:
    """The library writes a formula as LaTeX in a run's text, and leaves it out of the run's words."""
    return item.text.count("$") > 1 and not any("$" in word.text for word in item.words)


def _is_plain_prose(item: TextItem) -> bool:
    """Whether a long run has no superscript and no gap. Most are such, and need not be split."""
    return (
        len(item.words) > 8
        and item.text.rstrip()[-1] not in "0123456789)%$"
        and all(a.height == b.height and b.x - a.x - a.width < a.height / 2 for a, b in pairwise(item.words))
    )


def _insert(run: Run, blocks: list[_Block]) -> None:
    """Add a run to the block that has the nearest text on its line, or else as a block of its own."""
    beside = [
        (other.box.overlap(run.box), number)
        for number, block in enumerate(blocks)
        for other in block.runs
        if abs(other.box.middle - run.box.middle) < other.box.height
    ]
    if beside:
        number = max(beside)[1]
        blocks[number] = _Block(LayoutBlock("lines"), [*blocks[number].runs, run])
    else:
        blocks.append(_Block(LayoutBlock("lines"), [run]))


def _elements(blocks: list[_Block]) -> list[Element]:
    owners = {run: number for number, block in enumerate(blocks) for run in block.runs}
    lines = _page_lines(blocks)
    placed: list[tuple[int, float, Element]] = []
    used: set[Run] = set()
    for grid in _tables(blocks, lines):
        runs = [run for line in grid.lines for run in line.runs]
        used.update(runs)
        first = next(index for index, line in enumerate(lines) if runs[0] in line.runs)
        caption = _caption(lines[: first + 1], used)
        placed.append((min(owners[run] for run in runs), runs[0].box.top, PageTable(grid, caption)))
    for number, block in enumerate(blocks):
        source = block.source
        level = (source.level or 1) if source.kind == "heading" else _level_of_bold_line(block)
        has_title = source.kind == "paragraph" and not block.style and titles_among(block.lines)
        if (source.text or block.style) and not has_title and used.isdisjoint(block.runs):
            size = max((round(run.box.height) for run in block.runs), default=0)
            printed = [" ".join(run.box.text.strip() for run in line.runs) for line in block.lines]
            text = f"{source.marker or ''} {_text_of(block)}".lstrip()
            placed.append((number, 0, Text(text, level, lines=printed, size=size, style=block.style)))
        elif rest := lines_of(run for run in block.runs if run not in used):
            tops = sorted(top for at, top, _ in placed if at == number)
            for above, below in pairwise([float("-inf"), *tops, float("inf")]):
                part = [line for line in rest if above <= line.box.top < below]
                placed += [(number, top, text) for top, text in _texts_of_lines(part, source.kind, level)]
    return [element for _, _, element in sorted(placed, key=lambda entry: entry[:2])]


def _texts_of_lines(lines: list[Line], kind: str, level: int) -> Iterator[tuple[float, Text]]:
    """Each with its top. A line that may be a heading is a text of its own."""
    titles = titles_among(lines) if kind in ("paragraph", "table") else set()
    numbered = set(filter(is_numbered_in_bold, lines)) if kind == "table" else set()
    for title, group in groupby(lines, key=lambda line: line if line in titles or line in numbered else None):
        own = list(group)
        printed = [line.text for line in own]
        size = max(round(run.box.height) for line in own for run in line.runs)
        text = Text("\n".join(printed), level, kind != "paragraph", kind == "running", printed, size)
        if title in numbered:
            text.style = Style(size, is_italic(own[0].runs[0].font))
        elif title:
            text.other_type = other_type(title)
        yield own[0].box.top, text


def _level_of_bold_line(block: _Block) -> int:
    """The library leaves some headings that are in the body's size as bold paragraphs."""
    text = block.source.text or ""
    is_short = len(block.lines) == 1 and len(text) < 90
    return BOLD_LEVEL if block.source.bold and is_short and text[-1:].isalpha() else 0


def _text_of(block: _Block) -> str:
    return _plain(block.source.text) if block.source.text else " ".join(line.text for line in block.lines)


def _page_lines(blocks: list[_Block]) -> list[Line]:
    """The lines across the page or, if text flows in a column beside other text, within each block."""
    boxes = {block: box for block in blocks if (box := block.source.bbox)}
    for block, box in boxes.items():
        prose = [line.box for line in block.lines if len(line.cells) < 3 and _PHRASE.search(line.text)]
        full = sum(line.right - line.left > 0.9 * box.width for line in prose)
        if block.source.kind != "paragraph" or full < max(3, 0.7 * len(block.lines)):
            continue
        for other in boxes.values():
            is_level = min(box.y + box.height, other.y + other.height) - max(box.y, other.y) > 5
            if is_level and (other.x > box.x + box.width or box.x > other.x + other.width):
                return [line for block in blocks for line in block.lines]
    return lines_of(run for block in blocks for run in block.runs)


def _tables(blocks: list[_Block], lines: list[Line]) -> Iterator[Grid]:
    """The library's tables, except where the lines of figures give a better one."""
    grids = list(figure_tables(lines))
    in_grids = {run for grid in grids for line in grid.lines for run in line.runs}
    found = [
        block
        for block in blocks
        if block.source.kind == "table"
        and len(in_grids.intersection(block.runs)) < len(block.runs) / 2
        and _keeps_runs_whole(block)
    ]
    in_found = {run for block in found for run in block.runs}
    yield from (grid for grid in grids if all(in_found.isdisjoint(line.runs) for line in grid.lines))
    for block in found:
        header = [_cell_text(cell, block) for cell in block.source.header or ()]
        rows = [[_cell_text(cell, block) for cell in row] for row in block.source.rows or ()]
        if rows := [row for row in rows if any(row)]:
            yield Grid(header, rows, block.lines)


def _keeps_runs_whole(block: _Block) -> bool:
    """Whether the library's cells follow the text. It may cut sentences into columns, or join figures."""
    rows = [block.source.header or [], *(block.source.rows or ())]
    texts = [cell.text for row in rows for cell in row if cell.text]
    if len(rows[-1]) < 2 or sum(map(bool, map(_JOINED_FIGURES.fullmatch, texts))) > 0.15 * len(texts):
        return False
    cells = "\0".join(_NOT_A_LETTER.sub("", text) for text in texts)
    phrases = [run.box.text for run in block.runs if _PHRASE.search(run.box.text)]
    cut = sum(len(text) for text in phrases if _NOT_A_LETTER.sub("", text) not in cells)
    return cut < 0.15 * sum(len(run.box.text) for run in block.runs)


def _cell_text(cell: LayoutCell, block: _Block) -> str:
    text = _plain(cell.text) if "<su" in cell.text else cell.text
    if cell.bbox and len(text) > 1:
        for run in block.runs:
            for before, word in pairwise(run.words if is_inside(run.box, cell.bbox) else ()):
                if word.text.isdigit() and is_superscript(before, word):
                    text = re.sub(f"(?<={re.escape(before.text)}) ?(?={word.text})", "^", text, count=1)
    return text


def _plain(markdown: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or "", _POWER.sub("^", markdown))


def _caption(lines: list[Line], used: set[Run]) -> list[str]:
    """The short lines above a table's first line, which is the last of `lines`, or the sentence before it."""
    width = max(line.box.right for line in lines) - min(line.box.left for line in lines)
    titles: list[str] = []
    prose: list[str] = []
    for below, line in list(pairwise(reversed(lines)))[:_MOST_CAPTION_LINES]:
        gap = (below.box.middle - line.box.middle) / max(line.box.height, below.box.height, 1)
        if not used.isdisjoint(line.runs) or not 0 < gap < (1.7 if prose else 3.5 if titles else 6):
            break
        if len(line.text) > 80 and line.box.right - line.box.left > 0.75 * width:
            if not prose and titles and gap < 1.7:
                prose.append(titles.pop(0))  # That short line was the end of this paragraph.
            prose.insert(0, line.text)
        elif prose:
            break
        else:
            titles.insert(0, line.text)
    sentence = _SENTENCE_START.split(" ".join(prose))[-1]
    introduces = sentence.endswith((":", ").")) or (sentence and not titles)
    return [sentence, *titles] if introduces else titles
