"""Detects the encoding of bytes, and decodes them to text."""

import re

from headway.reading.unreadable import Unreadable

# The encodings that editors and spreadsheets write. Detection is limited to these, because a short file is
# otherwise often mistaken for an obscure encoding.
_COMMON_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
]
_META_CHARSET = re.compile(
    rb"<meta\s[^<>]{0,200}?charset\s*=\s*[\"']?\s*([\w:.-]+)|\A<\?xml[^<>]*encoding=.([\w.-]+)", re.I
)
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
        superset = "gb18030" if declared.name == "gbk" else declared  # Browsers decode GBK as GB 18030.
        return str(webencodings.decode(data, superset)[0])
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise Unreadable(f"{title} is not text in any known encoding. Save it as UTF-8.") from error


def decode_html(data: bytes, charset: str, title: str) -> str:
    """Decode a page by its byte order mark, the server's charset or its <meta> tag, in that order."""
    import webencodings

    if webencodings.lookup(charset):
        return decode(data, charset, title)
    text = data.decode(UTF8, "replace")
    # Text in another encoding is almost never valid UTF-8, so a <meta> tag that denies this is out of date.
    damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) > 5 * damaged:
        return text
    found = _META_CHARSET.search(data[:20_000])
    declared = webencodings.lookup((found[1] or found[2]).decode()) if found else None
    if declared and not declared.name.startswith("utf-"):
        return decode(data, declared.name, title)
    return text if text.isascii() else decode(data, "", title)
