"""Which company a report is about, so that two companies' figures are never compared."""

import re
from collections import Counter

_FORMS = (
    r"Inc|Incorporated|Corp|Corporation|Company|Co|Ltd|Limited|plc|LLC|LLP|L\.P|GmbH|AG"
    r"|S\.A|N\.V|B\.V|SE|AB|Pty|Pvt|Private"
)
_WORD = r"[A-Z0-9][\w’'&.-]*"
_NAMED = re.compile(
    rf"(?<![\w’'&.-])((?:{_WORD} (?:& )?){{0,5}}{_WORD})"
    rf"(?:(,? (?=[A-Z]|plc)(?i:{_FORMS})\b\.?)"
    r"| (?i:and subsidiaries)| \((?:NYSE|NASDAQ|Nasdaq|LSE))"
)
_FILLER = re.compile(rf"\b(?:the|{_FORMS})\b|\W", re.I)
_NOT_A_NAME = re.compile(
    r"(?i)(?:the|our|a|this|parent|holding|total|stock market)|.*(?:nasdaq|exchange).*"
)


def entity_of(text: str) -> str | None:
    if (end := text[:8000].lower().find("(exact name of registrant")) > 0:
        line = text[:end].rstrip().rpartition("\n")[2]
        if 2 < len(line) < 80:
            return line
    names = [
        m[1] + (m[2] or "")
        for m in _NAMED.finditer(text, 0, 60_000)
        if not _NOT_A_NAME.fullmatch(m[1])
    ]
    names = [name for name in names if entity_key(name)]
    if not names:
        return None
    # The first one named wins unless another is named far more often.
    counts = Counter(map(entity_key, names))
    often = max(counts.values()) / 3
    return next(name for name in names if counts[entity_key(name)] >= often)


def entity_key(name: str | None) -> str:
    """The same for "NVIDIA CORPORATION" and "Nvidia Corp."."""
    return _FILLER.sub("", (name or "").replace("&", " and ")).casefold()
