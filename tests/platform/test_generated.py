"""What is generated from the code must not drift from it. `make schemas` writes it again."""

import json

from jsonschema import Draft202012Validator

from kyc_cli.schemas import documents
from kyc_orchestrator import graph
from kyc_shared.events import topics
from tests.support.events import read_topics
from tests.support.programs import ROOT
from tests.support.stack import application

SCHEMAS = ROOT / "schemas"


def test_the_schemas_are_those_of_the_code():
    stored = {
        str(path.relative_to(SCHEMAS)): json.loads(path.read_text(encoding="utf-8"))
        for path in SCHEMAS.rglob("*.json")
    }
    assert stored == json.loads(json.dumps(documents()))


async def test_real_events_fit_their_schemas(stack):
    id_ = stack.submit(application("Address-Fail"))
    stack.decide(stack.case(id_), "approve")
    stack.reaches(id_, "approved")
    records = await read_topics(stack.settings, topics.ALL)
    events = [json.loads(record.value) for record in records if record.key == id_.encode()]
    assert len({event["type"] for event in events}) >= 7
    for event in events:
        schema = json.loads((SCHEMAS / "events" / f"{event['type']}.json").read_text())
        Draft202012Validator(schema).validate(event)


def test_the_architecture_page_draws_the_real_graph():
    assert graph.drawing() in (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
