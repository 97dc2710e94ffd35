"""Reads an HTML table as a header and rows of equal width, with spanning cells repeated."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from headway.reading.blocks import tidy
from headway.reading.unreadable import Unreadable

_MOST_COLUMNS = 1000  # HTML's own limit on a span
_MOST_HEADER_ROWS = 4
_LONGEST_REPEAT = 120
_PROSE_CELL = 1000
_MOST_POSITIONS_PER_CELL = 50  # on average, once spans are expanded
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBER = re.compile(r"[^\w]{0,2}\d[\d\s.,:/%–-]*")

_FLAGS = '.flagicon img,img.flag,img[src*="/flags/"]'


@dataclass(frozen=True)
class HtmlTable:
    caption: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


@dataclass(eq=False, slots=True)
class _Cell:
    """A cell of the table. The same object fills every position that the cell spans."""

    text: str
    is_header: bool
    node: LexborNode | None = None


_GAP = _Cell("", False)
Row = list[_Cell]


def read_table(table: LexborNode, first_row_is_header: bool) -> HtmlTable | None:
    """Read a data table. Returns None for a layout table, whose content should be read as prose."""
    groups = [(part.tag, [tr for tr in part.iter() if tr.tag == "tr"]) for part in table.iter()]
    groups.sort(key=lambda group: group[0] == "tfoot")
    if _is_layout(table, [tr for _, trs in groups for tr in trs]):
        return None
    rows = [row for tag, trs in groups for row in _expand(trs, tag == "thead") if any(c.text for c in row)]
    width = max(map(len, rows), default=0)
    _check_expanded_size(width * len(rows), sum(len(set(row)) for row in rows))
    rows = _without_empty_columns([row + [_GAP] * (width - len(row)) for row in rows])
    if not rows or len(rows[0]) < 2:
        return None
    if (
        not any(c.is_header for row in rows for c in row)
        and max(len(c.text) for row in rows for c in row) > _PROSE_CELL
    ):
        return None

    start = next((i for i, row in enumerate(rows) if not _is_full_width(row)), len(rows))
    end = next((i for i in range(len(rows), start, -1) if not _is_full_width(rows[i - 1])), start)
    above, below = ([row[0].text for row in part] for part in (rows[:start], rows[end:]))
    rows = rows[start:end]
    if not rows or (len(rows) < 2 and not any(cell.is_header for cell in rows[0])):
        return None
    depth = _header_depth(rows, first_row_is_header)
    captions = [tidy(part.text()) for part in table.iter() if part.tag == "caption"]
    labels = {tuple(cell.text for cell in row) for row in rows[:depth]}
    body = [row for row in rows[depth:] if tuple(cell.text for cell in row) not in labels]
    if not body:
        return None
    titles = [*filter(None, captions), *above]
    header, texts = _header(rows, depth), [_texts(row) for row in body]
    for index, flags in (
        _flag_columns(table, [[cell.node for cell in row] for row in body], texts) if depth else ()
    ):
        header.append(f"{header[index]} (flag)".lstrip())
        texts = [[*row, flag] for row, flag in zip(texts, flags, strict=True)]
    return HtmlTable(" ".join(titles[:1]), header, texts, titles[1:] + below)


def _is_layout(table: LexborNode, trs: list[LexborNode]) -> bool:
    if table.attrs.get("role") in ("presentation", "none"):
        return True
    if len(table.css("table,h1,h2,h3")) <= 1:  # The selector also matches the table itself.
        return False
    if sum(cell.tag == "th" for tr in trs for cell in tr.iter()) < 2:
        return True
    if any(len(inner.css("tr")) > max(len(trs), 3) for inner in table.css("table")[1:]):
        return True
    for node in table.css("table")[1:]:
        for cell in node.css("td,th"):
            cell.insert_after(" ")
    return False


def _expand(trs: list[LexborNode], in_head: bool) -> list[Row]:
    """Expand the spans of one row group, such as a <tbody>. A span never reaches beyond its group."""
    rows: list[Row] = []
    rowspans: dict[int, tuple[_Cell, int]] = {}  # by column: a cell from above, and the last row it reaches
    written = filled = 0
    for number, tr in enumerate(trs):
        row: Row = []
        for node in tr.iter():
            if (tag := node.tag) != "td" and tag != "th":
                continue
            while len(row) in rowspans:
                row.append(rowspans[len(row)][0])
            cell = _Cell(tidy(node.text()) or _image_text(node), in_head or tag == "th", node)
            written += 1
            attributes = node.attributes
            if "colspan" not in attributes and "rowspan" not in attributes:
                row.append(cell)
                continue
            down = _span(attributes.get("rowspan")) or len(trs)
            for _ in range(min(_span(attributes.get("colspan")) or 1, _MOST_COLUMNS)):
                if down > 1:
                    rowspans[len(row)] = cell, number + down - 1
                row.append(cell)
            _check_expanded_size(filled + len(row), written)
        if rowspans:
            row += [rowspans.get(column, (_GAP, 0))[0] for column in range(len(row), max(rowspans) + 1)]
            rowspans = {column: held for column, held in rowspans.items() if held[1] > number}
        filled += len(row)
        _check_expanded_size(filled, written)
        rows.append(row)
    return rows


def _check_expanded_size(positions: int, cells: int) -> None:
    if positions > 100 * _MOST_COLUMNS + _MOST_POSITIONS_PER_CELL * cells:
        raise Unreadable("A table's spans make it far larger than the page that holds it.")


def _span(value: str | None) -> int:
    digits = re.match(r"\s*(\d{1,6})", value or "")
    return int(digits[1]) if digits else 1


def _image_text(cell: LexborNode) -> str:
    """The alt text of a cell's first image, for a cell that holds only a tick or a flag."""
    image = cell.css_first("img") if cell.first_child else None
    return _alt_text(image) if image else ""


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    """Remove spacer columns, and columns that only continue the cell to their left."""
    columns = list(zip(*rows, strict=True))
    kept = [
        i
        for i, column in enumerate(columns)
        if any(cell.text and (i == 0 or cell is not columns[i - 1][n]) for n, cell in enumerate(column))
    ]
    return rows if len(kept) == len(columns) else [[row[i] for i in kept] for row in rows]


def _is_full_width(row: Row) -> bool:
    """Whether the row is one cell across the table: a title, a subheading or a note."""
    return row[0] is row[1] and all(cell is row[0] or cell is _GAP for cell in row)


def _header_depth(rows: list[Row], first_row_is_header: bool) -> int:
    depth = 0
    for row in rows[: min(_MOST_HEADER_ROWS, len(rows) - 1)]:
        marked = all(cell.is_header or not cell.text for cell in row)
        if _is_full_width(row) or not (marked or (depth and _is_subheader(row, rows[depth - 1]))):
            break
        if depth and len(row) == 2 and not row[1].is_header:
            break
        depth += 1
    return depth or int(len(rows) > 1 and _looks_like_header(rows, first_row_is_header))


def _is_subheader(row: Row, above: Row) -> bool:
    """Whether a row subdivides the wide headings above it, while the other headings span both rows."""
    own = [over for cell, over in zip(row, above, strict=True) if cell is not over and cell.text]
    return any(cell is over and cell.text for cell, over in zip(row, above, strict=True)) and all(
        above.count(over) > 1 for over in own
    )


def _looks_like_header(rows: list[Row], by_default: bool) -> bool:
    """Whether a first row without header markup is a header: it is bold, or has words over numbers."""
    first, second = rows[:2]
    if _is_bold(first) and not _is_bold(second):
        return True
    if first[0].is_header:
        return sum(cell.is_header for cell in first) > sum(cell.is_header for cell in second)
    numbers = [i for i, cell in enumerate(first) if _NUMBER.fullmatch(cell.text)]
    if numbers:  # Years can be column names, if the cells below them are not years.
        return all(
            _YEAR.fullmatch(first[i].text) and not _YEAR.fullmatch(second[i].text) for i in numbers
        ) and (len(numbers) > 1)
    return by_default or any(
        above.text and all(_NUMBER.fullmatch(row[i].text) for row in rows[1:4])
        for i, above in enumerate(first)
    )


def _is_bold(row: Row) -> bool:
    return all(
        cell.is_header or cell.text == tidy(" ".join(bold.text() for bold in cell.node.css("b,strong")))
        for cell in row
        if cell.node and cell.text
    )


def _header(rows: list[Row], depth: int) -> list[str]:
    if not depth:
        return ["Field", "Value"] if len(rows[0]) == 2 else [""] * len(rows[0])
    columns = zip(*rows[:depth], strict=True)
    names = [" ".join(dict.fromkeys(cell.text for cell in column if cell.text)) for column in columns]
    return told_apart(names)


def told_apart(names: list[str]) -> list[str]:
    """In "Smith, Votes, Jones, Votes", only the column to the left says whose votes each one holds."""
    counts = Counter(names)
    pairs = list(zip(["", *names], names, strict=False))
    unclear = {name for left, name in pairs if not (left and name and counts[left] == 1 < counts[name])}
    return [name if name in unclear else f"{name} (after {left})" for left, name in pairs]


def _texts(row: Row) -> list[str]:
    """The text of each position. A spanning value is repeated, but a long remark is given only once."""
    if len(set(row)) == len(row):
        return [cell.text for cell in row]
    is_full_width = _is_full_width(row)
    return [
        ""
        if i and cell is row[i - 1] and (is_full_width or len(cell.text) * row.count(cell) > _LONGEST_REPEAT)
        else cell.text
        for i, cell in enumerate(row)
    ]


def _alt_text(image: LexborNode) -> str:
    text = tidy(image.attrs.get("alt") or "")
    return "" if text.lower().endswith((".svg", ".png", ".jpg", ".jpeg", ".gif")) else text


def _flag_columns(
    table: LexborNode, cells: list[list[LexborNode | None]], texts: list[list[str]]
) -> Iterator[tuple[int, list[str]]]:
    """Find the columns in which most flag icons name a country that the cell's text does not.

    Yields the index of each such column, and the countries in each of its rows.
    """
    countries: dict[int, dict[str, None]] = {}
    for image in table.css(_FLAGS):
        cell = image.parent
        while cell is not None and cell.tag not in ("td", "th"):
            cell = cell.parent
        if cell is not None and (country := _alt_text(image)):
            countries.setdefault(cell.mem_id, {})[country] = None
    for index in range(len(cells[0]) if countries else 0):
        flags = [countries.get(cell.mem_id, {}) if (cell := row[index]) else {} for row in cells]
        not_in_text = [
            any(name not in row[index] for name in names) for names, row in zip(flags, texts, strict=True)
        ]
        if 2 * sum(not_in_text) > sum(map(bool, flags)):
            yield index, [", ".join(names) for names in flags]
