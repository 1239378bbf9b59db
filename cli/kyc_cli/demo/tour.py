"""Where to look once the demo's applicants have their outcomes."""

import shlex
import shutil
import sys
from pathlib import Path

from kyc_cli.commands.login import sign_in_link
from kyc_cli.demo.script import Script
from kyc_cli.samples import write_samples

AFTER_EXIT = (
    "Every outcome is the expected one. Next, run `kyc demo` without --exit: it stays up, and "
    "prints a link to the console, where these cases wait."
)


def links(script: Script) -> dict[str, str]:
    def invite(reference: str) -> str:
        return str(
            script.intake.post("/v1/invitations", json={"reference": reference}).json()["url"]
        )

    stack = script.stack
    # New ones, since a passport that has been seen before goes to review.
    write_samples(stack.data / "samples")
    return {
        **stack.urls(),
        "sign_in_url": sign_in_link(settings=stack.settings),
        "invitation_url": invite("demo-invitation"),
        "resend_url": invite(script.samples["blurred-photo"].application.reference),
        "client_key": script.client_key,
        "samples": str(stack.data / "samples"),
        "data_dir": str(stack.data),
    }


def where_next(links: dict[str, str]) -> str:
    installed = Path(sys.executable).with_name("kyc")
    kyc = "kyc" if shutil.which("kyc") == str(installed) else shlex.quote(str(installed))
    return f"""\
Work the open cases in the console. This link signs you in, once:
  {links["sign_in_url"]}

Apply as a customer would, with the files of a sample:
  {links["invitation_url"]}
See what the applicant with the blurred photo sees:
  {links["resend_url"]}

Submit an application through the API:
  export KEY={links["client_key"]}
  (cd {shlex.quote(links["samples"])}/clean && curl {links["intake_url"]}/v1/applications \\
    -H "Authorization: Bearer $KEY" -F application=@application.json \\
    -F identity_document=@identity_document.jpg -F selfie=@selfie.jpg \\
    -F proof_of_address=@proof_of_address.pdf)

Point other commands at this stack, from another terminal:
  export KYC_DATA_DIR={shlex.quote(links["data_dir"])}
  {kyc} login          # another sign-in link
  {kyc} audit verify"""
