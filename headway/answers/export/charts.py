"""Draws bar, line and scatter charts of a query's result as PNG."""

import io
import math
import re
import textwrap
import threading
import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Literal

from headway.answers.draft import ChartKind
from headway.reading.data.ingest.type_inference import ColumnType, type_of, value_in
from headway.reading.data.sql import QueryError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_FONT = "DejaVu Sans"
MOST_SERIES = 10  # the number of colours that a reader can tell apart
MOST_BARS = 400
MOST_ROWS_OF_BARS = 60
MOST_TICKS = 28
LONGEST_LABEL = 36
_drawing = threading.Lock()  # matplotlib's settings and font caches belong to the whole process


@dataclass(frozen=True)
class Series:
    name: str
    type: ColumnType
    values: list[float]  # NaN where a cell has no value

    @property
    def label(self) -> str:
        unit = "".join(self.type.units)
        return _short(f"{self.name} ({unit})" if unit and unit not in self.name.lower() else self.name)


def check_chart(kind: ChartKind, columns: list[str], rows: list[list[str]]) -> None:
    """Raise QueryError, with advice for the model, if `draw` would refuse these rows."""
    _checked_series(kind, columns, rows)


def draw(kind: ChartKind, columns: list[str], rows: list[list[str]], title: str) -> bytes:
    """Draw a chart as PNG. The first column is x, and each other column of numbers is a series."""
    import matplotlib
    from matplotlib.figure import Figure

    x, series = _checked_series(kind, columns, rows)
    labels = [row[0] for row in rows]
    with _drawing:
        families = _families(title + "".join(columns + labels))
    style = {
        "font.family": families,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
    }
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(9, 5), dpi=130, layout="constrained")
        axes = figure.add_subplot()
        if kind == "bar":
            _bars(axes, columns[0], labels, series)
        else:
            _points(axes, columns[0], labels, x, series, joined=kind == "line")
        figure.suptitle(_wrapped(_short(title, 160)))
        if len(series) > 1:
            # Labels are passed by hand, as matplotlib would drop any that starts with an underscore.
            handles = [bars[0] for bars in axes.containers] or list(axes.lines)
            names = [one.label for one in series]
            figure.legend(handles, names, loc="outside lower center", ncols=min(len(names), 4), frameon=False)
        png = io.BytesIO()
        figure.savefig(png, format="png")
    return png.getvalue()


def with_warning(png: bytes, warning: str) -> bytes:
    """The chart with a strip added above it that shows the warning."""
    from PIL import Image, ImageDraw, ImageOps

    chart = Image.open(io.BytesIO(png)).convert("RGB")
    size = max(chart.width // 50, 10)
    extended = ImageOps.expand(chart, (0, 2 * size, 0, 0), fill="#ffe9b8")
    ImageDraw.Draw(extended).text((size, size), warning, fill="#6b4200", font_size=size, anchor="lm")
    out = io.BytesIO()
    extended.save(out, "PNG")
    return out.getvalue()


def _families(text: str) -> list[str]:
    """The default font, then installed ones that have the characters it lacks."""
    from matplotlib.font_manager import fontManager, get_font

    # Fonts for Japanese, Korean and Chinese draw some shared characters differently.
    region = " JP" if re.search("[ぁ-ヿ]", text) else " KR" if re.search("[가-힣]", text) else " SC"
    upright = (font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400)
    ranked = sorted(
        (font for font in upright if not re.search("Last ?Resort|Color", font.name)),
        key=lambda f: (f.name != DEFAULT_FONT, "Sans" not in f.name, "Mono" in f.name, region not in f.name),
    )
    missing = {ord(char) for char in text if char.isprintable()}
    families = [DEFAULT_FONT]
    for font in ranked:
        if not missing:
            break
        with suppress(OSError, RuntimeError):  # removed or broken since matplotlib listed it
            if found := missing & get_font(font.fname).get_charmap().keys():
                families.append(font.name)
                missing -= found
    return list(dict.fromkeys(families))


def _series(name: str, cells: list[str]) -> Series | None:
    column = type_of(cells)
    if column.kind not in ("number", "duration"):
        return None
    values = [math.nan if (value := value_in(cell, column)) is None else float(value) for cell in cells]
    return Series(name, column, [value if abs(value) < 1e100 else math.nan for value in values])


def _checked_series(
    kind: ChartKind, columns: list[str], rows: list[list[str]]
) -> tuple[Series | None, list[Series]]:
    """The x values, if they are numbers, and the series to draw."""
    if not rows:
        raise QueryError("The query gave no rows, so there is nothing to chart.")
    labels = [row[0] for row in rows]
    x, *others = (_series(name, [row[i] for row in rows]) for i, name in enumerate(columns))
    series = [one for one in others if one]
    if not series:
        raise QueryError(
            f"A chart needs x first, then a column of numbers. The query gave: {', '.join(columns)}."
        )
    if len(series) > MOST_SERIES:
        raise QueryError(f"A chart can show {MOST_SERIES} series, not {len(series)}. Select fewer columns.")
    if kind == "line" and len(set(labels)) < len(labels):
        raise QueryError(f"A line needs one row for each {columns[0]}. Group by it, with a column a series.")
    if kind == "bar" and len(labels) * len(series) > MOST_BARS:
        raise QueryError(f"A chart can show {MOST_BARS} bars. Group the rows, add a LIMIT, or draw a line.")
    return x, series


def _bars(axes: "Axes", name: str, labels: list[str], series: list[Series]) -> None:
    """Draw a bar chart. The bars are horizontal if their labels would not fit beneath them."""
    in_sequence = type_of(labels).kind != "text" or all(re.match(r"\d{4}\b", label) for label in labels)
    sideways = not in_sequence and not _fit_side_by_side(labels) and len(labels) <= MOST_ROWS_OF_BARS
    width = 0.8 / len(series)
    for index, one in enumerate(series):
        places = [row - 0.4 + width * (index + 0.5) for row in range(len(labels))]
        (axes.barh if sideways else axes.bar)(places, one.values, width)
    if sideways:
        axes.set_yticks(range(len(labels)), [_short(label) for label in labels])
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.set_ylabel(_short(name))
        axes.figure.set_figheight(max(5, 1.5 + 0.22 * len(labels)))  # type: ignore[union-attr]
    else:
        _categories(axes, labels)
        axes.set_xlabel(_short(name))
    _value_axis(axes, "x" if sideways else "y", series)


def _points(
    axes: "Axes", name: str, labels: list[str], x: Series | None, series: list[Series], *, joined: bool
) -> None:
    from matplotlib import dates, ticker

    if x and not any(math.isnan(value) for value, label in zip(x.values, labels, strict=True) if label):
        places = x.values
        whole = all(value.is_integer() for value in places)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=whole, steps=[1, 2, 5, 10]))
        years = whole and all(1000 <= value < 3000 for value in places)
        axes.xaxis.set_major_formatter(
            lambda value, _: f"{value:.0f}" if years else _tick_label(value, x.type)
        )
    elif days := _days(labels):
        places = [float(dates.date2num(day)) for day in days]  # type: ignore[no-untyped-call]
        locator = dates.AutoDateLocator(minticks=2)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        places = [float(index) for index in range(len(labels))]
        _categories(axes, labels)
    order = sorted((index for index, at in enumerate(places) if not math.isnan(at)), key=places.__getitem__)
    for one in series:
        axes.plot(
            [places[index] for index in order],
            [one.values[index] for index in order],
            linestyle="-" if joined else "",
            marker="o" if not joined or len(order) <= 60 else "",
            markersize=5 if len(order) <= 500 else 2,
        )
    axes.set_xlabel(x.label if x else _short(name))
    _value_axis(axes, "y", series)


def _days(labels: list[str]) -> list[date]:
    try:
        return [date.fromisoformat(label) for label in labels]
    except ValueError:
        return []


def _fit_side_by_side(labels: list[str]) -> bool:
    """Whether labels fit side by side."""
    return (max(map(_width, labels)) + 1) * len(labels) <= 96


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _wrapped(title: str) -> str:
    """Wrap a title. Matplotlib's own wrapping reads dollar signs as formulas and breaks only at spaces."""
    return textwrap.fill(title, max(85 * len(title) // max(_width(title), 1), 1))


def _categories(axes: "Axes", labels: list[str]) -> None:
    places = range(0, len(labels), math.ceil(len(labels) / MOST_TICKS))
    shown = [_short(labels[place]) for place in places]
    if _fit_side_by_side(shown):
        axes.set_xticks(places, shown)
    else:
        axes.set_xticks(places, shown, rotation=45, ha="right", rotation_mode="anchor")


def _value_axis(axes: "Axes", side: Literal["x", "y"], series: list[Series]) -> None:
    axis = axes.xaxis if side == "x" else axes.yaxis
    axis.set_major_formatter(lambda value, _: _tick_label(value, series[0].type))
    axes.grid(axis=side, color="0.9")
    if len(series) == 1:
        axis.set_label_text(series[0].label)


def _tick_label(value: float, column: ColumnType) -> str:
    if column.kind != "duration":
        return f"{round(value, 12) + 0.0:,.12g}"
    minutes, seconds = divmod(round(abs(value), 2), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}" if column.timed else f"{minutes:.0f}"
    return f"{clock}:{seconds:05.2f}".removesuffix(".00")


def _short(text: str, length: int = LONGEST_LABEL) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"
