"""`kyc lists`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from kyc_cli.connected import operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.auth import valid_tenant
from kyc_shared.errors import Invalid, KycError
from kyc_shared.events.lists import LIST_NAME
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.monitoring import deliveries, list_reports
from kyc_shared.monitoring.deliveries import Delivery, Origin
from kyc_shared.platform import Platform

app = new_app()

Owner = Annotated[
    str | None, typer.Option("--tenant", help="For this tenant only. [default: for all]")
]
DeliveryId = Annotated[str, typer.Argument(metavar="ID", help="From `kyc lists history`.")]


@app.command("import")
def import_list(
    path: Annotated[Path, typer.Argument(help="A list file, or a folder of OFAC's CSV files.")],
    name: Annotated[
        str | None, typer.Option(help="The list that this is a version of. [default: by content]")
    ] = None,
    tenant: Owner = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How your own table writes 01/02/1970.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of your own CSV table.")] = "utf-8-sig",
    as_json: Json = False,
) -> None:
    """Put a list version in force. One that looks faulty is quarantined, and the command fails."""
    from kyc_monitoring.feeds import deliver_file

    if name and not re.fullmatch(LIST_NAME, name):
        raise Invalid("--name is up to 64 lower-case letters, digits, - and _.")
    if not path.exists():
        raise Invalid(f"{path}: there is no such file or folder")
    origin = Origin(_owner(tenant), "import", operator())
    options = {"date_order": date_order, "encoding": encoding}
    delivery = with_platform(lambda platform: deliver_file(platform, origin, path, name, **options))
    _show(delivery, as_json)
    if not delivery.serves:
        raise Invalid(f"{path}: {_refusal(delivery)}")


@app.command()
def update(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FEED]...",
            help="ofac_sdn, ofac_non_sdn, un, eu, uk, us_csl, or NAME=URL. "
            "[default: KYC_LIST_FEEDS]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fetch lists from their publishers."""
    from kyc_monitoring import feeds

    settings = feeds.FeedSettings.load()
    configured = feeds.addresses(settings.list_feeds.split())
    wanted = [f"{n}={configured[n]}" if n in configured else n for n in names or configured]
    if not wanted:
        raise Invalid(f"Name the lists ({', '.join(feeds.PUBLISHERS)}), or set KYC_LIST_FEEDS.")
    addresses, faults = feeds.addresses(wanted), []

    async def work(platform: Platform) -> None:
        for name, url in addresses.items():
            try:
                delivery = await feeds.update(platform, settings, name, url, operator())
            except feeds.FetchFailed as fault:
                faults.append(f"{fault}.")
                continue
            _show(delivery, as_json)
            if not delivery.serves:
                faults.append(f"{name}: {_refusal(delivery)}")

    with_platform(work)
    if faults:
        raise KycError(" ".join(faults))


@app.command()
def show(tenant: Owner = None, as_json: Json = False) -> None:
    """Show the lists in force."""
    rows = with_platform(lambda platform: list_reports.lists_in_force(platform, tenant))
    print_rows(rows, as_json, empty="No list is in force.")


@app.command()
def history(
    name: Annotated[str | None, typer.Argument(metavar="[LIST]")] = None,
    tenant: Owner = None,
    limit: Annotated[int, typer.Option(min=1)] = 30,
    as_json: Json = False,
) -> None:
    """Show what is in quarantine, and the latest versions to arrive."""
    rows = with_platform(lambda platform: list_reports.deliveries(platform, tenant, name, limit))
    if not as_json:
        shown = ("id", "list", "status", "entries", "added", "changed", "removed", "received_at")
        rows = [
            {key: row[key] for key in shown} | {"cause": "; ".join(row["causes"].values())}
            for row in rows
        ]
    print_rows(rows, as_json)


@app.command()
def changes(delivery_id: DeliveryId, as_json: Json = False) -> None:
    """Show the entries that a version adds, changes and removes."""
    _, found = with_platform(
        lambda platform: list_reports.delivery_changes(platform, None, delivery_id)
    )
    rows: list[dict[str, Any]] = [
        {"change": change, "entry_id": entry.id, "name": entry.name, "type": entry.type}
        for change, entries in found._asdict().items()
        for entry in entries
    ]
    print_rows(rows, as_json)


@app.command()
def accept(delivery_id: DeliveryId, as_json: Json = False) -> None:
    """Put a quarantined version in force."""
    actor = operator()
    _show(with_platform(lambda each: deliveries.accept(each, delivery_id, actor, None)), as_json)


@app.command()
def discard(delivery_id: DeliveryId, as_json: Json = False) -> None:
    """Discard a quarantined version."""
    with_platform(lambda platform: deliveries.discard(platform, delivery_id, operator(), None))
    print_rows([{"id": delivery_id, "status": "discarded"}], as_json)


@app.command()
def withdraw(
    name: Annotated[str, typer.Argument(metavar="LIST")],
    tenant: Owner = None,
    as_json: Json = False,
) -> None:
    """Stop screening against a list."""

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            await deliveries.withdraw(tx, _owner(tenant), name, operator())

    with_platform(work)
    print_rows([{"list": name, "status": "withdrawn"}], as_json)


def _owner(tenant: str | None) -> str:
    return valid_tenant(tenant) if tenant else ALL_TENANTS


def _show(delivery: Delivery, as_json: bool) -> None:
    if as_json:
        print_json([delivery.describe()])
    elif delivery.serves:
        counts = ", ".join(f"{count:,} {name}" for name, count in delivery.counts.items())
        news = counts if delivery.status == "in_force" else "unchanged, so its age is refreshed"
        print(f"{delivery.list} {delivery.version}: {delivery.entries:,} entries in force; {news}.")


def _refusal(delivery: Delivery) -> str:
    causes = "; ".join(delivery.causes.values())
    if delivery.status == "discarded":
        return f"{causes}. This file was discarded before, and is not in force."
    choices = "accept|discard" if delivery.version else "discard"
    return f"{causes}. It is quarantined, not in force: `kyc lists {choices} {delivery.id}`."
