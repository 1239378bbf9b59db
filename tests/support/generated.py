"""Sends an API the valid and invalid requests that schemathesis makes from its document."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


class Api:
    def __init__(self, app):
        self.document = app.openapi()
        self.schema = schemathesis.openapi.from_dict(self.document)
        paths = self.document["paths"]
        self.operations = [f"{method} {path}" for path in paths for method in paths[path]]

    def statuses(self, operation, url, key, existing, adjust=lambda case, realistic: None):
        """Half the requests are realistic: their paths name the `existing` things."""
        method, path = operation.split()
        modes = [self.schema[path][method].as_strategy(generation_mode=m) for m in GenerationMode]
        seen = set()

        @settings(max_examples=12, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(st.one_of(modes), st.booleans())
        def send(case, random_values):
            if not random_values:
                given_values = case.path_parameters.items()
                case.path_parameters = {name: existing.get(name, v) for name, v in given_values}
            adjust(case, not random_values)
            headers = {"Authorization": f"Bearer {key}"}
            seen.add(case.call_and_validate(url, headers=headers, checks=CHECKS).status_code)

        send()
        return seen
