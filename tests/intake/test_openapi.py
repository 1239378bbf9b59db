"""Intake answers only what its OpenAPI document says, whatever it is sent."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from kyc_intake.service import create_app
from tests.intake.helpers import Receiver, invite, ok
from tests.support.stack import DOCUMENTS, application

DOCUMENT = create_app(None).openapi()
OPERATIONS = [f"{method} {path}" for path, each in DOCUMENT["paths"].items() for method in each]
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
TENANT = "generated"


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.fixture(scope="module")
def existing(stack):
    """The values of path parameters that name real things, and a URL for webhooks."""
    client = stack.http("intake", "client", tenant=TENANT)
    with Receiver() as receiver:
        endpoint = ok(client.post("/v1/webhooks", json={"url": receiver.url}), 201)
        application_id = stack.submit(tenant=TENANT)
        stack.reaches(application_id, "approved", TENANT)
        yield {
            "application_id": application_id,
            "invitation_id": invite(client)["id"],
            "endpoint_id": endpoint["id"],
            "event_id": receiver.first(1)[0].event["id"],
            "url": receiver.url,
        }
        stack.sql("DELETE FROM webhook_endpoints WHERE tenant = %s", TENANT)


def test_the_document_is_valid_and_describes_an_application(schema):
    schema.validate()
    submit = DOCUMENT["paths"]["/v1/applications"]["post"]
    form = submit["requestBody"]["content"]["multipart/form-data"]["schema"]
    name = form["properties"]["application"]["$ref"].rpartition("/")[2]
    assert "applicant" in DOCUMENT["components"]["schemas"][name]["properties"]
    assert list(submit["responses"]["422"]["content"]) == ["application/problem+json"]
    assert submit["security"] == [{"HTTPBearer": []}]


@pytest.mark.parametrize("name", sorted(OPERATIONS, key=lambda name: name.startswith("delete")))
def test_generated_requests_get_documented_answers(stack, schema, existing, name):
    method, path = name.split()
    key = stack.key("bank" if path.endswith("/details") else "client", tenant=TENANT)
    modes = [schema[path][method].as_strategy(generation_mode=mode) for mode in GenerationMode]

    @settings(max_examples=12, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of(modes), st.booleans())
    def send(case, random_values):
        if isinstance(case.body, dict) and "url" in case.body:
            # No generated address may become an endpoint: the service would connect to it.
            case.body["url"] = existing["url"]
        if not random_values:
            case.path_parameters = {n: existing.get(n, v) for n, v in case.path_parameters.items()}
            if isinstance(case.body, dict) and "application" in case.body:
                case.body |= DOCUMENTS | {"application": application()}
        response = case.call_and_validate(
            stack.info["intake_url"], headers={"Authorization": f"Bearer {key}"}, checks=CHECKS
        )
        # This stack has no list, so a screening is rightly unavailable.
        assert response.status_code < 500 or (path, response.status_code) == ("/v1/screenings", 503)

    send()
