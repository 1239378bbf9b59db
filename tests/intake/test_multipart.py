"""The multipart reader, against what real clients write."""

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kyc_intake.multipart import BOUNDARY, split
from kyc_shared.errors import Invalid

AWKWARD = st.lists(st.sampled_from([b"\r\n", b"--", b"\r", b"\n", b"x", b"\0", b'name="a"']))
FILE_NAMES = st.none() | st.text() | st.just('a"; name="selfie')
PARTS = st.dictionaries(
    st.sampled_from(["application", "selfie", "line_1"]),
    st.tuples(FILE_NAMES, AWKWARD.map(b"".join)),
    min_size=1,
)


@given(PARTS, st.data())
def test_what_httpx_writes_is_read_back_and_no_beginning_of_it_is(parts, data):
    request = httpx.Request("POST", "http://test", files=parts)
    body, boundary = request.read(), BOUNDARY.match(request.headers["content-type"])[1].encode()
    assert split(body, boundary) == {name: content for name, (_, content) in parts.items()}
    with pytest.raises(Invalid):
        split(body[: data.draw(st.integers(0, len(body) - 3))], boundary)


@pytest.mark.parametrize(
    "headers",
    [
        b'Content-Disposition: form-data; name="selfie"; filename="name=x.jpg"',
        b"Content-Disposition: form-data; name=selfie; filename=a.jpg; filename*=utf-8''a.jpg",
        b'Content-Type: image/jpeg\r\ncontent-disposition:form-data;NAME="selfie"',
        b'Content-Disposition: form-data; filename="a; name=\\"x\\""; name="selfie"',
        b"Content-Disposition: form-data; name=selfie\r\nContent-Length: 2",
    ],
)
@pytest.mark.parametrize("preamble", [b"", b"\r\n", b"This is a message in parts.\r\n"])
def test_other_libraries_spellings_are_read(headers, preamble):
    body = preamble + b"--b \r\n" + headers + b"\r\n\r\nhi\r\n--b--"
    assert split(body, b"b") == {"selfie": b"hi"}


@pytest.mark.parametrize(
    "content_type",
    [
        "multipart/form-data; boundary=a=b",
        'Multipart/Form-Data;Boundary="a=b"',
        "multipart/form-data; charset=utf-8; boundary=a=b ",
        "multipart/form-data;boundary=a=b;charset=UTF-8",
    ],
)
def test_the_boundary_is_found(content_type):
    assert BOUNDARY.match(content_type)[1] == "a=b"
