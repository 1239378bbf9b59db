"""OpenTelemetry traces, switched on by the standard OTEL_EXPORTER_OTLP_ENDPOINT.

A trace's ID is made from its subject's, so an application stays in one trace through days of
review and through a bank that passes no context back. Spans carry IDs only.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kyc_shared.tracer import Tracer

_tracer: Tracer | None = None
_NO_SPAN = nullcontext(None)


@contextmanager
def exporting(service: str) -> Iterator[None]:
    global _tracer
    if any(os.environ.get(f"OTEL_EXPORTER_OTLP_{each}ENDPOINT") for each in ("", "TRACES_")):
        from kyc_shared.tracer import Tracer

        _tracer = Tracer(service)
    try:
        yield
    finally:
        if _tracer:
            _tracer.close()
        _tracer = None


def span(name: str, subject: str, parent: str | None) -> AbstractContextManager[str | None]:
    """Time a block. It yields the W3C traceparent for whatever the block causes."""
    return _tracer.span(name, subject, parent) if _tracer else _NO_SPAN
