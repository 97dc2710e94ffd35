"""Detects the encoding of bytes, and decodes them to text."""

from headway.reading.unreadable import Unreadable

# The encodings that editors and spreadsheets write. Detection is limited to these, because a short file is
# otherwise often mistaken for an obscure encoding.
_COMMON_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
]
UTF8 = "utf-8-sig"  # This codec reads UTF-8 with or without a byte order mark.


def encoding_of(data: bytes) -> str:
    """Guess the encoding of bytes that come with no declared charset."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_COMMON_ENCODINGS, compat_names=False
    )
    return UTF8 if found["encoding"] in (None, "ascii", "utf-8") else str(found["encoding"])


def decode(data: bytes, charset: str, title: str) -> str:
    """Decode with the declared charset, interpreted as browsers do, or else with a detected one."""
    import webencodings

    if declared := webencodings.lookup(charset):
        return str(webencodings.decode(data, declared)[0])
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise Unreadable(f"{title} is not text in any known encoding. Save it as UTF-8.") from error
