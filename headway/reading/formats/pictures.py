"""What the pictures in a table's cells say."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from headway.reading.blocks import tidy

_FLAGS = '.flagicon img,img.flag,img[src*="/flags/"]'


def alt_text(image: LexborNode) -> str:
    text = tidy(image.attrs.get("alt") or "")
    return "" if text.lower().endswith((".svg", ".png", ".jpg", ".jpeg", ".gif")) else text


def flag_columns(
    table: LexborNode, cells: list[list[LexborNode | None]], texts: list[list[str]]
) -> Iterator[tuple[int, list[str]]]:
    """Each column whose flags mostly say what its text does not, with the countries row by row."""
    countries: dict[int, dict[str, None]] = {}
    for image in table.css(_FLAGS):
        cell = image.parent
        while cell is not None and cell.tag not in ("td", "th"):
            cell = cell.parent
        if cell is not None and (country := alt_text(image)):
            countries.setdefault(cell.mem_id, {})[country] = None
    for index in range(len(cells[0]) if countries else 0):
        flags = [countries.get(cell.mem_id, {}) if (cell := row[index]) else {} for row in cells]
        untold = [
            any(name not in row[index] for name in names) for names, row in zip(flags, texts, strict=True)
        ]
        if 2 * sum(untold) > sum(map(bool, flags)):
            yield index, [", ".join(names) for names in flags]
