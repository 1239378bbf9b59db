"""`kyc demo`."""

from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.errors import KycError

app = new_app()


@app.command()
def demo(
    then_exit: Annotated[
        bool, typer.Option("--exit", help="Stop once the outcomes are known.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(min=0, max=65533, help="Intake's port; the next two are used too. 0: any."),
    ] = 0,
    as_json: Json = False,
) -> None:
    """Take fictional applicants through the real checks, and stay up to be explored.

    It runs in the `demo` folder inside the data folder, which it empties each time.
    """
    from kyc_cli.demo import folder, tour
    from kyc_cli.demo.script import Script
    from kyc_cli.samples.applicants import DEMO_LIST
    from kyc_cli.stack.local import LocalStack, StackOptions

    data = folder.emptied()
    with (
        LocalStack(data, StackOptions(port=port, lists=(DEMO_LIST,))) as stack,
        Script(stack) as script,
    ):
        outcomes = script.play()
        print_rows([each.row(as_json) for each in outcomes], as_json)
        if wrong := [each for each in outcomes if not each.is_expected]:
            said = "; ".join(each.surprise() for each in wrong)
            raise KycError(f"{said}. The logs are in {data / 'logs'}.")
        if then_exit:
            if not as_json:
                print(tour.AFTER_EXIT)
            return
        links = tour.links(script)
        if as_json:
            print_json([links])
        else:
            print(stack.welcome(), tour.where_next(links), sep="\n\n", flush=True)
        stack.supervise()
