"""Writes a workbook's cell as text, with what its number format or a superscript adds to its meaning."""

import re
import unicodedata
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from headway.reading.data.ingest.cell_patterns import CURRENCY, PLAIN
from headway.reading.data.ingest.cells import form_of, is_currency

NOT_CALCULATED = "#NOT CALCULATED"
# A reader puts these private characters around raised text.
RAISED, LOWERED = "\U000f0001", "\U000f0002"
_SUPERSCRIPT = re.compile(f"{RAISED}([^{LOWERED}]*){LOWERED}")
_MARK = r"(?:\d{1,3}|[^\W\d]|[*†‡§¶#]+)"


class NumberFormat(NamedTuple):
    """The parts of a number format that change what a cell says."""

    percent: bool = False
    digits: int = 0  # the width to which a whole number is filled with zeros
    currency: str = ""


@lru_cache(maxsize=1000)
def number_format(code: str) -> NumberFormat:
    """Reads one of Excel's format codes, such as `0.0%`, `00000` or `[$€-2] #,##0`."""
    code = re.sub(r'("[^"]*")|\\(.)|[_*].', lambda part: part[1] or f'"{part[2] or ""}"', code)
    code = code.replace('""', "")
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]', "", code)
    literals = re.findall(r'\[\$([^-\]]+)|"([^"]*)"', code) + re.findall(r"([^\w\s])()", bare)
    symbols = [symbol for parts in literals if is_currency((symbol := "".join(parts).strip(" -()")).lower())]
    declared = re.search(r"\[\$([^-\]]+)", code)
    return NumberFormat(
        percent="%" in bare,
        digits=len(code) if re.fullmatch("00+", code) else 0,
        currency=declared[1].strip() if declared else next(iter(symbols), ""),
    )


def formatted(text: str, style: NumberFormat) -> str:
    """A number in its format, though never rounded. Any other text stays as it is."""
    if not re.fullmatch(PLAIN, text):
        return text
    if style.percent:
        return f"{(Decimal(text) * 100).normalize():f}%"
    if not style.currency:
        return text.zfill(style.digits) if text.isdigit() else text
    amount = text + "0" * (text[-4:-3] == ".")  # so that 1.125 is not taken for thousands
    if re.fullmatch(CURRENCY, style.currency.lower()) and not style.currency.isalpha():
        amount = re.sub("^-?", lambda sign: sign[0] + style.currency, amount)
    else:
        amount = f"{amount} {style.currency}"
    return amount if form_of(amount).kind == "number" else text


def text_of(value: object) -> str:
    match value:
        case str():
            return unicodedata.normalize("NFC", value).replace("\u00a0", " ").replace("\0", "").strip()
        case bool():
            return str(value).upper()
        case float():
            return f"{Decimal(f'{value:.15g}'):f}"  # the 15 digits that a spreadsheet shows
        case datetime() if value.time() == time():
            return str(value.date())
        case timedelta():
            minutes, seconds = divmod(abs(value), timedelta(minutes=1))
            clock = f"{minutes // 60}:{minutes % 60:02}:{seconds.total_seconds():06.3f}".removesuffix(".000")
            return "-" * (value < timedelta()) + clock
        case time():
            return text_of(datetime.combine(datetime.min, value) - datetime.min)
    return str(value)


def without_marks(cell: str) -> tuple[str, list[str]]:
    """The cell without its raised footnote marks, and those marks. A power stays, as in 10^6 or km²."""
    marks: list[str] = []

    def lowered(match: re.Match[str]) -> str:
        before, raised = match.string[: match.start()], match[1].strip()
        if not before.strip():  # the footnote itself starts with its mark
            return f"[{raised}] " if raised and match.end() < len(match.string) else raised
        if re.fullmatch(r"[-−]?\d+", raised) and re.search(r"(?<![\d.,])10$", before):
            return f"^{raised}"
        if re.fullmatch(r"[23]|[-−]\d", raised) and re.search(r"(?<![^\W\d])[a-zµ]{1,2}$", before):
            return raised.translate(str.maketrans("123-−", "¹²³⁻⁻"))
        if not re.fullmatch(rf"(?:[(\[]?{_MARK}[)\]/]?(?:[, ]+|$))*", raised):
            return match[1]  # as in 1st
        marks.extend(re.findall(_MARK, raised))
        return " " if match[1].endswith(" ") else ""

    text = _SUPERSCRIPT.sub(lowered, cell.replace(LOWERED + RAISED, ""))
    return " ".join(text.split()), marks
