"""Makes one figure of a correct brief false, in one of six ways."""

import random
import re

from kyc_briefing.writing.verify import CITATION

KINDS = ("digit", "scale", "sign", "year", "document", "label")
SCALES = ["thousand", "million", "billion"]


def falsifications(markdown, sources, count, seed=7):
    """Yield each kind in turn, with the whole text."""
    rng, lines = random.Random(seed), markdown.split("\n")
    places = [(n, match) for n, line in enumerate(lines) for match in CITATION.finditer(line)]
    rows = {f.row for report in sources.reports.values() for f in report.figures if f.in_table}
    labels = sorted(row for row in rows if re.fullmatch(r"[A-Za-z ,]{6,40}", row))
    made = 0
    while made < count:
        kind, (number, match) = KINDS[made % len(KINDS)], rng.choice(places)
        changed = list(lines)
        _change(kind, changed, number, match, sources, labels, rng)
        if changed != lines:
            made += 1
            yield kind, "\n".join(changed)


def _change(kind, lines, number, match, sources, labels, rng):
    line, value, cited = lines[number], match[1], sources.find(match[2])

    def put(text, start, end):
        lines[number] = line[:start] + text + line[end:]

    def near(old, new):
        """Change these words in the caption, in the row, or else in the table's heading."""
        caption = line[match.end() :].split("](#")[0]
        if old in caption:
            at = match.end() + caption.index(old)
            put(new, at, at + len(old))
        elif old in line[: match.start()]:
            lines[number] = line.replace(old, new, 1)
        elif line.startswith("|"):
            top = next(n for n in range(number, 0, -1) if not lines[n - 1].startswith("|"))
            lines[top] = lines[top].replace(old, new, 1)

    if kind == "digit":
        at = rng.choice([i for i, each in enumerate(value) if each.isdigit()])
        put(value[:at] + rng.choice("0123456789") + value[at + 1 :], *match.span(1))
    elif kind == "scale":
        old = next((scale for scale in SCALES if scale in value), None)
        new = rng.choice(SCALES)
        put(value.replace(old, new) if old else f"{value} {new}", *match.span(1))
    elif kind == "sign":
        put(value[1:] if value[0] == "-" else f"-{value}", *match.span(1))
    elif kind == "year" and (year := re.search(r"\d{4}", cited.figure.period.name)):
        other = str(int(year[0]) + rng.choice([-2, -1, 1, 2]))
        near(cited.figure.period.name, cited.figure.period.name.replace(year[0], other))
    elif kind == "document":
        other = rng.choice(sources.documents).id
        if rng.random() < 0.5:
            near(cited.source, cited.source.replace(cited.document.id, other, 1))
        else:
            put(cited.id.replace(cited.document.id, other), *match.span(2))
    elif kind == "label":
        near(cited.label, rng.choice(labels))
