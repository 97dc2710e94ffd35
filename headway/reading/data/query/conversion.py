"""SQL that turns the text `x` of a cell into its value, or into NULL where it has none."""

from headway.reading.data.identifiers import string
from headway.reading.data.ingest import spellings
from headway.reading.data.ingest.cells import LONGEST_VALUE
from headway.reading.data.ingest.type_inference import ColumnType

_FOLDED = (
    "trim(lower(CASE WHEN strlen(x) = length(x) THEN x ELSE "
    f"translate(x, {string(''.join(spellings.FOLD))}, {string(''.join(spellings.FOLD.values()))}) END))"
)
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%n"]
_TIME_FORMATS = [
    *_CLOCKS,
    *(clock + "%z" for clock in _CLOCKS),
    *(clock.replace("%H", "%I") + "%p" + zone for clock in _CLOCKS for zone in ("", "%z")),
]


def conversion(column: ColumnType) -> str:
    if column.kind == "date":
        return _date(column)
    if column.kind == "duration":
        return _duration(column)
    return _number(column)


def _with_groups(pattern: str, names: tuple[str, ...], value: str) -> str:
    """`value` sees the groups as g.NAME. A lambda is the only way to match once and use them all."""
    groups = f"regexp_extract({_FOLDED}, {string(pattern)}, {list(names)})"
    return f"CASE WHEN length(x) <= {LONGEST_VALUE} THEN list_transform([{groups}], lambda g: {value})[1] END"


def _cast(text: str, column: ColumnType) -> str:
    if column.sql != "DECIMAL":
        return f"TRY_CAST({text} AS {column.sql})"
    # Up to 18 digits parse several times faster, but their products need the room of 38.
    width = 18 if column.digits + column.decimals <= 18 else 38
    return f"TRY_CAST({text} AS DECIMAL({width}, {column.decimals}))::DECIMAL(38, {column.decimals})"


def _number(column: ColumnType) -> str:
    if column.plain:
        return _cast("nullif(lower(x), 'nan')" if column.sql == "DOUBLE" else "x", column)
    mark = column.mark
    lettered = f"(g.currency <> '' OR {column.scaled}) AND g.unit IN {list(spellings.LETTER_POWERS)}"
    unit = f"g.currency || if({lettered} OR g.unit IN {list(spellings.ORDINALS)}, '', g.unit)"
    powers = " ".join(f"WHEN g.power = '{word}' THEN {power}" for word, power in spellings.POWERS.items())
    letters = " ".join(f"WHEN '{letter}' THEN {power}" for letter, power in spellings.LETTER_POWERS.items())
    power = f"CASE WHEN {lettered} THEN CASE g.unit {letters} END {powers} ELSE 0 END"
    text = (
        "if(regexp_matches(g.sign || g.inner_sign || g.end, '[-(]'), '-', '')"
        f" || replace(regexp_replace(g.digits, '[^0-9{mark}]', '', 'g'), ',', '.')"
        f" || 'e' || (coalesce(TRY_CAST(g.exponent[2:] AS INTEGER), 0) + {power})"
    )
    fits = (
        f"g.digits <> '' AND {unit} IN ({', '.join(map(string, column.units))})"
        " AND contains(g.sign || g.inner_sign, '(') = (g.end = ')')"
    )
    number = f"CASE WHEN {fits} THEN {text} END"
    spelled_out = _with_groups(spellings.number_pattern(mark), spellings.NUMBER_PARTS, number)
    bare = string(spellings.PLAIN if mark == "." else "-?[0-9]+")
    return _cast(f"CASE WHEN regexp_full_match(x, {bare}) THEN x ELSE {spelled_out} END", column)


def _duration(column: ColumnType) -> str:
    minutes = "coalesce(TRY_CAST(g.hours AS BIGINT), 0) * 60 + TRY_CAST(g.minutes AS BIGINT)"
    seconds = f"({minutes}) * 60 + {_cast('g.seconds', column)}"
    clock = _with_groups(spellings.DURATION, ("hours", "minutes", "seconds"), seconds)
    is_plain = f"regexp_full_match(x, {string(spellings.PLAIN)})"
    return f"CASE WHEN {is_plain} THEN {_cast('x', column)} ELSE {clock} END"


def _date(column: ColumnType) -> str:
    # The cast is quick, but it would drop a zone or an "pm", and accept words such as "epoch".
    iso = "regexp_full_match(x, '[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9:.]+)?')"
    readings = [f"CASE WHEN {iso} THEN TRY_CAST(x AS TIMESTAMP) END"]
    for name in column.readings:
        spelling = spellings.DATES[name]
        moment = f"try_strptime(trim(concat_ws(' ', g.a, g.b, g.c)), '{spelling.format}')"
        if column.timed:
            clock = "regexp_replace(replace(g.time, ' ', ''), 'z|utc', '+00')"
            time = f"try_strptime({clock}, {_TIME_FORMATS})::TIMESTAMP - TIMESTAMP '1900-01-01'"
            moment += f" + coalesce({time}, INTERVAL 0 SECOND)"
        readings.append(_with_groups(spelling.pattern, ("a", "b", "c", "time"), moment))
    return f"coalesce({', '.join(readings)})::{column.sql}"
