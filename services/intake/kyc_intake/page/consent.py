"""Who is asking, what the applicant agrees to, and the record of it."""

from pydantic import BaseModel, ConfigDict, HttpUrl

from kyc_shared.ids import digest
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.settings import KycSettings
from kyc_shared.vault import Box


class Organisation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    privacy_url: HttpUrl | None = None
    consent: str | None = None

    @property
    def wording(self) -> str:
        return self.consent or (
            f"I agree that {self.name or 'the organisation that sent me this link'} and its "
            "providers may use my details, my documents and the photo of my face, which is "
            "biometric data, to verify who I am and to prevent fraud, and may keep them for as "
            "long as the law requires."
        )

    @property
    def version(self) -> str:
        """Sent back with the form, so that the record holds the very words that were shown."""
        return digest([self.wording, str(self.privacy_url)])


class PageSettings(KycSettings):
    organisations: dict[str, Organisation] = {}  # JSON, by tenant


def record_consent(invitation_id: str, asker: Organisation, tx: Transaction, box: Box) -> None:
    """Commits with the application, so that neither exists without the other."""
    privacy_url = asker.privacy_url and str(asker.privacy_url)
    record = box.add(
        "consent", {"wording": asker.wording, "privacy_url": privacy_url, "at": tx.now}
    )
    detail = {"invitation": invitation_id, "version": asker.version, "record": record}
    tx.audit(box.tenant, box.owner, "applicant", "consent.given", **detail)
