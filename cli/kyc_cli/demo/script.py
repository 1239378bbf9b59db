"""What the demo's client and analyst do. They use the public APIs, as anyone else would."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx

from kyc_cli.connected import operator, with_platform
from kyc_cli.samples import Sample, cast
from kyc_cli.stack.local import LocalStack
from kyc_shared import auth
from kyc_shared.errors import KycError
from kyc_shared.platform import Platform

ANALYST = "demo-analyst-script"
BOOK = Path(__file__).with_name("customers.csv")
LISTED_CUSTOMER = "book-1", "Ysolde Ravenscarth"
WAIT_S = 300

# By sample: the scripted analyst's decision, and the status that follows. The rest stay open.
DECISIONS: dict[str, tuple[dict[str, Any], str]] = {
    "other-selfie": (
        {
            "decision": "reject",
            "reason_codes": ["identity_not_verified"],
            "justification": "Scripted by the demo: the selfie is not of the passport's holder.",
        },
        "rejected",
    ),
    "blurred-photo": (
        {
            "decision": "request_more",
            "check": "identity",
            "new_document": True,
            "justification": "Scripted by the demo: the passport photo cannot be read.",
        },
        "action_needed",
    ),
}


@dataclass(frozen=True)
class Outcome:
    name: str
    reference: str
    shows: str
    status: str
    reason_codes: list[str]
    account_number: str | None
    expected_status: str
    expected_reason: str | None

    @property
    def is_expected(self) -> bool:
        has_reason = self.expected_reason is None or self.expected_reason in self.reason_codes
        return self.status == self.expected_status and has_reason

    def surprise(self) -> str:
        return (
            f"{self.reference} is {self.status} ({', '.join(self.reason_codes) or 'no reason'}), "
            f"not {self.expected_status} ({self.expected_reason or 'no reason'})"
        )

    def row(self, as_json: bool) -> dict[str, Any]:
        if as_json:
            return vars(self)
        account = f" (account {self.account_number})" if self.account_number else ""
        return {"name": self.name, "outcome": self.status, "why": self.shows + account}


class Script:
    def __init__(self, stack: LocalStack) -> None:
        self.stack, self._deadline = stack, time.monotonic() + WAIT_S
        self.client_key, analyst_key = with_platform(_create_keys, stack.settings)
        self.intake = _client(stack.settings.intake_url, self.client_key)
        self._review = _client(stack.settings.review_url, analyst_key)
        self.samples = {each.name: each for each in cast()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.intake.close()
        self._review.close()

    def play(self) -> list[Outcome]:
        print(f"Checking {len(self.samples)} fictional applicants...", file=sys.stderr)
        ids = {name: self._submit(sample) for name, sample in self.samples.items()}
        self.stack.command("customers", "import", BOOK)
        outcomes = [self._follow(self.samples[name], id_) for name, id_ in ids.items()]
        return [*outcomes, self._monitoring_case()]

    def _submit(self, sample: Sample) -> str:
        parts = {str(part): content for part, content in sample.documents.items()}
        fields = {"application": sample.application_json()}
        return str(self.intake.post("/v1/applications", data=fields, files=parts).json()["id"])

    def _follow(self, sample: Sample, application_id: str) -> Outcome:
        def application() -> Any:
            return self.intake.get(f"/v1/applications/{application_id}").json()

        reference = sample.application.reference
        self._wait(lambda: application()["status"] != "checking")
        case, expected, shows = None, "in_review" if sample.reason else "approved", sample.shows
        if application()["status"] == "in_review":
            case = self._case(reference)
        if sample.name in DECISIONS:
            decision, expected = DECISIONS[sample.name]
            shows += f"; decided by {ANALYST}"
            if case:
                self._review.post(f"/v1/cases/{case['id']}/claim")
                self._review.post(f"/v1/cases/{case['id']}/decision", json=decision)
                self._wait(lambda: application()["status"] != "in_review")
        ended = application()
        return Outcome(
            name=sample.application.name,
            reference=reference,
            shows=shows,
            status=ended["status"],
            reason_codes=case["reason_codes"] if case else [],
            account_number=ended["account_number"],
            expected_status=expected,
            expected_reason=sample.reason,
        )

    def _monitoring_case(self) -> Outcome:
        reference, name = LISTED_CUSTOMER
        case = self._case(reference)
        return Outcome(
            name=name,
            reference=reference,
            shows="An existing customer, whom monitoring found on the demo list",
            status="in_review" if case else "without a case",
            reason_codes=case["reason_codes"] if case else [],
            account_number=None,
            expected_status="in_review",
            expected_reason=None,
        )

    def _case(self, reference: str) -> Any:
        def cases() -> Any:
            return self._review.get("/v1/cases", params={"reference": reference}).json()["items"]

        self._wait(cases)
        return next(iter(cases()), None)

    def _wait(self, done: Callable[[], object]) -> None:
        """Until it is done, or the demo's time is up, which then shows as a wrong outcome."""
        self.stack.supervise(until=lambda: bool(done()) or time.monotonic() > self._deadline)


async def _create_keys(platform: Platform) -> list[str]:
    holders: dict[str, auth.Role] = {"demo-client": "client", ANALYST: "analyst"}
    async with platform.transaction() as tx:
        return [
            (
                await auth.create_key(
                    tx, name, auth.Caller(auth.DEFAULT_TENANT, name, role), operator()
                )
            )[1]
            for name, role in holders.items()
        ]


def _client(url: str, key: str) -> httpx.Client:
    def refuse_errors(response: httpx.Response) -> None:
        if response.is_error:
            raise KycError(
                f"{response.url} answered {response.status_code}: {response.read().decode()}"
            )

    return httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"},
        event_hooks={"response": [refuse_errors]},
        timeout=60,
        trust_env=False,
    )
