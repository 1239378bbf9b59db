"""`kyc policy`."""

import sys
from typing import Annotated, Any

import tomli_w
import typer

from kyc_cli.connected import Tenant, operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.auth import DEFAULT_TENANT, caller_for_key
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy, changes, read_policy

app = new_app()

Source = Annotated[str, typer.Argument(metavar="FILE", help="Or a shipped policy's name.")]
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
    policy = read_policy(source)
    report = with_platform(lambda platform: _backtest(platform, tenant, policy, last, operator()))
    _print_backtest(policy, report, as_json)


@app.command()
def propose(source: Source, key: Key, last: Last = DEFAULT_LAST, as_json: Json = False) -> None:
    """Backtest a policy for your key's tenant, and store it for a second person to approve."""
    policy = read_policy(source)

    async def work(platform: Platform) -> dict[str, Any]:
        caller = await caller_for_key(platform.pool, key)
        tenant = changes.require_authority(caller)
        replaces = (await platform.policies.in_force(tenant)).version
        report = await _backtest(platform, tenant, policy, last, caller.person)
        async with platform.transaction() as tx:
            await changes.propose(tx, caller, policy, replaces, report)
        return report

    _print_backtest(policy, with_platform(work), as_json)
    print(f"Another person now runs: kyc policy approve {policy.version}", file=sys.stderr)


@app.command()
def approve(version: str, key: Key, as_json: Json = False) -> None:
    """Put in force a version that someone else proposed."""

    async def work(platform: Platform) -> None:
        caller = await caller_for_key(platform.pool, key)
        async with platform.transaction() as tx:
            await changes.approve(tx, platform.policies, caller, version)

    with_platform(work)
    print_rows([{"version": version, "status": "in_force"}], as_json)


async def _backtest(
    platform: Platform, tenant: str, policy: Policy, last: int, actor: str
) -> dict[str, Any]:
    from rich.console import Console

    from kyc_checks.backtest import compare

    async with platform.transaction() as tx:
        tx.audit(tenant, "policy", actor, "vault.read", what="backtest", version=policy.version)
    examined, different = 0, []
    with Console(stderr=True).status("Backtesting") as status:
        async for comparison in compare(platform, tenant, policy, last):
            examined += 1
            status.update(f"Backtesting: {examined} applications")
            if comparison.checks:
                different.append(vars(comparison))
    return {"examined": examined, "different": different}


def _print_backtest(policy: Policy, report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json([{"version": policy.version, **report}])
        return
    rows = [
        row | {"checks": "\n".join(map(": ".join, row["checks"].items()))}
        for row in report["different"]
    ]
    print_rows(rows, as_json, empty="None would have gone differently.")
    print(f"{policy.version}: {len(rows)} of {report['examined']} applications differ.")
