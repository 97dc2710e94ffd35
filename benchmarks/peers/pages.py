"""Seeded pages about made-up railways: navigation, prose and tables, about 40,000 characters as Markdown."""

import random
from dataclasses import dataclass
from itertools import product

TOWNS = [
    "".join(parts)
    for parts in product(
        ["Al", "Bren", "Cor", "Dun", "El", "Fen", "Gar", "Hal", "Kel", "Mar"],
        ["a", "en", "i", "o", "ing"],
        ["bury", "ford", "mouth", "stead", "wick"],
    )
]
SECTIONS = [
    *("Origins", "Surveys", "Construction", "Opening", "Route", "Stations", "Locomotives", "Freight"),
    *("Accidents", "Staff", "Finances", "Wartime", "Decline", "Closure", "Preservation"),
]
SENTENCES = [
    "In {year} the directors of the {town} Railway agreed to rebuild the {thing} at {place}.",
    "The {thing} at {place} cost {figure} pounds, rather more than {person} had told the shareholders.",
    "Traffic in {goods} grew until {year}, when a rival line began to offer lower rates to the coast.",
    "{person}, who had trained on the canals, was appointed engineer and held the post for {few} years.",
    "A flood in the winter of {year} damaged the {thing}, and passengers went by road for {few} weeks.",
    "Local newspapers complained that the trains were slow, and that the carriages were seldom heated.",
    "By {year} the company employed {figure} people, most of whom lived within a mile of {place}.",
    "The line climbs for {few} miles beyond {place} before it follows the river through a wooded gorge.",
    "An inquiry led by {person} found that the {thing} had been poorly maintained since it opened.",
    "Wagons of {goods} were sorted overnight, so that they could reach the markets early the next day.",
    "Plans to build a branch to {place} were drawn up twice, but the money was never raised.",
    "Historians disagree about how far the railway was responsible for the growth of {town}.",
    "The timetable of {year} shows {few} trains each way on weekdays and none at all on Sundays.",
    "Little of the original {thing} survives, although its foundations can be seen from the footpath.",
    "After a long dispute with the landowners, {figure} tons of stone were brought in from {place}.",
    "Receipts from {goods} paid for a new {thing}, which {person} opened before a large crowd.",
]
WORDS = {
    "thing": ["bridge", "engine shed", "signal box", "goods yard", "embankment", "tunnel", "viaduct"],
    "place": ["Northgate", "Mill Lane", "the harbour", "Stony Cross", "the summit", "Abbey Junction"],
    "goods": ["coal", "slate", "timber", "milk", "wool", "iron ore", "fish"],
    "person": ["Edwin Marsh", "Clara Holt", "Josiah Finch", "Ada Pemberton", "Thomas Reed"],
}


@dataclass(frozen=True)
class Fact:
    town: str
    question: str
    query: str
    evidence: str  # found at one place on the town's page, and on no other page
    answer: str


def title(town: str) -> str:
    return f"{town} Railway"


def _figure(town: str, about: str) -> str:
    """Longer than any figure in the prose, so that it is unique."""
    return f"{random.Random(town + about).randint(100_000, 999_999):,}"


def in_lead(town: str) -> Fact:
    """Near the top of the page, and so in the search engine's snippet."""
    figure = _figure(town, "capital")
    said = f"The {title(town)} was founded with a share capital of {figure} pounds."
    question = f"What share capital was the {title(town)} founded with?"
    return Fact(town, question, f"{title(town)} share capital", figure, said)


def in_prose(town: str) -> Fact:
    figure = _figure(town, "electrification")
    said = f"Electrification of the main line cost {figure} pounds."
    question = f"What did the electrification of the {title(town)} cost?"
    return Fact(town, question, f"{title(town)} electrification cost", figure, said)


def in_table(town: str) -> Fact:
    figure = _figure(town, "Passengers 1931")
    question = f"How many passengers did the {title(town)} carry in 1931?"
    said = f"It carried {figure} passengers in 1931."
    return Fact(town, question, f"{title(town)} passengers 1931", figure, said)


def _prose(town: str, chance: random.Random) -> str:
    def filled(sentence: str) -> str:
        words = {name: chance.choice(choices) for name, choices in WORDS.items()}
        year, few, figure = chance.randint(1850, 1965), chance.randint(2, 12), chance.randint(200, 90_000)
        return sentence.format(town=town, year=year, few=few, figure=f"{figure:,}", **words)

    return " ".join(map(filled, chance.sample(SENTENCES, 6)))


def _table(town: str, columns: list[str]) -> str:
    def row(year: int) -> str:
        cells = [year, *(_figure(town, f"{name} {year}") for name in columns)]
        return "".join(f"<td>{cell}</td>" for cell in cells)

    rows = ["".join(f"<th>{name}</th>" for name in ["Year", *columns]), *map(row, range(1910, 1940))]
    return "<table>" + "".join(f"<tr>{cells}</tr>" for cells in rows) + "</table>"


def _links(names: list[str]) -> str:
    return "<ul>" + "".join(f'<li><a href="/{name.lower()}">{name}</a></li>' for name in names) + "</ul>"


def page(town: str) -> str:
    chance = random.Random(town)
    sections = {name: [f"<p>{_prose(town, chance)}</p>" for _ in range(4)] for name in SECTIONS}
    sections["Freight"].append(_table(town, ["Coal (tons)", "Timber (tons)", "Other goods (tons)"]))
    sections["Finances"].append(_table(town, ["Passengers", "Receipts", "Expenses"]))
    sections["Wartime"].insert(2, f"<p>{_prose(town, chance)} {in_prose(town).answer}</p>")
    body = "".join(f"<h2>{name}</h2>{''.join(blocks)}" for name, blocks in sections.items())
    menu = _links(["Home", "Lines", "Maps", "Photographs", "Books", "Events", "Shop", "Contact", *SECTIONS])
    return (
        f"<html><head><title>{title(town)}</title></head><body><nav>{menu}</nav>"
        f"<main><h1>{title(town)}</h1><p>{in_lead(town).answer} {_prose(town, chance)}</p>{body}</main>"
        f"<footer>{_links(['About', 'Privacy', 'Terms', 'Cookies', 'Newsletter'])}</footer></body></html>"
    )


def pages(count: int) -> dict[str, str]:
    return {title(town): page(town) for town in TOWNS[:count]}
