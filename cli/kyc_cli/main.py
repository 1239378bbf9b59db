"""The `kyc` command. A command's module is imported only when that command runs."""

import importlib
import os
import sys

# A command's module in kyc_cli.commands has its name, with underscores for dashes.
COMMANDS = {
    "Run": {
        "demo": "Start a stack with fictional applicants.",
        "up": "Start Kafka, Postgres and every service on this machine.",
        "serve": "Run services against the Kafka, Postgres and S3 in KYC_* settings.",
        "migrate": "Create or upgrade the database schema and the topics.",
        "login": "Print a one-time link that signs in to the console.",
    },
    "Use without a stack": {
        "screen": "Screen a table of names against lists.",
        "screening-report": "Measure screening on your own lists and policy.",
        "read-document": "Read identity documents.",
        "read-bill": "Read proofs of address.",
        "compare-faces": "Compare document portraits with selfies.",
        "figures": "List the figures in a report.",
        "brief": "Write one brief from many reports.",
        "samples": "Write fictional applicants and a fictional list.",
        "schemas": "Write the JSON Schemas, OpenAPI and AsyncAPI documents.",
    },
    "Administer": {
        "keys": "Create, list and revoke API keys.",
        "senders": "Register the signing keys of outside systems.",
        "lists": "Import, fetch and inspect sanctions lists.",
        "customers": "Import and inspect the customer book.",
        "policy": "Show, backtest and change the policy.",
        "providers": "Compare a shadow provider with the live one.",
        "audit": "Verify, search and export the audit trail.",
        "records": "Retention, legal holds and erasure.",
    },
    "Operate": {
        "dead-letters": "List and redrive events that could not be handled.",
        "threads": "Find, inspect and replay threads.",
        "vault": "Rotate the master key.",
        "backup": "Back up and restore.",
    },
}


def _usage() -> str:
    lines = [
        "Usage: kyc COMMAND [ARGS]...",
        "",
        "  Self-hosted KYC. `kyc COMMAND --help` says more.",
    ]
    for heading, commands in COMMANDS.items():
        lines += ["", f"{heading}:", *(f"  {name:<18}{text}" for name, text in commands.items())]
    return "\n".join(lines)


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("--help", "-h"):
        print(_usage())
        return
    if name == "--version":
        from importlib.metadata import version

        print(f"kycflow {version('kycflow')}")
        return
    if not any(name in commands for commands in COMMANDS.values()):
        sys.exit(f"kyc: there is no command {name!r}. `kyc --help` lists them.")
    import typer.main

    from kyc_shared.errors import KycError

    module = importlib.import_module(f"kyc_cli.commands.{name.replace('-', '_')}")
    try:
        typer.main.get_command(module.app)(arguments, prog_name=f"kyc {name}")
    except KycError as error:
        sys.exit(f"kyc: {error}")
    except ValueError as error:
        from kyc_screening import BadInput  # a plain library, so it has no KycError

        if not isinstance(error, BadInput):
            raise
        sys.exit(f"kyc: {error}")
    except BrokenPipeError:
        os._exit(0)  # the reader, such as `head`, has all that it wants
