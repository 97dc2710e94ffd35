from textwrap import wrap

import pytest

from headway.answers.check import Checker
from headway.models.prompt import lay_out
from headway.reading import navigation
from tests.reading.test_pdf import PROSE, read, row, text

BODY = "F", f"{PROSE} {PROSE} {PROSE}"
STORMS = "Storms may close the harbour."
SILT = (
    "Silt may fill the channel faster than our two dredgers can clear it, which would keep the largest ships "
    "away from the quays, lower the fees that we collect, and oblige us to borrow at rates that we cannot "
    "foresee today."
)
RIVALS = "Rival ports may undercut our fees."
SHORT_SILT = "Silt may fill the channel faster than our two dredgers can … that we cannot foresee today."


def page(*paragraphs):
    """Each paragraph is a font and its text. Further pairs go on in its last line."""
    content, y = "", 110
    for font, words, *more in paragraphs:
        for line in wrap(words, 100):
            content += text(50, y, line, font=font)
            y += 12
        for next_font, rest in more:
            content = content.removesuffix("ET\n") + f"/{next_font} 10 Tf ( {rest}) Tj ET\n"
        y += 10
    return content


def sections(document):
    return list(dict.fromkeys(block.section for block in document.blocks))


@pytest.fixture(scope="module", params=["B", "BI"])
def risks(request):
    font = request.param
    return read(
        page(BODY, ("B", "Item 1A. Risk Factors."), BODY, ("B", "Natural Risks"), (font, STORMS), BODY),
        page(("I", "Gales are the worst of them.", ("F", "They come in March and last for days.")), BODY),
        page(BODY),
        page((font, SILT), BODY, BODY, BODY, BODY, ("B", "Market Risks"), (font, RIVALS), BODY),
        page(("B", "Item 2. Properties."), BODY),
    )


def test_bold_sentences_are_headings_under_their_group_on_later_pages_too(risks):
    assert sections(navigation.under_heading(risks, "Item 1A")) == [
        "Item 1A. Risk Factors.",
        f"Natural Risks > {STORMS}",
        f"Natural Risks > {SHORT_SILT}",
        f"Market Risks > {RIVALS}",
    ]
    assert risks.find("Gales", 900)[0].section == f"Natural Risks > {STORMS}"


def test_a_long_heading_can_be_found_and_cited_whole(risks):
    (found,) = risks.find("oblige us to borrow", 5000)
    assert (found.text.partition("\n")[0], found.page) == (SILT, 4)
    assert not Checker({"E1": found}).claim(f'"{SILT}"', ["E1"]).problems
    assert sections(navigation.under_heading(risks, SILT)) == [found.section]


def test_a_prompt_for_entries_has_each_heading_once_on_a_line_of_its_own(risks):
    blocks = navigation.under_heading(risks, "Item 1A").blocks
    prompt = lay_out({f"E{n}": block for n, block in enumerate(blocks, 1)}, with_headings=True)
    assert [line for line in prompt.split("\n") if line.startswith("#")] == [
        "# Item 1A. Risk Factors.",
        "# Natural Risks",
        f"## {STORMS}",
        f"## {SILT}",
        "# Market Risks",
        f"## {RIVALS}",
    ]


def test_a_heading_that_the_end_of_a_page_divides_is_whole():
    first, *rest = wrap(SILT, 100)
    document = read(
        page(BODY, ("B", STORMS), BODY, ("B", first)), page(("B", " ".join(rest)), BODY, ("B", RIVALS), BODY)
    )
    assert sections(document) == ["", STORMS, SHORT_SILT, RIVALS]


@pytest.mark.parametrize(
    "paragraphs",
    [
        [("B", "Never moor at the fuel quay."), BODY],
        [("B", "Warning: never moor at the fuel quay."), BODY] * 3,
        [("B", " ".join([SILT] * 4)), BODY] * 3,
        [("B", "Gales are the worst.", ("F", "They come in March and they last for days.")), BODY] * 3,
    ],
    ids=["one sentence", "warnings", "abstracts", "lead sentences"],
)
def test_other_bold_text_stays_text(paragraphs):
    document = read(page(BODY, *paragraphs), page(*[BODY] * 8))
    assert sections(document) == [""]
    assert paragraphs[0][1] in " ".join(word for block in document.blocks for word in block.text.split())


def test_bold_rows_stay_in_their_table():
    rows = [row(200 + 14 * n, f"Total of quay {name}.", "5,363", "4,869") for n, name in enumerate("ABC")]
    document = read(page(BODY) + row(186, "", "2018", "2017") + "".join(rows).replace("/F ", "/B "))
    assert [cells[0] for cells in document.tables[0].rows] == [f"Total of quay {name}." for name in "ABC"]


def test_a_sentence_goes_on_from_one_column_to_the_next():
    lines = wrap(" ".join([PROSE] * 7), 45)
    content = "".join(text(50 + 270 * (n // 8), 110 + 12 * (n % 8), line) for n, line in enumerate(lines))
    assert [block.text for block in read(content).blocks] == [" ".join([PROSE] * 7)]


def test_text_that_two_pages_share_is_selected_from_each():
    assert [passage.page for passage in read(page(BODY), page(BODY)).select("dredge", 5000)] == [1, 2]


@pytest.mark.parametrize(("font", "case"), [("I", str.title), ("F", str.upper)], ids=["italics", "capitals"])
def test_titles_in_other_type_are_headings_only_in_a_series(font, case):
    titles = [case(title) for title in ("harbour dues", "pilot fees", "berth rents")]
    parts = [part for title in titles for part in ((font, title), BODY)]
    assert sections(read(page(BODY, *parts))) == ["", *titles]
    assert sections(read(page(BODY, *parts[:2], BODY, BODY))) == [""]


def test_numbered_headings_are_found_on_a_page_of_shaded_bands():
    names = ["Item 2. Properties", "Item 3. Legal Proceedings", "Item 4. Mine Safety"]
    content = ""
    for at, name in enumerate(names):
        y = 110 + 110 * at
        content += f"0.8 g 45 {796 - y} 510 15 re B 0 g\n45 {701 - y} 510 95 re S\n"
        content += text(50, y, name, font="B") + text(50, y + 22, PROSE) + text(50, y + 34, PROSE)
        content += row(y + 54, "", "2018", "2017") + row(y + 68, "Quays", "12", "14")
    assert {section.split(" > ")[0] for section in sections(read(content, page(BODY)))} == set(names)
