"""`kyc compare-faces`: compares document portraits with selfies, with no stack."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.errors import Invalid

app = new_app()

COLUMNS = {
    "document": ("identity document", "document file", "document path", "portrait", "passport"),
    "selfie": ("selfie file", "selfie path"),
}


@app.command()
def compare_faces(
    pairs: Annotated[
        Path,
        typer.Argument(help="A CSV or Excel table whose columns document and selfie name files."),
    ],
    policy: Annotated[
        str, typer.Option(help="A shipped policy's name, or a TOML file.")
    ] = "default",
    as_json: Json = False,
) -> None:
    """Compare each document's portrait with its selfie, by the policy's two thresholds."""
    from kyc_checks.identity.rules import FACE_CODES
    from kyc_cli.decoding import decode_files
    from kyc_documents.errors import Unreadable
    from kyc_documents.identity.faces import FaceModels
    from kyc_documents.identity.portraits import compare, portrait_of_file, selfie_of_file
    from kyc_shared.face_models import ensure_face_models
    from kyc_shared.policy import read_policy

    rules, files = read_policy(policy).identity, _read_pairs(pairs)
    models = FaceModels(*ensure_face_models())
    documents, selfies = ([pair[side] for pair in files] for side in (0, 1))
    portraits = asyncio.run(decode_files("Documents", documents, portrait_of_file, models))
    faces = asyncio.run(decode_files("Selfies", selfies, selfie_of_file, models))
    rows = []
    for document, selfie in files:
        portrait, face = portraits[document], faces[selfie]
        score, status = None, "inconclusive"
        if isinstance(portrait, Unreadable) or isinstance(face, Unreadable):
            codes = [each.reason_code for each in (portrait, face) if isinstance(each, Unreadable)]
        else:
            score, doubts = compare(portrait, face)
            status, codes = rules.face_status(score), list(doubts)
            if status != "pass":
                codes.append(FACE_CODES[status])
            elif doubts:
                status = "inconclusive"
        row = {"document": str(document), "selfie": str(selfie), "score": score, "status": status}
        rows.append(row | {"reason_codes": codes if as_json else ", ".join(codes)})
    print_rows(rows, as_json, empty="The table has no rows.")


def _read_pairs(path: Path) -> list[tuple[Path, Path]]:
    from kyc_screening.tables import read_table

    table = read_table(path, COLUMNS, needs=[tuple(COLUMNS)])
    pairs = []
    for row in table.rows:
        if row.fault:
            raise Invalid(f"{table.place(row)}: {row.fault}")
        files = []
        for column in COLUMNS:
            if column not in row.values:
                raise Invalid(f"{table.place(row)}: {column} is empty")
            named = Path(row.values[column])
            found = next((each for each in (path.parent / named, named) if each.is_file()), None)
            if found is None:
                raise Invalid(f"{table.place(row)}: {column}: there is no file {str(named)!r}")
            files.append(found)
        pairs.append((files[0], files[1]))
    return pairs
