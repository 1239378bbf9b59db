"""What intake tells the orchestrator."""

from typing import Literal, get_args

from kyc_shared.events import topics
from kyc_shared.events.envelope import Compact, Payload, Token

Part = Literal["identity_document", "identity_document_back", "selfie", "proof_of_address"]
PARTS: tuple[Part, ...] = get_args(Part)
Status = Literal["checking", "in_review", "action_needed", "approved", "rejected", "expired"]


class Inputs(Compact):
    """Vault references to all that an application consists of."""

    revision: int = 1
    kind: Literal["person", "company"]
    details: Token
    # What corrections replaced. These are still screened, so no correction can shed a hit.
    earlier_details: list[Token] = []
    documents: dict[Part, Token]
    # Set for re-KYC: the customer whom this application verifies again. No account opens.
    renews: Token | None = None


class ApplicationSubmitted(Payload):
    """An application was accepted. The subject is its ID."""

    type = "application.submitted"
    topic = topics.APPLICATIONS
    consumers = ("orchestrator",)

    inputs: Inputs
    # Keyed hashes of the device, contacts and address, by kind.
    signals: dict[str, Token] = {}


class ApplicationAmended(ApplicationSubmitted):
    """A document was replaced or a detail corrected. `inputs` is whole, with a higher revision."""

    type = "application.amended"
