"""`kyc screening-report`: the accuracy of screening, on a bank's own lists and policy."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from kyc_cli import screening_options as options
from kyc_cli.output import Json, new_app, plain, print_json, print_rows
from kyc_screening import BadInput, Screener, Subject, matcher_version
from kyc_screening.batch import open_subjects
from kyc_screening.dates import DateOrder
from kyc_screening.subjects import read_subject
from kyc_screening.tables import file_faults
from kyc_screening.trial import Trial, listed_trials, unlisted_trials

app = new_app()

OTHER_THRESHOLDS = (0.7, 0.75, 0.8, 0.85, 0.9)
EXAMPLES = 10
METHOD = """\
Entries were drawn at random from the lists above, and their names were screened with no other
detail. A name counts as found if its own entry is among the hits.

- **One typo:** a letter added, dropped, replaced or exchanged, in a word of four letters or more.
- **Reshaped:** the last word put first, two words joined, or accents added. For people also a title
  added, or a middle name dropped or cut to its initial; for others, a legal form added.
- **An alias:** one of the publisher's own strong aliases, compared with the primary name alone.
  Some aliases are different names altogether, so 100% is out of reach. In use, aliases are
  screened too.
- **Unlisted:** the names in the table that was supplied, if any. Every alert is counted as false.

The interval is Wilson's, at 95%. The same lists, policy, matcher and seed give the same figures."""


@app.command()
def screening_report(
    lists: options.Lists,
    unlisted: Annotated[
        Path | None, typer.Option(help="A table of names on no list, such as cleared customers.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the full report to a .md file.")
    ] = None,
    policy_file: options.PolicyFile = "default",
    sample: Annotated[int, typer.Option(min=1, help="Listed names in each trial.")] = 1000,
    seed: int = 1,
    date_order: options.Order = None,
    encoding: options.Encoding = "utf-8-sig",
    as_json: Json = False,
) -> None:
    """Measure how many altered listed names are found, and how many unlisted names alert."""
    options.check_output(output, (".md",), lists)
    subjects = _read_unlisted(unlisted, date_order, encoding) if unlisted else []
    screener, policy = options.load(lists, policy_file, date_order, encoding)
    threshold = screener.threshold
    # One run at the lowest threshold gives the scores for all of them.
    wide = Screener(screener.lists, min(threshold, *OTHER_THRESHOLDS))
    trials = list(options.with_progress(listed_trials(wide, sample, seed), "Trials"))
    if subjects:
        trials += unlisted_trials(wide, subjects)
    about = {
        "lists": {each.name: each.version for each in screener.lists},
        "policy_version": policy.version,
        "matcher_version": matcher_version(),
        "threshold": threshold,
        "seed": seed,
    }
    if output:
        with file_faults(output):
            output.write_text("\n\n".join(_markdown(screener, about, trials)) + "\n", "utf-8")
    if as_json:
        print_json(_figures(trial, threshold) | about for trial in trials)
        return
    print_rows([_row(trial, threshold) for trial in trials], as_json=False)
    print(f"Threshold {threshold}, policy {policy.version}, matcher {matcher_version()}.")
    if not subjects:
        print("False alerts were not measured. Give --unlisted a table of names on no list.")


def _read_unlisted(path: Path, date_order: DateOrder | None, encoding: str) -> list[Subject]:
    table, subjects = open_subjects(path, encoding), []
    for row in table.rows:
        subject, faults = read_subject(row, date_order)
        if faults:
            raise BadInput(f"{table.place(row)}: {faults[0]}")
        subjects.append(subject)
    if not subjects:
        raise BadInput(f"{path}: the table has no rows")
    return subjects


def _figures(trial: Trial, threshold: float) -> dict[str, Any]:
    return {
        "trial": trial.name,
        "screened": len(trial.outcomes),
        "hits": trial.hits(threshold),
        "percent": trial.percent(threshold),
        "interval": trial.interval(threshold),
        "by_threshold": {str(each): trial.percent(each) for each in OTHER_THRESHOLDS},
    }


def _row(trial: Trial, threshold: float) -> dict[str, object]:
    return {
        "Trial": trial.name,
        "Screened": f"{len(trial.outcomes):,}",
        "With the hit": f"{trial.percent(threshold):g}%",
        "95% interval": "{:g} to {:g}%".format(*trial.interval(threshold)),
    }


def _markdown(screener: Screener, about: dict[str, Any], trials: list[Trial]) -> Iterator[str]:
    threshold = screener.threshold
    yield "# Screening accuracy report"
    yield (
        f"Made on {datetime.now(UTC):%Y-%m-%d} with policy `{about['policy_version']}` (threshold "
        f"{threshold}), matcher `{about['matcher_version']}` and seed {about['seed']}."
    )
    yield _table(
        [
            {"List": each.name, "Version": each.version, "Entries": f"{len(each.entries):,}"}
            for each in screener.lists
        ]
    )
    yield from ("## Results", _table([_row(trial, threshold) for trial in trials]))
    if all(trial.wants_hits for trial in trials):
        yield "False alerts were not measured, because no table of unlisted names was supplied."
    yield "## At other thresholds"
    yield _table(
        [
            {"Trial": trial.name} | {str(t): f"{trial.percent(t):g}%" for t in OTHER_THRESHOLDS}
            for trial in trials
        ]
    )
    yield from ("## Method", METHOD)
    # Only listed names are shown: the unlisted ones may be customers.
    for trial in trials:
        if misses := trial.misses(threshold):
            yield f"## Missed in “{trial.name}”"
            yield f"The first {min(len(misses), EXAMPLES)} of {len(misses):,}."
            yield _table([{"Screened": a, "Listed": b} for a, b, _ in misses[:EXAMPLES]])


def _table(rows: Sequence[dict[str, Any]]) -> str:
    def line(cells: Any) -> str:
        escaped = (re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", plain(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join(
        [line(rows[0]), "|" + "---|" * len(rows[0]), *(line(r.values()) for r in rows)]
    )
