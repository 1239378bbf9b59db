"""Tampering, key rotation and a restore, on an install of their own."""

import json
import shutil

import psycopg
import pytest

from kyc_shared import audit
from kyc_shared.platform import open_platform
from tests.support.stack import Stack, application, eventually

LIGHT = ("intake", "orchestrator", "identity", "address", "sanctions", "review")
ERASE_AT_ONCE = "[retention]\nstatutory_years = 0"


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    (folder / "policy.toml").write_text(ERASE_AT_ONCE)
    arguments = ("--sandbox", "--policy", folder / "policy.toml")
    with Stack(folder / "data", *arguments, services=LIGHT) as running:
        yield running


def signed_through(install):
    heads = (install.data / "objects" / audit.HEADS).glob("*.json")
    return max((int(path.name[:15]) for path in heads), default=0)


async def test_verify_detects_a_changed_removed_or_truncated_record(install):
    install.case(install.submit(application("Address-Fail")))
    last = eventually(lambda: (position := signed_through(install)) > 5 and position)
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        install.sql("DELETE FROM audit_chain")
    tamperings = {
        "UPDATE audit_chain SET actor = 'someone' WHERE position = 3": "record 3 was changed",
        "DELETE FROM audit_chain WHERE position = 4": "record 4 was removed",
        f"DELETE FROM audit_chain WHERE position >= {last}": f"ends at {last - 1}",
    }
    async with open_platform(install.settings, "test") as platform:
        assert (await audit.verify(platform)).records >= last
        pool = platform.pool
        async with pool.acquire() as db:
            platform.pool = db  # so that it sees changes that are then rolled back
            for statement, message in tamperings.items():
                transaction = db.transaction()
                await transaction.start()
                await db.execute(f"SET LOCAL session_replication_role = replica; {statement}")
                with pytest.raises(audit.BrokenChain, match=message):
                    await audit.verify(platform)
                await transaction.rollback()


async def test_the_tail_is_signed_after_a_crash_and_older_heads_count_by_name(
    install, tmp_path, monkeypatch
):
    install.case(install.submit(application("Address-Fail")))
    settings = install.settings.model_copy(update={"object_store_url": tmp_path.as_uri()})
    async with open_platform(settings, "test") as platform:
        await audit.Sealer(platform).seal()
        await audit.Sealer(platform).sign_head()  # one that sealed nothing itself
        [newest] = await platform.objects.names(audit.HEADS)
        early = await platform.pool.fetch(
            "SELECT position, hash FROM audit_chain WHERE position < 4"
        )
        await platform.objects.put({audit._head_name(*row): b"never fetched" for row in early})
        assert (await audit.verify(platform)).heads == 4

        with monkeypatch.context() as patched:
            patched.setattr(audit, "LAST", "SELECT 2, sha256('what was there before')")
            await audit.Sealer(platform).sign_head()
        with pytest.raises(audit.BrokenChain, match="rewritten at or before record 2"):
            await audit.verify(platform)

        await platform.objects.delete((await platform.objects.names(audit.HEADS))[:-1])
        await platform.objects.put({newest: b"{}"})
        with pytest.raises(audit.BrokenChain, match="not a head that this install signed"):
            await audit.verify(platform)


def test_a_backup_restores_under_a_rotated_key_and_erases_again(install, tmp_path):
    waiting, erased = (install.submit(application("Sanctions-Hit")) for _ in range(2))
    install.case(waiting)
    install.decide(install.case(erased), "reject", reason_codes=["other"])
    install.case(erased, "closed")
    analyst = install.key("analyst")

    secrets = json.loads((install.data / "secrets.json").read_text())
    new = {"KYC_MASTER_KEY": "n" * 64, "KYC_PREVIOUS_MASTER_KEYS": secrets["master_key"]}
    install.env |= new
    assert install.kyc("vault", "rotate")[0]["rewrapped"] >= 2
    assert [each["current"] for each in install.kyc("vault", "status")] == [True]

    install.kyc("backup", "create", tmp_path / "backup")
    chained = install.sql("SELECT max(position) AS n FROM audit_chain")[0]["n"]
    assert install.kyc("records", "erase", erased)[0]["status"] == "erased"
    install.kyc("records", "hold", waiting, "--matter", "M-1")
    eventually(lambda: signed_through(install) > chained)
    install.__exit__()

    # The database is lost. The object store survives, and the old master key is retired.
    restored = tmp_path / "restored"
    shutil.copytree(install.data / "objects", restored / "objects")
    (restored / "secrets.json").write_text(json.dumps(secrets | {"master_key": "n" * 64}))
    arguments = ("--sandbox", "--restore", tmp_path / "backup")
    with Stack(restored, *arguments, services=("intake", "orchestrator", "review")) as stack:
        assert '"erased_again": 1' in stack.output()
        assert stack.sql("SELECT 1 FROM vault_keys WHERE owner = %s", erased) == []
        assert not list((restored / "objects").glob(f"vault/*/{erased}/*"))
        assert stack.kyc("records", "show", waiting)[0]["status"] == "held"
        stack._keys[("default", "analyst", "analyst")] = analyst
        case = stack.case(waiting)
        assert case["hits"][0]["matched_name"] == "Ada Sanctions-Hit"
        stack.decide(case, "reject", reason_codes=["other"])
        stack.reaches(waiting, "rejected")
        assert stack.kyc("audit", "verify")[0]["records"] > chained
        (record,) = stack.audit("install", "install.restored")
        assert record["detail"]["signed_records_lost"] > 0
