"""The trust store for Aadhaar Secure QR codes: UIDAI's certificates, from the operator."""

from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from kyc_shared.errors import Invalid
from kyc_shared.settings import KycSettings

SUFFIXES = (".cer", ".crt", ".der", ".pem")


class AadhaarSettings(KycSettings):
    aadhaar_certificates: Path | None = None  # a file, or a folder of them


def trusted_keys(store: Path | None = None) -> list[bytes]:
    """The certificates' public keys, in DER. Their expiry is ignored, since cards outlive them."""
    store = store or AadhaarSettings.load().aadhaar_certificates
    if store is None:
        return []
    inside = (path for path in store.glob("*") if path.suffix.lower() in SUFFIXES)
    keys = [key for path in (sorted(inside) if store.is_dir() else [store]) for key in _keys(path)]
    if not keys:
        raise Invalid(f"{store}: holds no certificate ({', '.join(SUFFIXES)}).")
    return keys


def _keys(path: Path) -> list[bytes]:
    try:
        content = path.read_bytes()
        certificates = (
            x509.load_pem_x509_certificates(content)
            if b"-----BEGIN" in content
            else [x509.load_der_x509_certificate(content)]
        )
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except ValueError:
        raise Invalid(f"{path}: not an X.509 certificate.") from None
    keys = [each.public_key() for each in certificates]
    if not all(isinstance(key, rsa.RSAPublicKey) for key in keys):
        raise Invalid(f"{path}: an Aadhaar certificate has an RSA key, and this has not.")
    return [key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo) for key in keys]
