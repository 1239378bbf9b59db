"""A review service that is connected to an identity provider and a language model."""

import json
import subprocess
import threading
from operator import attrgetter

import httpx
import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from kyc_cli.stack.ports import free_ports
from kyc_review.drafts import PROMPT_VERSION
from kyc_review.oidc import OidcSettings, session_from
from kyc_shared.errors import Forbidden
from kyc_shared.web import sessions
from tests.console.desk import Desk
from tests.support.browser import browser, page_client, visit  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.stack import KYC, eventually

TENANT = "connected"
USERS = [
    User(sub="maya", claims={"email": "Maya@bank.example", "roles": ["kyc-senior", "admin"]}),
    User(sub="guest", claims={"email": "guest@bank.example", "roles": ["admin"]}),
]
DRAFT = """\
- Screening found a possible <b>match</b>. [sanctions]
The applicant is surely a criminal.
The passport is forged. [passport]
Compare the birth dates. [sanctions_hit] [sanctions]"""


@pytest.fixture(scope="module")
def model():
    with ModelServer(lambda asked: DRAFT) as server:
        yield server


@pytest.fixture(scope="module")
def provider():
    """The mock reads two attributes that Authlib 1.10 keeps only on a request's payload."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("redirect_uri", "data"):
            moved = property(attrgetter(f"payload.{name}"))
            patch.setattr(FlaskOAuth2Request, name, moved, raising=False)
        with run_server_in_thread(user_claims=USERS, require_nonce=True) as server:
            yield server


@pytest.fixture(scope="module")
def url(stack, model, provider):
    """A second review service on the shared stack, as a second replica would be."""
    port, metrics_port = free_ports(2)
    address = f"http://127.0.0.1:{port}"
    settings = {
        "KYC_REVIEW_PORT": str(port),
        "KYC_METRICS_PORT": str(metrics_port),
        "KYC_REVIEW_URL": address,
        "KYC_OIDC_ISSUER": f"http://127.0.0.1:{provider.server_port}",
        "KYC_OIDC_CLIENT_ID": "kycflow",
        "KYC_OIDC_CLIENT_SECRET": "secret",
        "KYC_OIDC_TENANT": TENANT,
        **model.environment("case_brief"),
    }
    with subprocess.Popen([*KYC, "serve", "review"], env=stack.env | settings) as service:
        try:
            eventually(lambda: is_ready(metrics_port), 120)
            yield address
        finally:
            service.terminate()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/readyz", trust_env=False).is_success
    except httpx.TransportError:
        return False


def sign_in(url, subject, wanted="/cases"):
    """Go through the provider without a browser. Returns the client and the callback's address."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=60)
    authorize = client.get("/login/start", params={"next": wanted}).headers["location"]
    assert "code_challenge=" in authorize
    return client, client.post(authorize, data={"sub": subject}).headers["location"]


def test_single_sign_on_leads_back_to_the_page_with_the_claimed_role(stack, url, visit):  # noqa: F811
    page = visit(stack, f"{url}/overview?days=7")
    # The mock's own page asks a CDN for its stylesheet.
    page.route(lambda address: "//127.0.0.1:" not in address, lambda route: route.abort())
    page.get_by_role("link", name="Continue with single sign-on").click()
    page.get_by_role("button", name="maya").click()
    expect(page).to_have_url(f"{url}/overview?days=7")
    expect(page.locator(".me")).to_contain_text("maya@bank.example")
    expect(page.locator(".me small")).to_have_text(f"Senior · {TENANT}")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("You are signed out.")).to_be_visible()
    page.goto(f"{url}/cases")
    expect(page).to_have_url(f"{url}/login?next=%2Fcases")


def test_sign_in_refuses_no_role_and_another_browsers_answer(url):
    client, callback = sign_in(url, "guest")
    assert client.get(callback).status_code == 403
    _, others = sign_in(url, "maya")
    assert client.get(others).status_code == 401
    assert client.get("/cases").status_code == 303


@pytest.mark.parametrize(
    "wanted", ["https://elsewhere.example/", ".elsewhere.example", "//x.example"]
)
def test_sign_in_never_leads_to_another_site(url, wanted):
    client, callback = sign_in(url, "maya", wanted)
    assert client.get(callback).headers["location"].startswith(f"{url}/")


def test_claims_may_be_nested_and_must_be_complete():
    settings = OidcSettings(
        oidc_roles_claim="realm_access.roles",
        oidc_roles={"Compliance": "analyst"},
        oidc_tenant_claim="https://bank.example/unit",
    )
    claims = {"email": "a@bank.example", "realm_access": {"roles": "Compliance"}}
    with pytest.raises(Forbidden, match="no claim"):
        session_from(claims, settings)
    claims["https://bank.example/unit"] = "retail"
    assert session_from(claims, settings) == sessions.Session(
        "retail", claims["email"], ["analyst"]
    )
    with pytest.raises(Forbidden, match="not verified"):
        session_from(claims | {"email_verified": False}, settings)


def test_a_live_install_gives_and_takes_no_link(desk):
    async def try_both(platform):
        live = platform.settings.model_copy(update={"environment": "live"})
        who = sessions.Session(desk.tenant, "dee", ["admin"])
        async with platform.transaction() as tx:
            link = await sessions.create_link(tx, platform.settings, who, "test")
            with pytest.raises(Forbidden):
                await sessions.create_link(tx, live, who, "test")
            with pytest.raises(Forbidden):
                await sessions.use_link(tx, live, link.partition("=")[2])

    desk.on_platform(try_both)


def signed_in_page(stack, url, visit, case):  # noqa: F811
    page = visit(stack, f"{url}/login")
    client, callback = sign_in(url, "maya")
    client.get(callback)
    cookies = [{"name": name, "value": value, "url": url} for name, value in client.cookies.items()]
    page.context.add_cookies(cookies)
    page.goto(f"{url}/cases/{case['id']}")
    return page


def test_a_draft_is_made_once_from_codes_alone_and_holds_nothing_up(stack, url, model, visit):  # noqa: F811
    desk, released = Desk(stack, TENANT), threading.Event()
    model.answer = lambda asked: released.wait(120) and DRAFT
    model.asked.clear()
    case = desk.case("Sanctions-Hit", given_names="Zebulon")
    page = signed_in_page(stack, url, visit, case)
    [asked] = eventually(lambda: model.asked)
    page.get_by_role("button", name="Claim").click()
    expect(page.get_by_label("Justification")).to_be_editable()
    expect(page.locator(".draft")).to_contain_text("Drafting")

    released.set()
    points = ["Screening found a possible <b>match</b>.", "Compare the birth dates."]
    for _ in range(2):
        expect(page.locator(".draft .hint")).to_have_text(
            f"openai:case_brief · prompt {PROMPT_VERSION}"
        )
        expect(page.locator(".draft li")).to_contain_text(points)
        expect(page.locator(".draft li")).to_have_count(2)
        page.reload()
    assert len(model.asked) == 1
    assert "read its aliases" in asked.data
    for private in ("Zebulon", "1990", case["reference"], case["application_id"]):
        assert private not in json.dumps(asked.body)
    [logged] = desk.audit(case, "case.brief_drafted")
    assert logged["detail"].items() >= {"prompt_version": PROMPT_VERSION, "dropped": 2}.items()


def test_a_case_is_decided_when_the_model_is_away(stack, url, model):
    desk, model.answer = Desk(stack, TENANT), lambda asked: 503
    case = desk.case()
    client, callback = sign_in(url, "maya")
    client.get(callback)
    assert '"status":"failed"' in client.get(f"/cases/{case['id']}/draft").text
    assert desk.decide(case, "approve").status_code == 202
    desk.reaches(case, "approved")
