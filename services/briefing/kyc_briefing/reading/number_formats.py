"""A spreadsheet's value as its number format shows it."""

import operator
import re
from datetime import date
from decimal import Decimal

from kyc_briefing.reading.blocks import tidy

_CONDITION = re.compile(r"\[([<>]=?|=)(-?\d+(?:\.\d+)?)]")
_HOLDS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
# Each comma after the last digit, or just before the point, divides by a thousand.
_DIVIDING_COMMAS = re.compile(r"(?<=[0#?]),+(?![0#?,])")
_SCALE_MARK = re.compile(r"(?i)(?<![a-z])(?:k|mn?|bn?|thousand|million|billion)(?![a-z])")


def shown(value: object, code: str) -> tuple[str, int]:
    """The text, and the power of ten by which the format has divided the number."""
    if isinstance(value, date):
        return value.strftime("%d %B %Y"), 0
    if isinstance(value, bool) or not isinstance(value, int | float):
        return tidy(str(value)), 0
    code = re.sub(r"\[\$-\w+]|[_*].", "", _section(code, value))
    currency = re.search(r"[$€£¥₹]", code.replace("[$", "["))
    code = re.sub(r"\[.*?]", "", code)
    pattern = re.sub(r'".*?"', "", code).replace("\\,", ",")
    percent = "%" * ("%" in pattern)
    scale = 3 * sum(map(len, _DIVIDING_COMMAS.findall(pattern)))
    number = Decimal(f"{value:.15g}").scaleb((2 if percent else 0) - scale)
    if shape := re.search(r"0(?:\.(0+))?(?![0#,.])", _DIVIDING_COMMAS.sub("", pattern)):
        number = round(number, len(shape[1] or ""))
    elif scale:
        number = number.normalize()
    # A sheet's numbers have no separators of their own: a year is told by its format and place.
    text = f"{number:,f}" if "#,#" in pattern or scale else f"{number:f}"
    mark = _SCALE_MARK.search(code.replace("\\", "")) if scale else None
    suffix = f" {mark[0].upper() if len(mark[0]) == 1 else mark[0]}" if mark else percent
    return f"{currency[0] if currency else ''}{text}{suffix}", scale


def _section(code: str, value: float) -> str:
    """Of a format such as `[>=1000]0,"K";0`, the part that applies to the value."""
    for section in code.split(";"):
        condition = _CONDITION.search(section)
        if not condition or _HOLDS[condition[1]](value, float(condition[2])):
            return section
    return ""
