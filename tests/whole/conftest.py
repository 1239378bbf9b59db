"""The whole product at once: every service, the real checks, a list, and traces switched on."""

import json
from dataclasses import dataclass

import pytest

from tests.support.collector import Collector
from tests.support.stack import Stack


@dataclass
class Story:
    stack: Stack
    collector: Collector
    ids: dict
    declared: dict


@pytest.fixture(scope="package")
def story(tmp_path_factory):
    """One applicant is approved, one is in review, and one is rejected over a hit, by name."""
    folder = tmp_path_factory.mktemp("whole")
    samples = folder / "samples"
    Stack(folder).kyc("samples", samples)
    with Collector() as collector:
        options = {"services": None, "env": collector.environment()}
        with Stack(folder / "data", "--list", samples / "demo-list.csv", **options) as stack:
            ids, declared = {}, {}
            for name in ("clean", "old-bill", "sanctions-hit"):
                files = {path.stem: path.read_bytes() for path in (samples / name).iterdir()}
                declared[name] = json.loads(files.pop("application"))
                ids[name] = stack.submit(declared[name], files)
            stack.reaches(ids["clean"], "approved", timeout_s=180)
            stack.case(ids["old-bill"])
            case = stack.case(ids["sanctions-hit"])
            family_name = declared["sanctions-hit"]["applicant"]["family_name"]
            words = {"justification": f"This is {family_name}.", "reason_codes": [family_name]}
            verdicts = {hit["id"]: "true_match" for hit in case["hits"]}
            assert stack.decide(case, "reject", hit_verdicts=verdicts, **words).status_code == 202
            stack.case(ids["sanctions-hit"], "closed")
            yield Story(stack, collector, ids, declared)
