"""`kyc serve`."""

import importlib
import sys
from typing import Annotated

import structlog
import typer
import uvloop

from kyc_cli.output import new_app
from kyc_cli.services import SERVICES
from kyc_shared.errors import Invalid
from kyc_shared.host import host
from kyc_shared.settings import Settings
from kyc_shared.telemetry import configure_logs, describe

app = new_app()


@app.command()
def serve(
    names: Annotated[list[str], typer.Argument(metavar="SERVICE...", help=", ".join(SERVICES))],
) -> None:
    """Run services in one process, against the Kafka, Postgres and S3 in KYC_* settings."""
    if unknown := set(names) - SERVICES.keys():
        raise Invalid(f"There is no service {min(unknown)!r}. Choose from {', '.join(SERVICES)}.")
    settings = Settings.load()
    configure_logs("+".join(names))
    services = {name: importlib.import_module(SERVICES[name]).run for name in names}
    try:
        uvloop.run(host(settings, services))
    except ExceptionGroup as crash:
        if isinstance(crash.exceptions[0], Invalid):
            raise crash.exceptions[0] from None
        # A traceback would print messages, which may quote personal data.
        structlog.get_logger().critical("crashed", **describe(crash))
        sys.exit(1)
