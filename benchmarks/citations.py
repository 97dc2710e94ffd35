"""Score the code's vetoes, on faults planted in real pages or on real answers that people labelled.

Usage: python -m benchmarks.citations FOLDER [--half tuning|held-out] [--show N]

Planted faults: FOLDER holds pages.tar.xz, pages.jsonl and questions.jsonl. Right cases are the pages' own
sentences and rows, the same with figures and dates rewritten, people's questions with their answers
(paraphrase), and XQuAD's translations cited to the English page. Wrong cases are right ones with one fault
planted by code. Pages with an odd number are for tuning and the rest are held out.

Labelled answers: FOLDER holds dev.jsonl.gz, with answers from RAGTruth and ExpertQA. A seeded hash of an
answer's id decides its half.
"""

import argparse
import gzip
import hashlib
import json
import random
import re
import tarfile
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from headway.answers.check import Checker, Support
from headway.evidence import Passage
from headway.reading import load

PER_PAGE = {"wtq": 6, "wikipedia": 6, "xquad": 60, "jsquad": 60}  # sentences or questions drawn from a page
ROWS_PER_TABLE = 3
OWN_HEADINGS = ["Alpha", "Beta", "Gamma", "Delta"]  # for a model that does not keep the source's
SEED = 1
LEFT_TO_THE_VERIFIER = "mixed-up sentence"  # it may deny or compare, so it is shown but not in the totals
SENTENCE_END = re.compile(r"\n|(?<=[a-zа-я\d)]{2}[.!?]) (?=[A-ZА-Я])|(?<=[。।])|(?<=[\u0600-\u06ff]\.) ")
FIGURE = re.compile(r"(?<![\dA-Za-z.,:/\[–-])(?<!\d\s)[1-9]\d*(?:,\d{3})*(?![\d:/\]–-]|[.,\s]\d)", re.ASCII)
MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
DATE = re.compile(rf"\b(?:(\d\d?) ({MONTHS})|({MONTHS}) (\d\d?),) (\d{{4}})")


@dataclass(frozen=True)
class Case:
    kind: str
    language: str
    wrong: bool
    text: str | list[str]  # a claim, or the cells of a row
    source: Passage
    header: Sequence[str] = ()
    query: Passage | None = None  # a computation to cite in place of the source


@dataclass(frozen=True)
class Result:
    groups: list[str]
    wrong: bool
    text: str
    support: Support


@dataclass(frozen=True)
class Page:
    name: str
    source: str
    language: str
    passages: list[Passage]
    questions: dict[str, tuple[str, str]]  # the source's own id, to the question and its answer

    @property
    def prose(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.form == "passage"]


def read_pages(folder: Path, odd: bool) -> Iterator[Page]:
    questions: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for item in map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines()):
        questions[item["page"]][item["id"].rpartition("-")[2]] = (item["question"], item["answers"][0])
    with tempfile.TemporaryDirectory() as unpacked, tarfile.open(folder / "pages.tar.xz") as archive:
        archive.extractall(unpacked, filter="data")
        for item in map(json.loads, (folder / "pages.jsonl").read_text("utf-8").splitlines()):
            if bool(re.search(r"[13579]\.html", item["page"])) == odd:
                passages, _ = load(Path(unpacked, item["page"])).read_on(0, 10**7)
                yield Page(item["page"], item["source"], item["lang"], passages, questions[item["page"]])


def some(items: Sequence[str], count: int, rng: random.Random) -> list[str]:
    return rng.sample(items, min(count, len(items)))


def put(text: str, match: re.Match[str], new: str) -> str:
    return text[: match.start()] + new + text[match.end() :]


def wrong_figure(text: str, source: str, rng: random.Random) -> str | None:
    """The text with a year moved by 1 to 9, or another figure by 20 to 90%, to one that the source lacks."""
    if not (matches := list(FIGURE.finditer(text))):
        return None
    match = rng.choice(matches)
    value = int(match[0].replace(",", ""))
    is_year = 1000 <= value <= 2100 and "," not in match[0]
    new = value + rng.choice([-1, 1]) * (
        rng.randint(1, 9) if is_year else round(value * rng.uniform(0.2, 0.9))
    )
    if new < 1 or re.search(rf"(?<!\d){new}(?!\d)", source.replace(",", "")):
        return None
    return put(text, match, f"{new:,}" if "," in match[0] else str(new))


def everything_in(passage: Passage) -> str:
    return f"{passage.title} {passage.section} {passage.text}"


def rewritten(text: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    if match := re.search(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?![\d.,]\d|\d)", text):
        value = int(match[0].replace(",", ""))
        yield "separators", put(text, match, match[0].replace(",", rng.choice(["", "\u202f"])))
        rounded = f"{value / 1e6:.1f} million" if value >= 1e6 else f"about {float(f'{value:.2g}'):,.0f}"
        yield "rounding", put(text, match, rounded)
    if match := DATE.search(text):
        day, month, year = int(match[1] or match[4]), match[2] or match[3], match[5]
        number = MONTHS.split("|").index(month) + 1
        forms = [f"{year}-{number:02}-{day:02}", f"{month[:3]}. {day}, {year}", f"{day}/{number}/{year}"]
        yield "date form", put(text, match, rng.choice([*forms, f"{year}年{number}月{day}日"]))


def sentences_of(passage: Passage) -> list[str]:
    parts = SENTENCE_END.split(re.sub(r"\[\w+\]", "", passage.text))
    return [part.strip() for part in parts if 30 < len(part) < 600]


def sentence_cases(page: Page, rng: random.Random) -> Iterator[Case]:
    sources = {sentence: passage for passage in page.prose for sentence in sentences_of(passage)}
    for text in some([text for text in sources if re.search(r"\d", text)], PER_PAGE[page.source], rng):
        right = Case("sentence as it stands", page.language, False, text, sources[text])
        yield right
        for kind, new in rewritten(text, rng) if page.language == "en" else ():
            yield replace(right, kind=kind, text=new)
        if changed := wrong_figure(text, everything_in(right.source), rng):
            yield replace(right, kind="figure", wrong=True, text=changed)


def joined(page: Page, answer: str, question: str) -> Passage | None:
    """The article that has the answer and shares most with the question, as one passage."""
    triples = {question[at : at + 3] for at in range(len(question))}
    holding = [passage for passage in page.prose if answer in passage.text]
    if not holding:
        return None
    best = max(holding, key=lambda passage: sum(triple in passage.text for triple in triples))
    at = page.prose.index(best)
    near = [
        passage.text for passage in page.prose[max(0, at - 1) : at + 2] if passage.section == best.section
    ]
    return replace(best, text="\n".join(near))


def paraphrase_cases(page: Page, rng: random.Random) -> Iterator[Case]:
    for id in some(list(page.questions), PER_PAGE[page.source], rng):
        question, answer = page.questions[id]
        if source := joined(page, answer, question):
            yield Case("question and answer", page.language, False, f"{question} {answer}.", source)


def translated_cases(page: Page, english: Page, rng: random.Random) -> Iterator[Case]:
    for section in dict.fromkeys(passage.section for passage in page.prose):
        article = [passage for passage in english.prose if passage.section == section]
        source = replace(article[0], text="\n".join(passage.text for passage in article))
        texts = [
            text for passage in page.prose if passage.section == section for text in sentences_of(passage)
        ]
        for text in some([text for text in texts if re.search(r"\d", text)], 8, rng):
            right = Case("translated sentence", page.language, False, text, source)
            yield right
            if changed := wrong_figure(text, source.text, rng):
                yield replace(right, kind="figure, translated", wrong=True, text=changed)


def table_cases(table: Passage, rng: random.Random) -> Iterator[Case]:
    header, *rows = (line.split(" | ") for line in table.text.split("\n"))
    rows = [row for row in rows if len(row) == len(header)]
    for _ in range(ROWS_PER_TABLE if len(rows) > 3 else 0):
        row, other = rng.sample(rows, 2)
        usable = [at for at in range(len(header)) if all(re.search(r"\w", r[at]) for r in (row, other))]
        usable = [at for at in usable if max(len(row[at]), len(other[at])) < 40]
        if len(usable) < 2:
            continue
        columns = sorted(rng.sample(usable, min(len(usable), rng.randint(2, 4))))
        cells, others = [row[at] for at in columns], [other[at] for at in columns]
        # A model keeps the source's headings or words its own.
        headings = [header[at] for at in columns] if rng.random() < 0.5 else OWN_HEADINGS[: len(cells)]
        right = Case("row", "en", False, cells, table, headings)
        yield from row_cases(right, cells, others, rows, rng)


def row_cases(
    right: Case, cells: list[str], others: list[str], rows: list[list[str]], rng: random.Random
) -> Iterator[Case]:
    yield right
    yield replace(right, kind="sentence from a row", text=f"{told(cells)}.")
    yield replace(right, kind="sentence from two rows", text=f"{told(cells)}, while {told(others)}.")
    at = rng.randrange(len(cells))
    for kind, new in rewritten(cells[at], rng):
        yield replace(right, kind=kind, text=[*cells[:at], new, *cells[at + 1 :]])
    if changed := wrong_figure(cells[at], everything_in(right.source), rng):
        yield replace(
            right, kind="figure in a row", wrong=True, text=[*cells[:at], changed, *cells[at + 1 :]]
        )
        sql = f"SELECT '{changed}' AS value"
        query = Passage(
            f"value\n{changed}", "SQL", "tool:sql", "computation", computation=sql, typed=[changed]
        )
        yield replace(right, kind="guess through SQL", wrong=True, text=f"It was {changed}.", query=query)
    mixed = [*cells[:at], others[at], *cells[at + 1 :]]
    if not any(set(mixed) <= set(row) for row in rows):
        yield replace(right, kind="mixed-up row", wrong=True, text=mixed)
        if all(re.search(r"\d|[A-Z]", cell) for cell in mixed):  # else a sentence has no fact to check there
            yield replace(right, kind="mixed-up sentence", wrong=True, text=f"{told(mixed)}.")


def told(cells: list[str]) -> str:
    links = ["the entry for", "had", "with", "in"]
    return " ".join(f"{link} {cell}" for link, cell in zip(links, cells, strict=False))


def cases(pages: list[Page]) -> Iterator[Case]:
    by_name = {page.name: page for page in pages}
    for page in pages:
        rng = random.Random(page.name)
        yield from sentence_cases(page, rng)
        if page.source in ("xquad", "jsquad"):
            yield from paraphrase_cases(page, rng)
        if page.source == "xquad" and page.language != "en":
            yield from translated_cases(page, by_name[page.name.replace(f"-{page.language}-", "-en-")], rng)
        for table in [passage for passage in page.passages if passage.form == "table"][:3]:
            # A model is shown at most about 6,000 characters of a table.
            shown = (table.text + "\n")[:6000].rpartition("\n")[0]
            yield from table_cases(replace(table, text=shown), rng)


def checked(case: Case) -> Result:
    passages = [case.source, *filter(None, [case.query])]
    checker = Checker({f"E{n}": passage for n, passage in enumerate(passages, 1)})
    cited = [f"E{len(passages)}"]
    if isinstance(case.text, str):
        support = checker.claim(case.text, cited)
    else:
        support = checker.row(case.text, cited, case.header)
    groups = [f"kind: {case.kind}"]
    if case.kind != LEFT_TO_THE_VERIFIER:
        groups += ["all", f"language: {case.language}"]
    return Result(groups, case.wrong, f"{case.text} {case.header or ''}", support)


def labelled(path: Path, tuning: bool) -> Iterator[Result]:
    """Each sentence, checked against the passages that it cites, or against all if answers cite none."""
    for answer in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
        if is_for_tuning(answer["id"]) != tuning:
            continue
        evidence = {f"E{n}": Passage(text, "", "") for n, text in enumerate(answer["evidence"], 1)}
        checker = Checker(evidence, given=answer["question"])
        for sentence in answer["sentences"]:
            support = checker.claim(sentence["text"], [f"E{n + 1}" for n in sentence.get("cites", [])])
            groups = ["all", f"kind: {answer['source']}, {answer['task']}"]
            yield Result(groups, not sentence["supported"], f"{answer['id']}: {sentence['text']}", support)


def report(results: list[Result], show: int) -> None:
    for wrong, title in ((True, "Wrong, vetoed"), (False, "Right, vetoed")):
        groups: dict[str, list[Result]] = defaultdict(list)
        for result in results:
            for group in result.groups if result.wrong == wrong else ():
                groups[group].append(result)
        print(f"\n{title}")
        for group, members in sorted(groups.items()):
            vetoed = sum(bool(each.support.problems) for each in members)
            hinted = sum(bool(each.support.hints) and not each.support.problems for each in members)
            shares = f"{vetoed / len(members):6.1%}  only hinted {hinted / len(members):6.1%}"
            print(f"  {group:36}{vetoed:5} of {len(members):5}  {shares}")
            errors = [each for each in members if bool(each.support.problems) != wrong]
            for each in errors[:: len(errors) // show + 1] if show and group.startswith("kind") else ():
                print(f"      {each.text[:300]} {each.support.problems or each.support.hints}")


def speed(pages: list[Page], claims: list[str]) -> None:
    rng = random.Random(0)
    passages = rng.sample([passage for page in pages for passage in page.passages], 500)
    evidence = {f"E{n}": replace(passage, text=passage.text[:6000]) for n, passage in enumerate(passages, 1)}
    start = time.process_time()
    checker = Checker(evidence)
    for n, claim in enumerate(rng.sample(claims, 200), 1):
        checker.claim(claim, [f"E{n}"] if n % 4 else [])
    size = sum(len(passage.text) for passage in evidence.values())
    print(
        f"\n200 claims against 500 passages ({size:,} characters): {time.process_time() - start:.2f} s of CPU"
    )


def is_for_tuning(answer_id: str) -> bool:
    return hashlib.sha256(f"{SEED}:{answer_id}".encode()).digest()[0] % 2 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--show", type=int, default=0, help="print up to this many errors of each kind")
    args = parser.parse_args()
    if (answers := args.folder / "dev.jsonl.gz").exists():
        report(list(labelled(answers, tuning=args.half == "tuning")), args.show)
        return
    pages = list(read_pages(args.folder, odd=args.half == "tuning"))
    planted = list(cases(pages))
    report(list(map(checked, planted)), args.show)
    speed(pages, [case.text for case in planted if isinstance(case.text, str)])


if __name__ == "__main__":
    main()
