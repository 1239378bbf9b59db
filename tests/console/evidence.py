"""Evidence for planted cases, of the shapes that the real checks leave."""

import io

from PIL import Image

from kyc_shared.events.checks import Screening
from kyc_shared.evidence import DocumentEvidence
from kyc_shared.hits import CaseHit
from tests.support.stack import application

HIT = CaseHit(
    id="hit_1",
    kind="sanction",
    list="demo",
    entry_id="DEMO-1",
    score=0.91,
    matched_name="VARKOLEV, Dmitry Osipovich",
    why="Both names agree, in another spelling. The birth year agrees.",
    subject_name="Dmitri Varkolev",
    subject_role="applicant",
    parts=[
        {"subject": "dmitri", "entry": "dmitry", "how": "spelling"},
        {"subject": "", "entry": "osipovich", "how": "missing"},
        {"subject": "varkolev", "entry": "varkolev", "how": "exact"},
    ],
    entry={"birth_dates": ["1990"], "nationalities": ["IN"], "programs": ["DEMO-PROGRAM"]},
)


def jpeg(colour):
    out = io.BytesIO()
    Image.new("RGB", (80, 100), colour).save(out, "JPEG")
    return out.getvalue()


def screened(box):
    return {
        "check": "sanctions",
        "status": "fail",
        "reason_codes": ["sanctions_hit"],
        "evidence": {"hits": box.add("hits", [HIT.model_dump()])},
        "hits": [{"id": HIT.id, "kind": HIT.kind}],
        "screening": Screening(list_seq=1, lists={"demo": "v-0042"}),
    }


async def read_documents(box):
    """An identity document that differs from the application and must stay masked, and a hit."""
    colours = {"identity_document": "red", "selfie": "blue", "page": "white"}
    colours |= {"portrait": "grey", "selfie_face": "green"}
    files = await box.put_files({name: jpeg(colour) for name, colour in colours.items()})
    evidence = DocumentEvidence(
        document_type="aadhaar",
        fields=[
            {
                "name": "name",
                "declared": "Dmitri Varkolev",
                "read": "DMITRI PETROV",
                "agrees": False,
            },
            {
                "name": "date_of_birth",
                "declared": "1990-04-12",
                "read": "1990-04-12",
                "agrees": True,
            },
        ],
        previews=[{"part": "identity_document", "file": files["page"], "width": 80, "height": 100}],
        crops=[{"name": name, "file": files[name]} for name in ("portrait", "selfie_face")],
        scores=[{"name": "face_similarity", "value": 0.71, "passes_at": 0.5}],
        masked_parts=["identity_document"],
        cleared_parts=["selfie"],
    )
    inputs = {
        "details": box.add("details", application("Varkolev", "Dmitri")),
        "documents": {part: files[part] for part in ("identity_document", "selfie")},
    }
    kept = {"identity": box.add("identity", evidence)}
    return inputs, [{"check": "identity", "status": "fail", "evidence": kept}, screened(box)]
