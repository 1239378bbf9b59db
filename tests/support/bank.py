"""A pretend core banking API, as docs/core-banking.md states it.

It does not honour idempotency keys: a second call opens a second account, so that a test sees it.
"""

from tests.support.loopback import TEXT, Loopback, Operation, only

TOKEN = "fictional-bank-token"
OPEN, RESTRICT = "POST /account-openings", "POST /account-restrictions"
FIND_OPENING, FIND_RESTRICTION = "GET /account-openings/{key}", "GET /account-restrictions/{key}"

COMMON = {"tenant": TEXT, "environment": {"enum": ["live", "sandbox"]}, "idempotency_key": TEXT}
OPENING = {
    "type": {"const": "account.requested"},
    "application_id": TEXT,
    "kind": {"enum": ["person", "company"]},
    "risk_tier": {"enum": ["low", "medium", "high", None]},
}
RESTRICTION = {
    "type": {"enum": ["account.restricted", "account.released"]},
    "customer_id": TEXT,
    "reference": TEXT,
    "account_number": {"type": ["string", "null"]},
    "sequence": {"type": "integer"},
}


class Bank(Loopback):
    authorization = f"Bearer {TOKEN}"
    operations = {
        OPEN: Operation("_carry_out", only(COMMON | OPENING)),
        RESTRICT: Operation("_carry_out", only(COMMON | RESTRICTION)),
        FIND_OPENING: Operation("_find"),
        FIND_RESTRICTION: Operation("_find"),
    }

    def __init__(self, environment="live"):
        self.base = "/core/sandbox" if environment == "sandbox" else "/core"
        super().__init__()
        self._environment = environment
        self.done = []  # the body of each instruction carried out
        self._answers = {}

    def environment(self):
        return {"KYC_BANK_URL": self.url.removesuffix("/sandbox"), "KYC_BANK_TOKEN": TOKEN}

    def accounts_of(self, application_id):
        return [each for each in list(self.done) if each.get("application_id") == application_id]

    def _carry_out(self, call):
        key, environment = call.body["idempotency_key"], call.body["environment"]
        said = call.headers.get("idempotency-key"), call.headers.get("kycflow-environment")
        if said != (key, self._environment) or environment != self._environment:
            self.violations.append(f"{call.operation}: the headers or the environment are wrong")
            return 422, {}
        self.done.append(call.body)
        self._answers[key] = {"idempotency_key": key, "environment": environment}
        if call.operation == OPEN:
            self._answers[key]["account_number"] = f"CORE-{len(self.done):08}"
        return 201, self._answers[key]

    def _find(self, call):
        answer = self._answers.get(call.path["key"])
        return (200, answer) if answer else (404, {})
