"""The keys of one install, derived from its three secrets."""

import hashlib
import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kyc_shared.errors import KycError, Unavailable
from kyc_shared.ids import canonical
from kyc_shared.settings import Settings

NONCE_BYTES = 12
SEAL_BYTES = NONCE_BYTES + 16  # what sealing adds: the nonce and the tag


class WrongKey(KycError):
    """Sealed bytes were changed or moved."""


def seal(cipher: AESGCM, plain: bytes, context: str) -> bytes:
    """Encrypt, binding the bytes to `context` so that they open nowhere else."""
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, context.encode())


def unseal(cipher: AESGCM, sealed: bytes, context: str) -> bytes:
    view = memoryview(sealed)
    try:
        return cipher.decrypt(view[:NONCE_BYTES], view[NONCE_BYTES:], context.encode())
    except InvalidTag:
        raise WrongKey(f"{context} does not decrypt") from None


def _derive(secret: str, purpose: str) -> bytes:
    return hmac.digest(secret.strip().encode(), purpose.encode(), "sha256")


class Keyring:
    def __init__(self, settings: Settings) -> None:
        previous = settings.previous_master_keys.get_secret_value().split(",")
        masters = [settings.master_key.get_secret_value(), *filter(None, previous)]
        self._masters = {
            _derive(secret, "id").hex()[:12]: AESGCM(_derive(secret, "wrap")) for secret in masters
        }
        self.master_ids = list(self._masters)
        self.master_id = self.master_ids[0]
        self._hash_key = _derive(settings.hash_key.get_secret_value(), "hash")
        # The environment is part of the derivation, so even a sandbox that was given the live
        # secrets cannot sign a live event.
        signing = settings.signing_key.get_secret_value()
        self.internal_key = _derive(signing, f"{settings.environment}/internal")
        self.private_key = Ed25519PrivateKey.from_private_bytes(
            _derive(signing, f"{settings.environment}/outward")
        )
        self.public_key = self.private_key.public_key()

    def hash(self, purpose: str, *parts: object) -> str:
        """A keyed hash of JSON values: stable for the install's life, and not open to guessing."""
        return hashlib.blake2b(
            canonical([purpose, *parts]), key=self._hash_key, digest_size=16
        ).hexdigest()

    def wrap(self, key: bytes, context: str) -> bytes:
        """Encrypt a key or secret under the master key `master_id`."""
        return seal(self._masters[self.master_id], key, context)

    def unwrap(self, wrapped: bytes, master_id: str, context: str) -> bytes:
        if master_id not in self._masters:
            raise Unavailable(f"Master key {master_id} is missing from KYC_PREVIOUS_MASTER_KEYS.")
        return unseal(self._masters[master_id], wrapped, context)
