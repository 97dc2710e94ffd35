import struct
from email.message import EmailMessage

import pytest

from headway.reading import Unreadable, parse

URL = "https://example.org/note.eml"
END = 0xFFFFFFFE


def message_of(text="The fee is €1250."):
    message = EmailMessage()
    message["From"], message["Subject"] = "Ana Reyes <ana@example.org>", "Café fee"
    message["Date"] = "Thu, 04 Mar 2021 10:00:00 +0000"
    message.set_content(text, cte="quoted-printable")
    return message


def msg_of(strings):
    """An Outlook message with these properties. It is an OLE file, in which each stream fills 8 sectors."""
    table = b"".join(struct.pack("<HHIQ", 0x1F, tag, 0, 4096) for tag in strings)
    streams = {"__properties_version1.0": (bytes(32) + table).ljust(4096, b"\0")}
    streams |= {
        f"__substg1.0_{tag:04X}001F": text.ljust(2048).encode("utf-16-le") for tag, text in strings.items()
    }

    def entry(name, kind, right, child, start, size):
        fields = (2 * len(name) + 2, kind, 1, -1, right, child, start, size)
        return struct.pack("<64sHBBiii36xIQ", name.encode("utf-16-le"), *fields)

    directory = entry("Root Entry", 5, -1, 1, END, 0)
    chains = [0xFFFFFFFD, 2, END]
    for number, name in enumerate(streams, 1):
        directory += entry(name, 2, number + 1 if number < len(streams) else -1, -1, len(chains), 4096)
        chains += [*range(len(chains) + 1, len(chains) + 8), END]
    header = struct.pack(
        "<8s16x5H10x8I",
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        62,
        3,
        0xFFFE,
        9,
        6,
        1,
        1,
        0,
        4096,
        END,
        0,
        END,
        0,
    )
    sectors = [header + bytes(4), struct.pack(f"<{len(chains)}I", *chains)]
    return b"".join(
        [*(part.ljust(512, b"\xff") for part in sectors), directory.ljust(1024, b"\0"), *streams.values()]
    )


def test_a_message_is_decoded_and_described_by_its_headers():
    document = parse(bytes(message_of()), url=URL)
    assert (document.title, document.authors, document.date) == ("Café fee", ["Ana Reyes"], "2021-03-04")
    assert document.excerpt().endswith("Subject: Café fee\nThe fee is €1250.")


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"  \n"])
def test_a_figure_that_the_encoding_splits_is_whole_whatever_ends_the_lines(ending):
    data = b"Content-Transfer-Encoding: quoted-printable\n\nThe fee is 12=\n50.\n"
    assert parse(data.replace(b"\n", ending), url=URL).excerpt() == "The fee is 1250."


def test_of_two_alternatives_the_html_is_read_with_its_table():
    message = message_of("Plain")
    message.add_alternative("<table><tr><th>Item<th>Fee<tr><td>Rent<td>1250</table>", subtype="html")
    document = parse(bytes(message), url=URL)
    assert document.tables[0].rows == [["Rent", "1250"]]
    assert "Plain" not in document.excerpt()


def test_attachments_are_read_and_one_that_cannot_be_is_named():
    message = message_of()
    message.add_attachment("The deposit is 2,400.", filename="terms.txt")
    message.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="lease.pdf")
    document = parse(bytes(message), url=URL)
    [passage] = document.find("deposit", 500)
    assert (passage.section, passage.url) == ("Attachment terms.txt", URL)
    [caveat] = document.caveats
    assert "lease.pdf" in caveat["text"]


def test_messages_inside_messages_are_read_to_a_limit():
    message = message_of("Innermost")
    for _ in range(7):
        inner, message = message, message_of()
        message.add_attachment(inner)
    document = parse(bytes(message), url=URL)
    assert not document.find("Innermost", 500)
    assert "inside more than 5" in document.caveats[0]["text"]


def test_deeply_nested_parts_are_refused():
    data = "".join(f"Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n" for n in range(3000))
    with pytest.raises(Unreadable, match="too deeply"):
        parse(data, url=URL)


def test_an_outlook_message_is_read():
    data = msg_of({0x37: "Café fee", 0x1000: "The fee is €1250."})
    document = parse(data, url="https://example.org/note.msg")
    assert (document.title, document.excerpt()) == ("Café fee", "Subject: Café fee\nThe fee is €1250.")
