import io
import re
from dataclasses import replace

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pybtex.database import parse_string
from pylatexenc.latex2text import LatexNodes2Text
from selectolax.lexbor import LexborHTMLParser

from headway.answers.bibliography.bibtex import to_bibtex
from headway.answers.draft import Draft
from headway.answers.export.file_bytes import export
from headway.answers.export.report import report
from headway.answers.export.word_document import to_docx
from headway.answers.labels import labels_for, translations
from headway.answers.markdown.citation_markers import make_tag
from headway.answers.markdown.inline import as_text
from headway.answers.markdown.parser import parser
from headway.answers.markdown.source_list import SourceList, unlinked, with_sources
from headway.answers.rendering import render
from headway.evidence import Passage, Span
from headway.state import no_usage
from headway.text.sanitize import one_line
from tests.answers.samples import COPIED, EVIDENCE, READ, assessed, judged

STYLES = ["apa", "harvard", "chicago"]
HOSTILE = r"50% of $x_1$ & #2 }, note = {\input{/etc/hosts} ~^ @misc{a, <b>[1](http://a.example) *|*"
ARTICLE = {
    "authors": ["Ana B. Reyes", "Robbert van Dam", "Lind, Bo"],
    "year": 2021,
    "venue": "Seabirds",
    "venue_type": "journal",
    "volume": "7",
    "issue": "2",
    "page_range": "20-31",
    "doi": "10.1234/terns_7",
}
FLIGHT = "Terns fly by night."


def paper(title="Tern migration", url="https://a.example/terns.pdf", page=4, **publication):
    return Passage(FLIGHT, title, url, page=page, read_at=READ, publication=publication)


def numbered(*passages):
    return {f"E{n}": passage for n, passage in enumerate(passages, 1)}


def written(style, *passages, language="en"):
    """One sentence that cites all the passages, and the entries of its source list, as a reader sees them."""
    evidence = numbered(*passages)
    sources = SourceList(evidence, style=style, language=language)
    text = with_sources(f"So {make_tag(','.join(evidence))}.", sources, labels_for(language))
    page = LexborHTMLParser(parser().render(text))
    return page.css_first("p").text(), [each.text() for each in page.css("li")], page


def entries(*passages):
    """Parse the file with another library than the one that wrote it."""
    sources = SourceList(evidence := numbered(*passages))
    sources.cite([Span(id_) for id_ in evidence])
    return parse_string(to_bibtex(sources.sources), "bibtex").entries


@pytest.mark.parametrize(
    ("style", "citation", "reference"),
    [
        (
            "apa",
            "(Reyes et al., 2021, p. 4)",
            "Reyes, A. B., van Dam, R., & Lind, B. (2021). Tern migration. Seabirds, 7(2), 20–31.",
        ),
        (
            "harvard",
            "(Reyes, van Dam and Lind, 2021, p. 4)",
            "Reyes, A.B., van Dam, R. and Lind, B. (2021) ‘Tern migration’, Seabirds, 7(2), pp. 20–31.",
        ),
        (
            "chicago",
            "(Reyes et al. 2021, 4)",
            "Reyes, Ana B., Robbert van Dam, and Bo Lind. 2021. “Tern migration.” Seabirds 7 (2): 20–31.",
        ),
    ],
)
def test_each_style_has_its_citation_and_its_reference(style, citation, reference):
    sentence, listed, page = written(style, paper(**ARTICLE))
    assert (sentence, listed) == (f"So {citation}.", [f"{reference} https://doi.org/10.1234/terns_7"])
    assert page.css_first("p a").attrs["href"] == "https://a.example/terns.pdf#page=4"
    assert page.css_first("li em").text() == "Seabirds"


@pytest.mark.parametrize(
    ("style", "authors", "start"),
    [
        ("apa", ["Jean-Paul K. Roy", "J.R.R. Lee Jr."], "Roy, J.-P. K., & Lee, J. R. R., Jr. (n.d.)."),
        ("apa", ["Xiao-ming Li", "李明"], "Li, X.-ming, & 李明. (n.d.)."),
        ("apa", ["Ann Lee"] * 20 + ["Bo Roy"], "Lee, A., " * 19 + "… Roy, B. (n.d.)."),
        ("harvard", ["Silva, Maria de la Luz", "J.-P. K. Roy"], "Silva, M. de la L. and Roy, J.-P.K. (n.d.)"),
        ("chicago", ["Ann Lee"] * 7, "Lee, Ann, Ann Lee, Ann Lee, et al. n.d. "),
        ("chicago", [], "“Terns in the U.S.” n.d. "),
    ],
)
def test_names_are_shortened_and_listed_as_the_style_asks(style, authors, start):
    _, (entry,), _ = written(style, paper("Terns in the U.S.", authors=authors, venue_type="journal"))
    assert entry.startswith(start)


def test_the_numeric_list_gives_the_details_too():
    _, (entry,), _ = written("numeric", paper(**ARTICLE))
    assert "Ana B. Reyes; Robbert van Dam; Lind, Bo · Seabirds, 2021 · doi:10.1234/terns_7" in entry


def test_works_of_one_author_and_year_get_letters_in_the_order_of_their_titles():
    same = {"authors": ["Ana Reyes"], "year": 2021}
    later, earlier = (
        paper("Zones", "https://a.example/z", **same),
        paper("Arcs", "https://a.example/a", 2, **same),
    )
    sentence, listed, _ = written("apa", later, earlier, replace(later, page=9))
    assert sentence == "So (Reyes, 2021a, p. 2; Reyes, 2021b, p. 4, p. 9)."
    assert [entry[:24] for entry in listed] == ["Reyes, A. (2021a). Arcs.", "Reyes, A. (2021b). Zones"]


def test_an_abstract_and_its_full_text_are_one_work():
    copies = paper(url="https://doi.org/10.1234/terns_7", page=None, **ARTICLE), paper(**ARTICLE)
    sentence, listed, _ = written("apa", *copies)
    assert (sentence, len(listed), len(entries(*copies))) == ("So (Reyes et al., 2021, p. 4).", 1, 1)


def test_missing_parts_show_as_undated_and_under_the_title():
    board = paper("Do terns sleep?", "file:///docs/b.pdf", authors=["Harbour Board"], by_organization=True)
    sentence, listed, _ = written("apa", paper("Terns: a guide", page=None), board)
    assert sentence == "So (Harbour Board, n.d., p. 4; Terns, n.d.)."
    assert listed == [
        "Harbour Board. (n.d.). Do terns sleep? b.pdf",
        "Terns: a guide. (n.d.). https://a.example/terns.pdf",
    ]


@pytest.mark.parametrize("style", STYLES)
def test_a_style_works_in_every_language_of_the_labels(style):
    many = paper(
        "Gulls", "https://a.example/g", authors=[f"Ann {letter}ee" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    )
    for language in translations():
        sentence, listed, _ = written(style, paper(**ARTICLE), many, language=language)
        assert "Reyes" in sentence and "Aee" in listed[0] and "None" not in sentence + "".join(listed)
    assert "o. J." in written(style, many, language="de")[0].replace("\xa0", " ")


def test_bibtex_has_each_kind_of_entry_with_its_fields():
    found = entries(
        paper(**ARTICLE),
        paper(
            "The gulls", "file:///g.pdf", authors=["Émile Léon Jr."], venue="Ports", venue_type="conference"
        ),
        paper("海鳥", "https://a.example/c", doi="10.48550/arxiv.2601.00001"),
    )
    leon, reyes, other = found.values()
    assert list(found)[:2] == ["leongulls", "reyes2021tern"] and other.key.startswith("source-")
    assert (reyes.type, reyes.fields["journal"], reyes.fields["pages"]) == ("article", "Seabirds", "20--31")
    assert list(map(str, reyes.persons["author"])) == ["Reyes, Ana B.", "van Dam, Robbert", "Lind, Bo"]
    assert (leon.type, dict(leon.fields)) == ("inproceedings", {"title": "{The gulls}", "booktitle": "Ports"})
    assert str(leon.persons["author"][0]) == "Léon, Jr., Émile"
    assert (other.type, other.fields["eprint"]) == ("misc", "2601.00001")


def test_keys_that_would_clash_differ_and_do_not_depend_on_the_order():
    papers = [
        paper(f"Tern {word}", f"https://a.example/{word}", authors=["Ana Reyes"])
        for word in ("eggs", "nests")
    ]
    one, other = (
        {key: each.fields["title"] for key, each in entries(*order).items()}
        for order in (papers, papers[::-1])
    )
    assert one == other and len(one) == 2


def test_a_hostile_title_stays_text_in_bibtex():
    authors = ["Terns and Gulls, Inc.", HOSTILE]
    (entry,) = entries(
        paper(HOSTILE, "https://a.example/}\\input{x", authors=authors, venue=HOSTILE)
    ).values()
    assert (
        set(entry.fields) == {"title", "howpublished", "url", "urldate"} and len(entry.persons["author"]) == 2
    )
    assert not any("\\input" in value for value in entry.fields.values())
    assert LatexNodes2Text().latex_to_text(entry.fields["title"]).startswith("50% of $x_1$ & #2 ")


@pytest.mark.parametrize("style", STYLES)
def test_a_hostile_title_stays_text_in_a_reference(style):
    sentence, (entry,), page = written(style, paper(HOSTILE, authors=["<i>[x](y)|"], venue=HOSTILE))
    assert "<i>[x](y)|" in sentence and entry.count(HOSTILE) == 2
    assert {each.attrs["href"].partition("#")[0] for each in page.css("a")} == {"https://a.example/terns.pdf"}


ODD_TEXT = st.lists(st.sampled_from([*'ab Z,.-{}\\~@"%*[]<>\n\ufdd2é李', " and "]), max_size=14).map("".join)


@settings(max_examples=120)
@given(ODD_TEXT, st.lists(ODD_TEXT, max_size=3), ODD_TEXT, st.sampled_from(STYLES))
def test_any_details_give_one_entry_and_one_reference(title, authors, other, style):
    passage = paper(title, authors=authors, venue=other, volume=other, page_range=other, venue_type="journal")
    (entry,) = entries(passage).values()
    assert len(entry.persons.get("author", [])) == len(list(filter(one_line, authors)))
    assert len(written(style, passage)[1]) == 1


@pytest.fixture
def review():
    evidence = EVIDENCE | {"E6": paper(**ARTICLE)}
    draft = Draft(f"{FLIGHT[:-1]} [E6].", tables=[COPIED], files={"notes.txt": None})
    judgement = judged(draft, evidence=evidence, files=["notes.txt"])
    return render(judgement, assessed(judgement), cite_style="apa"), judgement


def test_a_computation_is_cited_beside_what_it_read(review):
    text = as_text(unlinked(review[0].text, "apa"))
    assert "(World Cup, n.d.; Computed 1)" in text
    assert "Computed 1: SELECT * FROM finals ← (World Cup, n.d.)" in text


def test_a_citation_of_the_report_still_opens_its_passage(review):
    answer, judgement = review
    html = report(answer, goal="", evidence=judgement.evidence, steps=[], usage=no_usage(), charts={})
    page = LexborHTMLParser(html)
    button = page.css_first(".hw-answer .hw-cite")
    assert button.parent.text() == "(Reyes et al., 2021, p. 4)"
    assert FLIGHT in page.css_first(f"#{button.attrs['popovertarget']}").text()
    assert (
        page.css_first(".hw-references li").text().startswith("Reyes, A. B., van Dam, R., & Lind, B. (2021).")
    )


def test_word_and_plain_text_have_the_style(review):
    answer, judgement = review
    word = "\n".join(each.text for each in docx.Document(io.BytesIO(to_docx(answer, {}))).paragraphs)
    for text in (word, export(answer, judgement, printer=str.encode)["notes.txt"].decode()):
        assert "Terns fly by night (Reyes et al., 2021, p. 4)." in text
        assert "Seabirds, 7(2), 20–31. https://doi.org/10.1234/terns_7" in text and not re.search(
            r"\[\d", text
        )
