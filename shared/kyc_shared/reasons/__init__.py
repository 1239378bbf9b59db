"""The catalogue of reason codes. Each TOML file here holds the codes of one source."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Reason:
    code: str
    source: str
    meaning: str  # for analysts
    advice: str | None = None  # for applicants: what to send in place of an unreadable file


@cache
def catalogue() -> dict[str, Reason]:
    return {
        code: Reason(code, path.stem, **fields)
        for path in sorted(Path(__file__).parent.glob("*.toml"))
        for code, fields in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


def meaning(code: str) -> str:
    reason = catalogue().get(code)
    return reason.meaning if reason else code.replace("_", " ").capitalize() + "."
