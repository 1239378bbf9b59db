"""Intake answers only what its OpenAPI document says, whatever it is sent."""

import pytest

from kyc_intake.service import create_app
from tests.intake.helpers import Receiver, invite, ok
from tests.support.generated import Api
from tests.support.stack import DOCUMENTS, application

API = Api(create_app(None))
TENANT = "generated"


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


def test_the_document_is_valid_and_describes_an_application():
    API.schema.validate()
    submit = API.document["paths"]["/v1/applications"]["post"]
    form = submit["requestBody"]["content"]["multipart/form-data"]["schema"]
    name = form["properties"]["application"]["$ref"].rpartition("/")[2]
    assert "applicant" in API.document["components"]["schemas"][name]["properties"]
    assert list(submit["responses"]["422"]["content"]) == ["application/problem+json"]
    assert submit["security"] == [{"HTTPBearer": []}]


@pytest.mark.parametrize("name", sorted(API.operations, key=lambda name: name.startswith("delete")))
def test_generated_requests_get_documented_answers(stack, existing, name):
    def adjust(case, realistic):
        if isinstance(case.body, dict) and "url" in case.body:
            # No generated address may become an endpoint: the service would connect to it.
            case.body["url"] = existing["url"]
        if realistic and isinstance(case.body, dict) and "application" in case.body:
            case.body |= DOCUMENTS | {"application": application()}

    key = stack.key("bank" if name.endswith("/details") else "client", tenant=TENANT)
    statuses = API.statuses(name, stack.info["intake_url"], key, existing, adjust)
    # This stack has no list, so a screening is rightly unavailable.
    assert max(statuses - ({503} if name.endswith("/screenings") else set())) < 500
