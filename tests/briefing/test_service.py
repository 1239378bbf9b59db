import json
import re
import threading
from types import SimpleNamespace

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from kyc_briefing import api, briefs, pages
from kyc_briefing.mcp_tools import Endpoint
from kyc_briefing.service import create_app
from kyc_briefing.vault_desk import TAKE_TURN
from kyc_briefing.worker import tidy
from kyc_shared.platform import open_platform
from tests.briefing.conftest import Analyst
from tests.briefing.samples import annual, as_html, as_pdf, as_text, long_report, restated, sensible
from tests.support.browser import page_client
from tests.support.stack import eventually


def mapped(model):
    return [asked.data for asked in model.asked if asked.model == "map"]


def test_from_upload_to_approval(ana, briefing):
    address = ana.start(ana.upload(a_pdf=as_pdf(annual()), b_html=as_html(restated())))
    stream = ana.http.get(f"{address}/events").text
    assert stream.startswith("event: progress\n")
    assert stream.endswith('event: done\ndata: {"status":"draft","version":1}\n\n')
    draft = ana.finished(address)
    assert draft["tokens"]["map"]["calls"] == 2 and draft["tokens"]["reduce"]["output"] > 0
    assert len(draft["conflicts"]) == 1 and "Harbourlight" in draft["title"]
    assert ana.http.get(f"{address}/figures/D1-F1").json()["page"] == 1
    assert ana.http.get(f"{address}/figures/D1-F1/page").content.startswith(b"\xff\xd8")
    found = ana.http.get(f"{address}/documents/D2/figures", params={"q": "cost 2024"}).json()
    assert [each["id"] for each in found["items"]] == ["D2-F3"]

    def edit(version, markdown):
        return ana.http.post(f"{address}/edits", json={"version": version, "markdown": markdown})

    def approve(version):
        return ana.http.post(f"{address}/approval", json={"version": version})

    assert edit(1, draft["markdown"].replace("51,402", "51,420")).json()["findings"]
    assert approve(2).status_code == approve(1).status_code == edit(1, "x").status_code == 409
    assert not edit(2, draft["markdown"] + "\nIts fleet is worth $30 million.").json()["findings"]
    approved = approve(3).json()
    assert approve(3).json() == approved and approved["status"] == "approved"
    assert [each["kind"] for each in approved["versions"]] == ["draft", "edit", "edit", "approved"]
    assert ana.http.get(address, params={"version": 1}).json()["markdown"] == draft["markdown"]
    page = ana.http.get(f"{address}/export", params={"format": "html"}).text
    assert "Approved by ana" in page and "(analyst’s figure)" in page
    assert ana.http.get(f"{address}/export?version=1").text.startswith("Draft: not approved.")

    last = "SELECT checkpoint FROM checkpoints WHERE thread_id = %s ORDER BY checkpoint_id DESC"
    assert briefing.sql(last, draft["id"])[0]["checkpoint"]["channel_values"]["approved"] == 3
    actions = {row["action"] for row in briefing.audit(draft["id"])}
    assert actions >= {
        "brief.requested",
        "brief.drafted",
        "brief.edited",
        "brief.approved",
        "vault.read",
    }
    metrics = httpx.get(briefing.info["metrics_urls"]["briefing"], trust_env=False).text
    assert re.search(r'kyc_brief_runs_total\{outcome="approved"\} [1-9]', metrics)


def test_no_text_rests_outside_the_vault(ana, briefing):
    address = ana.start(ana.upload(Harbourlight_txt=as_text(annual())), focus="Quillon fuel")
    assert "Quillon" in ana.finished(address)["markdown"]
    stored = ""
    for row in briefing.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        stored += repr(briefing.sql(f'SELECT * FROM "{row["tablename"]}"'))
    files = (path for path in briefing.data.rglob("*") if path.is_file())
    kept = [path for path in files if path.suffix == ".log" or "vault" in path.parts]
    stored += "".join(path.read_text("latin-1") for path in kept)
    assert "summarise" in stored and any("vault" in path.parts for path in kept)
    assert not re.search("Harbourlight|Quillon|48,210|Net sales", stored)


def test_a_corrupt_file_is_replaced_and_a_focus_changed_without_redoing_the_rest(ana, model):
    address = ana.start(ana.upload(a_txt=long_report(3), b_pdf=b"%PDF-1.7 cut off"))
    assert [each["status"] for each in ana.finished(address)["coverage"]] == ["complete", "failed"]
    (report,) = ana.upload(b_pdf=as_pdf(annual()))
    assert ana.http.put(f"{address}/documents/D2", json={"report": report}).status_code == 202
    assert {each["status"] for each in ana.finished(address)["coverage"]} == {"complete"}
    assert len(mapped(model)) == 4

    model.asked.clear()
    ana.http.post(f"{address}/focus", json={"focus": "fuel contracts"}).raise_for_status()
    brief = ana.finished(address)
    assert [asked.model for asked in model.asked] == ["reduce"]
    assert "Focus: fuel contracts" in model.asked[0].data and brief["version"] == 3
    forks = "SELECT 1 FROM checkpoints WHERE thread_id = %s AND metadata ->> 'source' = 'update'"
    assert len(ana.stack.sql(forks, brief["id"])) == 1
    assert ana.http.post(f"{address}/approval", json={"version": 3}).json()["status"] == "approved"


def test_a_retry_asks_only_for_what_failed(ana, model):
    model.answer = lambda asked: 400 if "r1x" in asked.data else sensible(asked)
    address = ana.start(ana.upload(a_txt=long_report(3)))
    assert ana.finished(address)["coverage"][0]["status"] == "partial"
    model.answer = sensible
    model.asked.clear()
    ana.http.post(f"{address}/retry").raise_for_status()
    assert ana.finished(address)["coverage"][0]["status"] == "complete"
    assert ["r1x" in data for data in mapped(model)] == [True]


async def test_summaries_are_shared_within_a_tenant_until_their_report_is_erased(
    ana, briefing, model
):
    def brief_by(analyst):
        return analyst.finished(analyst.start(analyst.upload(a_txt=long_report(2))))

    first = brief_by(ana)
    assert "map" not in brief_by(ana.colleague("ben"))["tokens"]
    assert brief_by(Analyst(briefing, f"{ana.tenant}.other"))["tokens"]["map"]["calls"] == 2

    owners = [first["id"], *first["reports"]]
    assert len(briefing.sql("SELECT 1 FROM brief_retention WHERE owner = ANY(%s)", owners)) == 2
    briefing.sql("DELETE FROM vault_keys WHERE owner = ANY(%s)", owners)
    assert ana.http.get(f"/v1/briefs/{first['id']}").status_code == 404
    async with open_platform(briefing.settings, "test") as platform:
        await tidy(platform)
    assert not briefing.sql("SELECT 1 FROM store WHERE value ->> 'owner' = ANY(%s)", owners)
    assert not briefing.sql("SELECT 1 FROM checkpoints WHERE thread_id = %s", first["id"])
    assert brief_by(ana)["tokens"]["map"]["calls"] == 2


def test_after_a_kill_no_finished_section_is_sent_again(ana, briefing, model):
    released, answered = threading.Event(), []

    def stalling(asked):
        if model.asked.index(asked) >= 6 and not released.is_set():
            released.wait(120)
        else:
            answered.append(asked.data)
        return sensible(asked)

    model.answer = stalling
    address = ana.start(ana.upload(a_txt=long_report(12)))
    saved = "SELECT 1 FROM vault_records WHERE owner = %s AND starts_with(ref, 'summary_')"
    eventually(lambda: len(briefing.sql(saved, address.rpartition("/")[2])) == 6)
    finished = list(answered)
    briefing.kill("briefing")
    released.set()
    briefing.sql("UPDATE leases SET expires_at = now()")  # only to save the wait
    eventually(
        lambda: briefing.sql("SELECT 1 FROM briefs WHERE tenant = %s AND version = 1", ana.tenant),
        120,
    )
    assert [mapped(model).count(data) for data in finished] == [1] * 6
    assert len(set(mapped(model))) == 12
    assert ana.finished(address)["coverage"][0]["status"] == "complete"


async def test_workers_share_one_allowance(briefing):
    async with (
        open_platform(briefing.settings, "one") as one,
        open_platform(briefing.settings, "two") as two,
    ):
        waits = [await each.pool.fetchval(TAKE_TURN, "m", 3600.0) for each in (one, two, one)]
    assert [round(wait / 3600) for wait in waits] == [0, 1, 2]


def test_each_document_is_authorised_for_whoever_asks(ana, briefing):
    ben, outsider = ana.colleague("ben"), Analyst(briefing, f"{ana.tenant}.other")
    hers, theirs = (each.upload(a_html=as_html(annual())) for each in (ana, outsider))
    address = ben.start([*hers, *theirs, "rpt_none", *ben.upload(b_html=as_html(restated()))])
    brief = ben.finished(address)
    assert [each["status"] for each in brief["coverage"]] == [*["failed"] * 3, "complete"]
    assert len({each["reason"] for each in brief["coverage"][:3]}) == 1
    assert ben.http.get(f"{address}/figures/D1-F1").status_code == 404
    assert ben.finished(ben.start(hers))["status"] == "failed"

    shared = ana.start(hers, team=["Ben"])
    assert ben.finished(shared)["status"] == ben.finished(ben.start(hers))["status"] == "draft"
    assert ben.http.put(f"{shared}/team", json={"team": ["cy"]}).status_code == 403
    ana.http.put(f"{shared}/team", json={"team": []}).raise_for_status()
    assert ben.http.get(shared).status_code == 404


def test_bad_requests_are_clear_and_a_repeat_starts_nothing(ana):
    assert "reports" in ana.http.post("/v1/briefs", json={"reports": []}).json()["detail"]
    assert "files" in ana.http.post("/v1/reports", files={"other": b"x"}).json()["detail"]
    body = {"reports": ana.upload(a_html=as_html(annual())), "reference": "review-1"}
    assert ana.http.post("/v1/briefs", json=body | {"case": "case_none"}).status_code == 404
    sent = [body, body, body | {"focus": "debt"}]
    assert [ana.http.post("/v1/briefs", json=each).status_code for each in sent] == [202, 200, 409]
    (item,) = ana.http.get("/v1/briefs").json()["items"]
    ana.finished(f"/v1/briefs/{item['id']}")


def test_every_route_turns_away_strangers_other_roles_and_other_tenants(ana, briefing):
    reports = ana.upload(a_pdf=as_pdf(annual()))
    brief = ana.finished(ana.start(reports))
    url, other = briefing.info["briefing_url"], f"{ana.tenant}.other"
    names = {"brief_id": brief["id"], "doc_id": "D1", "figure_id": "D1-F1"}
    fields = {"version": 1, "markdown": "x", "focus": "x", "report": reports[0], "team": ["eve"]}
    routes = [*api.router.routes, *pages.router.routes]
    assert len(create_app(None).openapi()["paths"]) == len(
        {each.path for each in api.router.routes}
    )

    def keyed(role, person, tenant):
        return briefing.http("briefing", role, person, tenant)

    def signed_in(role, person, tenant):
        return page_client(briefing, role, person=person, tenant=tenant, url=url)

    callers = [(role, "ana", ana.tenant) for role in ("auditor", "admin")]
    callers += [("senior", "ana", other), ("senior", "eve", ana.tenant)]
    anonymous = httpx.Client(base_url=url, trust_env=False)
    clients = {kind: [(each[0], kind(*each)) for each in callers] for kind in (keyed, signed_in)}
    clients[keyed] += [(role, keyed(role, "ana", ana.tenant)) for role in ("client", "bank")]
    for route in routes:
        (method,), path, is_api = (
            route.methods,
            route.path.format(**names),
            route in api.router.routes,
        )
        model = route.body_field and is_api and route.body_field.field_info.annotation
        body = {"json": {k: fields[k] for k in model.model_fields if k in fields}} if model else {}
        body = body if is_api or method == "GET" else {"data": fields}
        expected = 303 if method == "GET" and not is_api else 401
        assert anonymous.request(method, path, **body).status_code == expected, path
        for role, client in clients[keyed if is_api else signed_in]:
            response = client.request(method, path, **body)
            if role not in briefs.ROLES:
                assert response.status_code == 403, path
            elif "{brief_id}" in route.path:
                assert response.status_code == 404, path
            assert "Harbourlight" not in response.text
    assert ana.http.get(f"/v1/briefs/{brief['id']}").json() == brief


async def test_mcp_starts_and_reads_briefs_and_nothing_else(ana, briefing):
    url = f"{briefing.info['briefing_url']}/mcp"
    assert ana.http.post("/mcp", json={}, headers={"Authorization": ""}).status_code == 401
    assert briefing.http("briefing", "client").post("/mcp", json={}).status_code == 403
    headers = {"Authorization": f"Bearer {briefing.key('analyst', 'ana', ana.tenant)}"}
    ben = ana.colleague("ben")
    his = ben.finished(ben.start(ben.upload(a_html=as_html(annual()))))
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"start_brief", "read_brief", "list_briefs"}
        document = {"name": "a.txt", "text": as_text(annual()).decode()}
        started = await client.call_tool("start_brief", {"documents": [document]})
        brief_id = json.loads(started.content[0].text)["id"]
        ana.finished(f"/v1/briefs/{brief_id}")
        read = await client.call_tool("read_brief", {"brief_id": brief_id})
        assert "$48,210 thousand" in read.structured_content["markdown"]
        assert (await client.call_tool("read_brief", {"brief_id": his["id"]})).is_error
        assert (await client.call_tool("start_brief", {})).is_error


async def test_mcp_calls_count_against_the_keys_rate():
    async def caller(key):
        return SimpleNamespace(key_id="key", role="analyst")

    def refuse(key_id):
        raise OverflowError(key_id)

    platform = SimpleNamespace(keys=SimpleNamespace(caller=caller))
    state = SimpleNamespace(platform=platform, rate_limiter=SimpleNamespace(admit=refuse))
    headers = [(b"authorization", b"Bearer key")]
    scope = {"type": "http", "headers": headers, "app": SimpleNamespace(state=state)}
    with pytest.raises(OverflowError, match="key"):
        await Endpoint(platform)(scope, None, None)
