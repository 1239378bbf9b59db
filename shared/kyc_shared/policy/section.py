"""The base of the policy's sections."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A misspelt key is an error, because it would otherwise leave a default quietly in force."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class CheckSection(Section):
    provider: str
    # A second provider that runs beside the first. Its results are compared, and decide nothing.
    shadow_provider: str | None = None
