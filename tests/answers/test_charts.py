import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from matplotlib import font_manager, image

from headway.answers.export.charts import check_chart, draw
from headway.reading.data.sql import QueryError

ROWS = [["Jan", "9000"], ["Feb", "10000"], ["Mar", "500"]]
FIRST_COLOUR = (0x1F / 255, 0x77 / 255, 0xB4 / 255)


def coloured(png):
    """Which pixels have the colour of the first series."""
    return (abs(image.imread(io.BytesIO(png))[:, :, :3] - FIRST_COLOUR) < 0.01).all(axis=2)


@pytest.mark.parametrize("kind", ["bar", "line", "scatter"])
@pytest.mark.parametrize("xs", [["a", "b"], ["2018", "2019"], ["2024-01-31", "2024-03-01"], ["7", ""]])
def test_each_kind_is_drawn_over_names_numbers_and_dates(kind, xs):
    assert coloured(draw(kind, ["x", "y", "z"], [[x, "3", "4"] for x in xs], "Title")).any()


def test_bars_are_as_tall_as_their_values():
    heights = coloured(draw("bar", ["month", "sales"], ROWS, "")).sum(axis=0)
    shortest, middle, tallest = sorted({height for height in heights if height})
    assert (shortest / tallest, middle / tallest) == pytest.approx((0.05, 0.9), abs=0.01)


def test_cells_are_read_as_sql_reads_them():
    written = [["Jan", "9,000", "a"], ["Feb", "10,000[1]", "b"], ["Mar", "500", "c"]]
    assert draw("bar", ["m", "y", "note"], written, "") == draw("bar", ["m", "y"], ROWS, "")


def test_a_cell_with_no_value_is_a_gap():
    gap, cancelled = ([*ROWS, ["Apr", cell]] for cell in ("", "Cancelled"))
    assert draw("line", ["m", "y"], cancelled, "") == draw("line", ["m", "y"], gap, "")


def test_dollar_signs_are_not_taken_for_formulas():
    assert coloured(draw("bar", ["$x^$", r"$\oops$"], [[r"$\frac$", "1"]], r"From $\5 to $6 " * 9)).any()


def test_labels_in_other_scripts_are_drawn_as_letters_rather_than_boxes():
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no CJK font is installed")
    assert (
        len({draw("bar", ["x", "y"], [[label, "1"]], "") for label in ("東京", "大阪", "서울", "부산")}) == 4
    )


def test_charts_drawn_side_by_side_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as pool:
        charts = set(pool.map(lambda _: draw("line", ["m", "y"], ROWS, "$a$"), range(3)))
    assert len(charts) == 1


def test_a_line_through_repeated_points_is_refused():
    with pytest.raises(QueryError, match="one row for each month"):
        draw("line", ["month", "sales"], ROWS * 2, "")


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        (["x", "y"], [], "no rows"),
        (["x"], [["1"]], "column of numbers"),
        (["sales", "month"], [["1", "Jan"]], "gave: sales, month"),
        (["x", "y"], [["a", "1"]] * 500, "LIMIT"),
        (list("abcdefghijkl"), [["1"] * 12], "fewer columns"),
    ],
)
def test_what_cannot_be_drawn_is_explained(columns, rows, message):
    with pytest.raises(QueryError, match=message):
        check_chart("bar", columns, rows)
