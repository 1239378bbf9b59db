"""The review API answers only what its OpenAPI document says, whatever it is sent."""

import pytest

from kyc_review.service import create_app
from tests.console.desk import Desk
from tests.monitoring.support import Bank
from tests.support.generated import Api

API = Api(create_app(None))


@pytest.fixture(scope="module")
def shared_desk(stack):
    return Desk(stack)


@pytest.fixture(scope="module")
def existing(shared_desk, tmp_path_factory):
    Bank(shared_desk.stack, shared_desk.tenant, tmp_path_factory.mktemp("book")).import_book()
    case = shared_desk.case()
    shared_desk.claim(case, "senior").raise_for_status()
    return {"case_id": case["id"], "customer": "c-plain"}


def test_the_document_is_valid():
    API.schema.validate()


@pytest.mark.parametrize("name", API.operations)
def test_generated_requests_get_documented_answers(stack, shared_desk, existing, name):
    role = "admin" if "/staff" in name or "/audit" in name else "senior"
    key = stack.key(role, tenant=shared_desk.tenant)
    statuses = API.statuses(name, stack.info["review_url"], key, existing)
    assert max(statuses) < 500 and statuses - {401, 403}
