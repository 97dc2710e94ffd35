import openpyxl
import pytest

from headway.errors import UsageError
from headway.runs.batch.goals import read_goals


@pytest.fixture
def goals_in(tmp_path):
    def read(content, template=None, name="goals.csv"):
        if isinstance(content, str):
            (tmp_path / name).write_text(content, encoding="utf-8")
        else:
            book = openpyxl.Workbook()
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            book.save(tmp_path / (name := "goals.xlsx"))
        return [row.goal for row in read_goals(tmp_path / name, template)[1]]

    return read


def test_goals_whose_other_cells_are_blank_are_all_kept(goals_in, caplog):
    text = "goal,notes\nWho is the CEO?,urgent\nSource of the Nile?,\n\nWho won in 2010?,\n"
    assert goals_in(text) == ["Who is the CEO?", "Source of the Nile?", "Who won in 2010?"]
    assert not caplog.messages


@pytest.mark.parametrize(
    "text",
    [
        "company,\nAcme,check this\nBeta,\n",
        "company,\nAcme,check this\nBeta,and this\n",
        "Companies,,\ncompany,ceo,city\nAcme,,\nBeta,,\n",
        "Company,Ours\n\ncompany,ceo,city\nAcme,Ann,Rome\nBeta,Ben,Oslo\n",
        "Company,\ncompany,ceo\nAcme,\nBeta,\n",
    ],
)
def test_the_header_is_the_row_that_the_template_names(goals_in, text):
    assert goals_in(text, "Who runs {company}?") == ["Who runs Acme?", "Who runs Beta?"]


def test_every_line_above_or_below_the_table_is_named(goals_in, caplog):
    title = "A long title " * 50
    assert goals_in(f"{title}\n\ngoal,notes\nWho won?,a\nSource: the board,\n") == ["Who won?"]
    assert caplog.messages == [
        f'goals.csv: no goal is taken from the line "{line}".'
        for line in (title.strip(), "Source: the board")
    ]


@pytest.mark.parametrize(("column", "template"), [("Goal", None), ("topic", "{topic}")])
def test_the_sheet_with_the_goals_is_taken_and_the_others_are_named(goals_in, caplog, column, template):
    book = {"Read me": [["How to fill this in"], [column, "what to ask"]], "List": [[column], ["Who won?"]]}
    assert goals_in(book, template) == ["Who won?"]
    assert caplog.messages == ['goals.xlsx: no goal is taken from the sheet "Read me".']


@pytest.mark.parametrize(("column", "message"), [("goal", "more than one"), ("city", "none")])
def test_a_workbook_with_no_one_sheet_of_goals_is_refused(goals_in, column, message):
    with pytest.raises(UsageError, match=rf"\(A, B\), and {message} has"):
        goals_in({"A": [[column], ["x"]], "B": [[column], ["y"]]})


def test_a_bad_placeholder_is_named_beside_the_columns(goals_in):
    with pytest.raises(UsageError, match=r"has \{yaer\}, but .* file's columns are: \{year\}, \{cup\}"):
        goals_in("year,cup\n2010,FA\n", "Who won the {yaer} {cup} Cup?")


@pytest.mark.parametrize(("name", "text"), [("a.csv", "year\n2010\n"), ("a.txt", "2010\n")])
def test_braces_around_json_stay_text(goals_in, name, text):
    assert goals_in(text, 'As {"a":1}, who won in {year}?', name) == ['As {"a":1}, who won in 2010?']


def test_a_column_with_a_colon_in_its_name_is_still_a_placeholder(goals_in):
    assert goals_in("dc:title,n\nEmma,1\n", "Who wrote {dc:title}?") == ["Who wrote Emma?"]
