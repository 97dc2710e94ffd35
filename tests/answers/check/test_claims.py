"""Model-written sentences, right ones in the way a capable model words them and wrong ones."""

import pytest

from headway.answers.check import Checker
from headway.evidence import Passage

GIVEN = "Who won the finals in the 30 years to 2022, and in 2020? Today is 2027-01-02."

RIGHT = {
    "E1": """
        Spain won the 2010 World Cup, beating the Netherlands 1–0 after extra time.
        Brazil lifted the trophy twice in this period, in 1994 and 2002.
        France won in 1998 and 2018, while Germany took the title in 2014.
        Three of the eight finals (1994, 2006 and 2022) were settled on penalties.
        The table lists the 8 finals played between 1994 and 2022.
        Argentina and France drew 3-3 in 2022 before Argentina won the shoot-out 4-2.
        Croatia lost 2–4 to France in Russia.
        The Dutch were runners-up in 2010.
        Brazil's 2002 victory over Germany drew roughly 69,000 spectators.
        The best-attended final was in the US in 1994, with more than 94,000 fans.
        Since 1994, France has reached four finals.
        Italy, Spain and Germany won in 2006, 2010 and 2014 respectively.
        Spain won in 2010, four years after Italy.
        European teams won four finals in a row, from 2006 to 2018.
        There was no World Cup final in 2020; the nearest were in 2018 and 2022.
        Brazil did not win in 2010; Spain did.
        Argentina are the most recent champions, having won in Qatar in 2022.
        The 2018 final had the most goals in normal time, with six.
        Attendance ranged from 69,000 (2006) to 94,194 (1994).
        Between 1994 and 2022, Brazil and Spain both won.
        Attendance peaked at 94194.
        The French side beat Brazil 3:0 on home soil in 1998.
        1998년 결승에서는 프랑스가 브라질을 3대0으로 꺾었습니다.
        1994년부터 2022년까지 총 8번의 결승전이 열렸고, 브라질과 프랑스가 각각 2회 우승했습니다.
        2022년 결승에는 약 8만 9천 명의 관중이 모였습니다.
        2014年はドイツがアルゼンチンを1対0で下しました。
        2010年,西班牙以1比0战胜荷兰,首次夺冠。
        В 2018 году Франция обыграла Хорватию со счётом 4:2.
        España ganó la Copa Mundial de 2010 ante 84.490 espectadores.
        Deutschland gewann das Endspiel 2014 gegen Argentinien mit 1:0 nach Verlängerung.
        En 2006, l'Italie a battu la France devant 69 000 spectateurs.
        فازت إسبانيا في عام ٢٠١٠ بنتيجة ١-٠.
        """,
    "E2": """
        Evans Chebet of Kenya ran the fastest time, 2:06:51, in 2022.
        Kenyan runners won three of the four races that were held.
        The 2020 race was cancelled because of COVID-19.
        Japan's Yuki Kawauchi won in 2018 in 2 hours, 15 minutes and 58 seconds.
        Chebet's 2:06:51 was quicker than Kipruto's 2:09:51 a year earlier.
        Over these five years, the winning time improved from 2:15:58 to 2:06:51.
        Kenyan Lawrence Cherono took the 2019 title, followed by Benson Kipruto in 2021.
        Chebet won in 2022 in 2:06:51, well ahead of Kawauchi's mark.
        2022年,肯尼亚选手切贝特以2小时6分51秒夺冠。
        2018年的冠军是日本的川内优辉,成绩为2:15:58;2020年比赛因疫情取消。
        2022年の優勝タイムは2時間6分51秒でした。
        """,
    "E3": """
        Tarantino, born on 27 March 1963, made his debut with Reservoir Dogs in 1992.
        Pulp Fiction earned about $214 million, some way above its $8.5M budget.
        His breakthrough came in the 1990s, when Pulp Fiction took the top prize at Cannes.
        As he put it, "I didn't go to film school, I went to films."
        Editor Sally Menke worked with him until 2010.
        Critics often point to two traits: sharp dialogue and fractured chronology.
        He is a two-time Academy Award winner.
        Nonlinear storytelling is a hallmark of Tarantino's work.
        The film grossed over $200 million worldwide.
        His so-called "trunk shot" recurs throughout.
        タランティーノは1963年3月27日生まれで、興行収入は約2億1400万ドルに達しました。
        《低俗小说》的票房约为2.14亿美元。
        Фильм «Криминальное чтиво» победил в Каннах в 1994 году и собрал 213,9 млн долларов.
        """,
    "E4": """
        Founded in May 1987, the Norwegian firm now has around 1,250 staff.
        Revenue grew by 12% in 2023, reaching €483 million.
        Its operating margin stood at 8.3 percent.
        Customers typically wait 3–5 weeks.
        The EU and the U.S. are its main markets.
        Jose Alvarez serves as COO.
        Founder Ingrid Sorlie started the company in Bergen on 1987-05-04.
        The accounts are published at https://nordvik.example/annual-report.
        Sales came to nearly half a billion euros (see page 3).
        Das Unternehmen beschäftigt 1.247 Mitarbeiter und erzielte einen Umsatz von 482,6 Millionen Euro.
        La empresa fue fundada el 4 de mayo de 1987 en Noruega.
        """,
    "E5": """
        At 2 pm on January 2, it was −3.4°C in Seoul with 41% humidity.
        1월 2일 14시 기준 서울의 기온은 영하 3.4도, 습도는 41%입니다.
        1月2日午後2時の気温は-3.4℃です。
        Winds were light, at about 11 km/h.
        """,
    "E6": """
        Длина Волги — около 3,5 тыс. км.
        Крупнейшие города расположены от Нижнего Новгорода до Самары.
        Однако бассейн реки занимает 1,36 млн км².
        The Volga runs for 3,530 km through Russia and passes Kazan.
        """,
    "E7": """
        北海道には2020年時点でおよそ522万人が暮らしています。
        札幌のグルメとしてはスープカレーが人気で、一度は試したいメニューです。
        The island has 5.2 million residents.
        """,
    "E8": """
        July 2023 was the best month, with revenue of 4.27 million.
        Revenue climbed from 3.91 million in June to 4.27 million in July, then eased to 4.02 million.
        """,
    "E9": "Kipruto won the 2021 race.",
    "E10": "2022년에는 박지훈이 2시간 10분 40초로 우승했습니다.",
    "": """
        However, the picture is more mixed than it first appears.
        Overall, the evidence points in one direction.
        Key Findings and Takeaways
        Recent World Cup Winners
        Summary: Results Were Mixed
        Note: Figures are rounded.
        1. Background
        I saved the table as finals_2022.csv in CSV format.
        Zusammenfassend zeigen die Ergebnisse einen deutlichen Aufwärtstrend.
        Según los datos, la tendencia es clara.
        Согласно источникам, картина неоднозначна.
        总的来说,这是一个十分重要的结果。
        Spain beat the Netherlands in 2010.
        """,
}

WRONG = {
    "E1": """
        Brazil won in 2010.
        In 2010, Brazil won.
        Spain won in 2022.
        Spain drew 74,738 spectators.
        The 2010 final drew about 120,000 spectators.
        Portugal won in 1966.
        """,
    "E2": """
        Evans Chebet won in 2:06:15.
        2022年の優勝タイムは2時間7分17秒でした。
        """,
    "E3": """
        Tarantino was born on March 28, 1963.
        Tarantino was born in April 1963.
        He said: "I never went to film school, I went to the movies."
        Its budget was $8.5 billion.
        票房约为3.14亿美元。
        """,
    "E4": """
        It employs 1,274 people.
        It employs twelve thousand people.
        Revenue rose 14%.
        Deliveries take 3–6 weeks.
        It was founded on 5 April 1987.
        No record was found of its 2,600 ships.
        """,
    "E7": "人口は約622万人です。",
    "E8": "Revenue reached 4.27 billion.",
    "": """
        Spain won in 2002.
        The stadium holds 123,456 people.
        I could not find the score, but Uruguay won in 1930.
        """,
}


def each(sentences):
    return [(id, line.strip()) for id, lines in sentences.items() for line in lines.strip().splitlines()]


@pytest.fixture
def checker(evidence):
    return Checker(evidence, given=GIVEN)


@pytest.mark.parametrize(("id", "sentence"), each(RIGHT))
def test_a_right_sentence_passes(checker, id, sentence):
    assert checker.claim(sentence, id.split()).problems == []


@pytest.mark.parametrize(("id", "sentence"), each(WRONG))
def test_a_wrong_sentence_is_vetoed(checker, id, sentence):
    assert checker.claim(sentence, id.split()).problems


def test_a_misplaced_figure_is_traced_to_its_passage(checker):
    assert checker.claim("It employs 1,247 people.", ["E3"]).problems == ['"1,247" is not in E3; it is in E4']


def test_an_unknown_id_is_named_and_backs_nothing(checker):
    support = checker.claim("That is all.", ["E99", "E1"])
    assert (support.problems, support.evidence) == (["E99 does not exist"], ["E1"])


def test_a_wrong_pairing_shows_the_row_to_copy(checker):
    (problem,) = checker.claim("Spain won in 2022.", ["E1"]).problems
    assert "not in the same row" in problem
    assert "2010 | South Africa | Spain" in problem or "2022 | Qatar | Argentina" in problem


def test_an_uncited_claim_gets_the_fewest_passages_that_back_it(checker):
    assert checker.claim("Sally Menke died in 2010.", []).evidence == ["E3"]
    assert sorted(checker.claim("Bergen is far from Cannes.", []).evidence) == ["E3", "E4"]


def test_connectives_and_the_goals_terms_are_not_counted_as_facts(checker):
    support = checker.claim("Here are the results for the 30 years to 2022.", [])
    assert (support.problems, support.evidence, support.facts) == ([], [], 0)
    assert checker.claim("Argentina won in 2022.", ["E1"]).facts == 1


def test_with_no_evidence_a_figure_is_vetoed_and_has_no_candidates():
    support = Checker({}).claim("Brazil won in 2002.", [])
    assert (len(support.problems), support.evidence) == (1, [])


def test_prose_that_has_both_values_lifts_the_veto_on_their_rows(evidence):
    news = Passage("Brazil lost a quarter-final in 2010.", "News", "https://en.example/news")
    assert Checker(evidence | {"E11": news}).claim("Brazil lost in 2010.", ["E1", "E11"]).problems == []


@pytest.mark.parametrize(
    ("claim", "cited", "hint"),
    [
        ("It was bought by Microsoft.", "E4", '"Microsoft" is in no cited passage'),
        ("Brazil did not win in 2010.", "E1", "not in the same row"),
        ("The 2010 final drew a crowd of 74,738.", "E1", "not in the same row"),
        ("The film grossed over $200 million.", "E3", "close to it"),
        ("The table has 77 rows.", "E1", "description of E1"),
        ("It lists 8 finals.", "E1", "count of the rows"),
        (
            "It names 4 places: Bergen, Norway, the European Union and the United States.",
            "E4",
            "items listed",
        ),
        ("It was 36 years from 1987 to 2023.", "E4", 'worked out from "1987" and "2023"'),
        ("Croatia lost the 2020 final.", "E1", '"2020" is in the question, but not in E1'),
        ("Он сказал: «Я не ходил в киношколу, я ходил в кино».", "E3", "translation"),
    ],
)
def test_what_code_cannot_know_is_a_hint_and_no_veto(checker, claim, cited, hint):
    support = checker.claim(claim, [cited])
    assert support.problems == []
    assert any(hint in each for each in support.hints)


@pytest.mark.parametrize(
    "claim", ["Revenue fell 12.4%.", "It is safe in pregnancy.", "Ingrid Sørlie employs 1,247 people."]
)
def test_meaning_is_left_to_the_verifier_without_remark(checker, claim):
    support = checker.claim(claim, ["E4"])
    assert (support.problems, support.hints) == ([], [])


def test_among_passages_with_the_same_figure_the_one_on_the_claims_subject_is_the_candidate():
    texts = ["The ferry carries 340 cars.", "The plant employs 340 people.", "The hall has 340 seats."]
    checker = Checker({f"E{n}": Passage(text, "", "") for n, text in enumerate(texts, 1)})
    assert checker.claim("About 340 people work at the plant.", []).evidence == ["E2"]


def test_the_rows_of_one_table_are_counted_across_its_passages():
    def rows(start):
        text = "\n".join(["Ship | Port", *(f"Hull {chr(0x4E00 + start + n)} | Oslo" for n in range(70))])
        return Passage(text, "Fleet", "file:///fleet.csv", "table", table="fleet")

    checker = Checker({"E1": rows(1000), "E2": rows(2000)})
    assert checker.claim("The fleet has 140 ships.", ["E1", "E2"]).problems == []
    assert checker.claim("The fleet has 141 ships.", ["E1", "E2"]).problems
