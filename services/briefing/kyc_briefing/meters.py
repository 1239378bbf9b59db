"""What Prometheus sees of briefs."""

from prometheus_client import Counter, Histogram


def _counter(name: str, meaning: str, label: str, values: str) -> Counter:
    counter = Counter(f"kyc_brief_{name}", meaning, [label])
    for value in values.split():  # at zero from the start, so that a first increase shows
        counter.labels(value)
    return counter


RUNS = _counter("runs", "Runs that ended.", "outcome", "drafted failed")
DOCUMENTS = _counter("documents", "Documents in drafts.", "coverage", "complete partial failed")
RETRIES = _counter("model_retries", "Model calls tried again.", "cause", "rate_limit outage")
UNVERIFIED = _counter(
    "unverified", "Statements that failed verification.", "author", "model analyst"
)
APPROVALS = _counter(
    "approvals", "Approvals, by change from the draft.", "edits", "none light heavy"
)
TOKENS = Counter("kyc_brief_tokens", "Tokens that models counted.", ["model", "direction"])
for _model in ("map", "reduce"):
    for _direction in ("input", "output"):
        TOKENS.labels(_model, _direction)
DRAFT_SECONDS = Histogram(
    "kyc_brief_draft_seconds",
    "From the request to the draft.",
    buckets=(1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600),
)
COLLAPSE_LEVELS = Histogram(
    "kyc_brief_collapse_levels", "Collapse passes before the reduce step.", buckets=(0, 1, 2, 3, 4)
)
