import json
import subprocess
import threading
import time

import pytest
from pydantic import SecretStr

from kyc_briefing.flow.asking import ATTEMPTS, Models
from kyc_briefing.flow.local import write_brief
from kyc_briefing.settings import BriefSettings
from kyc_shared.llm import Model
from tests.briefing.samples import annual, as_html, as_pdf, long_report, restated, sensible
from tests.support.model_server import ModelServer, tokens
from tests.support.stack import KYC


@pytest.fixture
def write(tmp_path):
    async def run(server, contents, use=("map", "reduce"), **settings):
        files = [tmp_path / f"report{n}.txt" for n in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        quick = {"retry_pause_s": 0.001, "requests_per_minute": 1e9, "tokens_per_minute": 1e12}
        limits = BriefSettings(
            **{f"brief_{name}": value for name, value in (quick | settings).items()}
        )
        both = (
            Model("openai", name, f"{server.url}/v1", SecretStr("")) if name in use else None
            for name in ("map", "reduce")
        )
        draft, _, used = await write_brief(files, Models(limits, *both))
        assert not draft.findings
        return draft, used

    return run


@pytest.mark.parametrize("use", [("map", "reduce"), ("map",), ("reduce",)])
async def test_the_model_chooses_figures_and_code_prints_them(write, use):
    with ModelServer(sensible) as server:
        draft, used = await write(server, [as_html(annual())], use)
    assert "- Net sales came to [$48,210 thousand](#D1-F1) (Net sales, year ended" in draft.markdown
    assert {asked.model for asked in server.asked} == set(used) == set(use)
    assert all(used[name]["input"] > 100 and used[name]["calls"] == 1 for name in use)


async def test_nothing_that_a_model_invents_or_misplaces_survives(write):
    lies = [
        "Sales were $99 billion.",
        "Net income was {F1}.",
        "Sales were {F1} in 2019.",
        "See {F999}.",
    ]

    def lying(asked):
        if asked.model == "map":
            return {"points": lies}
        texts = [lie.replace("{F", "{D1-F") for lie in lies]
        texts += ["Debt is $7 million (analyst’s figure).", "Revenue was $48,210 thousand {D1-F1}."]
        return {"points": [{"text": text, "notes": ["N1"]} for text in texts]}

    with ModelServer(lying) as server:
        draft, _ = await write(server, [as_html(annual())])
    summary = draft.markdown.split("## Summary")[1].split("##")[0]
    assert summary.count("\n- ") == 1 and "- Revenue was [$48,210 thousand](#D1-F1)" in summary
    assert draft.withheld == {"number": 3, "label": 2, "period": 2, "document": 2}
    assert "$99" not in server.asked[-1].data


async def test_only_transient_faults_are_retried_and_gaps_are_reported(write):
    def faulty(asked):
        tries = sum(each.data == asked.data for each in server.asked)
        for route, fault in (("r0x", 429 if tries < 3 else None), ("r1x", 400), ("r2x", 503)):
            if asked.model == "map" and route in asked.data and fault:
                return fault
        return sensible(asked)

    with ModelServer(faulty) as server:
        draft, _ = await write(server, [long_report(4), as_html(annual())])
    mapped = [asked.data for asked in server.asked if asked.model == "map"]
    assert [sum(f"r{n}x" in data for data in mapped) for n in range(4)] == [3, 1, ATTEMPTS, 1]
    assert [each["status"] for each in draft.coverage] == ["partial", "complete"]
    assert draft.coverage[0]["reason"].startswith("2 of 4 sections have no summary")


async def test_a_model_that_is_down_still_leaves_a_brief(write):
    with ModelServer(lambda asked: 503) as server:
        draft, _ = await write(server, [long_report(60), as_html(annual())], concurrency=1)
    assert len(server.asked) < 15 * ATTEMPTS
    assert "There is no summary" in draft.markdown and "[$48,210 thousand]" in draft.markdown


async def test_concurrency_is_capped_and_each_section_is_sent_once(write):
    lock, busy, seen = threading.Lock(), set(), []

    def slow(asked):
        with lock:
            busy.add(asked.data)
            seen.append(len(busy))
        time.sleep(0.005)
        busy.remove(asked.data)
        return sensible(asked)

    with ModelServer(slow) as server:
        await write(server, [long_report(110), long_report(110)], ("map",), concurrency=2)
    assert max(seen) <= 2 and len({asked.data for asked in server.asked}) == len(seen) == 110


@pytest.mark.parametrize("shrinks", [True, False])
async def test_notes_are_collapsed_until_they_fit_and_only_so_often(write, shrinks):
    def wordy(asked):
        text = "The crews kept to the timetable on this route, whatever the weather was. " * 7
        texts = [f"{text}{'So ' * n}it goes." for n in range(4 if asked.model == "map" else 15)]
        if asked.model == "map":
            return {"points": texts}
        return {"points": [{"text": t, "notes": ["N1"]} for t in texts[: 2 if shrinks else None]]}

    with ModelServer(wordy) as server:
        draft, _ = await write(server, [long_report(5)], context_tokens=3000)
    given = [asked for asked in server.asked if asked.model == "reduce"]
    assert all(len(tokens(each.instructions + each.data)) < 3000 * 3 / 4 for each in given)
    assert len(given) > 2 and "## Summary" in draft.markdown
    assert ("only some of the notes" in draft.markdown) != shrinks


def kyc(folder, *arguments):
    return subprocess.run([*KYC, *arguments], cwd=folder, capture_output=True, text=True)


def test_the_commands(tmp_path):
    first = as_pdf(annual())
    for name, content in {
        "a": first,
        "b": first[:400],
        "c": first,
        "d": as_pdf(restated()),
    }.items():
        (tmp_path / f"{name}.pdf").write_bytes(content)
    figure = json.loads(kyc(tmp_path, "figures", "a.pdf", "--json").stdout.splitlines()[0])
    wanted = {"doc_id": "D1", "value": "48210000", "unit": "USD", "period_end": "2023-12-31"}
    assert figure.items() >= {**wanted, "label": "Net sales", "location": "page 1"}.items()
    assert (
        kyc(tmp_path, "figures", "b.pdf").stderr
        == "kyc: b.pdf: the file is damaged or incomplete.\n"
    )

    files = ["a.pdf", "b.pdf", "c.pdf", "d.pdf"]
    brief = json.loads(kyc(tmp_path, "brief", *files, "--json", "--out", "brief.md").stdout)
    assert [(each["status"], each["duplicate_of"]) for each in brief["coverage"]] == [
        *(("complete", None), ("failed", None), ("complete", "D1"), ("complete", None))
    ]
    assert [each["value"] for each in brief["conflicts"][0]["figures"]] == ["48210000", "47655000"]

    saved = tmp_path / "brief.md"
    saved.write_text(saved.read_text().replace("[$51,402", "[$15,402"))
    refused = kyc(tmp_path, "brief", *files, "--edited", "brief.md")
    assert refused.returncode == 1 and "D4-F1 is $51,402 thousand." in refused.stderr
    (tmp_path / "none").mkdir()
    assert "0 were given" in kyc(tmp_path, "brief", "none").stderr
