"""Dates as people write them. A month, week or quarter is read as its first day."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from typing import get_args

import polars as pl

from shelfwise.tables.cells import MISSING, Typed, by_distinct, where
from shelfwise.tables.options import DateOrder

TIME = pl.Datetime("us")
_MONTHS = (
    "january januar janvier enero",
    "february februar fevrier febrero",
    "march marz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember decembre diciembre",
)
_CLOCK = (
    r"^(?P<day>.+?)(?:(?:t|,? | at )(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:\.[0-9]+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b", re.ASCII
)
# Digits that are dates if every cell is: 20210304, 202103, 202152, 2021.03 and 03.2021.
_YEAR, _MONTH = "((?:19|20)[0-9]{2})", "(0[1-9]|1[0-2])"
_DIGIT_DATES = {
    f"^{_YEAR}{_MONTH}(0[1-9]|[12][0-9]|3[01])$": "${1}-${2}-${3}",
    rf"^{_YEAR}\.?{_MONTH}$": "${1}-${2}",
    f"^{_YEAR}(0[1-9]|[1-4][0-9]|5[0-3])$": "${1}-W${2}",  # once one is past 12
    rf"^{_MONTH}\.{_YEAR}$": "${2}-${1}",
}
_SERIAL_1970 = 25_569
_LAST_SHORT_YEAR = 2068  # as in POSIX; a fixed year keeps results repeatable


def read_dates(text: pl.Series, order: DateOrder | None) -> Typed:
    """Read a column of stripped text. One order of day, month and year holds for all of it."""
    for layout in ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"):
        if text.head(20).str.to_datetime(layout, time_unit="us", strict=False).count():
            iso = text.str.to_datetime(layout, time_unit="us", strict=False)
            # polars takes 21-04-03 for a day in the year 21.
            if iso.count() == text.count() and (iso >= datetime(1000, 1, 1)).all():
                return Typed(iso)
    return by_distinct(text, lambda tidy: _read(tidy, order))


def digits_as_dates(text: pl.Series) -> pl.Series | None:
    """A column such as 20210304 or 202103 with dashes put in, or None if it is any other."""
    if text.head(100).str.contains("[0-9][^0-9.]").any():
        return None
    text = text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)
    for pattern, dashed in _DIGIT_DATES.items():
        if text.count() and text.str.contains(pattern).all():
            return text.str.replace(pattern, dashed)
    return None


def serial_dates(numbers: Typed) -> Typed | None:
    """A spreadsheet's day counts as dates, or None unless all fall in the years 1954 to 2064."""
    days = numbers.values
    if not days.count() or not days.is_between(20_000, 60_000).all():
        return None
    values = ((days - _SERIAL_1970) * 86_400).round().cast(pl.Int64) * 1_000_000
    note = "holds a spreadsheet's day counts, read as dates: 44197 is 1 January 2021."
    return Typed(values.cast(TIME), numbers.problems, note=note)


def is_date(text: pl.Series) -> pl.Series:
    """Whether each cell of folded text is a date in any order."""
    days = text.str.extract(_CLOCK)
    return pl.Series([bool(day and _readings(day)) for day in days], dtype=pl.Boolean)


def _read(tidy: pl.Series, given: DateOrder | None) -> Typed:
    parts = tidy.str.extract_groups(_CLOCK).struct.unnest()
    readings = {day: _readings(day) for day in parts["day"].drop_nulls().unique()}
    orders = [given] if given else _likeliest_orders(readings)
    chosen, problems = {}, {}
    for day, options in readings.items():
        fitting = {options[order] for order in orders if order in options}
        if len(fitting) == 1:
            chosen[day] = fitting.pop()
        elif fitting:
            either = " or ".join(f"{options[o]:%d %B %Y} ({o})" for o in orders if o in options)
            problems[day] = f"this could be {either}. Say which, as in --date-order {orders[0]}."
        elif options:
            problems[day] = (
                f"this is no date in the column's order, {orders[0]}."
                " Correct the cell, or set the order with --date-order."
            )
    hour, minute, second = (pl.col(part).cast(float) for part in ("hour", "minute", "second"))
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = (3600 * hour + 60 * minute + second.fill_null(0)).fill_null(0)
    midnight = pl.col("day").replace_strict(chosen, default=None, return_dtype=pl.Date).cast(TIME)
    values = parts.select(midnight + pl.duration(microseconds=(seconds * 1e6).round())).to_series()
    unreadable = where(
        values.is_null() & tidy.is_not_null(),
        "this is not a date. Write it as 2021-03-04, 2021-03, 2021-W09 or 2021-Q1.",
    )
    explained = parts["day"].replace_strict(problems, default=None, return_dtype=pl.String)
    has_short_years = any(not re.search(r"\d{4}", day) for day in chosen)
    note = f"has two-digit years, read as {_LAST_SHORT_YEAR - 99} to {_LAST_SHORT_YEAR}."
    return Typed(values, explained.fill_null(unreadable), note=note if has_short_years else None)


def _likeliest_orders(readings: dict[str, dict[DateOrder, date]]) -> list[DateOrder]:
    """The orders under which the most cells are dates."""
    orders: list[DateOrder] = list(get_args(DateOrder))
    fits = {order: sum(order in options for options in readings.values()) for order in orders}
    best = [order for order in orders if fits[order] == max(fits.values())]
    if "ymd" in best and len(best) > 1:
        # Nearly any 25/04/21 could be year-first. That is a live reading only where the first
        # field varies less than the last, as years do beside days.
        open_days = [day for day, options in readings.items() if len(set(options.values())) > 1]
        fields = [re.findall(r"\d+", day) for day in open_days]
        firsts, lasts = (len({numbers[end] for numbers in fields}) for end in (0, -1))
        dashed = any(re.match(r"\d+-\d", day) for day in open_days)
        if firsts > lasts or (firsts == lasts and not dashed):
            best.remove("ymd")
    return best


def _readings(day: str) -> dict[DateOrder, date]:
    """The date that folded text stands for, under each order in which it is one."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", day))
    plain = _FILLER.sub(" ", plain)
    if len(plain) > 40 or re.search(r"[^a-z0-9 ,./'-]", plain):
        return {}
    words = re.findall(r"[a-z]+|[0-9]+", plain)
    shape = "".join(_kind(word) for word in words)
    numbers = [int(word) if word.isdigit() else _month(word) for word in words]
    found: dict[DateOrder, date] = {}
    for order in get_args(DateOrder):
        with suppress(ValueError):
            found[order] = _date(shape, numbers, order, spaced=" " in plain)
    return found


def _kind(word: str) -> str:
    """Y for a four-digit year, n for one or two digits, M for a month's name, or w, q or m."""
    if word.isdigit():
        return "n" if len(word) <= 2 else "Y" if len(word) == 4 and word[0] != "0" else "?"
    markers = {"w": "w", "wk": "w", "week": "w", "kw": "w", "q": "q", "m": "m"}
    return "M" if _month(word) else markers.get(word, "?")


@cache
def _months_by_prefix() -> dict[str, int]:
    names = [(name, month) for month, line in enumerate(_MONTHS, 1) for name in line.split()]
    prefixes = {name[:end]: month for name, month in names for end in range(3, len(name) + 1)}
    return prefixes | {"jui": 0}  # juin or juillet


def _month(word: str) -> int:
    return _months_by_prefix().get(word, 0)


def _date(shape: str, numbers: list[int], order: DateOrder, spaced: bool) -> date:
    match shape, numbers:
        case "Ynn" | "YMn", [year, month, day]:
            return date(year, month, day)
        case "nMY", [day, month, year]:
            return date(year, month, day)
        case "MnY" | "Mnn", [month, day, year]:
            return date(_full(year), month, day)
        case "nMn", [first, month, last]:
            year, day = (first, last) if order == "ymd" else (last, first)
            return date(_full(year), month, day)
        case "nnn" | "nnY", _ if shape == "nnn" or order != "ymd":
            field = dict(zip(order, numbers, strict=True))
            return date(_full(field["y"]), field["m"], field["d"])
        case "Yn" | "YM" | "Ymn", [year, *_, month]:
            return date(year, month, 1)
        case "nY" | "MY" | "Mn", [month, year] if not (shape == "Mn" and spaced):
            return date(_full(year), month, 1)  # Excel writes Mar-21; Mar 21 is more likely a day
        case "Ywn" | "Ywnn", [year, _, week, *weekday]:
            return date.fromisocalendar(year, week, weekday[0] if weekday else 1)
        case "wnY", [_, week, year]:
            return date.fromisocalendar(year, week, 1)
        case ("Yqn", [year, _, quarter]) | ("qnY" | "qnn", [_, quarter, year]):
            return date(_full(year), 3 * quarter - 2, 1)
        case "nqY" | "nqn", [quarter, _, year]:
            return date(_full(year), 3 * quarter - 2, 1)
    raise ValueError(shape)


def _full(year: int) -> int:
    return year if year >= 100 else _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - year) % 100
