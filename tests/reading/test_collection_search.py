import json
import sqlite3
from contextlib import closing

import pytest

from headway.evidence import text_size
from headway.reading import Unreadable, indexing, load
from headway.reading.corpus import Corpus

FILLER = "\n\n".join(f"Paragraph {n} is about the weather, and says nothing else. " * 8 for n in range(60))


def folder(tmp_path, files):
    for name, text in files.items():
        path = tmp_path / "docs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return tmp_path / "docs"


def best(collection, question):
    """The one passage that there is room for."""
    [passage] = collection.select(question, 60)
    return passage.text


@pytest.fixture
def reports(tmp_path):
    names = ["NORTHPARK_2021.txt", "NORTHPARK_2023.txt", "LakeSide2021.txt", "LakeSide2023.txt"]
    texts = {name: f"The number of visitors was {n}00 in that year." for n, name in enumerate(names, 1)}
    return folder(tmp_path, texts)


@pytest.mark.parametrize(
    ("question", "visitors"),
    [
        ("How many visitors did North Park have in 2021?", "100"),
        ("North Park's visitors in CY2023", "200"),
        ("Visitors at Lake Side, 2021", "300"),
        ("Lakeside visitors from 2021 to 2023", "400"),
    ],
)
def test_the_document_that_a_question_names_comes_first(reports, question, visitors):
    assert f"was {visitors} " in best(load(reports), question)


def test_a_question_may_name_two_documents(reports):
    passages = load(reports).select("Compare the visitors of North Park and Lakeside in 2023.", 100)
    assert {passage.title for passage in passages} == {"NORTHPARK_2023.txt", "LakeSide2023.txt"}


def test_a_long_document_is_known_by_its_first_page(tmp_path):
    files = {
        f"scan{n}.md": f"Yearbook of {town}\n\n{FILLER}\n\n# Staff\n\nThe library employs {n}0 people."
        for n, town in enumerate(["Aldbury", "Brill", "Cley"], 1)
    }
    passages = load(folder(tmp_path, files)).select("How many people does Brill's library employ?", 60)
    assert [passage.text for passage in passages] == ["The library employs 20 people."]


def test_a_name_that_matches_by_chance_does_not_hide_the_answer(tmp_path):
    files = {"report.txt": "The roof was mended in the spring.", "b.txt": "Otters eat crabs and sea urchins."}
    assert "crabs" in best(load(folder(tmp_path, files)), "Report on whether otters eat urchins.")


def test_words_in_the_order_asked_count_for_more(tmp_path):
    text = "# A\n\nThe tower holds water for a clock.\n\n# B\n\nThe water tower holds a tall clock."
    assert best(load(folder(tmp_path, {"a.md": text})), "water tower").startswith("The water tower")


def test_a_search_can_be_kept_to_some_documents(reports):
    collection = load(reports)

    def searched(within):
        return {document.title for document in collection.search("visitors", 2000, within)[1]}

    assert searched("LakeSide2021.txt") == {"LakeSide2021.txt"}
    assert searched("north park") == {"NORTHPARK_2021.txt", "NORTHPARK_2023.txt"}
    assert searched("2023") == {"NORTHPARK_2023.txt", "LakeSide2023.txt"}
    with pytest.raises(Unreadable, match="No document has 'Hilltop'"):
        searched("Hilltop")
    with pytest.raises(Unreadable, match=r"Similar names: NORTHPARK_2023\.txt"):
        collection.open("North Park 2023")


def test_skipped_files_and_links_are_caveats_of_the_folder(tmp_path):
    docs = folder(tmp_path, {"good.txt": "Herons wade.", "bad.pdf": "not a PDF", "prod.env": "A=1"})
    (docs / "link.txt").symlink_to(tmp_path / "elsewhere.txt")
    caveats = load(docs).caveats
    assert {caveat["kind"] for caveat in caveats} == {"skipped_file"}
    assert {caveat["source"] for caveat in caveats} == {(docs / n).as_uri() for n in ("bad.pdf", "link.txt")}


def test_an_older_index_is_rebuilt(tmp_path, reports):
    path = tmp_path / "index.db"
    Corpus([reports], path).refresh(print)
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("DROP TABLE summaries")
        old.execute("UPDATE files SET stamp = '2' || substr(stamp, instr(stamp, ' '))")
        old.execute("UPDATE documents SET json = ?", [json.dumps({"title": "", "url": "", "blocks": []})])
    assert "was 100 " in best(Corpus([reports], path), "North Park visitors 2021")


def test_only_a_large_job_of_indexing_draws_a_bar(tmp_path, reports, monkeypatch):
    monkeypatch.setattr(indexing, "_SAVE_SECONDS", -1)
    collection, lines = Corpus([reports], tmp_path / "index.db"), []
    collection.refresh(print, lines.append)
    assert lines == []
    folder(tmp_path, {f"{n}.txt": "Text." for n in range(40)})
    collection.refresh(print, lines.append)
    assert lines[10] == "Indexing [##########----------] 20 of 40"
    assert (len(lines), lines[-1][-11:]) == (21, "#] 40 of 40")


def test_the_overview_gives_titles_only_if_all_fit(tmp_path):
    files = {f"{n}.html": f"<title>The birds of island {n}</title><p>Terns nest.</p>" for n in range(3)}
    collection = load(folder(tmp_path, files))
    assert "- 2.html: The birds of island 2" in collection.overview(200)
    assert collection.overview(60).endswith("- 1.html\n- 2.html")


def test_a_year_in_the_name_outranks_one_in_the_title(tmp_path):
    files = {
        f"park-{year}.html": f"<title>Filed in {year + 1}</title><p>There were {year - 2000} otters.</p>"
        for year in (2021, 2022)
    }
    collection = load(folder(tmp_path, files))
    assert [listing.name for listing in collection.listings("park 2022")] == ["park-2022.html"]
    assert [passage.text for passage in collection.select("Otters of the park in 2022", 30)] == [
        "There were 22 otters."
    ]


def test_a_short_answer_gets_less_of_a_long_document_only(tmp_path):
    def shown(paragraphs, *, focused):
        text = "\n\n".join(f"Otter {n} was seen by the weir at dawn. " * 12 for n in range(paragraphs))
        collection = load(folder(tmp_path, {"log.txt": text}))
        return text_size(collection.search("otter", 12_000, focused=focused)[0])

    assert shown(300, focused=True) <= 5_000
    assert shown(300, focused=False) > 11_000
    assert shown(40, focused=True) > 11_000


@pytest.mark.parametrize("within", ["", "Brill Ferry"])
def test_the_words_that_name_a_document_do_not_choose_its_passages(tmp_path, within):
    def history(town):
        named = [f"The {town} Ferry was late on day {n}, as the {town} Ferry often was." for n in range(3)]
        dredging = [f"In year {n} the dredging was put off once more." for n in range(4)]
        fares = [f"The cost of a ticket rose in year {n}." for n in range(12)]
        texts = [*named, *dredging, *fares, f"The dredging in the end had a cost of {len(town)}00 pounds."]
        return (
            "\n\n".join(f"# Part {n}\n\n{text}" for n, text in enumerate(texts)) + f"\n\n# Rest\n\n{FILLER}"
        )

    docs = folder(tmp_path, {f"{town} Ferry.md": history(town) for town in ["Aldbury", "Brill", "Cley"]})
    [passage], _ = load(docs).search("Brill Ferry dredging cost", 80, within)
    assert "500 pounds" in passage.text


def test_a_term_that_a_long_document_has_once_is_rare_however_many_others_have_it(tmp_path):
    fares = [f"The cost of ticket {n} rose, and the cost of coal too." for n in range(3)]
    texts = ["Dredging took 500 pounds, from a levy on all boats.", *fares, FILLER]
    files = {f"Port{n}.md": f"Dredging began in year {n}." for n in range(20)}
    files["Brill.md"] = "\n\n".join(f"# Part {n}\n\n{text}" for n, text in enumerate(texts))
    passages = load(folder(tmp_path, files)).select("Brill dredging cost", 90)
    assert [each.text for each in passages if each.title == "Brill.md"] == [texts[0]]


def test_among_short_notes_a_term_is_weighed_by_how_many_of_them_have_it(tmp_path):
    files = {f"{n}.txt": f"The team held its meeting {n}." for n in range(12)}
    files["last.txt"] = "The dredger was sold."
    assert "sold" in best(load(folder(tmp_path, files)), "team meeting on the dredger")


@pytest.mark.parametrize(
    "aside",
    [
        "Lease renewal",
        "[1] A. Lee. Lease renewal. May 1998. [2] B. Roy. Lease renewal again, 2001. [3] C. Wu. Locks. 2004.",
    ],
)
def test_a_fragment_or_a_list_of_references_comes_after_prose_but_can_be_found(tmp_path, aside):
    prose = "For lease renewal, the master holds each request until the old one has nearly run out, and then"
    prose += " replies."
    text = f"# A\n\n{aside}\n\n# B\n\n{prose}\n\n# C\n\n{FILLER}"
    collection = load(folder(tmp_path, {"paper.md": text, "other.md": "Herons wade."}))
    assert [passage.text for passage in collection.select("lease renewal", 125)] == [prose]
    assert aside in [passage.text for passage in collection.select("lease renewal", 1000)]
