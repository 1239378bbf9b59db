"""How list versions arrive, and which are kept out."""

import base64
import hashlib
import json
from datetime import date

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kyc_monitoring import feeds
from kyc_monitoring.feeds import FeedSettings, FetchFailed
from kyc_monitoring.metrics import alert_on_stale_lists
from kyc_screening import Entry, Name, Watchlist
from kyc_shared.errors import Invalid
from kyc_shared.events import topics
from kyc_shared.events.lists import ListDelta, ListPublished
from kyc_shared.monitoring import deliveries, list_reports
from kyc_shared.monitoring.changes import compare_versions
from kyc_shared.monitoring.quarantine import Age, age_faults, content_faults
from kyc_shared.policy import read_policy
from tests.monitoring.support import HEADER, OTHERS, VORLAK, Bank, list_text, serving
from tests.support.events import outgoing, send_raw
from tests.support.stack import eventually

SETTINGS = FeedSettings(list_fetch_retry_s=0.01, list_max_mb=1)


def watchlist(ids, aliases=1, **fields):
    names = (Name("Primary"), *(Name(f"Alias {n}", "strong") for n in range(aliases)))
    return Watchlist("watch", [Entry(str(id_), names, **fields) for id_ in ids])


@pytest.mark.parametrize(
    ("before", "after", "causes"),
    [
        (watchlist(range(1000)), watchlist(range(950)), []),
        (watchlist(range(1000)), watchlist(range(949)), ["shrunken"]),
        (watchlist(range(1000)), watchlist(range(100, 1500)), []),
        (watchlist(range(1000)), watchlist(range(1000, 2000)), ["shrunken"]),
        (watchlist(range(10)), watchlist(range(7)), []),
        (watchlist(range(5)), watchlist(range(1)), ["shrunken"]),
        (watchlist([1], programs=("CSL:UVL",)), watchlist([1], programs=("CSL:EL",)), ["shrunken"]),
        (watchlist(range(100), 2), watchlist(range(100), 0), ["aliases_lost"]),
        (watchlist(range(100), 10), watchlist(range(100), 9), []),
    ],
)
def test_what_looks_like_a_mistake(before, after, causes):
    policy = read_policy().monitoring
    assert list(content_faults(before, after, compare_versions(before, after), policy)) == causes


def test_age_is_judged_by_date_then_revision_then_history():
    old, new = Age(date(2024, 1, 1)), Age(date(2024, 1, 2))
    assert age_faults(old, new, False)
    assert not age_faults(new, old, True)
    assert age_faults(Age(None, 4), Age(None, 5), False)
    assert age_faults(Age(), new, True)
    assert not age_faults(Age(), new, False)


def test_an_entry_merged_into_another_is_not_delisted():
    after = Watchlist("watch", watchlist([1], former_ids=("2",)).entries)
    assert compare_versions(watchlist([1, 2, 3]), after).delisted_ids() == {"3"}


def test_import_refresh_quarantine_accept_and_discard(bank):
    stack, path = bank.stack, bank.write("watch.csv", list_text(VORLAK))

    def history():
        return bank.call(lambda each: list_reports.deliveries(each, bank.tenant, "watch"))

    def refused(text):
        path.write_text(text)
        arguments = (path, "--name", "watch", "--tenant", bank.tenant, "--json")
        done = stack.run("lists", "import", *arguments)
        assert done.returncode == 1 and done.stderr.count("\n") == 1 and str(path) in done.stderr
        return json.loads(done.stdout)

    (first,) = bank.kyc("lists", "import", path)
    assert (first["list"], first["status"], first["entries"]) == ("watch", "in_force", 13)
    stack.sql(
        "UPDATE lists_in_force SET refreshed_at = '2020-01-01' WHERE tenant = %s", bank.tenant
    )
    bank.call(alert_on_stale_lists)
    assert bank.alerts()["list_stale"]["subject"] == "watch"
    assert bank.publish(VORLAK).status == "unchanged"
    assert len(history()) == 1

    empty, short = refused(""), refused(HEADER + OTHERS[0])
    assert (list(empty["causes"]), list(short["causes"])) == (["unreadable"], ["shrunken"])
    (serving_now,) = (row for row in bank.kyc("lists", "show") if row["list"] == "watch")
    assert (serving_now["version"], serving_now["stale"]) == (first["version"], False)
    assert "only be discarded" in stack.run("lists", "accept", empty["id"]).stderr
    stack.kyc("lists", "discard", empty["id"])
    assert "list_quarantined" in bank.alerts()
    assert stack.kyc("lists", "accept", short["id"])[0]["removed"] == 12
    assert "list_quarantined" not in bank.alerts()
    assert list(bank.publish(VORLAK).causes) == ["older"]


def test_accepting_a_version_leaves_a_later_one_in_view(bank):
    def deliver(ids):
        origin = deliveries.Origin(bank.tenant, "import", "t")
        return bank.call(lambda each: deliveries.deliver(each, origin, watchlist(ids)))

    _, earlier, accepted, later = (deliver(range(size)) for size in (100, 10, 20, 30))
    bank.call(lambda each: deliveries.accept(each, accepted.id, "t", None))
    query = "SELECT status FROM list_deliveries WHERE id IN (%s, %s) ORDER BY received_at"
    statuses = [row["status"] for row in bank.stack.sql(query, earlier.id, later.id)]
    assert statuses == ["superseded", "quarantined"]
    assert "list_quarantined" in bank.alerts()


def test_a_tenants_list_replaces_a_shared_one_only_when_accepted(bank):
    name = f"shared-{bank.tenant}"
    shared = Bank(bank.stack, "*", bank.folder).publish(name=name)
    try:
        own = bank.publish(VORLAK, name=name)
        assert list(own.causes) == ["replaces_shared"]
        assert bank.coverage(name)["version"] == shared.version
        bank.call(lambda each: deliveries.accept(each, own.id, "t", None))
        assert bank.coverage(name)["version"] == own.version
        query = {"list": name, "version": shared.version}
        assert bank.http().get("/v1/coverage", params=query).status_code == 404
    finally:
        Bank(bank.stack, "*", bank.folder).withdraw(name)


def test_a_feeds_name_is_never_a_path():
    with pytest.raises(Invalid, match="list's name"):
        feeds.addresses(["../up=https://lists.example/a.csv"])


def test_a_live_install_refuses_the_demo_list(bank):
    async def deliver(platform):
        platform.settings = platform.settings.model_copy(update={"environment": "live"})
        origin = deliveries.Origin(bank.tenant, "import", "t")
        await deliveries.deliver(platform, origin, watchlist([1], programs=("KYCFLOW-DEMO",)))

    with pytest.raises(Invalid, match="fictional"):
        bank.call(deliver)


def test_fetching_follows_redirects_retries_and_asks_conditionally(bank, publisher):
    good = (200, {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}, list_text())
    cut = (200, {"Content-Length": 10**5}, HEADER)
    publisher.serve("/file", (503, {"Retry-After": 0}, ""), cut, good)
    url = publisher.serve("/start", (302, {"Location": "/file"}, ""))

    def update():
        return bank.call(lambda each: feeds.update(each, SETTINGS, "fetched", url, "t"))

    assert update().status == "in_force"
    assert len(publisher.asked("/file")) == 3
    assert bank.stack.kyc("lists", "update", f"fetched={url}")[0]["status"] == "unchanged"
    assert publisher.asked("/file")[-1]["If-None-Match"] == '"1"'

    publisher.serve("/file", (200, {"ETag": '"2"'}, ""))
    first, second = update(), update()
    assert (first.status, second.id) == ("quarantined", first.id)
    bank.call(lambda platform: deliveries.discard(platform, first.id, "t", None))
    assert update().status == "discarded"
    publisher.serve("/file", good, (200, {}, ""))
    assert [update().status, update().status] == ["unchanged", "quarantined"]

    failures = {
        "answered 404": (404, {}, ""),
        "answered 500": (500, {}, ""),
        "over 1 MB": (200, {}, "x" * 2**21),
        "leads to no file": (302, {"Location": "/file"}, ""),
    }
    for cause, answer in failures.items():
        publisher.serve("/file", answer)
        with pytest.raises(FetchFailed, match=cause):
            update()
        assert cause in bank.alerts()["list_fetch_failed"]["text"]

    publisher.serve("/file", (200, {}, list_text("E7,Nobody Atall,,,,")))
    feed = {"KYC_LIST_FEEDS": f"fetched={url}", "KYC_LIST_FETCH_EVERY_MINUTES": "0.005"}
    with serving(bank.stack, "monitoring", **feed):
        eventually(lambda: "list_fetch_failed" not in bank.alerts())
    assert bank.stack.audit("fetched", "list.in_force")[-1]["actor"] == "scheduler"


async def test_a_list_is_never_fetched_in_the_clear():
    # The guard is called by itself, so that nothing is sent anywhere.
    with pytest.raises(FetchFailed, match="https"):
        await feeds.require_tls(httpx.Request("GET", "http://lists.invalid/sdn.csv"))


def test_providers_publish_versions_and_deltas(bank, publisher):
    key, stack = Ed25519PrivateKey.generate(), bank.stack
    stack.sql(
        "INSERT INTO senders VALUES (%s, %s, %s, %s)",
        *(bank.tenant, bank.tenant, topics.LIST_FEED, key.public_key().public_bytes_raw()),
    )

    def send(data):
        """Returns the delivery that it makes."""
        query = "SELECT * FROM list_deliveries WHERE tenant = %s ORDER BY received_at"
        before, body = len(stack.sql(query, bank.tenant)), outgoing("watch", data, bank.tenant).body
        signature = base64.b64encode(key.sign(topics.LIST_FEED.encode() + b"\n" + body))
        headers = [("keyid", bank.tenant.encode()), ("signature", signature)]
        for _ in range(2):
            bank.call(lambda p: send_raw(p.settings, topics.LIST_FEED, "watch", body, headers))
        (made,) = eventually(lambda: stack.sql(query, bank.tenant)[before:])
        return made

    bank.import_book()
    first = ListPublished(list="watch", revision=1, entries=[{"id": "1", "name": "Nobody Atall"}])
    assert send(first)["status"] == "in_force"
    vorlak = {"id": "2", "name": "Zoltan Vorlak", "birth_dates": ["1961"]}
    assert send(ListDelta(list="watch", revision=2, upserted=[vorlak]))["entries"] == 2
    assert bank.case("c-vorlak")["hits"][0]["entry_id"] == "2"
    assert list(send(ListDelta(list="watch", revision=4, removed=["2"]))["causes"]) == [
        "out_of_step"
    ]

    text = list_text("1,Nobody Atall,,,,", "2,Zoltan Vorlak,,,,")
    whole = {"list": "watch", "revision": 5, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    elsewhere = publisher.serve("/provider-not", (200, {}, text))
    assert send(ListPublished(**whole, url=elsewhere))["status"] == "quarantined"
    assert publisher.asked("/provider-not") == []
    url = publisher.serve("/provider/watch", (200, {}, text + " "), (200, {}, text))
    assert "hash" in send(ListPublished(**whole, url=url))["causes"]["unreadable"]
    assert send(ListPublished(**whole, url=url))["status"] == "in_force"
