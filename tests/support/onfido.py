"""A pretend Onfido, which enforces the seven operations that the provider uses.

It reads no document: a report repeats what the applicant declared, and `edit` may change it.
"""

import hmac
import json
import threading
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import httpx

from tests.support.loopback import TEXT, Loopback, Operation, only
from tests.support.specifications import specification

TOKEN, WEBHOOK_TOKEN = "api_live.fictional", "fictional-webhook-token"
UUID = {"type": "string", "format": "uuid"}
COUNTRY = {"type": "string", "pattern": "^[A-Z]{3}$"}
NAME = {**TEXT, "pattern": '^[^!#$%*=<>;{}"]*$'}
LINE = {**TEXT, "pattern": "^[^!$%^*=<>]*$"}
REPORTS = ("document", "facial_similarity_photo", "proof_of_address")
CLEAR, CONSIDER = {"result": "clear"}, {"result": "consider"}


def _file(least_kb, most_mb):
    sizes = {"minLength": least_kb * 1024, "maxLength": most_mb * 2**20}
    return {"type": "string", "pattern": "^(\xff\xd8\xff|\x89PNG|%PDF)", **sizes}


ADDRESS = only(
    {"postcode": {"type": "string"}, "country": COUNTRY},
    {"line1": LINE, "line2": LINE, "line3": LINE, "town": TEXT, "state": TEXT},
)
APPLICANT = only(
    {"first_name": NAME, "last_name": NAME, "location": only({"country_of_residence": COUNTRY})},
    {
        "dob": {"type": "string", "format": "date"},
        "address": ADDRESS,
        "consents": {"const": [{"name": "privacy_notices_read", "granted": True}]},
    },
)
DOCUMENT = only(
    {"applicant_id": UUID, "type": {"const": "unknown"}, "file": _file(2, 3)},
    {"side": {"enum": ["front", "back"]}, "issuing_country": COUNTRY},
)
PHOTO = only({"applicant_id": UUID, "file": _file(32, 10)})
CHECK = only(
    {
        "applicant_id": UUID,
        "report_names": {"type": "array", "items": {"enum": REPORTS}, "minItems": 1},
        "tags": {"type": "array", "items": TEXT},
    },
    {"document_ids": {"type": "array", "items": UUID}},
)


class Onfido(Loopback):
    base = "/v3.6"
    authorization = f"Token token={TOKEN}"
    operations = {
        "POST /applicants": Operation("_add_applicant", APPLICANT),
        "POST /documents": Operation("_add_file", DOCUMENT),
        "POST /live_photos": Operation("_add_file", PHOTO),
        "POST /checks": Operation("_add_check", CHECK),
        "GET /checks": Operation("_list_checks", query=only({"applicant_id": UUID})),
        "GET /checks/{check_id}": Operation("_get_check"),
        "GET /reports": Operation("_list_reports", query=only({"check_id": UUID})),
    }

    def __init__(self):
        super().__init__()
        self.specification = specification("onfido-openapi.json")
        self.applicants, self.files, self.checks = {}, {}, {}  # `checks` is what was paid for
        self.webhook_url = None
        self.finish_after_s = 0  # None leaves checks in progress until `finish`
        self.sandbox = False
        self.edit = lambda report, applicant: None

    def environment(self):
        return {
            "KYC_ONFIDO_URL": self.url,
            "KYC_ONFIDO_TOKEN": TOKEN,
            "KYC_ONFIDO_WEBHOOK_TOKEN": WEBHOOK_TOKEN,
        }

    def checks_for(self, application_id):
        return [check for check in list(self.checks.values()) if application_id in check["tags"]]

    def finish(self, check_id, status="complete"):
        """End a check, and send its webhook if there is somewhere to send it."""
        self.checks[check_id]["status"] = status
        if self.webhook_url:
            with suppress(httpx.TransportError):
                return self.notify(check_id)
        return None

    def notify(self, check_id, token=WEBHOOK_TOKEN):
        about = {"id": check_id, "status": "complete", "href": f"{self.url}/checks/{check_id}"}
        event = {
            "payload": {"resource_type": "check", "action": "check.completed", "object": about}
        }
        if self.specification:
            self.violations += self.specification.faults({"$ref": "webhook_event"}, event)
        body = json.dumps(event).encode()
        headers = {"X-SHA2-Signature": hmac.digest(token.encode(), body, "sha256").hex()}
        return httpx.post(
            self.webhook_url, content=body, headers=headers, trust_env=False, verify=False
        )

    def _add_applicant(self, call):
        id_ = str(uuid.uuid4())
        self.applicants[id_] = call.body
        shown = {name: value for name, value in call.body.items() if name != "consents"}
        return 201, {"id": id_, "sandbox": self.sandbox, **shown}

    def _add_file(self, call):
        if call.body["applicant_id"] not in self.applicants:
            return 404, {"error": {"type": "resource_not_found"}}
        id_ = str(uuid.uuid4())
        self.files[id_] = call.body["applicant_id"], call.operation
        return 201, {"id": id_, "file_size": len(call.body["file"])}

    def _add_check(self, call):
        applicant_id, names = call.body["applicant_id"], call.body["report_names"]
        needed = {(applicant_id, "POST /documents")}
        if "facial_similarity_photo" in names:
            needed.add((applicant_id, "POST /live_photos"))
        own = {id_: each for id_, each in self.files.items() if each[0] == applicant_id}
        if needed - set(own.values()) or set(call.body.get("document_ids", ())) - own.keys():
            return 422, {"error": {"type": "missing_documents"}}
        id_ = str(uuid.uuid4())
        status = "complete" if self.finish_after_s == 0 else "in_progress"
        self.checks[id_] = {**call.body, "id": id_, "status": status}
        if self.finish_after_s:
            timer = threading.Timer(self.finish_after_s, self.finish, [id_])
            timer.daemon = True
            timer.start()
        return 201, self._shown(self.checks[id_])

    def _shown(self, check):
        shown = {name: check[name] for name in ("id", "applicant_id", "status", "tags")}
        return shown | {"sandbox": self.sandbox}

    def _list_checks(self, call):
        own = (c for c in self.checks.values() if c["applicant_id"] == call.query["applicant_id"])
        return 200, {"checks": [self._shown(check) for check in own]}

    def _get_check(self, call):
        check = self.checks.get(call.path["check_id"])
        return (200, self._shown(check)) if check else (404, {"error": {"type": "not_found"}})

    def _list_reports(self, call):
        check = self.checks[call.query["check_id"]]
        applicant, reports = self.applicants[check["applicant_id"]], []
        for name in check["report_names"]:
            about = {"id": str(uuid.uuid4()), "name": name, "status": "complete", **CLEAR}
            reports.append(json.loads(json.dumps(about | _findings(name, applicant, check))))
            self.edit(reports[-1], applicant)
        return 200, {"reports": reports}


def _findings(name, applicant, check):
    today = datetime.now(UTC).date()
    if name == "facial_similarity_photo":
        alive = {**CLEAR, "breakdown": {"spoofing_detection": CLEAR}}
        match = {"face_match": {**CLEAR, "properties": {"score": 0.91}}}
        face = {**CLEAR, "breakdown": match}
        return {"breakdown": {"face_comparison": face, "visual_authenticity": alive}}
    if name == "proof_of_address":
        same = {**CLEAR, "breakdown": dict.fromkeys(("address", "first_name", "last_name"), CLEAR)}
        read = {
            "document_type": "utility_bill",
            "first_names": applicant["first_name"],
            "last_names": applicant["last_name"],
            "address": ", ".join(applicant["address"].values()),
            "issue_date": str(today - timedelta(days=10)),
            "issuer": "Example Power",
        }
        return {"breakdown": {"data_comparison": same}, "properties": read}
    read = {
        "document_type": "passport",
        "issuing_country": "IND",
        "nationality": "IND",
        "first_name": applicant["first_name"].upper(),
        "last_name": applicant["last_name"].upper(),
        "date_of_birth": applicant["dob"],
        "date_of_expiry": str(today + timedelta(days=900)),
        "document_numbers": [{"type": "document_number", "value": f"Z{check['id'][:8].upper()}"}],
    }
    parts = dict.fromkeys(("image_integrity", "visual_authenticity", "data_validation"), CLEAR)
    return {"sub_result": "clear", "breakdown": parts, "properties": read}
