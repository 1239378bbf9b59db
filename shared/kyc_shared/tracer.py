"""The OpenTelemetry side of `tracing`, imported only when traces are wanted."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from kyc_shared.ids import digest

_PROPAGATOR = TraceContextTextMapPropagator()


class _SubjectIds(RandomIdGenerator):
    subject = ""

    def generate_trace_id(self) -> int:
        """An application's trace ID is its own ID, without `app_`."""
        own = re.fullmatch(r"[a-z]+_([0-9a-f]{32})", self.subject)
        return int(own[1] if own else digest(self.subject), 16)


class Tracer:
    def __init__(self, service: str) -> None:
        self._ids = _SubjectIds()
        resource = Resource.create({"service.name": f"kyc-{service}"})
        # Not the global provider: libraries would add spans of their own, with addresses in them.
        self._provider = TracerProvider(resource=resource, id_generator=self._ids)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=5)))
        self._tracer = self._provider.get_tracer("kycflow")

    @contextmanager
    def span(self, name: str, subject: str, parent: str | None) -> Iterator[str | None]:
        self._ids.subject = subject
        context = _PROPAGATOR.extract({"traceparent": parent}) if parent else Context()
        span = self._tracer.start_span(name, context, attributes={"kyc.subject": subject})
        carrier: dict[str, str] = {}
        _PROPAGATOR.inject(carrier, set_span_in_context(span))
        try:
            yield carrier.get("traceparent")
        except Exception as error:
            span.set_status(StatusCode.ERROR, type(error).__name__)  # its message may be personal
            raise
        finally:
            span.end()

    def close(self) -> None:
        self._provider.shutdown()
