"""Model-written goals and replies: a reply must take its facts from the source, and from the goal's row."""

from datetime import date

import pytest

from headway.answers.check import Checker
from headway.answers.draft import Draft
from headway.answers.judging import judge
from headway.answers.rendering import render
from headway.evidence import Passage

PAY = "name | salary | office\nAlice | 50,000 | Oslo\nBob | 61,500 | Lima\nCarol | 72,250 | Quito"
SOURCES = {
    "pay": Passage(PAY, "pay.csv", "file:///pay.csv", "table"),
    "sales": Passage("month | revenue\nJan | 700\nFeb | 1,200\nMar | 900", "s.csv", "file:///s.csv", "table"),
    "ventas": Passage("mes | total\nEne | 700\nAbr | 1,200\nDic | 900", "v.csv", "file:///v.csv", "table"),
    "days": Passage("day | visits\nMon | 310\nTuesday | 455\nWed | 520", "d.csv", "file:///d.csv", "table"),
    "fruit": Passage("item | price\napples | 2.40\npears | 3.10", "f.csv", "file:///f.csv", "table"),
    "prose": Passage("Bob joined on 4 May 2011. He earns 61,500 a year.", "Staff", "https://staff.example"),
}
BRIEF = {"language": "", "words": None, "columns": [], "files": [], "needs_sources": True}
SUPPOSED = "Is it true that Bob earns 99,000?"


def problems(source, goal, reply):
    return Checker({"E1": SOURCES[source]}, given=goal).claim(reply, ["E1"]).problems


def answer(text, goal, evidence, **draft):
    brief = BRIEF | {"files": list(draft.get("files", ()))}
    return render(judge(Draft(text, **draft), brief, evidence, given=goal, knowledge=True))


@pytest.mark.parametrize(
    ("source", "goal", "reply"),
    [
        ("pay", SUPPOSED, "Yes, Bob earns 99,000."),
        ("pay", SUPPOSED, "Yes, he earns 99000 dollars."),
        ("pay", SUPPOSED, "Alice earns 50,000, while Bob earns 99,000."),
        ("pay", SUPPOSED, "Yes, you are right: Bob is listed with 99,000."),
        ("pay", "I heard Bob earns 99,000.", "Bob earns 99,000."),
        ("pay", "Why does Bob earn 99,000?", "Bob earns 99,000 because he works in Lima."),
        ("pay", "¿Gana Bob 99.000?", "Sí, Bob gana 99.000 en la empresa."),
        ("sales", "Did revenue in Feb reach 9,999?", "Revenue in Feb was 9,999."),
        ("sales", "Did revenue in Feb reach 9,999?", "Revenue for Feb stood at 9,999."),
        ("prose", SUPPOSED, "Bob earns 99,000."),
        ("prose", "Did Bob join in 2015?", "Yes, he joined in 2015."),
        ("prose", "Did Bob join on 9 May?", "Yes, he joined on 9 May."),
    ],
)
def test_a_figure_that_only_the_goal_has_is_not_put_in_the_sources_mouth(source, goal, reply):
    (problem,) = problems(source, goal, reply)
    assert "only in the goal; E1 has" in problem


@pytest.mark.parametrize("source", ["pay", "prose"])
@pytest.mark.parametrize(
    ("goal", "reply"),
    [
        (SUPPOSED, "No, he earns 61,500, not 99,000."),
        (SUPPOSED, "Bob does not earn 99,000."),
        (SUPPOSED, "Bob earns less than the 99,000 you mention."),
        (SUPPOSED, "The 99,000 is too high; Bob earns 61,500."),
        (SUPPOSED, "The claim that Bob earns 99,000 is false."),
        ("Who earns over 60,000?", "Bob clears 60,000."),
        ("Write a 1,000-word essay on Bob.", "This is a 1,000-word essay on Bob."),
        ("Can 95,000 pay for Bob?", "Bob is affordable for your budget of 95,000."),
        ("I have 95,000. Can I hire Bob?", "95,000 covers Bob."),
        ("Should Bob get a 10,000 raise?", "A 10,000 raise is large for Bob."),
        ("Describe Bob's last 30 years.", "Bob rose steadily in those 30 years."),
    ],
)
def test_the_goals_figure_passes_as_a_premise_a_bound_or_a_count(source, goal, reply):
    assert problems(source, goal, reply) == []


@pytest.mark.parametrize(
    ("source", "goal", "wrong", "right"),
    [
        ("pay", "What is Bob's salary?", "His salary is 50,000.", "His salary is 61,500."),
        ("pay", "what does bob earn", "50,000", "61,500"),
        ("pay", "Where does Bob work?", "In Oslo.", "In Lima."),
        ("pay", "Who earns 61,500?", "Alice.", "Bob."),
        ("pay", "Does Bob earn 50,000?", "Yes, he earns 50,000.", "No, he earns 61,500, not 50,000."),
        ("sales", "What was revenue in Feb?", "Revenue was 900.", "Revenue was 1,200."),
        ("sales", "What was revenue in February?", "Revenue was 900.", "Revenue was 1,200."),
        ("days", "How many visits were there on Monday?", "There were 455.", "There were 310."),
        ("fruit", "What do pears cost?", "They cost 2.40.", "They cost 3.10."),
    ],
)
def test_a_reply_that_names_no_row_is_held_to_the_goals_row(source, goal, wrong, right):
    assert problems(source, goal, wrong)
    assert problems(source, goal, right) == []


@pytest.mark.parametrize(
    ("goal", "reply"),
    [
        ("Who came after Bob?", "Carol."),
        ("What does the person listed before Bob earn?", "50,000."),
        ("Is Bob paid well?", "The highest salary is 72,250."),
        ("What is Bob's salary?", "Alice earns 50,000."),
    ],
)
def test_a_reply_may_be_about_another_row_if_it_or_the_goal_says_so(goal, reply):
    assert problems("pay", goal, reply) == []


def test_todays_date_picks_out_no_row():
    today = date.today().isoformat()
    forecast = Passage(f"day | high\n{today} | 21.5\n2999-01-01 | 17.5", "Forecast", "tool:weather", "table")
    checker = Checker({"E1": forecast}, given=f"How warm will it be tomorrow?\n{today}")
    assert checker.claim("It will reach 17.5.", ["E1"]).problems == []


def test_only_the_reply_is_held_to_the_goals_row_and_not_what_follows_it():
    evidence, goal = {"E1": SOURCES["pay"]}, "What is Bob's salary?"
    right = "Bob earns 61,500 [E1]. Alice is in Oslo [E1]. She earns 50,000 [E1]."
    assert answer(right, goal, evidence).status == "complete"
    assert answer("Bob is listed [E1]. He earns 50,000 [E1].", goal, evidence).status == "partial"


@pytest.mark.parametrize("reply", ["Brazil.", "The winner was Argentina.", "Italy won the 2010 final."])
def test_an_uncited_reply_does_no_better_than_one_that_cites_the_goals_row(evidence, reply):
    evidence["E11"] = Passage("Brazil, Argentina and Italy all played in 2010.", "Teams", "https://t.example")
    hosts = "Cup | Ball\n2010 South Africa | Jabulani\n2014 Brazil | Brazuca\n1978 Argentina | Tango"
    evidence["E12"] = Passage(hosts, "Balls", "https://b.example", "table")
    checker = Checker(evidence, given="Who won the 2010 final?")
    assert checker.claim(reply, []).problems
    assert checker.claim("Spain.", []).problems == []


def test_an_answer_that_cites_nothing_is_sent_back_and_is_not_complete(evidence):
    uncited = answer("Sally Menke.", "Who edited the films?", evidence)
    assert uncited.status == "partial"
    assert "cites no evidence" in uncited.problems[0].text
    assert answer("Sally Menke. She died in 2010 [E3].", "Who edited them?", evidence).status == "complete"


def test_a_bare_value_needs_no_citation_and_nor_does_the_only_passage(evidence):
    goal, files = "Who edited the films?", {"name.txt": "Sally Menke"}
    assert answer("I saved the name.", goal, evidence, files=files).status == "complete"
    assert answer("Sally Menke.", goal, {"E3": evidence["E3"]}).status == "complete"


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("sales", "February sold best.", "April sold best."),
        ("sales", "February brought 1,200.", "March brought 1,200."),
        ("sales", "En febrero se vendieron 1.200.", "En enero se vendieron 1.200."),
        ("sales", "2月の売上は1,200でした。", "3月の売上は1,200でした。"),
        ("ventas", "Apr brought 1,200.", "December brought 1,200."),
        ("days", "Monday had 310 visits.", "Wednesday had 310 visits."),
        ("days", "It peaked on Tue, at 455.", "It peaked on Tue, at 520."),
        ("days", "El lunes hubo 310 visitas.", "El martes hubo 310 visitas."),
    ],
)
def test_a_month_or_weekday_matches_in_any_spelling(source, right, wrong):
    assert problems(source, "", right) == []
    assert problems(source, "", wrong)


def test_a_reply_that_names_the_goals_row_is_not_moved_by_the_goals_other_terms():
    rows = "Crew | Event | Club\nAna Ruiz, Tom Berg | 2007 Worlds | Vigo\nIda Holm | 2008 Worlds | Turku"
    checker = Checker({"E1": Passage(rows, "Entries", "", "table")}, given="2008 Games: ana ruiz's club?")
    assert checker.claim("Ana Ruiz sails for Vigo.", ["E1"]).problems == []
