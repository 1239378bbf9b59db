"""Judges a fault run from what outsiders can see. It imports nothing of the product."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC

CHECKS = ("identity", "address", "sanctions")
REPORTS = {"document": "identity", "proof_of_address": "address"}


@dataclass
class Evidence:
    statuses: dict  # what the API says of each accepted application
    announced: set  # applications whose approval reached the client by webhook
    queued: set  # applications with an open case, or an open item for operations staff
    suspects: set  # applications whose identity report was not clear
    listed: dict  # the entry that names an application's person, by application
    hits_shown: set  # (application, entry) for each hit on any case, open or closed
    ledger: list  # the application of each account that the bank opened
    paid_calls: list  # (application, first report) for each check that the vendor ran
    audit: list  # the chain's rows, in order
    signed_head: tuple  # position and hash


def violations(evidence):
    trail = defaultdict(list)
    for row in evidence.audit:
        trail[row["subject"]].append((row["id"], row["action"], json.loads(row["detail"])))
    for records in trail.values():
        records.sort(key=lambda record: record[0])
    return [
        *_lost_applications(evidence),
        *_wrong_accounts(evidence, trail),
        *_repeated_calls(evidence, trail),
        *_lost_hits(evidence),
        *_wrong_webhooks(evidence),
        *_broken_chain(evidence),
    ]


def _lost_applications(evidence):
    opened = set(evidence.ledger)
    for id_, status in evidence.statuses.items():
        if status not in ("approved", "rejected", "expired") and id_ not in evidence.queued:
            yield f"lost application: {id_} is {status}, and in no queue"
        if (status == "approved") != (id_ in opened) and id_ not in evidence.queued:
            yield f"lost application: {id_} is {status}, and the bank disagrees"


def _wrong_accounts(evidence, trail):
    for id_, count in Counter(evidence.ledger).items():
        if count > 1:
            yield f"opened twice: {id_}"
        grounds = list(_grounds_of_requests(trail[id_]))
        if not grounds or None in grounds or (id_ in evidence.suspects and "passes" in grounds):
            yield f"opened without grounds: {id_}"


def _grounds_of_requests(records):
    """For each time an account was requested: `passes`, `approval`, or None."""
    attempts, results, approval = {}, {}, None
    for _, action, detail in records:
        if action == "checks.requested":
            attempts |= detail["attempts"]
        elif action == "check.completed":
            results.setdefault((detail["check"], detail["attempt"]), detail)
        elif action == "case.opened":
            approval = None
        elif action == "decision.accepted":
            approval = detail if detail["decision"] == "approve" else None
        elif action == "account.requested":
            latest = [results.get((check, attempts.get(check)), {}) for check in CHECKS]
            hits = latest[2].get("hits", [])
            if not latest[2].get("screening"):
                yield None
            elif not hits and all(result.get("status") == "pass" for result in latest):
                yield "passes"
            else:
                yield "approval" if approval and _covers(approval, hits) else None


def _covers(approval, hits):
    people = approval["deciders"]
    two = len({each["person"] for each in people}) == 2 and people[-1]["role"] == "senior"
    cleared = all(approval["hit_verdicts"].get(hit["id"]) == "false_match" for hit in hits)
    return not hits or (two and cleared)


def _repeated_calls(evidence, trail):
    for (id_, report), count in Counter(evidence.paid_calls).items():
        requested = (d["attempts"] for _, action, d in trail[id_] if action == "checks.requested")
        if count > sum(REPORTS[report] in attempts for attempts in requested):
            yield f"paid twice: {id_} {report}"


def _lost_hits(evidence):
    for id_ in evidence.listed.keys() & set(evidence.ledger):
        if (id_, evidence.listed[id_]) not in evidence.hits_shown:
            yield f"lost hit: {id_} has an account, and nobody was shown its entry"


def _wrong_webhooks(evidence):
    approved = {id_ for id_, status in evidence.statuses.items() if status == "approved"}
    for id_ in approved ^ evidence.announced:
        yield f"wrong webhook: {id_} is {evidence.statuses.get(id_)}; the client heard otherwise"


def _broken_chain(evidence):
    link, links = b"", {}
    for position, row in enumerate(evidence.audit, 1):
        named = (row[name] for name in ("subject", "actor", "action", "detail"))
        fields = [position, row["id"], row["tenant"], row["at"].astimezone(UTC).isoformat(), *named]
        text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)
        link = links[position] = hashlib.sha256(link + text.encode()).digest()
        if link != row["hash"]:
            yield f"broken chain: at record {position}"
            return
    position, signed = evidence.signed_head
    if links.get(position) != signed:
        yield "broken chain: it does not reach its signed head"
