"""`kyc providers`."""

from typing import Annotated, Literal

import typer

from kyc_cli.connected import Tenant, fetch_rows
from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.errors import NotFound

app = new_app()

CheckName = Annotated[
    Literal["identity", "address", "sanctions"] | None, typer.Option(help="Only this check.")
]
Days = Annotated[int, typer.Option(min=1, max=36500, help="How far back to look.")]

NONE_YET = "Nothing was compared. Name a shadow_provider in the policy, and run the shadow service."

CHOSEN = """
s.tenant = $1 AND check_name = coalesce($2, check_name)
AND compared_at > now() - make_interval(days => $3)
"""

REPORT = f"""
SELECT check_name AS check, live_provider AS live, shadow_provider AS shadow, count(*) AS compared,
       count(*) FILTER (WHERE comparison = 'agree') AS agree,
       count(*) FILTER (WHERE comparison = 'shadow_stricter') AS shadow_stricter,
       count(*) FILTER (WHERE comparison = 'shadow_laxer') AS shadow_laxer,
       count(*) FILTER (WHERE comparison = 'other_status') AS other_status,
       count(*) FILTER (WHERE comparison = 'other_hits') AS other_hits,
       count(*) FILTER (WHERE comparison = 'no_result') AS no_result
FROM shadow_results s WHERE {CHOSEN} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
"""

DISAGREEMENTS = f"""
SELECT application_id, a.reference, check_name AS check, attempt, comparison,
       live_provider AS live, live ->> 'status' AS live_status,
       live -> 'reason_codes' AS live_reasons,
       shadow_provider AS shadow, shadow ->> 'status' AS shadow_status,
       shadow -> 'reason_codes' AS shadow_reasons
FROM shadow_results s LEFT JOIN application_statuses a ON a.id = s.application_id
WHERE {CHOSEN} AND comparison <> 'agree' ORDER BY compared_at DESC LIMIT $4
"""

CALLS = """
SELECT check_name AS check, attempt, provider, step, paid, reference, started_at
FROM vendor_calls WHERE tenant = $1 AND application_id = $2 ORDER BY started_at
"""


@app.command()
def report(
    check: CheckName = None, days: Days = 30, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False
) -> None:
    """Count how often each shadow provider agreed with the live one."""
    print_rows(fetch_rows(REPORT, tenant, check, days), as_json, empty=NONE_YET)


@app.command()
def disagreements(
    check: CheckName = None,
    days: Days = 30,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 1000,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """List the checks on which the shadow differed or gave no result, newest first."""
    rows = fetch_rows(DISAGREEMENTS, tenant, check, days, limit)
    if not as_json:
        for row in rows:
            for side in ("live", "shadow"):
                reasons = ", ".join(row.pop(f"{side}_reasons"))
                row[side] += f": {row.pop(f'{side}_status')}" + (reasons and f" ({reasons})")
    print_rows(rows, as_json)
    if len(rows) == limit:
        typer.echo(f"These are the newest {limit}. Raise --limit to see any others.", err=True)


@app.command()
def calls(application_id: str, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """List what vendors hold and were paid for on one application, with their own IDs."""
    rows = fetch_rows(CALLS, tenant, application_id)
    known = "SELECT id FROM application_statuses WHERE tenant = $1 AND id = $2"
    if not rows and not fetch_rows(known, tenant, application_id):
        raise NotFound(f"Tenant {tenant} has no application {application_id}.")
    print_rows(rows, as_json, empty="No vendor keeps anything for this application.")
