"""Changes to the lists in force."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, StringConstraints, model_validator

from kyc_shared.events import topics
from kyc_shared.events.envelope import Compact, Payload, Token

LIST_NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"
ListName = Annotated[str, StringConstraints(pattern=LIST_NAME)]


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
    changes: Token | None = None  # the object that holds those entries; a first version has none


class FeedEntry(Compact):
    """A listed party, as a provider sends it."""

    id: str = Field(min_length=1, max_length=200)
    name: str = Field(min_length=1, max_length=500)
    type: Literal["person", "organisation", "vessel", "aircraft"] = "person"
    kind: Literal["sanction", "pep"] = "sanction"
    aliases: list[str] = []
    weak_aliases: list[str] = []
    birth_dates: list[str] = Field(default=[], description="Such as 1970-01-31, 1970 or 1970-1972.")
    nationalities: list[str] = []
    gender: Literal["female", "male"] | None = None
    identifiers: list[str] = []
    programs: list[str] = []
    remarks: str = ""


class _FromProvider(Payload):
    topic = topics.LIST_FEED
    consumers = ("list-feed",)

    list: ListName
    revision: int = Field(ge=0, lt=2**63, description="The provider's own count, rising by one.")
    published: date | None = None


class ListPublished(_FromProvider):
    """From a provider: a whole list, inline or as a file to fetch. The subject is its name."""

    type = "list.published"

    entries: tuple[FeedEntry, ...] | None = None
    url: HttpUrl | None = None
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.entries is None) == (self.url is None) or bool(self.url) != bool(self.sha256):
            raise ValueError("give either entries, or url and sha256")
        return self


class ListDelta(_FromProvider):
    """From a provider: what changed since its previous revision. The subject is the list's name."""

    type = "list.delta"

    upserted: tuple[FeedEntry, ...] = ()
    removed: tuple[str, ...] = ()
