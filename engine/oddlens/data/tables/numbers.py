"""Numbers as people and locales write them."""

from __future__ import annotations

import math
import re

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
_DRESSED = re.compile(
    rf"'?(?P<open>\()?(?P<before>[-+])? ?{_CURRENCY}? ?(?P<sign>[-+])?"
    r"(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?)(?P<exponent>[eE][-+]?\d{1,3})?"
    rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?P<after>-)?(?(open)\))"
)
SWAPPED_MARKS = str.maketrans(",.", ".,")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAINER = str.maketrans("−–\u2010\u2011’\u00a0\u202f\u2009", "----'   ") | _FULL_WIDTH
_DIGITS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{groups}' ]\d{{2,3}})*[{groups}' ]\d{{3}})(?:[{mark}](\d*))?"
    )
    for decimal, mark, groups in (("point", ".", ","), ("comma", ",", "."))
}
_WITH_UNIT = re.compile(r"([-+−]?[\d.,][\d.,'\s]*?(?:[eE][-+]?\d+)?)\s*((?:[^\W\d]|[°‰/])[^\s,;]{0,11})")
_MISSING = re.compile(r"|n/?a|n\.a\.|nan|nat|null|none|<na>|missing|--?|[–—?.]")
_ERROR_CELL = re.compile(r"#(N/A|NV|[A-Z/0_]+[!?])|Err:\d+")
_INFINITE = re.compile(r"[-+−]?(inf(inity)?|∞)", re.IGNORECASE)


def is_error(cell: str) -> bool:
    """Whether a spreadsheet's formula failed here."""
    return bool(_ERROR_CELL.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell says that there is no value, were it among numbers or dates."""
    return bool(_MISSING.fullmatch(cell.strip().casefold()))


def is_valueless(cell: str) -> bool:
    return is_missing(cell) or is_error(cell.strip()) or bool(_INFINITE.fullmatch(cell.strip()))


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it. Empty for anything but a number."""
    if not (match := _DRESSED.fullmatch(cell.translate(_PLAINER).strip())):
        return {}
    sign = "-" if match["open"] or "-" in (match["before"], match["sign"], match["after"]) else ""
    exponent = int((match["exponent"] or "e0")[1:]) - 2 * bool(match["percent"])
    found = {}
    for decimal, pattern in _DIGITS.items():
        if (digits := pattern.fullmatch(match["digits"])) and (digits[1] or digits[2]):
            found[decimal] = float(f"{sign}{re.sub('[^0-9]', '', digits[1])}.{digits[2] or 0}e{exponent}")
    return found


def split_unit(cell: str) -> tuple[str, str]:
    """Such as ("12.3", "kg"). The unit is empty if there is none, and a plural is made singular."""
    if readings(cell) or not (match := _WITH_UNIT.fullmatch(cell.strip())) or not readings(match[1]):
        return cell, ""
    return match[1], re.sub(r"(?<=[a-z]{2})s$", "", match[2])


def number(cell: str, decimal: str) -> float:
    """NaN for anything but a number. `decimal` decides where both marks fit."""
    found = readings(cell)
    return found.get(decimal, next(iter(found.values()), math.nan))
