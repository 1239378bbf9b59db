"""`kyc audit`."""

from dataclasses import asdict

from kyc_cli.connected import with_platform
from kyc_cli.output import Json, new_app, print_json
from kyc_shared import audit

app = new_app()


@app.callback()
def group() -> None:
    """Verify, search and export the audit trail."""


@app.command()
def verify(as_json: Json = False) -> None:
    """Recompute the chain. Exits non-zero if a record was changed, removed or cut off."""
    verified = with_platform(audit.verify)
    if as_json:
        print_json([asdict(verified)])
    else:
        print(f"The chain is whole: {verified.records} records, {verified.heads} signed heads.")
