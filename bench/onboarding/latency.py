"""From submit to `approved` on an idle stack, as a client who polls would see it."""

import statistics
import subprocess
import time
from pathlib import Path

from bench.onboarding.meter import cpu_ms_each
from kyc_cli import samples
from kyc_shared.application import Applicant
from tests.support.stack import DOCUMENTS, KYC, Stack, application, eventually

WARM_UP = 3


def median_ms(stack: Stack, applications: list[tuple[dict, dict]]) -> float:
    took = []
    for declared, documents in applications:
        time.sleep(0.2)
        started = time.perf_counter()
        id_ = stack.submit(declared, documents)
        eventually(lambda id_=id_: stack.status(id_)["status"] == "approved", 60, 0.005)
        took.append(1000 * (time.perf_counter() - started))
    return round(statistics.median(took))


def with_sandbox_providers(stack: Stack) -> float:
    return median_ms(stack, [(application(), DOCUMENTS) for _ in range(41)])


def with_real_documents(folder: Path, count: int = 15) -> tuple[float, float]:
    """The median, and the whole stack's CPU seconds for each application."""
    subprocess.run([*KYC, "samples", folder / "samples"], check=True, stdout=subprocess.DEVNULL)
    declared = [application() for _ in range(WARM_UP + count)]
    drawn = [(each, samples.documents(Applicant(**each["applicant"]))) for each in declared]
    with Stack(folder / "real", "--list", folder / "samples/demo-list.csv", services=None) as stack:
        median_ms(stack, drawn[:WARM_UP])
        with cpu_ms_each(stack.info["pids"], count) as spent:
            median = median_ms(stack, drawn[WARM_UP:])
    return median, round(sum(spent.values()) / 1000, 2)
