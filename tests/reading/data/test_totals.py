import random

import pytest

from headway.reading.data.columns import describe, profile_of
from headway.reading.data.ingest import profile
from headway.reading.data.sql import query
from headway.reading.table import Table


def table(*rows):
    """A row that starts with ! is one that should be set apart."""
    cells = [row.removeprefix("!").split("|") for row in rows]
    return Table("t", [f"c{index}" for index in range(len(cells[0]))], cells, len(cells))


def marked(rows):
    return [number for number, row in enumerate(rows) if row.startswith("!")]


TOTALS = {
    "in any language": "Pöytä|120; Tuoli|45; !Kaikki|165",
    "under a name, first": "!Earth|61; Peru|17; Chad|9; Laos|35",
    "rounded": "Peru|33.3; Chad|33.3; Laos|33.3; Fiji|120.4; !All|220.4",
    "beside rates": "Peru|1204|4.1; Chad|877|9.0; Laos|3310|2.2; !All|5391|3.7",
    "beside a mean": "Ann|30|100; Ben|40|300; Cy|50|200; !All|40|600",
    "of age bands": "0-4|5121|4877; 5-9|5310|5092; 10-14|4988|4713; !0-14|15419|14682; 15-19|5003|4811",
    "of durations": "Intro|1:10; Song|3:55; Outro|2:00; !Length|7:05",
    "in a column of years": "2022|10; 2023|20; 2024|40; !Σ|70",
    "in a table of numbers": "15|10; 2|20; 70|45; !All|75",
    "after one row": "Cup|14|5|4; !All|14|5|4",
    "unlabelled": "N|Oslo|1; N|Bodø|2; !||3; S|Rome|7; !||7; E|Riga|4; E|Kyiv|4; !||8",
    "subtotals below": "Ann|10; Ben|20; !Red|30; Cy|5; Dee|7; !Blue|12; !Both|42",
    "subtotals above": "!Fruit|30; Fig|10; Plum|20; !Nuts|5; Pecan|5; !Herbs|9; Dill|2; Mint|7",
    "on top, with subtotals below": "!Both|42; Ann|10; Ben|20; !Red|30; Cy|5; Dee|7; !Blue|12",
    "three levels": "!All|100; !West|60; !Coast|25; Ayr|10; Oban|15; !Hills|35; Alva|30; Doune|5; !East|40; "
    "Leith|22; Elie|18",
    "an invoice": "Desk|100; Lamp|200; !Net|300; Tax|60; !Due|360",
    "under headings": "Assets||; Cash|1204|998; Stock|3377|2051; !Sum|4581|3049; Debts||; Loans|712|655; "
    "Bills|1893|1420; !Sum|2605|2075; Staff|31|29",
    "for each year": "!World|2023|61; !World|2024|70; Chad|2023|9; Chad|2024|11; Laos|2023|35; Laos|2024|40; "
    "Peru|2023|17; Peru|2024|19",
    "a total and a mean": "Ann|10; Ben|25; Cy|70; !Summa|105; !Medel|35",
    "of two rows": "Ann|100; Ben|300; !Mid|200; !Hi|300; !Lo|100",
    "extremes": "Ann|12; Ben|25; Cy|71; Dee|40; !Lo|12; !Hi|71",
    "a rounded mean": "Ann|120; Ben|255; Cy|710; !Ø|361.67",
    "a total of a column with a total": "Ann|10; Ben|25; Cy|70; !Team|105; !Sum|210",
    "of a longer list": "1|Peru|500; 2|Chad|300; 3|Laos|120; 4|Fiji|90; !|World|1900",
}


@pytest.mark.parametrize("kind", TOTALS)
def test_totals_are_found_by_their_figures(kind):
    rows = TOTALS[kind].split("; ")
    assert profile_of(table(*rows)).summed == marked(rows)


@pytest.mark.parametrize(
    "rows",
    [
        "Aral|45; Total|70; Agip|30",
        "2021|1200; 2022|2345; 2023|3545",
        "Jan|100; Feb|200; Mar|300",
        "Q1|100; Q2|200; Q3|300",
        "2024-01-05|rent|100; 2024-01-09|food|200; 2024-02-01|fuel|300",
        "Fig|1|9.5; Plum|2|3.2; Pear|3|4.1",
        "Ann|10; Ben|30; Cy|20",
        "Ann|5; Ben|5; Cy|5; Dee|5",
        "Ann|10; Ben|10; Cy|20; Dee|20; Eve|45",
        "Ann|0; Ben|0; Cy|0",
    ],
)
def test_ordinary_rows_are_data(rows):
    assert profile_of(table(*rows.split("; "))).summed == []


def test_a_coincidence_inside_a_table_stays_and_is_named_with_its_rowid():
    source = table("Ann|1250", "Ben|2130", "Cy|3380", "Dee|900")
    selection = query("SELECT sum(c1) FROM t", {"t": source}.get)
    assert selection.rows == [["7660"]]
    assert '"Cy | 3380" (rowid 2)' in selection.caveats[0]["text"]


def test_a_last_row_that_may_be_a_coincidence_can_be_taken_in_and_each_reading_is_stated():
    source = table("Ann|1250", "Ben|2130", "Cy|3380")
    assert "query t_all if the label shows ordinary data" in describe(source)
    without, whole = (query(f"SELECT sum(c1) FROM {name}", {"t": source}.get) for name in ("t", "t_all"))
    assert (without.rows, whole.rows) == ([["3380"]], [["6760"]])
    assert [caveat["kind"] for caveat in without.caveats] == ["left_out", "assumed"]
    assert 'includes 1 total row, computed from the other rows: "Cy | 3380"' in whole.caveats[0]["text"]


def test_a_total_that_is_broken_down_twice_is_reported():
    source = table("Everyone|1017", "Sex|", "Men|502", "Women|515", "Age|", "Young|311", "Old|706")
    assert profile_of(source).summed == [0]
    assert 'add up to "Everyone | 1017" more than once' in describe(source)


def test_the_label_of_a_total_is_no_misfit_in_its_column():
    assert "no value" not in describe(table("2022|10", "2023|20", "2024|40", "Σ|70"))


def test_random_tables_seldom_lose_a_row():
    chance = random.Random(1)
    names = ["Ann", "Ben", "Cy", "Dee", "Eve", "Finn", "Gus", "Hal", "Ida", "Jo", "Kim", "Lou"]
    tables = [
        table(*(f"{name}|{chance.randrange(1, 1000)}" for name in names[: chance.randrange(4, 13)]))
        for _ in range(500)
    ]
    profiles = [found for found in map(profile_of, tables) if found.summed]
    assert len(profiles) <= 5
    assert all(found.doubtful for found in profiles)


@pytest.mark.parametrize("most_held", [100_000, 2_000])
@pytest.mark.parametrize("shape", ["last", "first", "groups"])
def test_totals_far_down_a_long_table_are_found(shape, most_held, monkeypatch):
    monkeypatch.setattr(profile, "MAX_HELD", most_held)
    chance = random.Random(2)
    amounts = [[chance.randrange(1, 500) for _ in range(1_500)] for _ in range(2)]
    rows = []
    for group in amounts:
        rows += [f"{chance.choice(['Fig', 'Plum'])}|{amount}" for amount in group]
        rows += [f"!Part|{sum(group)}"] * (shape == "groups")
    whole = [f"!Whole|{sum(map(sum, amounts))}"]
    rows = whole + rows if shape == "first" else rows + whole
    assert profile_of(table(*rows)).summed == marked(rows)


@pytest.mark.parametrize(("total", "summed", "suspects"), [(10_000, [4_000], []), (10_900, [], [4_000])])
def test_the_last_row_of_a_table_too_long_to_hold_is_weighed_too(total, summed, suspects, monkeypatch):
    monkeypatch.setattr(profile, "MAX_HELD", 2_000)
    found = profile_of(table(*["Fig|2", "Plum|3"] * 2_000, f"Whole|{total}"))
    assert (found.summed, found.suspect_ids) == (summed, suspects)
