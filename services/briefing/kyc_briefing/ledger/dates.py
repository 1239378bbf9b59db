"""Finds what a piece of text says about time. Each mention may tell only part of a period."""

import re
from dataclasses import dataclass, fields, replace
from functools import lru_cache

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(MONTHS, 1)}
_MONTH = "|".join((*MONTHS, "Sept", *(name[:3] for name in MONTHS)))
_COUNTS = {"three": 3, "six": 6, "nine": 9, "twelve": 12, "thirteen": 13, "twenty-six": 26}
_COUNTS |= {"thirty-nine": 39, "fifty-two": 52, "fifty-three": 53, "one": 1, "fourteen": 14}
_ORDINALS = {
    "first": 1,
    "second": 2,
    "third": 3,
    "fourth": 4,
    "1st": 1,
    "2nd": 2,
    "3rd": 3,
    "4th": 4,
}
_YEAR = r"(?:19[89]|20\d)\d(?![\d%]|[.,]\d)"

_PART = re.compile(
    rf"""(?<![\w$€£.])(?:
    (?P<iso>(?P<iso_y>20\d\d)[-/](?P<iso_m>\d\d)[-/](?P<iso_d>\d\d)\b)
  | (?P<numeric>(?P<one>\d\d?)(?P<mark>[/.-])(?P<two>\d\d?)(?P=mark)(?P<num_y>20\d\d|\d\d)\b)
  | (?P<named>(?:(?P<day_before>[0-3]?\d)(?:st|nd|rd|th)?[ -]?)?(?P<month>{_MONTH})(?![a-z])\.?
      (?(day_before)|(?:\ ?(?P<day_after>[0-3]?\d)(?:st|nd|rd|th)?\b)?)
      (?:\ ?[,-]?\ ?(?P<named_y>{_YEAR})|-(?P<named_yy>\d\d)\b)?)
  | (?P<short>(?:(?P<kind>[QH])(?P<nth>[1-4])|(?P<nth_before>[1-4])(?P<kind_after>[QH]))
      (?:[ '’-]?(?:FY\ ?)?(?P<short_y>20\d\d|[0-3]\d)\b|\b))
  | (?P<quarter>(?P<ordinal>{"|".join(_ORDINALS)})[ -]+(?:fiscal\ )?(?P<piece>quarter|half)s?\b)
  | (?P<length>(?P<count>{"|".join(_COUNTS)}|\d\d?)[ -]+(?:fiscal\ )?(?P<of>month|week)s?\b)
  | (?P<whole>(?:years?|quarters?|half[ -]year)\ end(?:ed|ing)\b
      |(?:full[ -]|fiscal\ )years?\b(?!\ ?\d)|year\ to(?=\ \d))
  | (?P<fiscal>(?:fiscal(?:\ years?)?\ ?|FY\ ?['’]?|F(?=[12]\d\b))
      (?:20\d\d[-/–](?=\d\d\b))?(?P<fiscal_y>{_YEAR}|\d\d\b))
  | (?P<split>20\d\d[-/–](?P<split_y>\d\d)\b)
  | (?P<year>{_YEAR})
    )""",
    re.I | re.X,
)
_ANY_HINT = re.compile(r"\d|quarter|half|month|week|year", re.I)
# What may stand between the parts of one mention, and between the mentions of one list.
_WITHIN = re.compile(
    r"[ ,()-]*(?:(?:periods?|of|ended|ending|to|on|fiscal|years?|the|as at|as of|in)[ ,)]*)*", re.I
)
_BETWEEN = re.compile(r",? ?(?:and|&)? ?(?:the )?", re.I)


@dataclass(frozen=True, slots=True)
class When:
    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int | None = None  # how long it lasted; 0 for a moment
    quarter: int | None = None  # the quarter of the financial year in which it ended
    fiscal: bool | None = None  # the year is the financial year's name

    def over(self, outer: When) -> When:
        """This, with whatever it leaves open taken from a wider heading."""
        if outer == NEVER:
            return self
        if self.year and outer.year and self.year != outer.year and self.month:
            outer = When(months=outer.months)
        if self.month:
            outer = replace(outer, quarter=None, day=None)
        if self.year and self.month:
            outer = replace(outer, fiscal=None)
        pairs = ((getattr(self, name), getattr(outer, name)) for name in _FIELDS)
        return When(*(theirs if ours is None else ours for ours, theirs in pairs))


NEVER = When()
_FIELDS = [field.name for field in fields(When)]


@dataclass(slots=True)
class Mention:
    """One period, or a list such as "2024, 2023 and 2022"."""

    start: int
    end: int
    whens: list[When]


def mentions(text: str) -> list[Mention]:
    found: list[Mention] = []
    for match in _PART.finditer(text) if _ANY_HINT.search(text) else ():
        when = _when(match)
        if when is None:
            continue
        last = found[-1] if found else None
        between = text[last.end : match.start()] if last else ""
        if (
            last
            and len(between) < 24
            and _WITHIN.fullmatch(between)
            and _fits(last.whens[-1], when)
        ):
            # In "the three and six months ended May 1" the date completes each item before it.
            last.whens = [when.over(each) if _fits(each, when) else each for each in last.whens]
            last.end = match.end()
        elif last and _BETWEEN.fullmatch(between):
            last.whens.append(when.over(last.whens[-1]) if when.year else when)
            last.end = match.end()
        else:
            found.append(Mention(match.start(), match.end(), [when]))
    return found


@lru_cache(maxsize=4096)
def when_in(text: str) -> When:
    """All that a heading says. Parts on which its mentions disagree stay open."""
    whens = [when for mention in mentions(text) for when in mention.whens]
    if len(whens) == 2 and re.search(r"\d (?:to|through|[-–]) \w", text):  # a range
        return replace(whens[1], months=_months_between(*whens))
    return agreed(whens)


def agreed(whens: list[When]) -> When:
    def only(name: str) -> int | None:
        values = {getattr(when, name) for when in whens} - {None}
        return values.pop() if len(values) == 1 else None

    year, month, day, months, quarter, fiscal = map(only, _FIELDS)
    if not (month and day) and any(when.day for when in whens):
        month = day = None
    return When(year, month, day, months, quarter, True if fiscal else None)


def _months_between(first: When, last: When) -> int | None:
    if not (first.month and last.month and last.year):
        return None
    years = last.year - (first.year or last.year)
    return round(12 * years + last.month - first.month + ((last.day or 30) - (first.day or 1)) / 30)


def _fits(earlier: When, later: When) -> bool:
    """Whether two neighbouring parts can describe one period."""
    both_lengths = earlier.months and later.months and later.months != 12
    return not ((earlier.year and later.year) or (earlier.month and later.month) or both_lengths)


def _year(digits: str | None) -> int | None:
    return int(digits) + (2000 if len(digits) == 2 else 0) if digits else None


def _when(match: re.Match[str]) -> When | None:
    kind = match.lastgroup
    if kind == "year":
        return When(int(match[0]))
    if kind == "named":
        day = match["day_before"] or match["day_after"]
        year = _year(match["named_y"] or match["named_yy"])
        if match["month"] == "may" or not (day or year):
            return None
        return When(year, _MONTH_NUMBERS[match["month"][:3].lower()], int(day) if day else None)
    if kind == "iso":
        return When(int(match["iso_y"]), int(match["iso_m"]), int(match["iso_d"]))
    if kind == "numeric":
        one, two, year = int(match["one"]), int(match["two"]), _year(match["num_y"])
        if min(one, two) > 12 or (match["mark"] != "/" and len(match["num_y"]) == 2):
            return None
        if max(one, two) <= 12 and one != two:
            return When(year)  # which is the day cannot be told
        return When(year, min(one, two), max(one, two))
    if kind in ("short", "quarter"):
        nth = _ORDINALS.get((match["ordinal"] or "").lower())
        nth = nth or int(match["nth"] or match["nth_before"])
        half = (match["piece"] or match["kind"] or match["kind_after"])[0] in "hH"
        if half and nth > 2:
            return None
        return When(_year(match["short_y"]), months=6 if half else 3, quarter=nth * (1 + half))
    if kind == "length":
        count = _COUNTS.get(match["count"].lower()) or int(match["count"])
        months = count if match["of"].lower() == "month" else round(count * 12 / 52)
        return When(months=months) if months else None
    if kind == "whole":
        return When(months={"q": 3, "h": 6}.get(match[0][0].lower(), 12))
    if kind == "split" and int(match["split_y"]) != (int(match[0][:4]) + 1) % 100:
        return None
    return When(_year(match["fiscal_y"] or match["split_y"]), fiscal=True)
