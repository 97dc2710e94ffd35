import re
from dataclasses import replace

import pytest

from headway.background import wait
from headway.caveats import Caveat
from headway.reading import load, loading
from headway.tools import runner
from headway.tools.builtin.list_docs import list_docs_tool
from headway.tools.builtin.search_docs import search_docs_tool
from headway.tools.tool import Context


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


def call(make_tool, docs, budget=12_000, **args):
    return wait(runner.call(make_tool(load(docs)), args, Context(budget=budget), 60))


def listed(docs, **args):
    [passage] = call(list_docs_tool, docs, **args).passages
    return passage.text


def test_every_name_of_a_large_folder_can_be_reached(docs):
    names = [f"note-{n:03}.txt" for n in range(317)]
    for name in names:
        (docs / name).write_text("Text.")
    seen, start = [], 0
    while start is not None:
        outcome = call(list_docs_tool, docs, budget=2000, start=start)
        text = outcome.passages[0].text
        assert len(text) <= 2000
        assert text.startswith("317 documents.")
        assert "This is a part of the list" in text
        seen += re.findall(r"^- (\S+)", text, re.MULTILINE)
        start = int(more[1]) if (more := re.search(r"start=(\d+)", outcome.detail)) else None
    assert seen == names
    assert call(list_docs_tool, docs, start=317).kind == "empty"
    assert listed(docs, document="note 316").endswith("'note 316'.\n- note-316.txt")


def test_a_term_is_looked_for_in_every_file(docs):
    (docs / "a.txt").write_text("The Break\nClause applies. So does the other break-clause.")
    (docs / "b.md").write_text("# Break clauses\n\nThere are two.")
    (docs / "break clause.txt").write_text("A clause may break.")
    (docs / "d.pdf").write_text("not a PDF")
    assert listed(docs, containing="break clause").splitlines() == [
        "Searched the whole text of 4 documents for 'break clause', ignoring case.",
        "Found in 1 document:",
        "- a.txt (2 times)",
        "Found only inside longer words in 1 document:",
        "- b.md ('break clauses')",
        "Nothing could be read of 1 document:",
        "- d.pdf",
        "Not found in 1 document:",
        "- break clause.txt",
    ]
    assert "Found in 0 documents.\n" in listed(docs, containing="zebra")
    assert call(list_docs_tool, docs, containing="-").kind == "bad_arguments"


@pytest.mark.parametrize(
    ("text", "term"), [("明日の東京は晴れ", "東京"), ("Un CAFÉ noir", "cafe"), ("It cost 1,250.", "1250")]
)
def test_a_term_is_found_however_it_is_written(docs, text, term):
    (docs / "a.txt").write_text(text, encoding="utf-8")
    assert "Found in 1 document:" in listed(docs, containing=term)


def test_absence_is_not_claimed_for_a_file_that_was_searched_in_part(docs):
    (docs / "big.csv").write_text("id,name\n" + "".join(f"{n},item\n" for n in range(200_000)) + "0,zebra\n")
    outcome = call(list_docs_tool, docs, containing="zebra")
    assert "Not found in 0 documents." in outcome.passages[0].text
    assert [caveat["source"] for caveat in outcome.caveats] == [(docs / "big.csv").as_uri()]


def test_a_documents_caveats_survive_the_index(docs, monkeypatch):
    (docs / "a.txt").write_text("Herons wade.")
    caveat = Caveat(kind="unread", source=(docs / "a.txt").as_uri(), text="Page 2 of a.txt is a scan.")
    read = loading.load
    with monkeypatch.context() as patch:
        patch.setattr(loading, "load", lambda path: replace(read(path), caveats=[caveat]))
        load(docs)
    assert call(search_docs_tool, docs, query="herons").caveats == [caveat]
    assert "Not found in the part that could be searched of 1" in listed(docs, containing="otter")


def test_a_search_in_a_document_that_is_absent_or_unreadable_says_so(docs):
    (docs / "a.pdf").write_text("not a PDF")
    assert call(search_docs_tool, docs, query="x", document="b.pdf").kind == "not_found"
    assert call(search_docs_tool, docs, query="x", document="a.pdf").kind == "broken"
