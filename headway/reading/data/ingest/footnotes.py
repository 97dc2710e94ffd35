"""Lines below a table that are not its rows. In doubt, a line is a row."""

import re

from headway.reading.data.ingest.cells import is_value
from headway.reading.data.ingest.totals import Row

_LABELLED = (
    r"(?i)[#* ]*(?:(?:sources?|notes?|quelle|источник|出典|資料|资料来源|来源|注|출처) ?\d? ?[:：]"
    r"|(?:exported|generated)(?::| (?:on|by|at|from) | \d))|©"
)
_MARKED = r"[*†]|# "


def footnotes_start(rows: list[Row]) -> int:
    """The index among a table's last rows at which its footnotes begin."""
    start = end = len(rows)
    while start > 1 and _is_lone_text(rows[start - 1]):
        start -= 1
    # In a list of names or questions, a row whose other cells are still blank is normal.
    has_figures = start < end and all(any(map(is_value, row)) for row in rows[:start] if any(row))
    for index in reversed(range(start, end)):
        if not (text := next(filter(None, rows[index]), "")):
            continue
        labelled = re.match(_LABELLED, text) or (has_figures and re.match(_MARKED, text))
        is_remark = has_figures and (":" in text or len(text.split()) > 3)
        if text.endswith(("?", "？")) or not (labelled or is_remark):
            break
        if labelled or not any(rows[index - 1]):
            end = index
    return end


def _is_lone_text(row: Row) -> bool:
    cells = set(filter(None, row))
    return len(cells) <= 1 and not any(map(is_value, cells))
