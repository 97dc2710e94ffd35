"""Model-written passages that the tests of the citation check share."""

import pytest

from headway.evidence import Passage

FINALS = """Year | Host | Champion | Score | Runner-up | Attendance
1994 | United States | Brazil | 0–0 (3–2 p) | Italy | 94,194
1998 | France | France | 3–0 | Brazil | 80,000
2002 | South Korea Japan | Brazil | 2–0 | Germany | 69,029
2006 | Germany | Italy | 1–1 (5–3 p) | France | 69,000
2010 | South Africa | Spain | 1–0 (a.e.t.) | Netherlands | 84,490
2014 | Brazil | Germany | 1–0 (a.e.t.) | Argentina | 74,738
2018 | Russia | France | 4–2 | Croatia | 78,011
2022 | Qatar | Argentina | 3–3 (4–2 p) | France | 88,966"""

BOSTON = """Year | Athlete | Country | Time
2018 | Yuki Kawauchi | Japan | 2:15:58
2019 | Lawrence Cherono | Kenya | 2:07:57
2020 | Canceled due to the COVID-19 pandemic | – | –
2021 | Benson Kipruto | Kenya | 2:09:51
2022 | Evans Chebet | Kenya | 2:06:51"""

DIRECTOR = (
    "Quentin Tarantino (born March 27, 1963) is an American filmmaker. His first feature, Reservoir Dogs, "
    "opened at the Sundance Film Festival in 1992. Pulp Fiction won the Palme d'Or at Cannes in 1994 and "
    "grossed $213,928,762 on a budget of $8.5 million. He has won two Academy Awards. He once said: "
    '"I didn\'t go to film school, I went to films." Sally Menke edited his work until her death in 2010.'
)
COMPANY = (
    "Nordvik Marine was founded in Bergen, Norway, on 4 May 1987 by Ingrid Sørlie. It employs 1,247 people. "
    "Revenue rose 12.4% to €482.6 million in 2023, while the operating margin was 0.083. Deliveries take "
    "between 3 and 5 weeks. The European Union and the United States are its largest markets. The Chief "
    "Operating Officer is José Álvarez. See https://nordvik.example/annual-report for the accounts."
)
WEATHER = "Seoul, 2027-01-02T14:00\ntemperature: -3.4 °C\nhumidity: 41%\nwind: 11.2 km/h"
RIVER = (
    "Волга — река в европейской части России. Её длина составляет 3530 км, "
    "а площадь бассейна — 1 360 000 км². "
    "На реке стоят Казань, Самара и Нижний Новгород. Пётр Первый посетил Астрахань 19 июня 1722 года."
)
ISLAND = (
    "北海道の人口は約522万4000人(2020年)で、面積は83,424平方キロメートルである。"
    "札幌ではスープカレーが有名で、"
    "1876年にウィリアム・クラークが農学校に赴任した。"
)
SALES = "Month | Revenue (millions)\n2023-06 | 3.91\n2023-07 | 4.27\n2023-08 | 4.02"
WINNERS = (
    "In 2018, Yuki Kawauchi won the race in 2:15:58. In 2019, Lawrence Cherono won the race in 2:07:57. "
    "In 2021, Benson Kipruto won the race in 2:09:51."
)
KOREAN = "연도 | 우승자 | 기록\n2021 | 김민수 | 2:11:05\n2022 | 박지훈 | 2:10:40"


@pytest.fixture
def evidence():
    return {
        "E1": Passage(
            FINALS, "FIFA World Cup", "https://en.example/cup", "table", "Results", about="77 rows"
        ),
        "E2": Passage(BOSTON, "Boston Marathon", "https://en.example/boston", "table", "Men's open winners"),
        "E3": Passage(DIRECTOR, "Quentin Tarantino", "https://en.example/tarantino"),
        "E4": Passage(COMPANY, "Annual report", "file:///reports/annual.pdf", page=3),
        "E5": Passage(WEATHER, "Weather", "tool:weather", "result"),
        "E6": Passage(RIVER, "Волга", "https://ru.example/volga"),
        "E7": Passage(ISLAND, "北海道", "https://ja.example/hokkaido"),
        "E8": Passage(SALES, "sales.csv", "file:///data/sales.csv", "table"),
        "E9": Passage(WINNERS, "Race history", "https://en.example/history"),
        "E10": Passage(KOREAN, "마라톤", "https://ko.example/race", "table"),
    }
