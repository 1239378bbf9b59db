"""A loopback OTLP collector, which keeps the spans that it is sent."""

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.served import QuietHandler, Served


class _Handler(QuietHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


class Collector(Served):
    def __init__(self):
        super().__init__(_Handler)
        self.bodies = []

    def environment(self):
        return {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url, "OTEL_BSP_SCHEDULE_DELAY": "300"}

    def spans(self):
        """Each span, after the name of its service."""
        for body in list(self.bodies):
            for group in ExportTraceServiceRequest.FromString(body).resource_spans:
                about = {each.key: each.value.string_value for each in group.resource.attributes}
                for scope in group.scope_spans:
                    yield from ((about["service.name"], span) for span in scope.spans)
