"""The Watchman provider."""

from datetime import UTC, date, datetime, timedelta

import pytest

from kyc_checks.providers import Outage
from kyc_screening import Watchlist
from kyc_screening.model import Entry, Name
from kyc_shared import lists
from kyc_shared.application import DocumentHolder
from tests.support.loopback import Fault
from tests.support.stack import application
from tests.vendors.jobs import new_job, run

SEARCH = "GET /v2/search"


def found(report):
    return {(hit.subject_role, hit.list, hit.entry_id) for hit in report.hits}


async def load(job, name, listed):
    watchlist = Watchlist(name, [Entry("1", (Name(listed),))])
    stored = await lists.store_entries(job.platform.objects, job.tenant, watchlist)
    async with job.platform.transaction() as tx:
        await lists.add_version(tx, stored, 1)
        return await lists.put_in_force(tx, stored)


async def test_a_clean_screening_says_what_it_covered_and_until_when(platform, watchman):
    watchman.refreshed_at = datetime.now(UTC) - timedelta(hours=5)
    report = await run(await new_job(platform, "sanctions"), "watchman")
    assert report.hits == [] and list(report.screening.lists) == ["ofac_sdn"]
    assert report.screening.valid_until == watchman.refreshed_at + timedelta(hours=48)


async def test_another_birth_date_hides_no_hit_and_a_hit_keeps_its_id(platform, watchman):
    watchman.add("Casimir Vantongeren", "1", born="1955-01-01")
    job = await new_job(platform, "sanctions", application("Vantongeren", "Casimir"))
    (hit,), (again,) = (await run(job, "watchman")).hits, (await run(job, "watchman")).hits
    assert (hit.score, hit.kind, hit.entry["birth_dates"]) == (1, "sanction", ["1955-01-01"])
    assert hit.id == again.id


async def test_the_documents_holder_is_screened_too(platform, watchman):
    watchman.add("Ysolde Brackenridge", "2", source="opensanctions_peps")
    holder = DocumentHolder(
        name="YSOLDE BRACKENRIDGE",
        date_of_birth=date(1980, 2, 3),
        nationality="IND",
        document_number="Z1",
    )
    report = await run(await new_job(platform, "sanctions", holders=[holder]), "watchman")
    assert found(report) == {("document_holder", "opensanctions_peps", "2")}
    assert report.hits[0].kind == "pep"
    assert "IN:Z1" in [call.query.get("gov_passport") for call in watchman.calls]


async def test_a_company_and_each_of_its_parties_are_screened(platform, watchman):
    watchman.add("Gannet & Sons #1", "3", "organization")
    watchman.add("Marrowby Holdings", "4", "business")
    watchman.add("Peregrine Oakhollow", "5")
    parties = [{"name": f"Person Number{n}"} for n in range(20)] + [
        {"name": "Marrowby Holdings", "type": "organisation", "role": "owner"},
        {"name": "Peregrine Oakhollow"},
    ]
    declared = {
        "reference": "c",
        "company": {"name": "Gannet & Sons #1"},
        "related_parties": parties,
    }
    report = await run(await new_job(platform, "sanctions", declared), "watchman")
    assert {(role, id_) for role, _, id_ in found(report)} == {
        ("company", "3"),
        ("owner", "4"),
        ("director", "5"),
    }


@pytest.mark.parametrize(
    ("switch", "value", "code"),
    [
        ("lists", {}, "list_missing"),
        ("lists", {"us_ofac": 0, "us_csl": 400}, "list_missing"),
        ("refreshed_at", datetime(2020, 1, 1, tzinfo=UTC), "list_stale"),
    ],
)
async def test_a_missing_or_stale_list_parks(platform, watchman, switch, value, code):
    setattr(watchman, switch, value)
    with pytest.raises(Outage, match=code):
        await run(await new_job(platform, "sanctions"), "watchman")


@pytest.mark.parametrize(
    "fault", [Fault("garbage"), Fault(200), Fault(200, body={"entities": [{}]})]
)
async def test_a_reply_that_makes_no_sense_is_never_a_pass(platform, watchman, fault):
    watchman.fail(SEARCH, fault)
    with pytest.raises(Outage, match="provider_reply_malformed"):
        await run(await new_job(platform, "sanctions"), "watchman")


async def test_null_is_how_go_writes_no_matches(platform, watchman):
    watchman.chance = lambda call: call.operation == SEARCH and Fault(200, body={"entities": None})
    assert (await run(await new_job(platform, "sanctions"), "watchman")).hits == []


async def test_lists_that_watchman_lacks_or_is_behind_on_are_screened_here(platform, watchman):
    job = await new_job(platform, "sanctions", application("Fenwhistle", "Ottoline"))
    watchman.refreshed_at = datetime.now(UTC) - timedelta(hours=1)
    await load(job, "own", "Ottoline Fenwhistle")
    seq = await load(job, "ofac_sdn", "FENWHISTLE, Ottoline")
    report = await run(job, "watchman")
    assert {hit.list for hit in report.hits} == {"own", "ofac_sdn"}
    assert report.screening.list_seq == seq
    watchman.refreshed_at = None
    assert {hit.list for hit in (await run(job, "watchman")).hits} == {"own"}
