"""`kyc policy`."""

import sys
from typing import Annotated, Any

import tomli_w
import typer

from kyc_cli.connected import Tenant, operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_cli.policies import read_usable_policy
from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy, changes, differences

app = new_app()

Source = Annotated[
    str,
    typer.Argument(
        metavar="FILE", help="Changes to the policy in force, or a shipped policy's name."
    ),
]
Key = Annotated[
    str,
    typer.Option(
        envvar="KYC_KEY", prompt="Your API key", hide_input=True, help="An admin's or senior's key."
    ),
]
Last = Annotated[int, typer.Option(min=1, help="How many of the latest applications to judge.")]
DEFAULT_LAST = 10_000


@app.command()
def show(
    version: Annotated[str | None, typer.Argument(help="[default: the one in force]")] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Print a policy version in full, as TOML that you can edit and propose."""

    async def work(platform: Platform) -> Policy:
        policies = platform.policies
        return await (policies.version(version) if version else policies.in_force(tenant))

    policy = with_platform(work)
    body = policy.model_dump(mode="json", exclude_none=True)
    if as_json:
        print_json([{"version": policy.version, **body}])
    else:
        print(f"# {policy.version}\n{tomli_w.dumps(body)}", end="")


@app.command("list")
def list_versions(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """List every version, who proposed and approved it, and which is in force."""

    async def work(platform: Platform) -> list[Any]:
        return await platform.pool.fetch(
            "SELECT version, version = $2 AS in_force, proposed_by, approved_by, "
            "jsonb_array_length(backtest -> 'different') AS would_have_differed "
            "FROM policy_versions LEFT JOIN policy_proposals USING (tenant, version) "
            "WHERE tenant IN ($1, '*') ORDER BY created_at",
            *(tenant, (await platform.policies.in_force(tenant)).version),
        )

    print_rows([dict(row) for row in with_platform(work)], as_json)


@app.command()
def backtest(
    source: Source,
    tenant: Tenant = DEFAULT_TENANT,
    last: Last = DEFAULT_LAST,
    as_json: Json = False,
) -> None:
    """Name the past applications that would have gone differently under a policy."""

    async def work(platform: Platform) -> dict[str, Any]:
        return (await _backtest(platform, tenant, source, last, operator()))[1]

    _print_report(with_platform(work), as_json)


@app.command()
def propose(source: Source, key: Key, last: Last = DEFAULT_LAST, as_json: Json = False) -> None:
    """Backtest a policy for your key's tenant, and store it for a second person to approve."""

    async def work(platform: Platform) -> dict[str, Any]:
        caller = await platform.keys.caller(key)
        tenant = changes.require_authority(caller)
        policy, report = await _backtest(platform, tenant, source, last, caller.person)
        async with platform.transaction() as tx:
            await changes.propose(tx, caller, policy, report["replaces"], report)
        return report

    report = with_platform(work)
    _print_report(report, as_json)
    print(f"Another person now runs: kyc policy approve {report['version']}", file=sys.stderr)


@app.command()
def approve(version: str, key: Key, as_json: Json = False) -> None:
    """Put in force a version that someone else proposed. At a terminal it shows it, and asks."""

    async def read(platform: Platform) -> dict[str, Any]:
        caller = await platform.keys.caller(key)
        return await changes.backtest_of(platform.pool, caller, version)

    async def work(platform: Platform) -> None:
        caller = await platform.keys.caller(key)
        async with platform.transaction() as tx:
            await changes.approve(tx, platform.policies, caller, version)

    if not as_json:
        _print_report(with_platform(read), as_json)
        if sys.stdin.isatty():
            typer.confirm("Put this in force?", abort=True)
    with_platform(work)
    print_rows([{"version": version, "status": "in_force"}], as_json)


async def _backtest(
    platform: Platform, tenant: str, source: str, last: int, actor: str
) -> tuple[Policy, dict[str, Any]]:
    from rich.console import Console

    from kyc_checks.backtest import compare

    in_force = await platform.policies.in_force(tenant)
    policy = read_usable_policy(source, in_force)
    async with platform.transaction() as tx:
        tx.audit(tenant, "policy", actor, "vault.read", what="backtest", version=policy.version)
    examined, different = 0, []
    with Console(stderr=True).status("Backtesting") as status:
        async for comparison in compare(platform, tenant, policy, last):
            examined += 1
            status.update(f"Backtesting: {examined} applications")
            if comparison.checks:
                different.append(vars(comparison))
    return policy, {
        "version": policy.version,
        "replaces": in_force.version,
        "changes": differences(in_force, policy),
        "examined": examined,
        "different": different,
    }


def _print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json([report])
        return
    keys = [{"key": key, "now": old, "new": new} for key, (old, new) in report["changes"].items()]
    print_rows(keys, as_json, empty="No key changes.")
    rows = [
        row | {"checks": "\n".join(map(": ".join, row["checks"].items()))}
        for row in report["different"]
    ]
    print_rows(rows, as_json, empty="None would have gone differently.")
    print(f"{report['version']}: {len(rows)} of {report['examined']} applications differ.")
