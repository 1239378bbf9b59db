"""Keyed hashes by which monitoring counts applications that share a device, contact or address."""

import re

from kyc_shared.application import Application
from kyc_shared.keyring import Keyring


def signals_of(keyring: Keyring, tenant: str, application: Application) -> dict[str, str]:
    values = {"device": application.device_id}
    if applicant := application.applicant:
        address = applicant.address
        place = "".join([*address.lines, address.postal_code or address.city, address.country])
        values |= {
            "email": applicant.email and applicant.email.casefold(),
            # The last digits are the same with and without the country code.
            "phone": re.sub(r"\D", "", applicant.phone or "")[-9:],
            "address": re.sub(r"\W", "", place).casefold(),
        }
    return {kind: keyring.hash(kind, tenant, value) for kind, value in values.items() if value}
