"""Checks a whole brief, and takes an analyst's edit of one through the same verifier."""

import re
from dataclasses import replace

from kyc_briefing.writing.compose import Draft
from kyc_briefing.writing.sources import FIGURE_ID, Sources
from kyc_briefing.writing.verify import CITATION, OWN_MARK, Finding, Verifier
from kyc_shared.errors import TooLarge

MAX_LINE = 20_000
SOURCES_HEADING = "## Sources"


def checked(draft: Draft, sources: Sources, *, own: bool = False) -> Draft:
    """The draft with its findings, and the figures that it cites."""
    findings = Verifier(sources).check(draft.markdown, set(draft.fixed), own=own)
    lines = set(draft.markdown.split("\n"))
    findings += [
        Finding(0, "coverage", f"This line must stay: {line}")
        for line in draft.required
        if line not in lines
    ]
    cited = dict.fromkeys(match[2] for match in CITATION.finditer(draft.markdown))
    for conflict in draft.conflicts:
        shown = {each["value"] for each in conflict["figures"] if each["id"] in cited}
        if len(shown) == 1:
            detail = (
                f"{conflict['metric']}, {conflict['period']}, has several values. Show them all."
            )
            findings.append(Finding(0, "conflict", detail))
    return replace(
        draft,
        findings=[{"line": f.line or None, "kind": f.kind, "detail": f.detail} for f in findings],
        figures=[each.as_json() for each in map(sources.find, cited) if each],
    )


def edited(draft: Draft, markdown: str, sources: Sources) -> Draft:
    """Print each `{ID}` that the analyst typed, and mark every other new number as theirs."""

    def printed(match: re.Match[str]) -> str:
        cited = sources.find(match[1])
        return cited.printed() if cited else f"[?](#{match[1]})"

    # An exported brief ends with its sources, which are written afresh for each export.
    exported = re.compile(rf"{SOURCES_HEADING}|- <a id=\"{FIGURE_ID}\"></a>.*")
    lines = [line.rstrip() for line in markdown.replace("\0", "").splitlines()]
    if any(len(line) > MAX_LINE and line not in draft.markdown for line in lines):
        raise TooLarge(f"A line may have at most {MAX_LINE:,} characters.")
    lines = [
        re.sub(rf"\{{({FIGURE_ID})\}}", printed, x) for x in lines if not exported.fullmatch(x)
    ]
    for finding in reversed(Verifier(sources).check("\n".join(lines), set(draft.fixed), own=True)):
        if finding.span:
            line, end = lines[finding.line - 1], finding.span[1]
            lines[finding.line - 1] = line[:end] + OWN_MARK + line[end:]
    return checked(replace(draft, markdown="\n".join(lines).strip() + "\n"), sources, own=True)
