"""Personal data stays in the vault."""

import subprocess

import httpx

from kyc_cli.stack import postgres
from kyc_shared.events import topics
from tests.support.events import read_topics


def dump(stack):
    command = [postgres.programs() / "pg_dump", stack.info["database_url"]]
    return subprocess.run(command, check=True, capture_output=True).stdout


def files_in(folder):
    return b"\n".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


async def test_no_store_log_or_trace_holds_a_name_a_birth_date_or_an_address(story):
    stack, id_ = story.stack, story.ids["sanctions-hit"]
    records = await read_topics(stack.settings, topics.ALL)
    metrics = [httpx.get(url).content for url in stack.info["metrics_urls"].values()]  # noqa: ASYNC210
    places = {
        "database": dump(stack),
        "topics": b"\n".join(record.value for record in records),
        "kafka's files": files_in(stack.data / "kafka"),
        "logs": files_in(stack.data / "logs") + stack.output().encode() + b"".join(metrics),
        "files": files_in(stack.data / "objects"),
        "traces": b"\n".join(story.collector.bodies),
    }
    # Each search would find a name if it were there, because each finds the application's ID.
    places["files"] += str(list((stack.data / "objects").rglob("*"))).encode()
    assert [name for name, content in places.items() if id_.encode() not in content] == ["logs"]
    assert b'"started"' in places["logs"]

    people = [each["applicant"] for each in story.declared.values()]
    secrets = [
        value
        for person in people
        for value in (person["family_name"], person["date_of_birth"], person["address"]["lines"][0])
    ]
    for name, content in places.items():
        lowered = content.lower()
        for secret in secrets:
            for text in (secret, secret.lower(), secret.upper()):
                # A dump writes binary columns in hexadecimal.
                assert text.lower().encode() not in lowered, f"{name} holds {secret}"
                assert text.encode().hex().encode() not in lowered, f"{name} holds {secret}"


def test_reading_a_hit_is_audited(story):
    assert {
        record["actor"] for record in story.stack.audit(story.ids["sanctions-hit"], "vault.read")
    } == {"auditor"}
