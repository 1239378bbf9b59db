"""The fictional applicants of applicants.toml, each of whom shows one outcome."""

import secrets
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kyc_cli.samples.bills import bill
from kyc_cli.samples.faces import FACES
from kyc_cli.samples.photos import passport, selfie
from kyc_shared.application import Applicant, Application
from kyc_shared.events.applications import Part

DEMO_LIST = Path(__file__).with_name("demo-list.csv")


@dataclass(frozen=True)
class Sample:
    name: str
    shows: str
    reason: str | None  # the code that sends it to review; None if it is approved
    application: Application
    documents: dict[Part, bytes]

    def application_json(self) -> str:
        return self.application.model_dump_json(indent=2, exclude_defaults=True) + "\n"


def documents(
    applicant: Applicant,
    face: int = FACES[0],
    *,
    selfie_of: int | None = None,
    bill_days_old: int = 12,
    **passport_options: Any,
) -> dict[Part, bytes]:
    """A passport, a selfie and a bill. Left to their defaults, they pass the real checks."""
    return {
        "identity_document": passport(applicant, face, **passport_options),
        "selfie": selfie(face if selfie_of is None else selfie_of),
        "proof_of_address": bill(applicant.name, applicant.address, days_old=bill_days_old),
    }


def cast() -> list[Sample]:
    """The samples. References and passport numbers are new at each call, so none is a repeat."""
    batch, samples = secrets.token_hex(2), []
    for name, role in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items():
        shows, reason = role.pop("shows"), role.pop("reason", None)
        declared = {key: role.pop(key) for key in Application.model_fields if key in role}
        application = Application(reference=f"{name}-{batch}", **declared)
        if application.applicant:
            parts = documents(application.applicant, **role)
        else:
            assert application.company and application.company.address
            parts = {"proof_of_address": bill(application.name, application.company.address)}
        samples.append(Sample(name, shows, reason, application, parts))
    return samples


def write_samples(folder: Path) -> list[Sample]:
    """Write a folder for each sample, and the fictional list beside them."""
    samples = cast()
    for sample in samples:
        own = folder / sample.name
        own.mkdir(parents=True, exist_ok=True)
        (own / "application.json").write_text(sample.application_json(), "utf-8")
        for part, content in sample.documents.items():
            (own / f"{part}.{'pdf' if part == 'proof_of_address' else 'jpg'}").write_bytes(content)
    shutil.copyfile(DEMO_LIST, folder / DEMO_LIST.name)
    return samples
