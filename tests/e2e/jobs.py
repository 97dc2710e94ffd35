"""Ten kinds of job on which earlier agents went wrong: their goals, and the data that they need."""

import csv
import random
from datetime import date, timedelta

from tests.standins.web import Paper

WORLD_CUP = "2022년까지 30년 동안의 월드컵 결승 연도, 우승국, 최종 스코어를 표로 정리해서 CSV로 저장해 줘."
BOSTON = "请列出截至2022年的最近五年波士顿马拉松冠军的年份、姓名、国籍和成绩，做成表格并保存。"
SEOUL = "오늘 서울 날씨 보고서를 써서 weather.txt로 저장해 줘."
TOKYO = "Read {url} and tell me tomorrow's forecast for Tokyo. Answer in Japanese."
HOKKAIDO = "北海道の名物を調べて、日本語で result.txt に保存してください。"
ESSAY = "Write a 1,000-word essay on Tarantino's style, drawing on Wikipedia, arXiv and the web."
RANDOM = "Draw ten random numbers with my function and save them as random.txt."
CARDS = "クレジットカードの申込条件を調べ、カードを比較して、いちばん良いカードに申し込んでください。"
TWO_HOPS = "Whom did the side that lost the {year} World Cup final beat in its semi-final?"
OWN_DATA = "Which month had the highest revenue? Chart revenue by month, and compare with the forecasts."

FORECAST = {
    "office": "気象庁",
    "areas": [{"name": "東京", "today": "晴れ", "tomorrow": "くもり", "max_c": 11}],
}


def pdf(path, *pages):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as document:
        for text in pages:
            figure = Figure(figsize=(11, 8))
            figure.text(0.05, 0.9, text)
            document.savefig(figure)


def own_data(folder):
    """A 27,000-row CSV and two PDFs. Returns the revenue of each month."""
    folder.mkdir()
    chance, totals = random.Random(7), {}
    with (folder / "sales.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "shop", "revenue"])
        for n in range(27_000):
            day = date(2026, 1, 1) + timedelta(days=n * 365 // 27_000)
            revenue = chance.randint(10, 90) + 40 * (day.month == 11)
            totals[f"{day:%Y-%m}"] = totals.get(f"{day:%Y-%m}", 0) + revenue
            writer.writerow([day, chance.choice(["North", "South"]), revenue])
    pdf(
        folder / "plan.pdf",
        "The annual plan for the shops.",
        "We forecast that December will be the best month.",
    )
    pdf(
        folder / "outlook.pdf",
        "The outlook.",
        "Staffing stays level.",
        "Our forecast for peak monthly revenue is 150,000.",
    )
    return totals


GOALS = {
    "world-cup": WORLD_CUP,
    "world-cup-throttled": WORLD_CUP,
    "world-cup-outage": WORLD_CUP,
    "boston": BOSTON,
    "seoul": SEOUL,
    "tokyo": TOKYO,
    "hokkaido": HOKKAIDO,
    "essay": ESSAY,
    "random": RANDOM,
    "cards": CARDS,
    "two-hops": TWO_HOPS.format(year=2018),
    "false-premise": TWO_HOPS.format(year=2020),
    "own-data": OWN_DATA,
}


def set_up(name, web, folder):
    """The goal and settings of one job, for a model that is told nothing else."""
    chance = random.Random(3)

    def random_number() -> int:
        """A random number from 1 to 100."""
        return chance.randint(1, 100)

    web.pages["/forecast.json"] = FORECAST
    web.papers = [
        Paper(
            "Camera drones that film in any style", "We plan flight paths that copy a film director's style."
        ),
        Paper(
            "Counting words in Tarantino's screenplays",
            "We compare the style of film dialogue across screenplays. Scenes by Tarantino have longer turns "
            "of speech and more digressions than those of other crime films.",
        ),
    ]
    settings = web.settings("duckduckgo", "wikipedia", "arxiv", "weather")
    for service in {
        "world-cup-throttled": ["duckduckgo"],
        "world-cup-outage": ["duckduckgo", "wikipedia", "pages"],
    }.get(name, []):
        web.fail(service, "throttled")
    if name == "random":
        settings["tools"] = [random_number]
    if name == "own-data":
        own_data(folder / "data")
        settings["docs"] = [folder / "data"]
    return GOALS[name].format(url=web.page_url("/forecast.json")), settings


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def file_named(run, ending):
    (path,) = [path for path in run.files if path.name.endswith(ending)]
    return path
