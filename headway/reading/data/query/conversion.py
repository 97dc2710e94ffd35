"""Builds the SQL that turns the text `x` of a cell into its value, or into NULL where it has none."""

from headway.reading.data.identifiers import string
from headway.reading.data.ingest import cell_patterns
from headway.reading.data.ingest.cells import LONGEST_VALUE
from headway.reading.data.ingest.type_inference import ColumnType
from headway.text.dates import DATE_FORMATS, months
from headway.text.normalize import ASCII_EQUIVALENTS
from headway.text.numbers import PLACE, PLACES_BY_POWER, SCALE_ABBREVIATIONS, SCALE_WORDS, digits_pattern

_VARIANTS, _EQUIVALENTS = "".join(ASCII_EQUIVALENTS), "".join(ASCII_EQUIVALENTS.values())
# translate() is slow, so it is called only for a cell that needs it.
_NORMALIZED = (
    f"trim(lower(CASE WHEN strlen(x) = length(x) OR NOT regexp_matches(x, {string(f'[{_VARIANTS}]')}) THEN x"
    f" ELSE translate(x, {string(_VARIANTS)}, {string(_EQUIVALENTS)}) END))"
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
        return _time_of_day() if column.time_of_day else _duration(column)
    return _number(column)


def _with_groups(pattern: str, names: tuple[str, ...], value: str) -> str:
    """SQL that evaluates `value` with the pattern's groups as g.NAME. The lambda lets it match only once."""
    groups = f"regexp_extract({_NORMALIZED}, {string(pattern)}, {list(names)})"
    return f"CASE WHEN length(x) <= {LONGEST_VALUE} THEN list_transform([{groups}], lambda g: {value})[1] END"


def _cast(text: str, column: ColumnType) -> str:
    if column.sql != "DECIMAL":
        return f"TRY_CAST({text} AS {column.sql})"
    # DuckDB parses up to 18 digits several times faster, but products of such numbers need 38.
    width = 18 if column.digits + column.decimals <= 18 else 38
    return f"TRY_CAST({text} AS DECIMAL({width}, {column.decimals}))::DECIMAL(38, {column.decimals})"


def _number(column: ColumnType) -> str:
    if column.plain:
        return _cast("nullif(lower(x), 'nan')" if column.sql == "DOUBLE" else "x", column)
    mark = column.mark
    abbreviated = f"(g.currency <> '' OR {column.scaled}) AND g.unit IN {list(SCALE_ABBREVIATIONS)}"
    own_unit = "trim(g.scaled_unit || g.unit)"
    unit = f"g.currency || if({abbreviated} OR {own_unit} IN {list(cell_patterns.ORDINALS)}, '', {own_unit})"
    by_letter = " ".join(f"WHEN '{letters}' THEN {power}" for letters, power in SCALE_ABBREVIATIONS.items())
    digits = f"replace(regexp_replace(g.digits, '[^0-9{mark}{PLACE[1:-1]}]', '', 'g'), ',', '.')"
    by_word = ""
    if column.scale_words:
        digits = (
            f"CASE WHEN strlen(g.digits) = length(g.digits) THEN {digits} ELSE {_sum_of_places(digits)} END"
        )
        for words, power in SCALE_WORDS.items():
            by_word += f" WHEN regexp_full_match(g.scale, {string(words)}) THEN {power}"
    scale = f"CASE WHEN {abbreviated} THEN CASE g.unit {by_letter} END WHEN g.scale = '' THEN 0{by_word} END"
    text = (
        f"if(regexp_matches(g.sign || g.inner_sign || g.end, '[-(]'), '-', '') || {digits}"
        f" || 'e' || (coalesce(TRY_CAST(g.exponent[2:] AS INTEGER), 0) + {scale})"
    )
    fits = (
        f"g.digits <> '' AND {unit} IN ({', '.join(map(string, column.units))})"
        " AND contains(g.sign || g.inner_sign, '(') = (g.end = ')')"
    )
    number = f"CASE WHEN {fits} THEN {text} END"
    pattern = cell_patterns.number_pattern(mark, scale_words=column.scale_words)
    parsed = _with_groups(pattern, cell_patterns.NUMBER_PARTS, number)
    # Most cells are only digits and separators, which need no groups.
    is_bare = f"regexp_full_match(x, {string(f'-?(?:{digits_pattern(mark)})')})"
    bare = "x"
    for separator in ",. '".replace(mark, ""):
        bare = f"replace({bare}, {string(separator)}, '')"
    return _cast(f"CASE WHEN {is_bare} THEN replace({bare}, ',', '.') ELSE {parsed} END", column)


def _sum_of_places(digits: str) -> str:
    """SQL for what `read_places` does: each amount is multiplied by the rising places that follow it."""
    rest = f"array_to_string(regexp_extract_all({digits}, '[0-9.]+[^0-9.]*')[n:], '')"
    powers = []
    for power, places in PLACES_BY_POWER.items():
        larger = "".join(each for other, each in PLACES_BY_POWER.items() if other > power)
        powers.append(f"if(regexp_matches({rest}, '^[^{places}{larger}]*[{places}]'), {power}, 0)")
    term = f"CAST(amount || 'e' || ({' + '.join(powers)}) AS DECIMAL(38, 9))"
    amounts = f"regexp_extract_all({digits}, '[0-9.]+')"
    return f"TRY(list_sum(list_transform({amounts}, lambda amount, n: {term})))::VARCHAR"


def _duration(column: ColumnType) -> str:
    minutes = "coalesce(TRY_CAST(g.hours AS BIGINT), 0) * 60 + TRY_CAST(g.minutes AS BIGINT)"
    seconds = f"({minutes}) * 60 + {_cast('g.seconds', column)}"
    clock = _with_groups(cell_patterns.DURATION, ("hours", "minutes", "seconds"), seconds)
    is_plain = f"regexp_full_match(x, {string(cell_patterns.PLAIN)})"
    return f"CASE WHEN {is_plain} THEN {_cast('x', column)} ELSE {clock} END"


def _time_of_day() -> str:
    hours, minutes, seconds = (f"coalesce(TRY_CAST(g.{part} AS BIGINT), 0)" for part in "hms")
    hours = f"if(g.half = '', {hours}, {hours} % 12 + if(g.half = 'p', 12, 0))"
    value = f"CASE WHEN g.h <> '' THEN ({hours} * 60 + {minutes}) * 60 + {seconds} END"
    return _with_groups(cell_patterns.CLOCK, ("h", "m", "s", "half"), value)


def _date(column: ColumnType) -> str:
    # The cast is quick, but it would drop a zone or a "pm", and accept words such as "epoch".
    iso = "regexp_full_match(x, '[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9:.]+)?')"
    readings = [f"CASE WHEN {iso} THEN TRY_CAST(x AS TIMESTAMP) END"]
    for name in column.readings:
        date_format, parts = DATE_FORMATS[name], ["g.a", "g.b", "g.c"]
        if (at := date_format.month_name) is not None:
            parts[at] = f"{list(months().values())}[list_position({list(months())}, {parts[at]})]"
        date = " || ' ' || ".join(parts)
        moment = f"try_strptime(trim({date}), '{date_format.strptime}')"
        if column.timed:
            clock = "regexp_replace(replace(g.time, ' ', ''), 'z|utc', '+00')"
            time = f"try_strptime({clock}, {_TIME_FORMATS})::TIMESTAMP - TIMESTAMP '1900-01-01'"
            moment += f" + coalesce({time}, INTERVAL 0 SECOND)"
        readings.append(_with_groups(cell_patterns.DATES[name], ("a", "b", "c", "time"), moment))
    return f"coalesce({', '.join(readings)})::{column.sql}"
