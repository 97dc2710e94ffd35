import pytest

from headway.reading.data import files
from headway.reading.data.files import all_rows, read_bytes, read_file


def read(text):
    return read_bytes(text.replace("; ", "\n").encode(), ".csv", title="f.csv", url="file:///f.csv")


def shapes(text):
    return [(",".join(table.columns), table.row_count) for table in read(text).tables]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("town,rain; Ayr,4; Oban,9; ; pilot,hours; Ann,70", [("town,rain", 2), ("pilot,hours", 1)]),
        ("town,rain; Ayr,4; Oban,9; ; a,b,c; x,y,1", [("town,rain", 2), ("a,b,c", 1)]),
        ("a,b,c; x,y,1; z,w,2; ; town,rain; Ayr,4", [("a,b,c", 2), ("town,rain", 1)]),
        ("town,rain; Ayr,4; ; town,rain; Ayr,5", [("town,rain", 1)] * 2),
        ("2023; town,rain; Ayr,4; ; 2024; town,rain; Ayr,5", [("town,rain", 1)] * 2),
        ("May; town, rain; Ayr, 4; Elie, 6; June; town, rain; Ayr, 5", [("town,rain", 2), ("town,rain", 1)]),
        ("May; town,rain; Ayr,4; June; town,rain; Ayr,5", [("town,rain", 1)] * 2),
        (
            "town,2023,2024; Ayr,4,5; ; ,2020,2021; Fig,7,8",
            [("town,2023,2024", 1), ("column_1,2020,2021", 1)],
        ),
        ("name,town; Ann,Ayr; Ben,Oban; ; ; fruit,colour; Fig,blue", [("name,town", 2), ("fruit,colour", 1)]),
        ("name,town; Ann,Ayr; Ben,Oban; ; fruit,price; Fig,3", [("name,town", 2), ("fruit,price", 1)]),
        ("town,rain,,pilot,hours; Ayr,4,,Ann,70; Oban,9,,Ben,3", [("town,rain", 2), ("pilot,hours", 2)]),
        ("x,y,,p,q; 1,4,,7,7; ,,,8,1; ,,,9,5", [("x,y", 1), ("p,q", 3)]),
        (
            "a,b,,c,d; Ayr,4,,Ann,70; Oban,9,,,; ,,,,; e,f,g,h,i; Fig,1,2,3,4",
            [("a,b", 2), ("c,d", 1), ("e,f,g,h,i", 1)],
        ),
    ],
)
def test_empty_rows_and_columns_separate_tables(text, expected):
    assert shapes(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("town,rain; ; Ayr,4; ; ; Oban,9; ; Elie,2", ("town,rain", 3)),
        ("name,town; Ann,Ayr; ; Ben,Oban; Cy,Elie", ("name,town", 3)),
        ("town,rain; Ayr,4; Alva,dry; Oban,7; ; Elie,dry; Leith,2", ("town,rain", 5)),
        ("town,rain; Ayr,4; ; Elie,n/a; Leith,2", ("town,rain", 3)),
        ("town,a,b; Ayr,4,5; ; Elie,2000,1950; Leith,2,3", ("town,a,b", 3)),
        ("town,rain,,sun,wind; Ayr,4,,5,6; Oban,9,,1,2", ("town,rain,sun,wind", 2)),
        ("id,town,,pilot,hours; 1,Ayr,,Ann,70; 2,Oban,,Ben,3", ("id,town,pilot,hours", 2)),
    ],
)
def test_stray_empty_rows_and_columns_do_not(text, expected):
    assert shapes(text) == [expected]
    assert read(text).caveats == []


def test_each_table_keeps_its_own_title_and_notes():
    text = "May; ; town,rain; Ayr,4; Oban,5; ; * Gauges were read daily; ; June; ; town,rain; Ayr,5"
    assert [(table.name, table.section) for table in read(text).tables] == [
        ("f", "May · * Gauges were read daily"),
        ("f_2", "June"),
    ]


def test_a_split_that_is_in_doubt_is_a_caveat():
    [caveat] = read("town,rain; Ayr,4; Oban,9; ; Elie,dry; Leith,2").caveats
    assert (caveat["kind"], caveat["source"]) == ("assumed", "file:///f.csv")
    assert '"Elie | dry"' in caveat["text"]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (
            "Town,Vote,,,; ,For,,Against,; ,n,%,n,%",
            "Town,Vote For (n),Vote For (%),Vote Against (n),Vote Against (%)",
        ),
        (",2021,2022 (p),2023*,2024e", "column_1,2021,2022 (p),2023*,2024e"),
        (",0,5,10,15", "column_1,0,5,10,15"),
        (
            "Town,Rain,,Sun,; ,Jan 2024,Feb 2024,Jan 2024,Feb 2024",
            "Town,Rain Jan 2024,Rain Feb 2024,Sun Jan 2024,Sun Feb 2024",
        ),
    ],
)
def test_a_header_of_several_rows_or_of_periods_is_read_whole(text, columns):
    assert shapes(f"{text}; Ayr,4,51,6,9; Oban,7,83,2,1") == [(columns, 2)]


def test_rows_that_describe_a_series_are_notes_with_a_caveat():
    document = read("Day,Flow; Unit,litres; Gauge,17; Kind,Mean; 2024-01-01,900; 2024-01-02,950")
    [table] = document.tables
    assert (table.rows[0], table.row_count) == (["2024-01-01", "900"], 2)
    assert "Gauge | 17" in table.section
    assert "Gauge | 17" in document.caveats[0]["text"]


def test_an_opening_balance_is_data():
    assert shapes("Day,Sum; Brought forward,17; 2024-01-01,900; 2024-01-02,950") == [("Day,Sum", 3)]


def test_labels_that_are_given_once_are_repeated_with_a_caveat():
    document = read("land,town,shop,n; UK,Ayr,Aldi,1; ,,Lidl,2; ,Oban,Spar,4; ,,,7; NO,Oslo,Kiwi,5; ,,Rema,9")
    assert [",".join(row[:2]) for row in document.tables[0].rows] == [
        *("UK,Ayr", "UK,Ayr", "UK,Oban", ",", "NO,Oslo", "NO,Oslo")
    ]
    assert '"land", "town"' in document.caveats[0]["text"]


@pytest.mark.parametrize(
    "text", ["land,town,n; UK,Ayr,1; UK,Oban,2; ,Elie,4; ,Alva,8", "name,note,n; Ann,late,1; Ben,,2; Cy,,4"]
)
def test_a_cell_that_is_only_missing_stays_empty(text):
    assert "" in read(text).tables[0].rows[-1]


def test_notes_too_long_for_a_caption_are_kept_as_passages():
    notes = "; ".join(f"({mark}) {'Counted at noon on each day. ' * 5}{mark * 3}" for mark in "abcdef")
    document = read(f"town,rain; Ayr,4; Oban,9; {notes}")
    assert document.tables[0].row_count == 2
    assert document.find("fff", 2_000)[0].section == "Notes on table f"


@pytest.mark.parametrize("second", ["pilot,hours\nAnn,70\n", "pilot,hours,base\nAnn,70,Ayr\n"])
def test_a_second_table_far_down_a_large_file_is_found(second, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "WHOLE_BYTES", 10_000)
    (tmp_path / "f.csv").write_text("town,rain\n" + "Ayr,4\nOban,9\n" * 3_000 + "\n" + second)
    first, last = read_file(tmp_path / "f.csv").tables
    assert (len(first.rows), len(list(all_rows(first))), last.rows[0][:2]) == (200, 6_000, ["Ann", "70"])


def test_a_file_too_large_to_split_into_tables_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "WHOLE_BYTES", 10_000)
    monkeypatch.setattr(files, "REPORT_BYTES", 10_000)
    (tmp_path / "f.csv").write_text("town,rain\n" + "Ayr,4\nOban,9\n" * 3_000 + "\npilot,hours\nAnn,70\n")
    assert "several tables" in read_file(tmp_path / "f.csv").caveats[0]["text"]
