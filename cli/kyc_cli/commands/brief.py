"""`kyc brief`: many reports in, one brief out."""

import asyncio
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kyc_cli.output import Json, new_app, plain, print_json
from kyc_shared.errors import Invalid

if TYPE_CHECKING:
    from kyc_briefing.writing.compose import Draft

app = new_app()


@app.command()
def brief(
    files: Annotated[list[Path], typer.Argument(help="Reports, or folders of them.")],
    focus: Annotated[str, typer.Option(help="What the brief should look at most.")] = "",
    out: Annotated[Path | None, typer.Option(help="Write a .md or .html file.")] = None,
    edited: Annotated[
        Path | None, typer.Option(help="Verify your edit of these reports' brief, and use that.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one brief from PDF, HTML, docx, xlsx, CSV and text files.

    No model is used unless KYC_MAP_MODEL or KYC_REDUCE_MODEL names one.
    """
    from kyc_briefing.settings import MAX_DOCUMENTS, MAX_FOCUS
    from kyc_briefing.writing.export import as_html, as_markdown

    files = [file for path in files for file in _files_in(path)]
    if not 0 < len(files) <= MAX_DOCUMENTS:
        raise Invalid(f"A brief takes 1 to {MAX_DOCUMENTS} files, and {len(files)} were given.")
    if len(focus) > MAX_FOCUS:
        raise Invalid(f"--focus may have at most {MAX_FOCUS} characters.")
    if out and (out.suffix.lower() not in (".md", ".html") or not out.parent.is_dir()):
        raise Invalid(f"{out}: --out needs a name ending in .md or .html, in a folder that exists.")
    if out and out.resolve() in {file.resolve() for file in files}:
        raise Invalid(f"{out}: --out would overwrite one of the reports.")
    try:
        edit = edited.read_text(encoding="utf-8-sig") if edited else None
    except OSError, UnicodeDecodeError:
        raise Invalid(f"{edited}: cannot be read as UTF-8 text.") from None
    draft, tokens = asyncio.run(_write(files, focus, edit))
    if all(each["status"] == "failed" for each in draft.coverage):
        raise Invalid(
            "; ".join(plain(f"{c['document']}: {c['reason']}") for c in draft.coverage) + "."
        )
    if out:
        export = as_html if out.suffix.lower() == ".html" else as_markdown
        try:
            out.write_text(export(draft), encoding="utf-8")
        except OSError as error:
            raise Invalid(f"{out}: {error.strerror}.") from None
    if as_json:
        shown = {k: v for k, v in asdict(draft).items() if k not in ("fixed", "required")}
        print_json([{**shown, "tokens": tokens}])
    else:
        print(f"Wrote {out}." if out else plain(draft.markdown))
        for purpose, used in tokens.items():
            counts = f"{used['calls']:,} calls, {used['input']:,} tokens in, {used['output']:,} out"
            print(f"The {purpose} model: {counts}.", file=sys.stderr)
    if draft.findings:
        faults = (f"line {f['line']}: " * bool(f["line"]) + f["detail"] for f in draft.findings)
        raise Invalid(plain(f"{edited or 'The brief'} failed verification. {' '.join(faults)}"))


def _files_in(path: Path) -> list[Path]:
    if path.is_dir():
        found = (each for each in path.rglob("*") if each.is_file())
        return sorted(each for each in found if not each.name.startswith((".", "~$")))
    if not path.exists():
        raise Invalid(f"{path}: there is no such file.")
    return [path]


async def _write(files: list[Path], focus: str, edit: str | None) -> tuple[Draft, dict[str, Any]]:
    from rich.console import Console
    from rich.progress import Progress

    from kyc_briefing.flow.asking import Models
    from kyc_briefing.flow.local import write_brief
    from kyc_briefing.writing.edits import edited

    models = Models.configured()
    if edit is not None:
        models.map = models.reduce = None
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def show(progress: dict[str, Any]) -> None:
            stage, done = progress["stage"].capitalize(), progress.get("done")
            bar.update(task, description=stage, completed=done, total=progress.get("of"))

        draft, sources, tokens = await write_brief(files, models, focus, show)
    return draft if edit is None else edited(draft, edit, sources), tokens
