"""Faust's windows over the event topics."""

from datetime import UTC, datetime

from kyc_shared.events.checks import CheckCompleted, CheckResult
from kyc_shared.messaging import kafka
from tests.support.events import outgoing, read_topics
from tests.support.stack import application, eventually


def test_one_device_opens_one_case_even_across_a_restart(bank):
    stack = bank.stack
    bank.set_policy(monitoring={"applications_per_device": 3})
    bank.publish()

    def submit(device):
        return stack.submit(application() | {"device_id": device}, tenant=bank.tenant)

    def in_changelog(*ids):
        topic = "kyc.signals-sharers-changelog"
        records = bank.call(lambda platform: read_topics(platform.settings, [topic]))
        values = b"".join(record.value for record in records if b"/device/" in record.key)
        return all(id_.encode() in values for id_ in ids)

    sharers = [submit("one"), submit("one")]
    submit("another")
    eventually(lambda: in_changelog(*sharers))
    # With no offsets to go back to, only the changelog can bring the first two back.
    eventually(lambda: bank.call(has_committed_everything))
    stack.kill("signals")
    sharers.append(submit("one"))
    (summary,) = eventually(lambda: bank.get("/v1/cases", kind="monitoring")["items"])
    case = bank.get(f"/v1/cases/{summary['id']}")
    assert case["reason_codes"] == ["shared_device"]
    assert sorted([case["application_id"], *case["checks"][0]["linked"]]) == sorted(sharers)
    bank.decide(case, "approve")
    bank.closes(case)


async def has_committed_everything(platform):
    async with (
        kafka.admin(platform.settings) as admin,
        kafka.new_consumer(platform.settings, None) as reader,
    ):
        offsets = await admin.list_consumer_group_offsets("kyc.signals")
        offsets |= await admin.list_consumer_group_offsets("kyc.signal-marks")
        ours = [each for each in offsets if each.topic in ("kyc.applications", "kyc.signals-marks")]
        ends = await reader.end_offsets(ours)
    return ours and all(offsets[each].offset >= ends[each] for each in ours)


def test_surges_raise_alerts_and_a_repeated_event_counts_once(bank):
    limits = {"surge_approvals": 2, "surge_vendor_errors": 3}
    bank.set_policy(monitoring=limits, identity={"accept_still_photos": True})
    bank.publish()
    result = CheckResult(
        **dict.fromkeys(("inputs_digest", "policy_version", "provider"), "x"),
        check="address",
        status="vendor_error",
        attempt=1,
        completed_at=datetime.now(UTC),
    )
    rows = [outgoing("app_none", CheckCompleted(result=result), bank.tenant) for _ in range(3)]
    bank.call(lambda platform: platform.publisher.send([rows[0], rows[0], rows[0], rows[1]]))
    for _ in range(2):
        bank.stack.submit(tenant=bank.tenant)
    eventually(lambda: "approval_surge" in bank.alerts())
    assert "vendor_error_surge" not in bank.alerts()
    bank.call(lambda platform: platform.publisher.send(rows[2:]))
    alert = eventually(lambda: bank.alerts().get("vendor_error_surge"))
    assert (alert["subject"], alert["detail"]["in_ten_minutes"]) == ("address", 3)
