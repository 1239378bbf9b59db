"""Splits a multipart/form-data body that is whole and in memory.

The streaming parser that Starlette uses took a quarter of a submission's CPU time, and passes a
body that is cut short.
"""

import re

from kyc_shared.errors import Invalid

MAX_PARTS = 30

BOUNDARY = re.compile(r'multipart/form-data\s*;(?:.*;)?\s*boundary="?([^";]{0,69}[^";\s])', re.I)
_HEADERS = re.compile(rb"[ \t]{0,99}((?:\r\n[^\r\n]{1,4000}){1,10})\r\n\r\n")
# Parameters are stepped over whole, so that a file's name cannot pass for the part's.
_NAME = re.compile(
    rb"\r\ncontent-disposition: *form-data"
    rb'(?>; *(?!name=)[\w*]+=(?:"(?:\\.|[^"\\\r])*+"|[^;\r]*))*+; *name="?([^";\r]{1,100})',
    re.I,
)


def split(body: bytes, boundary: bytes) -> dict[str, bytes]:
    """Every part by name, whether it was sent as a file or as a field."""
    parts: dict[str, bytes] = {}
    delimiter = b"\r\n--" + boundary
    # The first delimiter needs no line break before it, unless a preamble comes first.
    at = -2 if body.startswith(delimiter[2:]) else body.find(delimiter)
    while at != -1:
        at += len(delimiter)
        if body.startswith(b"--", at):
            return parts
        headers = _HEADERS.match(body, at)
        named = headers and _NAME.search(headers[1])
        if not headers or not named:
            raise Invalid("The multipart body is malformed: each part needs a name.")
        name, at = named[1].decode(errors="replace"), body.find(delimiter, headers.end() - 2)
        if name in parts:
            raise Invalid(f"{name}: sent twice.")
        if len(parts) == MAX_PARTS:
            raise Invalid(f"A request has at most {MAX_PARTS} parts.")
        parts[name] = body[headers.end() : at]
    raise Invalid("The multipart body ends before its closing boundary.")
