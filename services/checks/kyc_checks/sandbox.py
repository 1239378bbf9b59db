"""How an integrator steers the sandbox providers: by words in the applicant's name.

`Identity-Fail`, `Address-Inconclusive`, `Sanctions-Outage` and so on; any other name passes.
"""

import re

from kyc_checks.job import Job
from kyc_checks.providers import Outage, ProviderFault

CONCURRENCY = 1000


def scripted(job: Job, name: str | None = None) -> str:
    """The word after this check's name, or `pass`. `error` and `outage` are raised."""
    pattern = rf"\b{job.request.check}-(\w+)"
    found = re.search(pattern, (name or job.application.name).casefold())
    word = found[1] if found else "pass"
    if word == "error":
        raise ProviderFault("provider_refused")
    if word == "outage":
        raise Outage("provider_unavailable")
    return word
