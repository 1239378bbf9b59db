"""The Prometheus metrics that several services report."""

from prometheus_client import Counter, Gauge, Histogram

EVENTS_HANDLED = Counter("kyc_events_handled", "Events applied.", ["consumer"])
CONSUMER_LAG = Gauge(
    "kyc_consumer_lag", "Events waiting in this worker's partitions.", ["consumer"]
)
CHECKPOINT_SECONDS = Histogram(
    "kyc_checkpoint_seconds",
    "Time to store and commit a batch's checkpoints and rows.",
    ["consumer"],
)
PROVIDER_SECONDS = Histogram(
    "kyc_provider_seconds",
    "Time that one call to a provider took.",
    ["check", "provider"],
    buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
)
PROVIDER_FAULTS = Counter(
    "kyc_provider_faults", "Calls that failed, timeouts too.", ["check", "provider", "fault"]
)
PROVIDER_RETRIES = Counter("kyc_provider_retries", "Calls made again.", ["check", "provider"])
