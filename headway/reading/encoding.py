"""The encoding of bytes that do not name their own."""

from headway.reading.unreadable import Unreadable

# What editors and spreadsheets save. Among all encodings, a short file is often taken for an obscure one.
SAVED_AS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1255",
    "cp1256",
]
SAVED_AS += ["cp874", "cp932", "cp949", "gb18030", "big5"]
UTF8 = "utf-8-sig"  # which reads UTF-8 with or without a byte order mark


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=[*SAVED_AS, "ascii"], compat_names=False
    )
    return UTF8 if found["encoding"] in (None, "ascii", "utf-8") else str(found["encoding"])


def decode(data: bytes, charset: str, title: str) -> str:
    """By the charset that the server declared, read as browsers read it, or else by the bytes."""
    import webencodings

    if declared := webencodings.lookup(charset):
        return str(webencodings.decode(data, declared)[0])
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise Unreadable(f"{title} is not text in any known encoding. Save it as UTF-8.") from error
