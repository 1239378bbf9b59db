"""Reads the figures in sentences. A figure gets a period only from its own sentence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kyc_briefing.ledger.amounts import CURRENCIES, CURRENCY, DIGITS, SCALE_WORD, SCALES, number_of
from kyc_briefing.ledger.dates import Mention, mentions
from kyc_briefing.ledger.figure import Figure
from kyc_briefing.ledger.labels import cleaned, without_periods
from kyc_briefing.ledger.periods import UNKNOWN, Calendar, Period

MAX_SENTENCE = 2000
_COUNTED = "employees|people|staff|stores|branches|customers|countries|shares|units|shareholders"
_AMOUNT = re.compile(
    rf"(?<![\w.,/])(?P<open>\(|(?<![%)])[-−](?=\S))?"
    rf"(?:(?P<currency>{CURRENCY}) ?(?P<inner>[(−-])?)?"
    rf"(?P<digits>{DIGITS})(?![\d/]|[.,-]\d)(?P<close>\))?"
    rf"(?:[ -]?(?P<scale>(?i:{SCALE_WORD})|(?(currency)(?i:bn|mn|mm|cr|[mkb])|bn))s?\b)?"
    rf"(?: ?(?P<unit>%|percent(?:age points?)?\b|per cent\b|basis points\b"
    rf"|(?:{CURRENCY})(?![\w ]?\d)|euros\b|dollars\b)"
    rf"|(?= (?:[a-z-]+ ){{0,2}}?(?P<counted>{_COUNTED})\b))?"
)
_UNITS = {"percent": "%", "per cent": "%", "euros": "EUR", "dollars": "USD", **CURRENCIES}
_SENTENCE_END = re.compile(
    r"(?<![A-Z])(?<!\bInc)(?<!\bNo)(?<!\bRs)(?<!\bvs)(?<!\bLtd)(?<!\bCo)(?<!\bCorp)(?<!\bM[rs])"
    r"[.!?][\"”)]? (?=[A-Z“\"(])| (?=[•●])"
)
_LISTED = re.compile(r"(?: [a-z]+){0,3}(?:,|,? and) (?:approximately )?")
_COMPARED = re.compile(r"\b(?:compared|versus|vs|from|against|than|over)\b|[;(]", re.I)
_INTRODUCES = re.compile(
    r"(?:^|\(|\b(?:in|for|during|of|at|on|ended|its|our|the|both)\b) ?(?:(?:the|fiscal|years?) )*$",
    re.I,
)
_LOOKS_ELSEWHERE = re.compile(
    r"\b(?:due|through|until|by|since|after|before|expir\w+|matur\w+|beginning|start)"
    r"\b[\w ]{0,14}$",
    re.I,
)
_MOVED = r"increased?|decreased?|rose|fell|grew|declined?|improved|growth|up|down|higher|lower"
_VERB = re.compile(
    rf"\b(?:was|were|is|are|total(?:l?ed|l?ing)|amounted|reached|stood|came|{_MOVED})\b|:", re.I
)
_A_CHANGE = re.compile(rf"\b(?:{_MOVED})(?: by| of)?(?: approximately| about)? $", re.I)
_FELL = re.compile(r"\b(?:decreased?|fell|declined?|down|lower)\b", re.I)
_OWNER = re.compile(
    r"^(?:.*\b(?:had|has|have|reported|recorded|recognized|posted|generated|with|including"
    r"|that)\b|(?:and|or|but)\b)?"
    r" ?(?:(?:the (?:company|group)['’]s|the|our|its|an?) )?",
    re.I,
)
_OBJECT = re.compile(r" (?:of|in) ((?:[A-Za-z][\w’'&-]* ?){1,6})")
_FOLLOWING = re.compile(r"(?: [A-Za-z][\w’'&-]*){1,5}")
_STOP = re.compile(
    r" (?:and|in|for|during|as|at|to|was|were|which|that|from|compared|on|under)\b.*"
)
_PER_SHARE = re.compile(r",? (?:per|a) (?:\w+ ){0,2}share", re.I)


@dataclass(slots=True)
class _Found:
    start: int
    end: int
    figure: Figure


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence, with its offset."""
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        while end - start > MAX_SENTENCE:
            cut = text.rfind(" ", start + 1, start + MAX_SENTENCE) + 1 or start + MAX_SENTENCE
            yield start, text[start:cut]
            start = cut
        yield start, text[start:end].rstrip()
        start = end


def read_prose(text: str, calendar: Calendar, decimal_comma: bool) -> Iterator[Figure]:
    for offset, sentence in sentences(text) if re.search(r"\d", text) else ():
        found = list(_amounts(sentence, decimal_comma)) if re.search(r"\d", sentence) else []
        if not found:
            continue
        runs = _runs(sentence, found)
        _label(sentence, runs)
        _date(sentence, runs, calendar)
        for each in found:
            each.figure.at = (offset + each.start, offset + each.end)
            each.figure.quote = sentence[max(each.start - 300, 0) : each.end + 200]
            yield each.figure


def _amounts(sentence: str, decimal_comma: bool) -> Iterator[_Found]:
    for match in _AMOUNT.finditer(sentence):
        digits = match["digits"]
        counted = match["counted"] if not re.fullmatch(r"(19|20)\d\d", digits) else None
        if not (match["currency"] or match["scale"] or match["unit"] or counted or "," in digits):
            continue
        if (number := number_of(digits, decimal_comma)) is None:
            continue
        unit = (
            CURRENCIES.get(match["currency"]) or _UNITS.get(match["unit"], match["unit"]) or counted
        )
        scale = SCALES[match["scale"].lower()] if match["scale"] else 0
        before = sentence[max(match.start() - 60, 0) : match.start()]
        per_share = _PER_SHARE.match(sentence, match.end()) or (
            "." in digits and re.search(r"(?i)(?:per (?:\w+ )?share|\beps)\b[^$,]*$", before)
        )
        if unit in CURRENCIES and not scale and per_share:
            unit = f"{unit}/share"
        # Brackets around a whole amount are an aside; around only its digits, a minus sign.
        bracketed = match["open"] == "(" and match["close"] and (match["scale"] or match["unit"])
        negative = match["inner"] or bracketed or match["open"] in ("-", "−")
        start = match.start() + (match["open"] == "(" and not bracketed)
        yield _Found(
            start,
            match.end(),
            Figure(str(-number if negative else number), scale, unit, UNKNOWN, ""),
        )


def _runs(sentence: str, found: list[_Found]) -> list[list[_Found]]:
    """Amounts in a list, as in "$5 million and $4 million, respectively", stay together."""
    runs = [[found[0]]]
    for before, each in pairwise(found):
        between = sentence[before.end : each.start]
        ranged = between in (" to ", " and ", "-", "–") and before.figure.unit == each.figure.unit
        if ranged and abs(before.figure.value) < 1000:
            before.figure.scale = each.figure.scale  # "$1.5 to $2 million"
        same_kind = before.figure.unit == each.figure.unit or not before.figure.unit
        if same_kind and _LISTED.fullmatch(between) and "respectively" in sentence[each.end :]:
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def _label(sentence: str, runs: list[list[_Found]]) -> None:
    subject, start = "", 0
    for run in runs:
        first, last = run[0], run[-1]
        lead = without_periods(sentence[start : first.start])
        verb = _VERB.search(lead)
        named = (lead[: verb.start()] if verb else re.sub(r"\b(?:of|at|to)$", "", lead)).strip(
            " ,("
        )
        named = re.sub(r"\b(?:approximately|about|respectively)\b", "", named).strip(" ,")
        named = _OWNER.sub("", re.split(r"[;)] |^\W+", named)[-1], 1).strip(" ,")
        after = _OBJECT.match(sentence, last.end)
        thing = without_periods(_STOP.sub("", after[1])) if after else ""
        if re.fullmatch(r"(?i)(?:.* )?(?:an?|the|by|approximately)", named) or not re.search(
            "[a-z]", named
        ):
            following = _FOLLOWING.match(sentence, last.end)
            named, thing = "", thing or (_STOP.sub("", following[0]).strip() if following else "")
        goes_on = start and (not named or (len(named) < 22 and _COMPARED.search(f"{lead} ")))
        if first.figure.unit and first.figure.unit in _COUNTED:
            name = first.figure.unit + (" outstanding" * ("outstanding" in sentence))
        elif goes_on or (start and named.lower() in ("to", "or")):
            name = subject
        else:
            name = subject = (
                thing if thing and not (verb and named) and not lead.endswith("of") else named
            )
        name = " ".join(cleaned(name or thing or sentence).split()[-14:])
        raw_lead = sentence[max(start, first.start - 40) : first.start]
        change = _A_CHANGE.search(raw_lead) or re.match(rf" (?:{_MOVED})\b", sentence[last.end :])
        for each in run:
            each.figure.row = name[:1].upper() + name[1:]
            if change:
                each.figure.column = "decrease" if _FELL.search(change[0]) else "increase"
            elif re.search(
                r"(?i)\b(?:expects?|expected|guidance|outlook|forecast|will)\b", sentence
            ):
                each.figure.column = "forecast"
        start = last.end


def _date(sentence: str, runs: list[list[_Found]], calendar: Calendar) -> None:
    """A period after an amount is that amount's; one that opens the sentence covers the rest."""
    dated = [m for m in mentions(sentence) if m.whens[-1].year and _is_period(sentence, m, runs)]
    standing: Mention | None = None
    start = 0
    for n, run in enumerate(runs):
        first, last = run[0], run[-1]
        stop = runs[n + 1][0].start if n + 1 < len(runs) else len(sentence)
        before = [m for m in dated if start <= m.start < first.start]
        if start and not before and _COMPARED.search(sentence, start, first.start):
            standing = None
        if before and not (start and _COMPARED.search(sentence, before[-1].end, first.start)):
            standing = (
                before[0]
                if _COMPARED.search(sentence, before[0].end, before[-1].start)
                else before[-1]
            )
        after = next((m for m in dated if last.end <= m.start < stop), None)
        if after and _COMPARED.search(sentence, last.end, after.start):
            after = None
        if after and standing and (after.start - last.end > 40 or len(after.whens) != len(run)):
            after = None
        mention = after or standing
        if mention and len(mention.whens) in (1, len(run)):
            for i, each in enumerate(run):
                each.figure.period = _period(mention, i, calendar)
        start = after.end if after else last.end
        if after:
            standing = None


def _period(mention: Mention, index: int, calendar: Calendar) -> Period:
    return calendar.period(mention.whens[index % len(mention.whens)])


def _is_period(sentence: str, mention: Mention, runs: list[list[_Found]]) -> bool:
    if any(each.start <= mention.start < each.end for run in runs for each in run):
        return False
    before = sentence[max(mention.start - 40, 0) : mention.start]
    names_a_thing = re.match(
        r" (?:[A-Z]\w+ ){0,3}(?:Notes?|Plan|Act|Program)", sentence[mention.end :]
    )
    if names_a_thing or _LOOKS_ELSEWHERE.search(before):
        return False
    when = mention.whens[0]
    return bool(_INTRODUCES.search(before) or when.months or when.fiscal or len(before) < 4)
