"""Aadhaar: the QR codes, the signature of a Secure QR, and the masking of numbers."""

import html
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from stdnum.in_ import aadhaar as numbers

from kyc_documents.identity.model import Identity, Source

SIGNATURE_BYTES = 256
MAX_INFLATED_BYTES = 2**16
_PHOTO_START, _PHOTO_END = b"\xff\x4f\xff\x51", b"\xff\xd9"  # of a JPEG 2000 stream
# Twelve digits, or the sixteen of a virtual ID.
_NUMBER = re.compile(r"(?<!\d)\d{4}[ -]?\d{4}[ -]?\d{4}(?:[ -]?\d{4})?(?!\d)")


@dataclass(frozen=True)
class Code:
    identity: Identity
    photo: bytes | None = None  # JPEG 2000, and only if the signature is good


def read_code(content: bytes, trusted_keys: Sequence[bytes]) -> Code | None:
    """What a QR code says, if it is an Aadhaar's. The keys are RSA public keys in DER."""
    content = content.strip()
    if content.isdigit():
        return _secure(content, trusted_keys)
    attributes = re.findall(r'(\w+)="([^"]*)"', content.decode(errors="replace"))
    said = {name: html.unescape(value) for name, value in attributes}
    if b"<PrintLetterBarcodeData" not in content:
        return None
    born = said.get("dob") or said.get("yob", "")
    holder = _holder(
        "unsigned_qr", said.get("uid", ""), said.get("name", ""), born, said.get("gender", "")
    )
    return Code(replace(holder, doubts=("aadhaar_unsigned",)))


def masked(number: str) -> str:
    return f"XXXX XXXX {number[-4:]}"


def numbers_in(text: str, *, misread_too: bool = False) -> list[re.Match[str]]:
    """Aadhaar numbers. On a page known to be an Aadhaar, a wrong check digit is no excuse."""
    return [each for each in _NUMBER.finditer(text) if misread_too or numbers.is_valid(each[0])]


def may_be_part_of_number(text: str) -> bool:
    """Whether a line is little but digits, and is not a date."""
    digits = sum(map(str.isdigit, text))
    return digits >= 4 and digits >= 0.7 * len(text.replace(" ", "")) and not set("/-") & set(text)


def _secure(digits: bytes, trusted_keys: Sequence[bytes]) -> Code | None:
    number = int(Decimal(digits.decode()))  # int() alone refuses so many digits
    packed = number.to_bytes((number.bit_length() + 7) // 8)
    try:
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(packed, MAX_INFLATED_BYTES)
    except zlib.error:
        return None
    signed, signature = data[:-SIGNATURE_BYTES], data[-SIGNATURE_BYTES:]
    text, start, rest = signed.partition(_PHOTO_START)
    fields = text.decode("latin-1").split("\xff")
    if fields[0].startswith("V"):  # later versions begin with their number
        del fields[0]
    if len(fields) < 5 or not fields[1][:4].isdigit():
        return None
    _, reference, name, born, sex, *_ = fields
    holder = _holder("signed_qr", reference[:4], name, born, sex)
    if not any(_verifies(key, signed, signature) for key in trusted_keys):
        doubt = "aadhaar_signature_invalid" if trusted_keys else "aadhaar_signature_unchecked"
        return Code(replace(holder, doubts=(doubt,)))
    return Code(holder, start + rest[: rest.rfind(_PHOTO_END) + 2] if start else None)


def _verifies(key: bytes, signed: bytes, signature: bytes) -> bool:
    public = serialization.load_der_public_key(key)
    assert isinstance(public, rsa.RSAPublicKey)
    try:
        public.verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
    except InvalidSignature:
        return False
    return True


def _holder(source: Source, number: str, name: str, born: str, sex: str) -> Identity:
    parts = [int(each) for each in re.findall(r"\d{1,4}", born)]
    parts = parts if parts and parts[0] > 31 else parts[::-1]
    day = None
    if len(parts) == 3:
        with suppress(ValueError):
            day = date(*parts)
    return Identity(
        source,
        "aadhaar",
        "IND",
        " ".join(name.split()),
        date_of_birth=day,
        year_of_birth=parts[0] if len(parts) == 1 else None,
        sex={"F": "female", "M": "male"}.get(sex[:1]),
        document_number=masked(number),
        never_expires=True,
    )
