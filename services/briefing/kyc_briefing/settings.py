"""The settings of briefs. The models themselves are named in `kyc_shared.llm`."""

from pydantic import Field

from kyc_shared.settings import KycSettings

MAX_DOCUMENTS = 200
MAX_FOCUS = 500


class BriefSettings(KycSettings):
    brief_concurrency: int = Field(default=8, ge=1, le=256)  # calls at once, in one process
    # For each model, across all workers.
    brief_requests_per_minute: float = Field(default=500, gt=0)
    brief_tokens_per_minute: float = Field(default=1_000_000, gt=0)
    brief_context_tokens: int = Field(default=32_000, ge=3000)  # of the reduce model
    brief_retry_pause_s: float = Field(default=1, gt=0)  # doubles with each of five attempts
    brief_mcp: bool = False
