"""Changes to the lists in force."""

from kyc_shared.events import topics
from kyc_shared.events.envelope import Payload, Token


class ListChanged(Payload):
    """A list version came into force. The subject is the list's name."""

    type = "list.changed"
    topic = topics.LISTS
    consumers = ("monitoring",)

    seq: int
    list: Token
    version: Token
    previous_version: Token | None
    added: int
    changed: int
    removed: int
