"""The stand-in web's pages."""

from pathlib import Path

LIBRARY = Path(__file__).parents[2] / "examples" / "library"


def page(title, *paragraphs, table=None):
    body = "".join(text if text.startswith("<") else f"<p>{text}</p>" for text in paragraphs)
    return f"<html><head><title>{title}</title></head><body><h1>{title}</h1>{body}{table or ''}</body></html>"


def table(caption, *rows):
    head = "".join(f"<th>{cell}</th>" for cell in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows[1:])
    return f"<table><caption>{caption}</caption><tr>{head}</tr>{body}</table>"


CANCELLED = '<tr><td>2020</td><td colspan="3">Cancelled</td></tr>'
BOSTON_COLUMNS = ("Year", "Athlete", "Country", "Time")


def boston(caption, *rows):
    return table(caption, BOSTON_COLUMNS, *rows).replace("<tr><td>2021", CANCELLED + "<tr><td>2021")


PAGES = {
    "World Cup finals": (LIBRARY / "world-cup-finals.html").read_text(encoding="utf-8"),
    "Croatia at the 2018 tournament": page(
        "Croatia at the 2018 tournament",
        "In its semi-final in Moscow, Croatia beat England 2–1 after extra time.",
    ),
    "Boston Marathon winners": page(
        "Boston Marathon winners",
        "The Boston Marathon has separate open races for men and for women. Neither was run in 2020.",
        boston(
            "Men",
            (2017, "Geoffrey Kirui", "Kenya", "2:09:37"),
            (2018, "Yuki Kawauchi", "Japan", "2:15:58"),
            (2019, "Lawrence Cherono", "Kenya", "2:07:57"),
            (2021, "Benson Kipruto", "Kenya", "2:09:51"),
            (2022, "Evans Chebet", "Kenya", "2:06:51"),
        ),
        boston(
            "Women",
            (2017, "Edna Kiplagat", "Kenya", "2:21:52"),
            (2018, "Desiree Linden", "United States", "2:39:54"),
            (2019, "Worknesh Degefa", "Ethiopia", "2:23:31"),
            (2021, "Edna Kiplagat", "Kenya", "2:25:09"),
            (2022, "Peres Jepchirchir", "Kenya", "2:21:01"),
        ),
    ),
    "北海道の名物": page(
        "北海道の名物",
        "北海道の名物としてまず挙がるのは海産物で、毛ガニ、ウニ、ホタテが広く知られている。",
        "札幌では味噌ラーメンとスープカレーが生まれた。羊肉を焼くジンギスカンは道内各地で食べられる。",
        "農産物では夕張メロンが名高く、十勝地方は乳製品と小豆の産地である。",
    ),
    "Quentin Tarantino": page(
        "Quentin Tarantino",
        "Quentin Tarantino is an American film director whose style joins long talk to sudden violence.",
        "His film Pulp Fiction, released in 1994, tells three linked stories out of order.",
        "Reservoir Dogs, of 1992, is a heist film that never shows the heist.",
        "Tarantino scores his films with older pop records, and borrows from westerns and martial arts "
        "films.",
        "Sally Menke edited his films until Inglourious Basterds in 2009. He often films from inside a "
        "car's trunk.",
    ),
    "The style of Tarantino's films": page(
        "The style of Tarantino's films",
        "<h2>Dialogue</h2>",
        "Tarantino's characters talk at length about everyday things while danger waits. Reservoir Dogs "
        "opens on an argument about tipping, and the hit men of Pulp Fiction discuss hamburgers on the way"
        " to a job.",
        "Inglourious Basterds opens with a long, polite interview in a French farmhouse, in which the "
        "officer played by Christoph Waltz slowly shows that he knows who is hiding under the floor.",
        "<h2>Structure</h2>",
        "Kill Bill, released in two parts in 2003 and 2004, is cut into titled chapters that are out of "
        "order. Jackie Brown, of 1997, shows one exchange of money three times, from three points of view.",
        "<h2>Violence and history</h2>",
        "The violence of Tarantino's style swings between the comic and the cruel. Django Unchained, of "
        "2012, and Once Upon a Time in Hollywood, of 2019, use it to give history another ending. Some "
        "critics find this a release, and others think that it makes light of real suffering.",
        "<h2>Picture and sound</h2>",
        "Tarantino shoots on film, and made The Hateful Eight in 70 mm in 2015. Ennio Morricone won an "
        "Academy Award for its score. Elsewhere the style rests on found music, such as the surf guitar of"
        " Misirlou.",
        "Before he directed, Tarantino worked in a video shop, and his style quotes the films that he saw "
        "there.",
    ),
    "/cards/conditions": page(
        "クレジットカードの申込条件",
        "クレジットカードの申込条件は、18歳以上で安定した収入があることです。本人確認書類も必要です。",
        *(
            f"会員規約の第{n}条は、届出事項の変更と通知の方法について定めています。" * 12
            for n in range(1, 300)
        ),
    ),
    "/cards/comparison": page(
        "クレジットカード比較",
        "主なクレジットカードの年会費と還元率を比較します。",
        table(
            "クレジットカード比較",
            ("カード", "年会費", "還元率"),
            ("さくらカード", "0円", "1.0%"),
            ("ふじカード", "11,000円", "1.5%"),
        ),
    ),
}
