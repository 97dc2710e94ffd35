from decimal import Decimal

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from headway.reading.data.columns import describe
from headway.reading.data.ingest.type_inference import type_of, value_in
from headway.reading.data.sql import QueryError, query
from headway.reading.table import Table


def table(columns, *rows):
    return Table("t", columns.split("|"), [row.split("|") for row in rows], len(rows))


def column(*cells):
    return table("name|x", *(f"row|{cell}" for cell in cells))


def select(sql, source):
    return query(sql, {"t": source}.get)


@pytest.mark.parametrize(
    ("cells", "total", "largest"),
    [
        (["9,000", "10,000"], "19000", "10000"),
        (["0.1", "0.2"], "0.3", "0.2"),
        (["$1,200.50", "$30", "-$0.50"], "1230", "1200.5"),
        (["1.234,5 €", "2,25 €"], "1236.75", "1234.5"),
        (["1.234", "1.234.567"], "1235801", "1234567"),
        (["1\u00a0234,5", "10"], "1244.5", "1234.5"),
        (["1'000", "12,34,567"], "1235567", "1234567"),
        (["12%", "7.5 %"], "19.5", "12"),
        (["(1,000)", "−5", "2-", "+10"], "-997", "10"),
        (["−5", "１２"], "7", "12"),
        (["5", "—", "n/a", "", "NaN", "7"], "12", "7"),
        (["1,204[3]", "88†", "100 (est.)"], "1392", "1204"),
        (["$1.2 million", "$950,000", "$3bn", "$2M"], "3004150000", "3000000000"),
        (["1.5k", "900", "12k", "450"], "14850", "12000"),
        (["1.5M", "900K", "2bn", "1B", "7"], "3002400007", "2000000000"),
        (["1.2 million", "3万", "2 Mio.", "900"], "3230900", "2000000"),
        (["1.5万", "2億"], "200015000", "200000000"),
        (["12 kg", "100kg"], "112", "100"),
        (["2nd", "10th"], "12", "10"),
        (["1e3", "2.5E-1"], "1000.25", "1000"),
        (["123456789012345678901", "1"], "123456789012345678902", "123456789012345678901"),
        (["2:06:51", "59:30"], "11181", "2:06:51"),
        (["58.2", "1:02.5"], "120.7", "1:02.5"),
        (["007", "012", "9"], "28", "012"),
    ],
)
def test_sums_and_maxima_are_right_however_numbers_are_written(cells, total, largest):
    source = column(*cells)
    assert select("SELECT sum(x), max(x) FROM t", source).rows == [[total, largest]]
    assert select("SELECT x FROM t", source).rows == [[cell] for cell in cells]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["02/01/2024", "13/01/2024"], "2024-01-02"),
        (["2/1/2024", "2/13/2024"], "2024-02-01"),
        (["02.01.2024", "01.02.2024"], "2024-01-02"),
        (["2024/1/2", "2024/10/1"], "2024-01-02"),
        (["2 January 2024", "April 1st, 2024", "Mon, 2 Sept. 2024", "3-Mar-24"], "2024-01-02"),
        (["2024年1月2日", "2024년 10월 1일"], "2024-01-02"),
        (["March 2024", "April 2024"], "2024-03-01"),
        (["1/13/2024 1:30 PM", "1/13/2024 11:00 am"], "2024-01-13 11:00:00"),
        (["2024-01-02T10:00:00+05:30", "2024-01-02T05:00:00Z"], "2024-01-02 04:30:00"),
    ],
)
def test_dates_are_ordered_by_the_calendar(cells, first):
    assert select("SELECT min(x), count(x) FROM t", column(*cells)).rows == [[first, str(len(cells))]]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024", "01/02/2024"]])
def test_ambiguous_dates_are_reported_and_never_guessed(cells):
    source = column(*cells)
    assert "ambiguous: 01/02/2024" in describe(source)
    assert select("SELECT x FROM t", source).rows == [[cell] for cell in cells]
    with pytest.raises(QueryError, match=r"ambiguous.*strptime"):
        select("SELECT max(x) FROM t", source)


def test_ambiguous_dates_can_be_read_in_a_stated_order_and_the_caveat_stays():
    selection = select("SELECT month(strptime(x, '%d/%m/%Y')) FROM t", column("01/02/2024"))
    assert selection.rows == [["2"]]
    assert "ambiguous" in selection.notes[0]


def test_one_column_settles_the_habits_of_another():
    source = table("a|b|c|d", "01/02/2024|31/01/2024|1.234|0,5")
    assert select("SELECT month(a), c + 0 FROM t", source).rows == [["2", "1234"]]


def test_a_number_that_could_be_read_in_two_ways_says_how_it_was_read():
    assert "1.234 is read as decimal" in describe(column("1.234", "5.678"))
    assert select("SELECT sum(x) FROM t", column("1,234", "5")).notes == ["x: 1,234 is read as 1234."]


@pytest.mark.parametrize(
    ("cells", "left_out"),
    [
        (["5 km", "7 km", "500 m"], "500 m"),
        (["$5", "$7", "US$9"], "US$9"),
        (["5", "7", "about 9"], "about 9"),
        (["5.5", "6.5", "1,5"], "1,5"),
    ],
)
def test_a_cell_that_does_not_fit_is_left_out_of_a_sum_and_named(cells, left_out):
    selection = select("SELECT sum(x) FROM t", column(*cells))
    assert (selection.rows, selection.notes) == ([["12"]], [f'x: no value in 1 cell: "{left_out}".'])


def test_an_impossible_date_is_named():
    assert '"2024-02-31"' in describe(column("2024-01-31", "2024-03-31", "2024-02-31"))


def test_sorting_mostly_text_that_holds_numbers_is_flagged():
    source = column("9", "10", "DNF", "DNS", "DSQ")
    assert "sorted as text" in select("SELECT x FROM t ORDER BY x", source).notes[0]


def test_the_description_is_one_short_line():
    source = table("Year|Team|Score|P|W|D|L|Top speed", "2010|Spain|1–0|7|6|0|1|31.5 km/h")
    assert describe(source) == '1 row; Year BIGINT, P through L BIGINT, "Top speed" DECIMAL in km/h'


@pytest.mark.parametrize(
    "rows",
    [
        ["a|10", "b|20", "Total|30"],
        ["Total|30", "a|10", "b|20"],
        ["a|10", "b|20", "Totals (2 nations)|30"],
        ["a|10", "North total|10", "b|20", "Subtotal|20", "Grand Total|30"],
        ["a|10", "b|20", "合計|30"],
        ["2023|10", "2024|20", "Итого|30"],
        ["a|10", "b|15", "c|5", "|30"],
        ["a|10", "b|20", "All regions|30"],
        ["a|4", "b|6", "Total Bowling|10", "c|5", "d|15", "Total Golf|20", "Total all sports|30"],
        ["Total staff|30", "a|10", "b|20"],
    ],
)
def test_total_rows_are_set_apart_and_reported(rows):
    source = table("name|x", *rows)
    selection = select("SELECT sum(x) FROM t", source)
    assert selection.rows == [["30"]]
    assert "query t_totals" in selection.notes[0]
    assert "SQL on t skips" in describe(source)
    assert select("SELECT max(x) FROM t_totals", source).rows == [["30"]]


@pytest.mark.parametrize(
    "rows",
    [
        ["Shell|UK|30", "Total|France|40", "BP|UK|10"],
        ["Shell||30", "Total||20", "BP||10"],
        ["Alien||10", "Total Recall||30"],
        ["a||10", "b||20", "c||30"],
        ["a||10", "b||20", "All Saints||7"],
    ],
)
def test_rows_that_only_resemble_totals_stay(rows):
    assert select("SELECT count(*) FROM t", table("name|land|x", *rows)).rows == [[str(len(rows))]]


def test_a_total_among_other_words_is_known_by_its_figures():
    rows = ["2001|Ajax|Dutch|10", "2002|Roma|Italian|20", "Career totals|two clubs|abroad|30"]
    assert select("SELECT sum(x) FROM t", table("year|club|league|x", *rows)).rows == [["30"]]


def test_a_likely_total_that_does_not_add_up_stays_with_a_warning():
    selection = select(
        "SELECT sum(x) FROM t", table("name|x", "a|10", "b|20", "c|5", "d|7", "Total Bowling|43")
    )
    assert selection.rows == [["85"]]
    assert 'may be totals, so filter out any that is: "Total Bowling | 43"' in selection.notes[0]


@pytest.mark.parametrize("cells", [["5 kg", "300 g"], ["5m", "900", "12m", "450"], ["5m", "2bn"]])
def test_a_column_of_mixed_units_is_not_summed_and_any_use_of_it_is_flagged(cells):
    source = column(*cells)
    assert "different units" in describe(source)
    with pytest.raises(QueryError):
        select("SELECT sum(x) FROM t", source)
    for sql in ("SELECT max(x) FROM t", "SELECT sum(regexp_extract(x, '[0-9]+')::INT) FROM t"):
        assert "different units" in select(sql, source).notes[-1]


@pytest.mark.parametrize(
    ("cells", "total", "note"),
    [
        (["1.5k", "900"], "2400", "read as thousand"),
        (["5m", "7m"], "12", '"m" is kept as the unit'),
        (["5 kg", "7 kg", "3"], "15", '1 cell without "kg"'),
    ],
)
def test_a_sum_says_what_it_made_of_suffixes(cells, total, note):
    selection = select("SELECT sum(x) FROM t", column(*cells))
    assert selection.rows == [[total]]
    assert note in selection.notes[0]


def test_a_comparison_heeds_the_suffix_of_its_string():
    assert select("SELECT x FROM t WHERE x > '1k'", column("1.5k", "900")).rows == [["1.5k"]]
    with pytest.raises(QueryError, match="unit"):
        select("SELECT x FROM t WHERE x > '300 g'", column("5 kg", "7 kg"))


def test_columns_in_different_units_are_not_summed_as_one():
    with pytest.raises(QueryError, match="different ways"):
        select("SELECT sum(a) FROM (SELECT a FROM t UNION ALL SELECT b FROM t)", table("a|b", "5 kg|300 g"))


def test_a_word_after_a_number_is_not_called_its_unit():
    assert (
        describe(column("2007 Worlds", "2009 Worlds")) == '2 rows; x BIGINT from the number before "worlds"'
    )


NUMBERS = st.from_regex(
    r"[-(−]?[$€]?[0-9]{1,4}([,. ][0-9]{1,3}){0,2}( million|%| kg|m|k|M|th| dec)?\)?(\[1\])?", fullmatch=True
)


@settings(max_examples=60)
@given(st.lists(NUMBERS, min_size=1, max_size=12))
@example(["0", "0", "−220.100.000 million", "−220.100.000 million"])
def test_sql_gives_a_value_to_exactly_the_cells_that_the_type_counted(cells):
    cells = [*cells, *["1"] * len(cells)]
    found = type_of(cells)
    assume(not found.mixes_units)
    expected = [value_in(cell, found) for cell in cells]
    values = select("SELECT x + 0 FROM t", column(*cells)).rows
    assert [Decimal(value) if value else None for [value] in values] == expected
    assert expected.count(None) == found.misfits


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        (["12/2022", "1/2023", "03/2023"], "03/2023"),
        (["Dec-22", "Apr-23", "Jan-23"], "Apr-23"),
        (["12:10 AM", "2:05 p.m.", "12:30 PM", "9am"], "2:05 p.m."),
        (["11:59:59 PM", "13:00", "1:00 AM"], "11:59:59 PM"),
    ],
)
def test_months_and_times_of_day_are_ordered_by_the_calendar_and_the_clock(cells, last):
    assert select("SELECT x FROM t ORDER BY x DESC LIMIT 1", column(*cells)).rows == [[last]]


def test_a_time_of_day_compares_with_either_kind_of_clock():
    source = column("9:30 AM", "12:15 PM", "4:00 PM")
    assert select("SELECT x FROM t WHERE x BETWEEN '12:00' AND '1 pm'", source).rows == [["12:15 PM"]]


def test_numbers_of_cases_are_not_months():
    assert type_of(["5/2019", "7/2019", "45/2019"]).kind == "text"


def test_versions_that_differ_only_by_a_zero_are_told_apart():
    source = column("2.1", "2.10", "2.3")
    assert select("SELECT count(DISTINCT x), count(*) FILTER (x = '2.1') FROM t", source).rows == [["3", "1"]]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["3.400", "870"], 3400),
        (["€3.415", "€870"], 3415),
        (["3.400 €", "1.250 €"], 3400),
        (["3.415", "870"], Decimal("3.415")),
        (["1.799 €", "1.659 €"], Decimal("1.799")),
        (["3.400", "0.125", "870"], Decimal("3.4")),
    ],
)
def test_a_point_groups_thousands_where_a_decimal_would_not_be_written_so(cells, first):
    assert value_in(cells[0], type_of(cells)) == first


@pytest.mark.parametrize("cells", [["$5", "$7", "€9"], ["5 SEK", "7 SEK", "9 NOK"]])
def test_amounts_in_several_currencies_have_no_single_sum(cells):
    with pytest.raises(QueryError, match="different units or currencies"):
        select("SELECT sum(x) FROM t", column(*cells))
