"""One run of one check: the subgraph's context, which is never checkpointed.

Personal data may be held here and in the vault. It must never enter a subgraph's state.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from kyc_shared.application import Application
from kyc_shared.events.applications import Part
from kyc_shared.events.checks import CheckRequested
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy
from kyc_shared.vault import Box


@dataclass
class Job:
    platform: Platform
    request: CheckRequested
    policy: Policy
    box: Box  # what is added to it commits with the result
    application: Application
    # Further writes for the result's transaction. They may be run more than once.
    on_commit: list[Callable[[Transaction], Awaitable[None]]] = field(default_factory=list)
    # Vendors' raw replies. The worker seals them into the result's evidence.
    replies: list[dict[str, Any]] = field(default_factory=list)
    # A shadow run decides nothing, and must write nothing that a live check reads.
    shadow: bool = False

    @property
    def actor(self) -> str:
        """Who the audit trail names."""
        return "shadow" if self.shadow else self.request.check

    @property
    def tenant(self) -> str:
        return self.box.tenant

    @property
    def application_id(self) -> str:
        return self.box.owner

    async def document(self, part: Part) -> bytes | None:
        ref = self.request.inputs.documents.get(part)
        return await self.box.file(ref) if ref else None
