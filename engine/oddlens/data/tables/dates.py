"""Dates and times as people and locales write them, as days since 1970."""

from __future__ import annotations

import re
from datetime import date

from oddlens.data.options import DATES

_MONTH_NAMES = (
    "january januar janvier janv enero ene|february februar février févr febrero|march märz mär mrz mars "
    "marzo|april avril avr abril abr|may mai mayo|june juni juin junio|july juli juillet juil julio|"
    "august août agosto ago|september sept septembre septiembre|october oktober okt octobre octubre|"
    "november novembre noviembre|december dezember dez décembre déc diciembre dic"
)
_MONTHS = {
    name: month
    for month, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in (names[:3], *names.split())
}
_TIME = re.compile(
    r"(?:^|t|,? +)(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?([ap]m)?"
    r" ?(?:z|utc|([-+])(\d\d):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{1,2})")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)-(\d\d)")
_EPOCH = date(1970, 1, 1).toordinal()
SERIAL = r"[1-7]\d{4}(?:[.,]\d+)?"
"""A spreadsheet's count of days, for the years 1927 to 2118."""
SERIAL_EPOCH = 25_569
RECENT_SERIALS = (32_874, 49_310)
"""From 1990 to 2034."""
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")


def column_readings(cell: str) -> dict[str, float]:
    """As `readings`, for a column of dates. There, 45296 and 20240105 are dates too."""
    if re.fullmatch(SERIAL, text := cell.strip()):
        return dict.fromkeys(DATES, float(text.replace(",", ".")) - SERIAL_EPOCH)
    return readings("-".join(compact.groups()) if (compact := _COMPACT.fullmatch(text)) else cell)


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each order of day and month that fits it. Empty for anything but a date."""
    text, time = _WEEKDAY.sub("", cell.strip().casefold()), 0.0
    if len(text) > 50:
        return {}
    if clock := _TIME.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        zone = int(clock[5] + "1") * (int(clock[6]) * 60 + int(clock[7] or 0)) if clock[5] else 0
        seconds = (hour * 60 + int(clock[2]) - zone) * 60 + float((clock[3] or "0").replace(",", "."))
        text, time = text[: clock.start()] or "1970-01-01", seconds / 86400
    found = {}
    for order, (year, month, day) in _orders(text).items():
        century = 0 if year > 99 else 1900 if year > 68 else 2000
        try:
            found[order] = date(century + year, month, day).toordinal() - _EPOCH + time
        except ValueError:
            continue
    return found


def _orders(text: str) -> dict[str, tuple[int, int, int]]:
    if match := _NUMERIC.fullmatch(text):
        first, second, third = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            return _either(first, second, third)
        if len(match[1]) == 3 or len(match[4]) == 1:
            return {}
        if match[2] == "." and second <= 12:  # No country writes the month first with points.
            return _either(third, second, first)
        return {"day-first": (third, second, first), "month-first": (third, first, second)}
    if match := _YEAR_MONTH.fullmatch(text):
        return _either(int(match[1]), int(match[2]), 1)
    words = re.findall(r"[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    numbers = re.findall(r"\d+", text)
    if len(words) != 1 or words[0] not in _MONTHS or any(len(digits) > 4 for digits in numbers):
        return {}
    if len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        return _either(int(year), _MONTHS[words[0]], int(day))
    return _either(int(numbers[0]), _MONTHS[words[0]], 1) if [*map(len, numbers)] == [4] else {}


def _either(year: int, month: int, day: int) -> dict[str, tuple[int, int, int]]:
    return dict.fromkeys(DATES, (year, month, day))
