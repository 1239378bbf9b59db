"""Numbers as reports write them: signs, separators, currencies and scales."""

import re
from dataclasses import dataclass
from decimal import Decimal

CURRENCIES = {
    "$": "USD",
    "US$": "USD",
    "U.S.$": "USD",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "₹": "INR",
    "A$": "AUD",
    "AU$": "AUD",
    "C$": "CAD",
    "CA$": "CAD",
    "S$": "SGD",
    "HK$": "HKD",
    "NZ$": "NZD",
    "NT$": "TWD",
    "R$": "BRL",
    "Rs.": "INR",
    "Rs": "INR",
    "RMB": "CNY",
}
_CODES = "USD EUR GBP JPY INR AUD CAD SGD HKD NZD CHF CNY SEK NOK DKK AED SAR ZAR BRL MXN KRW PLN"
CURRENCIES |= {code: code for code in _CODES.split()}
_CURRENCY_NAMES = {"dollar": "USD", "euro": "EUR", "sterling": "GBP", "rupee": "INR", "yen": "JPY"}
_CURRENCY_NAMES |= {"canadian dollar": "CAD", "australian dollar": "AUD", "franc": "CHF"}

SCALE_NAMES = {3: "thousand", 5: "lakh", 6: "million", 7: "crore", 9: "billion", 12: "trillion"}
SCALES = {name: power for power, name in SCALE_NAMES.items()}
SCALES |= {"k": 3, "000": 3, "lac": 5, "m": 6, "mn": 6, "mm": 6, "mio": 6, "cr": 7, "b": 9, "bn": 9}

CURRENCY = "|".join(re.escape(sign) for sign in sorted(CURRENCIES, key=len, reverse=True))
SCALE_WORD = "thousand|million|billion|trillion|lakh|lac|crore"
DIGITS = (
    r"\d{1,3}(?:[,.'’\u202f]\d{2,3}){1,6}(?:[.,]\d{1,8})?(?!\d)|\d{1,18}(?:[.,]\d{1,15})?|\.\d{1,8}"
)

_CELL = re.compile(
    rf"(?P<before>[-−–(+ ]*(?P<currency>{CURRENCY})?[-−–(+ ]*)"
    rf"(?P<digits>\d{{1,3}}(?: \d{{3}}){{1,6}}(?:[.,]\d{{1,8}})?|{DIGITS})"
    r"(?:[eE](?P<exponent>[-+]\d\d?))?(?P<minus>-$)? ?\)? ?"
    rf"(?P<scale>(?i:{SCALE_WORD}|bn|mn|[mk])\b|B\b)? ?"
    rf"(?P<unit>%|x|p|c|pp|pts|bps|cents|years?|days|{CURRENCY})? ?\)?"
    r"(?: ?(?:\([a-z\d]{1,2}\)|[*†‡¹²³]))*"
)
_YEAR = re.compile(r"(?:19[89]|20\d)\d(?: ?(?:\(\w\)|\*))*")
_NOTE = re.compile(r"(?:\([a-z]\) ?)+|\*+")
_NIL = re.compile(
    rf"(?:{CURRENCY})? ?(?:[-−–—]+|none|n/?[am]|n\.[am]\.|nil|\*+) ?%?"
    r"|nan|-?inf|#n/a|#(?:div/0|ref|value|num|name)[!?]",  # what a failed formula leaves
    re.I,
)
_POINT_NUMBER = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?|\d*\.?\d+")
_SURELY_COMMA = re.compile(r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3})*,\d\d?|(?:\.\d{3}){2,})(?![.,]?\d)")
_SURELY_POINT = re.compile(r"(?<![\d.,])\d{1,3}(?:(?:,\d{3})*\.\d\d?|(?:,\d{3}){2,})(?![.,]?\d)")
_UNITS = {"%": "%", "x": "times", "pp": "points", "pts": "points", "bps": "basis points"}
_UNITS |= {"p": "pence", "c": "cents", "cents": "cents", "year": "years", "years": "years"}
_UNITS |= {"days": "days", **CURRENCIES}


@dataclass(frozen=True, slots=True)
class Amount:
    number: Decimal  # as printed, before any scale
    scale: int | None  # a power of ten, if one is written beside it
    unit: str | None


def is_value(text: str) -> bool:
    return len(text) < 50 and _CELL.fullmatch(text) is not None


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_filler(text: str) -> bool:
    """A dash for nothing, or a mark that refers to a note."""
    return bool(_NIL.fullmatch(text) or _NOTE.fullmatch(text))


def uses_decimal_comma(text: str) -> bool:
    """Whether a document writes 1.234,5, judged by the numbers that can be read only one way."""
    return len(_SURELY_COMMA.findall(text)) > len(_SURELY_POINT.findall(text))


def number_of(digits: str, decimal_comma: bool) -> Decimal | None:
    digits = re.sub(r"[ '’\u202f]", "", digits)
    if decimal_comma:
        digits = digits.translate({ord(","): ".", ord("."): ","})
    return Decimal(digits.replace(",", "")) if _POINT_NUMBER.fullmatch(digits) else None


def amount_in_cell(text: str, decimal_comma: bool) -> Amount | None:
    match = _CELL.fullmatch(text)
    if not match or (number := number_of(match["digits"], decimal_comma)) is None:
        return None
    negative = match["minus"] or any(sign in match["before"] for sign in "-−–(")
    if match["exponent"]:
        number = Decimal(f"{number.scaleb(int(match['exponent'])):f}")
    scale = SCALES[match["scale"].lower()] if match["scale"] else None
    unit = _UNITS.get(match["unit"]) or CURRENCIES.get(match["currency"])
    return Amount(-number if negative else number, scale, unit)


@dataclass(frozen=True, slots=True)
class Measure:
    """What a caption or heading says of the numbers under it."""

    scale: int | None = None
    share_scale: int | None = None  # where numbers of shares have another
    currency: str | None = None

    def over(self, outer: Measure) -> Measure:
        scale = outer.scale if self.scale is None else self.scale
        shares = outer.share_scale if self.share_scale is None else self.share_scale
        return Measure(scale, shares, self.currency or outer.currency)


_STATED_SCALE = re.compile(
    rf"(?:\bin ?|\(|(?:{CURRENCY}|dollars|euros?) ?['’]?|^)(?P<word>{SCALE_WORD})s?\b"
    rf"|(?<![\d,.])(?:(?:{CURRENCY}) ?['’‘]?|['’‘]|\(|^)(?P<zeros>000)(?![\d,.])"
    rf"|(?:(?<![a-z])(?:{CURRENCY}) ?['’]?(?:in )?)(?P<short>m|mn|mm|mio|bn|b|k|cr)\b(?!\.?\d)"
    r"|\b(?P<prefix>[mkt])(?:eur|usd|sek|nok|dkk|chf)\b",
    re.I,
)
_NAMED_CURRENCY = re.compile(
    rf"(?<![A-Za-z])({CURRENCY})(?![a-z]{{3}})|(?i:\b({'|'.join(_CURRENCY_NAMES)})s?\b)"
)
_SHARES = re.compile(
    r"(?<!per )(?<!per-)\b(?:shares|share (?:data|amounts|and)|units|rsus)\b", re.I
)
NO_MEASURE = Measure()


def measure_in(text: str) -> Measure:
    """Read a note such as "(In millions, except shares, which are in thousands)"."""
    scale = share_scale = None
    start = 0
    for match in _STATED_SCALE.finditer(text):
        assert match.lastgroup
        word = match[match.lastgroup].lower()
        power = 3 if word == "t" else SCALES[word]
        subject = text[max(start, match.start() - 60) : match.start()].rpartition("(")[2]
        if _SHARES.search(subject) and not re.search(r"(?i)dollars|\$|amounts and", subject):
            share_scale = power
        elif scale is None:
            scale = power
        start = match.end()
    exceptions = text[start:].lower().partition("except")[2].partition(")")[0]
    if scale is not None and share_scale is None and _SHARES.search(exceptions):
        share_scale = 0
    named = _NAMED_CURRENCY.search(text)
    currency = named and (CURRENCIES.get(named[1]) or _CURRENCY_NAMES[named[2].lower()])
    if scale is None and share_scale is None and not currency:
        return NO_MEASURE
    return Measure(scale, share_scale, currency or None)
