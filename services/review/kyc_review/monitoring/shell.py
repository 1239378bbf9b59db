"""What the monitoring pages share."""

from pathlib import Path

from kyc_shared import web
from kyc_shared.auth import DEFAULT_TENANT, Caller
from kyc_shared.ids import ALL_TENANTS

pages = web.Pages(Path(__file__).parent / "templates")


def governed_by(caller: Caller) -> list[str]:
    """Whose lists and alerts a caller may act on. What all tenants share is the first tenant's."""
    return [caller.tenant, ALL_TENANTS] if caller.tenant == DEFAULT_TENANT else [caller.tenant]
