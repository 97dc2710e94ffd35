import pytest

from headway.reading import Unreadable, parse

URL = "https://example.org/page"
ARTICLE = "<p>The harbour was dredged in 1931 and again after the storm.</p>"


def text_of(html, **options):
    return parse(html, url=URL, content_type=options.pop("content_type", "text/html")).excerpt("", 10**6)


def table_of(rows):
    [table] = parse(f"<table>{rows}</table>", url=URL).tables
    return table


@pytest.mark.parametrize(
    "clutter",
    [
        "<nav>NOISE</nav>",
        "<footer>NOISE</footer>",
        "<header><a href='/'>NOISE</a></header>",
        "<header><h1>Harbour</h1><ul><li><a href='/de'>NOISE</a></ul></header>",
        "<div class='menu'><a href='/'>NOISE</a></div>",
        "<div role='navigation'>NOISE</div>",
        "<script>NOISE</script><style>NOISE</style>",
        "<p hidden>NOISE</p><p style='DISPLAY : none'>NOISE</p>",
        "<sup><a href='#note'>NOISE</a></sup><sup>[NOISE]</sup>",
        "<div id='cookie-banner'>We use cookies. NOISE <button>Accept</button></div>",
    ],
)
def test_what_a_reader_would_not_read_is_left_out(clutter):
    text = text_of(clutter + ARTICLE)
    assert "dredged in 1931" in text
    assert "NOISE" not in text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div class='menu'>Soup 4.50</div>", "Soup 4.50"),
        ("<body class='navbar'><p>Soup</p></body>", "Soup"),
        ("<article><footer>By Ana Reyes</footer></article>", "By Ana Reyes"),
        ("<h3><button>Can I cancel?</button></h3><p>Yes.</p>", "Can I cancel?"),
        ("<p>10<sup>6</sup> m on the 1<sup>st</sup></p>", "10^6 m on the 1st"),
        ("<p><del>20</del><b>15</b></p>", "~~20~~15"),
        ("<p>one<br>two</p><div>three</div>four", "one\ntwo\nthree\nfour"),
        ("<ol start=3><li>Ana<li>Bo</ol>", "3. Ana\n4. Bo"),
        ("<pre>if x:\n    y()</pre>", "if x:\n    y()"),
        ("<p><ruby>東<rt>とう</rt>京</ruby></p>", "東京"),
        ("<h2>First headline</h2><h2>Second headline</h2>", "First headline\n\nSecond headline"),
        ("<p>a\x1b[31mb\x07\u202ec</p>", "abc"),
    ],
)
def test_text_keeps_its_meaning(html, expected):
    assert expected in text_of(html)


def test_passages_carry_the_title_and_the_headings_above_them():
    html = "<title>Port - Atlas</title><h1>Port</h1><h2>Past</h2><h3>Storm</h3><p>a</p><h2>Now</h2><p>b</p>"
    passages = parse(html, url=URL).select("", 1000)
    assert [(p.title, p.section, p.text) for p in passages] == [
        ("Port - Atlas", "Past > Storm", "a"),
        ("Port - Atlas", "Now", "b"),
    ]


def test_the_charset_of_the_server_outranks_that_of_the_page():
    page = "<meta charset='windows-1251'><p>Привет, мир</p>"
    assert text_of(page.encode("cp1251")) == "Привет, мир"
    assert text_of(page.encode("koi8-r"), content_type="text/html; charset=KOI8-R") == "Привет, мир"
    assert text_of("<p>3–0</p>".encode("cp1252"), content_type="text/html; charset=iso-8859-1") == "3–0"
    assert text_of("<p>3–0</p>".encode(), content_type="text/html; charset=nonsense") == "3–0"


def test_spans_are_filled_in_and_header_rows_joined():
    table = table_of(
        "<tr><th rowspan=2>Year<th colspan=2>Final<tr><th>Winner<th>Score"
        "<tr><td>1994<td rowspan=2>Brazil<td>0–0<tr><td>2002<td>2–0<tr><td>2020<td colspan=2>Cancelled"
    )
    assert table.columns == ["Year", "Final Winner", "Final Score"]
    assert table.rows == [["1994", "Brazil", "0–0"], ["2002", "Brazil", "2–0"], ["2020", *["Cancelled"] * 2]]


def test_titles_notes_and_repeated_headers_are_not_rows():
    document = parse(
        "<table><tr><th colspan=2>Best times<tr><th>Code<th>Time<tr><td>007<td>2:06:51"
        "<tr><th>Code<th>Time<tr><td>012<td>2:07:57<tr><td colspan=2>Wind assisted</table>",
        url=URL,
    )
    [table] = document.tables
    assert table.rows == [["007", "2:06:51"], ["012", "2:07:57"]]
    assert table.name.startswith("best_times_")
    assert "Wind assisted" in document.excerpt()


@pytest.mark.parametrize(
    ("rows", "columns", "first"),
    [
        ("<tr><th>Born<td>1963<tr><th>Work<td>Films", ["Field", "Value"], ["Born", "1963"]),
        ("<tr><td><b>A</b><td><b>B</b><tr><td>x<td>y", ["A", "B"], ["x", "y"]),
        ("<tr><td>City<td>People<tr><td>Oslo<td>700,000", ["City", "People"], ["Oslo", "700,000"]),
        ("<tr><td>A<td>2021<td>2022<tr><td>x<td>5<td>6", ["A", "2021", "2022"], ["x", "5", "6"]),
        ("<tr><td>Oslo<td>7<tr><td>Bergen<td>3", ["Field", "Value"], ["Oslo", "7"]),
        ("<tr><th>A<th>a<th><tr><td>1<td>2<td>3", ["A", "a_2", "column_3"], ["1", "2", "3"]),
        ("<tr><th><button>A</button><th>B<tr><td>x<br>y<td><img alt=Yes>", ["A", "B"], ["x y", "Yes"]),
        ("<tr><th>A<th>B<tr><td colspan=x>1<td rowspan=-1>2", ["A", "B"], ["1", "2"]),
    ],
)
def test_the_header_is_told_from_the_first_row(rows, columns, first):
    table = table_of(rows)
    assert (table.columns, table.rows[0]) == (columns, first)


def test_a_layout_table_is_prose_and_the_table_inside_it_is_a_table():
    inner = "<table><tr><th>A<th>B<tr><td>1<td>2</table>"
    document = parse(f"<table><tr><td>Left<td><h2>News</h2>{ARTICLE}{inner}</table>", url=URL)
    assert [(table.section, table.rows) for table in document.tables] == [("News", [["1", "2"]])]
    assert "dredged" in document.excerpt()


@pytest.mark.parametrize("html", ["<table>" + "<tr><td colspan=999 rowspan=0>1" * 999, "<div>" * 5000 + "x"])
def test_markup_that_would_take_for_ever_is_refused(html):
    with pytest.raises(Unreadable):
        parse(html, url=URL)


@pytest.mark.parametrize(
    ("html", "kind", "needs_browser"),
    [
        ("<title>Just a moment...</title><script></script>", "blocked", False),
        (
            "<h1>shop.example</h1><p>Verify you are human by completing the action below.</p>",
            "blocked",
            False,
        ),
        ("<form id='challenge-form'>Un instant</form>", "blocked", False),
        ("<h1>Before you continue</h1><p>We use cookies.</p><button>Accept all</button>", "blocked", False),
        ("<div role='dialog'>Wir nutzen Cookies <button>Zustimmen</button></div>", "blocked", False),
        ("<noscript>Turn it on</noscript><div id='root'></div><script src='a.js'></script>", "empty", True),
        ("<title>Shop</title><p>Loading…</p><script src='a.js'></script>", "empty", True),
        ("<p>Mercury may refer to:</p><ul><li>a planet</ul><div id='disambigbox'></div>", "empty", False),
        ("<html><body></body></html>", "empty", False),
    ],
)
def test_a_page_that_stands_in_for_another_is_a_typed_failure(html, kind, needs_browser):
    with pytest.raises(Unreadable) as caught:
        parse(html, url=URL)
    assert (caught.value.kind, caught.value.needs_browser) == (kind, needs_browser)


@pytest.mark.parametrize(
    "html",
    [
        "<p>Open 9 to 5.</p><script src='stats.js'></script>",
        '<title>CAPTCHA</title><p>A captcha says "verify you are human", or asks you to prove it.</p>',
        "<title>Just a moment</title><p>" + "A poem on waiting for the kettle. " * 12 + "</p>",
        "<title>Access denied</title><p>Checking your browser is what it says. " + "Here is why. " * 200,
        "<p>The shop opens at nine on weekdays.</p><p>We use cookies.</p><button>Accept</button>",
        "<h1>Cookies</h1><p>We use cookies from the bakery as the base.</p>",
        "<p>Browsers let you enable JavaScript for each site.</p><script></script>",
    ],
)
def test_short_pages_and_articles_about_block_pages_are_read(html):
    assert text_of(html)


def test_flags_get_a_column_unless_the_text_names_them():
    flag = "<span class='flagicon'><img alt='{}'></span> ".format
    table = table_of(
        f"<tr><th>Player<th>Host<tr><td>{flag('France')}Cantona<td>{flag('Peru')}Peru<tr><td>Roe<td>Chile"
    )
    assert table.columns == ["Player", "Host", "Player (flag)"]
    assert table.rows == [["Cantona", "Peru", "France"], ["Roe", "Chile", ""]]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("<th>Ash<th>Votes<th>Oak<th>Votes", ["Ash", "Votes (after Ash)", "Oak", "Votes (after Oak)"]),
        (
            "<th rowspan=2>Town<th rowspan=2>Seats<th colspan=2>Votes<tr><td>Ash<td>Oak",
            ["Town", "Seats", "Votes Ash", "Votes Oak"],
        ),
    ],
)
def test_columns_of_one_name_are_told_apart_by_the_headings_around_them(header, columns):
    table = table_of(f"<tr>{header}<tr><td>a<td>1<td>2<td>3")
    assert (table.columns, table.rows) == (columns, [["a", "1", "2", "3"]])


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("iso-8859-1", "cp1252", "It’s €20 and takes 10–15 days."),
        ("gb2312", "gb18030", "由王喆设计𠀀"),
        ("shift_jis", "cp932", "①灯台は髙い"),
        ("euc-kr", "cp949", "똠방각하"),
        ("iso-8859-1", "utf-8", "It’s €20"),
        ("utf-8", "utf-16", "It’s €20"),
        ("utf-16", "utf-8", "Plain"),
        ("", "cp1252", "Müller’s café costs €20 and takes 10–15 days."),
    ],
)
def test_a_page_is_decoded_as_its_author_meant(declared, encoding, text):
    assert text_of(f"<meta charset='{declared}'><p>{text}</p>".encode(encoding)) == text


def test_content_that_react_streams_late_is_read_in_its_place():
    html = (
        "<main><h2>Times</h2><template id='B:0'></template><p>Book early.</p></main>"
        "<div hidden id='S:0'><p>It leaves at 07:40.</p></div><script>$RC('B:0','S:0')</script>"
    )
    assert text_of(html) == "## Times\nIt leaves at 07:40.\nBook early."


def test_comments_are_marked_as_comments():
    html = f"<main>{ARTICLE}</main><ol class='comment-list'><li class='comment'>It was 1950.</ol>"
    own, comment = parse(html, url=URL).select("", 1000)
    assert (own.section, comment.text) == ("", "1. It was 1950.")
    assert "comments" in comment.section


def page_with_furniture(head):
    story = "".join(
        f"<p>In year {n} the harbour was dredged again, {'at great cost, ' * 12}</p>" for n in range(6)
    )
    table = "<table><tr><th rowspan=2>Year<th>Depth<tr><th>metres<tr><td>1931<td>9</table>"
    return (
        f"<html><head>{head}</head><body><div class='post-content'><h1>Harbour</h1>{story}{table}</div>"
        "<div class='promo'><p>Our guide costs 12 euros.</p></div></body></html>"
    )


def test_an_article_is_read_with_its_tables_authors_and_date_and_without_its_furniture():
    head = (
        "<meta property='og:type' content='article'><meta name='author' content='Ana Reyes'>"
        "<meta property='article:published_time' content='2021-03-04T10:00:00Z'>"
    )
    document = parse(page_with_furniture(head), url=URL)
    assert (document.authors, document.date, document.year) == (["Ana Reyes"], "2021-03-04", 2021)
    assert [table.columns for table in document.tables] == [["Year", "Depth metres"]]
    assert len(document.find("dredged", 10**4)) > 1
    assert not document.find("guide", 1000)


def test_a_page_that_is_no_article_keeps_its_short_lines():
    assert "Our guide costs 12 euros." in text_of(page_with_furniture(""))
