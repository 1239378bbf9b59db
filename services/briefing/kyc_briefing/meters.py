"""What Prometheus sees of briefs."""

from prometheus_client import Counter, Histogram


def _counter(name: str, meaning: str, label: str, values: str) -> Counter:
    counter = Counter(f"kyc_brief_{name}", meaning, [label])
    for value in values.split():  # at zero from the start, so that a first increase shows
        counter.labels(value)
    return counter


RUNS = _counter("runs", "Runs that ended, and approvals.", "outcome", "drafted failed approved")
DOCUMENTS = _counter("documents", "Documents in drafts.", "coverage", "complete partial failed")
TOKENS = _counter("tokens", "Tokens in and out, as the models counted them.", "step", "map reduce")
RETRIES = Counter("kyc_brief_retries", "Model calls that were tried again.")
RATE_LIMITS = Counter("kyc_brief_rate_limits", "Model calls that were answered with 429.")
FLAGGED = Counter("kyc_brief_figures_flagged", "Statements that failed verification.")
HEAVY_EDITS = Counter("kyc_brief_heavy_edits", "Approvals that changed over a fifth of the draft.")
DRAFT_SECONDS = Histogram(
    "kyc_brief_draft_seconds",
    "From the request to the draft.",
    buckets=(1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600),
)
COLLAPSE_LEVELS = Histogram(
    "kyc_brief_collapse_levels", "Collapse passes before the reduce step.", buckets=(0, 1, 2, 3, 4)
)
