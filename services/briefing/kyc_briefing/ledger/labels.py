"""Tidies the words that name a figure."""

import re
from functools import lru_cache

from kyc_briefing.ledger.amounts import CURRENCY, SCALE_WORD
from kyc_briefing.ledger.dates import mentions

MAX_LENGTH = 160
_NOISE = re.compile(
    rf"\((?:[a-z\d]{{1,2}}|notes? [\d, ]+)\)|[*†‡¹²³®•●]|\(?\b(?:un)?audited\b\)?"
    rf"|\([^()]*(?:(?:{SCALE_WORD})s?|000s?)\b[^()]*\)|\(?(?:\w+ |\$ )?\bin (?:{SCALE_WORD})s\b.*"
    rf"|(?<![a-z])(?:{CURRENCY}) ?['’]?(?:000s?|m|bn|k|{SCALE_WORD})\b|\(\s*\)",
    re.I,
)
_LEAD_IN = re.compile(
    r"(?:\b(?:for|in|during|as of|as at|at|of|on|the|fiscal|ended|years?)\b[ ,]*)+$", re.I
)
_ONLY_TIME = re.compile(
    r"(?i)(?:\b(?:as|of|at|for|the|fiscal|years?|periods?|ended|quarters?)\b| )*"
)


@lru_cache(maxsize=4096)
def cleaned(text: str) -> str:
    """Without note marks, statements of scale, and punctuation left hanging."""
    text = (
        " ".join(_NOISE.sub(" ", text).replace("( )", "").split())
        .replace(" ,", ",")
        .strip(" ,:;–—-$")
    )
    return text if len(text) <= MAX_LENGTH else text[:MAX_LENGTH].rpartition(" ")[0] + "…"


@lru_cache(maxsize=4096)
def without_periods(text: str) -> str:
    for mention in reversed(mentions(text)):
        before, after = text[: mention.start], text[mention.end :]
        if before.endswith("(") != after.startswith(")"):
            before, after = before.removesuffix("("), after.removeprefix(")")
        kept = max(len(before) - 40, 0)
        text = f"{before[:kept]}{_LEAD_IN.sub('', before[kept:])} {after}"
    text = cleaned(text)
    return "" if _ONLY_TIME.fullmatch(text) else text
