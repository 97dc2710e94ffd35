"""Model-written sentences, right ones in the way a capable model words them and wrong ones."""

import pytest

from headway.answers.check import Checker
from headway.evidence import Passage

GIVEN = "Who won the finals in the 30 years to 2022, and in 2020? Today is 2027-01-02."
NAMES = {
    "川内优辉": "Yuki Kawauchi",
    "切贝特": "Evans Chebet",
    "タランティーノ": "Tarantino",
    "Тарантино": "Tarantino",
    "Канны": "Cannes",
    "Криминальное чтиво": "Pulp Fiction",
    "서울": "Seoul",
    "Copa Mundial": "World Cup",
    "Volga": "Волга",
    "Kazan": "Казань",
    "低俗小说": "Pulp Fiction",
    "函館": "函館",
    "札幌": "札幌",
}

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
        I could not find the attendance for the 1930 final in Uruguay.
        The sources do not say who won in 2026.
        2026년 우승국은 자료에서 찾을 수 없었습니다.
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
        Portugal won the final.
        Zidane scored twice in 1998.
        Einstein attended the final.
        Brazil won in 1994, 2002, and 2010.
        Brazil won in 2010 and Spain in 2002.
        In 2002 Brazil won 3–0.
        Since 1994, Brazil has won only in 2010.
        Spain beat Italy in 2010.
        France beat Croatia 4–1 in 2018.
        France beat Croatia 2–4 in 2018.
        The 2010 final drew 74,738 spectators.
        The 2010 final drew about 95,000 spectators.
        The table has 77 rows.
        North Korea hosted in 2002.
        Austria won in 2014.
        2010년에는 브라질이 우승했습니다.
        2022年はスペインが優勝しました。
        2018年,葡萄牙夺冠。
        В 2010 году победила Бразилия.
        Italien gewann das Endspiel 2014.
        """,
    "E2": """
        Evans Chebet won in 2:06:15.
        Evans Kipruto won the race.
        Eliud Kipchoge won in 2022.
        2019年的冠军是切贝特。
        2022年の優勝タイムは2時間7分57秒でした。
        """,
    "E3": """
        Tarantino was born on March 28, 1963.
        Tarantino was born in April 1963.
        Pulp Fiction won at Venice in 1994.
        Pulp Fiction grossed $213.9 billion.
        He has won three Academy Awards.
        He said: "I never went to film school, I went to the movies."
        Scorsese praised the film.
        票房约为3.14亿美元。
        """,
    "E4": """
        It employs 1,274 people.
        It employs twelve thousand people.
        Revenue rose 14%.
        Deliveries take 3–6 weeks.
        It was founded on 5 April 1987.
        See https://nordvik.example/annual for the accounts.
        The firm is Swedish.
        """,
    "E5": "It was 3.4°C in Seoul.",
    "E6": "На реке стоит Саратов.",
    "E7": """
        人口は約622万人です。
        函館ではスープカレーが有名です。
        1876年にジョン・スミスが赴任しました。
        """,
    "E8": "August 2023 had revenue of 4.27 million.",
    "E9": "Cherono won the race in 2021.",
    "E10": "2022년에는 김민수가 우승했습니다.",
    "": """
        Spain won in 2002.
        The stadium holds 123,456 people.
        I could not find the score, but Uruguay won in 1930.
        Why Portugal Won
        Spain won in 2002, and no data is available for 2026.
        우승국은 중국입니다.
        William scored the winner.
        """,
}


def each(sentences):
    return [(id, line.strip()) for id, lines in sentences.items() for line in lines.strip().splitlines()]


@pytest.fixture
def checker(evidence):
    return Checker(evidence, given=GIVEN, names=NAMES)


@pytest.mark.parametrize(("id", "sentence"), each(RIGHT))
def test_a_right_sentence_passes(checker, id, sentence):
    assert checker.claim(sentence, id.split()).problems == []


@pytest.mark.parametrize(("id", "sentence"), each(WRONG))
def test_a_wrong_sentence_is_caught(checker, id, sentence):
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


def test_the_list_of_names_cannot_turn_one_country_into_another(evidence):
    assert Checker(evidence, names={"브라질": "Spain"}).claim("2010년 우승은 브라질", ["E1"]).problems


def test_with_no_evidence_a_confident_answer_is_caught():
    assert len(Checker({}).claim("Brazil won in 2002.", []).problems) == 2


def test_a_name_in_another_passages_title_still_needs_its_own_row(evidence):
    team = Passage("The team plays in yellow.", "Brazil national team", "https://en.example/brazil")
    assert Checker(evidence | {"E11": team}).claim("Brazil won in 2010.", ["E1", "E11"]).problems


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Croatia lost the 2020 final.", False),
        ("There was no 2020 final for Croatia to lose.", True),
        ("As of 2020, Croatia had lost one final.", True),
        ("4 finals were played before Spain won in South Africa.", True),
    ],
)
def test_a_year_that_only_the_goal_has_is_not_lent_to_a_row(evidence, claim, holds):
    problems = Checker(evidence, given="Who lost the 2020 final?").claim(claim, ["E1"]).problems
    assert (problems == []) == holds


def test_a_name_that_is_also_a_month_or_a_weekday_stays_a_name():
    checker = Checker({"E1": Passage("Jan Novak flew to Santo Domingo.", "Trip", "https://en.example/trip")})
    assert checker.claim("Jan went to Santo Domingo.", ["E1"]).problems == []
    assert checker.claim("Jan Kowalski went there.", ["E1"]).problems


def test_a_country_is_not_found_in_a_longer_name_that_ends_like_its_nickname():
    races = Passage(
        "Track | Winner\nLaguna Verde | Ana Ruiz\nCircuit America | Tom Berg", "Races", "", "table"
    )
    note = Passage("Every winner drove for the United States.", "Teams", "")
    assert Checker({"E1": races, "E2": note}).claim("U.S. driver Ana Ruiz won.", ["E1", "E2"]).problems == []


@pytest.mark.parametrize(
    "opening",
    ["Puso", "Propuso", "Obtuvo", "Hicieron", "Dijo", "Condujo", "Quiso", "Murió", "Pidió", "Tendrá"],
)
def test_an_irregular_verb_that_opens_a_sentence_is_no_name(checker, opening):
    assert checker.claim(f"{opening} una nota en la puerta de la empresa.", ["E4"]).problems == []


@pytest.mark.parametrize(
    ("sum_", "claim", "holds"),
    [
        ("23 - 17 = 6", "6 more games: Avon lost 23 and Brent lost 17.", True),
        ("23 - 17 = 6", "6 more games: Avon lost 17 and Brent lost 23.", False),
        ("17 * 1 = 17", "Avon lost 17.", False),
    ],
)
def test_a_figure_that_a_calculation_yields_needs_no_row_but_its_inputs_do(sum_, claim, holds):
    table = Passage("Club | Lost\nAvon | 23\nBrent | 17\nColne | 6", "League", "", "table")
    expression = sum_.partition(" =")[0]
    typed = expression.split()[::2]
    worked = Passage(
        sum_, "Calculation", "tool:calculate", "computation", computation=expression, typed=typed
    )
    support = Checker({"E1": table, "E2": worked}).claim(claim, ["E1"])
    assert (support.problems == []) == holds
    assert not holds or support.evidence == ["E1", "E2"]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Falcon's sales rose.", False),
        ("Today's figures are higher.", True),
        ("Tomorrow's are too.", True),
        ("Women's wages rose.", True),
        ("Уилкинс основал компанию в этом городе.", False),
        ("Kenny fue el jefe de la empresa.", False),
    ],
)
def test_a_possessive_or_a_foreign_spelling_gives_away_a_name_that_opens(checker, claim, holds):
    assert (checker.claim(claim, ["E4"]).problems == []) == holds


def test_a_word_that_stands_where_the_source_has_a_name_is_a_name():
    checker = Checker({"E1": Passage("That year Okafor designed the new harbour wall.", "Port", "")})
    assert checker.claim("Sparrow designed the new wall.", ["E1"]).problems
    assert checker.claim("She designed the new wall.", ["E1"]).problems == []
    assert checker.claim("Storms led to the new wall.", ["E1"]).problems == []
