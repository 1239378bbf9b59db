"""The long fault run."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.chaos.checker import violations
from tests.chaos.run import Plan, run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--applications", type=int, default=10_000)
parser.add_argument("--per-second", type=float, default=15)
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="kyc-chaos-"))
print(f"Data and logs: {folder}", file=sys.stderr)
plan = Plan(options.applications, options.per_second, 10, 30, passes=400, seed=options.seed)
evidence, faults = run(folder, plan)
found = violations(evidence)
summary = {
    "statuses": Counter(evidence.statuses.values()),
    "accounts": len(evidence.ledger),
    "paid_calls": len(evidence.paid_calls),
    "listed": len(evidence.listed),
    "audit_records": len(evidence.audit),
    "faults": faults,
    "violations": found,
}
print(json.dumps(summary))
sys.exit(bool(found))
