from textwrap import wrap

import pytest

from tests.reading.test_pdf import PROSE, read, text
from tests.reading.test_pdf_headings import sections

LEFT, RIGHT = 50, 320
FILLER = " ".join([PROSE] * 5)
DIVIDED = "The dredger lifted more silt in one single night than the old one had lifted in all of the summer."
FOOTER = "Proceedings of the Harbour Society"


def column(x, *parts, y=100):
    """A part is a paragraph, a heading with its font, or a function that draws a figure 110 points high."""
    content = ""
    for part in parts:
        if callable(part):
            content, y = content + part(x, y), y + 110
        else:
            font, words = ("F", part) if isinstance(part, str) else part
            for line in wrap(words, 50):
                content, y = content + text(x, y, line, font=font), y + 12
        y += 12
    return content


def chart(x, y):
    marks = "".join(text(x + 20, y + 16 * at, str(400 - 100 * at), 7) for at in range(5))
    marks += "".join(text(x + 50 + 40 * at, y + 76, str(10 * at), 7) for at in range(5))
    return (
        marks + text(x + 90, y + 88, "Number of ships", 8, "B") + text(x, y + 104, "Figure 1: Silt by ships.")
    )


def table(*rows, top=0):
    def draw(x, y):
        return "".join(
            text(x + 80 * place, y + top + down, cell, 8, "F" if down else "B")
            for down, *cells in rows
            for place, cell in enumerate(cells)
            if cell
        )

    return draw


def passages(document):
    return [block for block in document.blocks if block not in document.tables]


def test_a_sentence_is_whole_though_a_chart_divides_it():
    start, end = wrap(DIVIDED, 50)
    document = read(column(LEFT, FILLER, start) + column(RIGHT, chart, end, FILLER))
    (prose,) = [block.text for block in document.blocks if DIVIDED in block.text]
    (figure,) = [block.text for block in document.blocks if "Figure 1" in block.text]
    assert "ships" not in prose
    assert figure.startswith("400\n300\n")
    assert figure.endswith("Number of ships\nFigure 1: Silt by ships.")
    assert (sections(document), document.tables) == ([""], [])


def test_a_word_is_whole_on_its_first_page_though_a_footer_divides_it():
    pages = [
        column(LEFT, FILLER) + column(RIGHT, FILLER, "The board has since then had the whole har-"),
        column(LEFT, "bour to itself. Nobody minds that.", FILLER) + column(RIGHT, FILLER),
        column(LEFT, FILLER) + column(RIGHT, FILLER),
    ]
    document = read(
        *(page + text(LEFT, 770, FOOTER) + text(540, 770, str(n)) for n, page in enumerate(pages, 1))
    )
    assert [each.page for each in document.find("had the whole harbour to itself.", 900)] == [1]
    assert [each.page for each in document.find("Nobody minds", 900)] == [2]
    assert sum(block.text.count(FOOTER) for block in document.blocks) == 1


def test_headings_rank_by_their_numbers_across_pages():
    full = column(LEFT, FILLER) + column(RIGHT, FILLER)
    document = read(
        column(LEFT, ("B", "1 Works"), FILLER) + column(RIGHT, ("B", "1.1 Dredging"), FILLER),
        full,
        full,
        column(LEFT, ("B", "Night shifts"), FILLER, ("I", "1.1.1 Silt"), FILLER)
        + column(RIGHT, ("B", "2 Costs"), FILLER),
    )
    assert sections(document) == [
        "1 Works",
        "1 Works > 1.1 Dredging",
        "1 Works > 1.1 Dredging > Night shifts",
        "1 Works > 1.1 Dredging > 1.1.1 Silt",
        "2 Costs",
    ]


def test_a_table_beside_a_chart_has_only_its_own_cells_and_the_caption_under_both():
    figures = table((0, "Quay", "10", "50"), (11, "North", "1212", "593"), (22, "South", "885", "374"))
    caption = "Figure 6: The tons of silt lifted at each quay, in the table, and at all quays, in the chart."
    top = figures(LEFT, 100) + chart(RIGHT, 96).rpartition("BT")[0] + text(LEFT, 204, caption)
    (found,) = read(top + column(LEFT, FILLER, y=240) + column(RIGHT, FILLER, y=240)).tables
    assert (found.columns[0], found.rows) == ("Quay", [["North", "1212", "593"], ["South", "885", "374"]])
    assert found.section == caption


def test_the_cells_of_a_table_of_words_may_wrap():
    words = table(
        (0, "Problem", "Remedy", "Gain"),
        (16, "Silt in the", "Dredging at", "Larger ships"),
        (25, "channel", "night", ""),
        (41, "Storms", "A longer", "Calm water"),
        (50, "", "sea wall", ""),
    )
    (found,) = read(column(LEFT, FILLER, words) + column(RIGHT, FILLER)).tables
    assert [found.columns, *found.rows] == [
        ["Problem", "Remedy", "Gain"],
        ["Silt in the channel", "Dredging at night", "Larger ships"],
        ["Storms", "A longer sea wall", "Calm water"],
    ]


@pytest.mark.parametrize("longer", [0, 1])
def test_a_line_that_reaches_across_the_gutter_stays_in_its_column(longer):
    lines = wrap(FILLER, 50)
    lines[4] += " and so forth and so on"[: 13 + 3 * longer]
    left = "".join(text(LEFT, 100 + 12 * at, line) for at, line in enumerate(lines))
    document = read(left + column(RIGHT, FILLER.replace("harbour", "seaport")))
    words = " ".join(block.text for block in passages(document))
    assert words.rindex("harbour") < words.index("seaport")
    assert words.count(PROSE.replace("harbour", "seaport")) == 5


def test_a_row_of_dots_and_a_power_are_read_in_a_column():
    power = f"BT /F 10 Tf {LEFT} 560 Td (It held 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( tons.) Tj ET\n"
    document = read(column(LEFT, FILLER) + text(LEFT, 220, "." * 40) + power + column(RIGHT, FILLER))
    assert "It held 10^6 tons." in document.excerpt("", 9000)
