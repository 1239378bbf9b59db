"""`kyc migrate`."""

from typing import Annotated

import typer

from kyc_cli.install import prepare_database, prepare_topics
from kyc_cli.output import Json, new_app, print_json
from kyc_cli.policies import read_usable_policy
from kyc_shared.settings import Settings

app = new_app()


@app.command()
def migrate(
    policy: Annotated[
        str, typer.Option(help="A new install's first policy: a file, or a shipped one's name.")
    ] = "default",
    as_json: Json = False,
) -> None:
    """Create or upgrade the database schema and the topics. It is safe to repeat."""
    settings = Settings.load()
    version = prepare_database(settings, read_usable_policy(policy), replace_policy=False).version
    prepare_topics(settings)
    if as_json:
        print_json([{"policy": version}])
    else:
        print(f"The schema and the topics are up to date. Policy in force: {version}")
