"""A real browser, and signing in without one.

Import the fixtures into a test module: `from tests.support.browser import browser, visit`.
Playwright's sync API keeps an event loop running, so `browser` closes with its module, and such a
module holds no async tests.
"""

import secrets
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from kyc_shared.auth import hash_secret
from kyc_shared.keyring import Keyring
from kyc_shared.web.sessions import cookie_name, csrf_token

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
PATIENCE_MS = 60_000


def session_cookie(stack, *roles, person=None, tenant="default"):
    """The name and value of a new session's cookie, written straight to the database."""
    secret = secrets.token_urlsafe(32)
    stack.sql(
        "INSERT INTO sessions (secret_hash, tenant, person, roles) VALUES (%s, %s, %s, %s)",
        *(hash_secret(secret), tenant, person or roles[0], list(roles)),
    )
    return cookie_name(stack.settings), secret


def page_client(stack, *roles, person=None, tenant="default", url=None):
    """An HTTP client that is signed in, and sends its CSRF token with every request."""
    name, secret = session_cookie(stack, *roles, person=person, tenant=tenant)
    return httpx.Client(
        base_url=url or stack.info["review_url"],
        cookies={name: secret},
        headers={"X-CSRF-Token": csrf_token(Keyring(stack.settings), secret)},
        timeout=60,
        trust_env=False,
        verify=False,  # plain HTTP; loading certificates is slow
    )


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The browser tests need Chromium on PATH: apt-get install chromium"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """`visit(stack, "/cases", "analyst")` opens a page, signed in if roles are given.

    The address may be a path of the review service or a whole URL. The test fails if a page
    throws, or breaks the content security policy.
    """
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(stack, address, *roles, person=None, tenant="default", **options):
        review_url = stack.info["review_url"]
        options = {"viewport": {"width": 1440, "height": 900}, **options}
        contexts.append(context := browser.new_context(base_url=review_url, **options))
        context.set_default_timeout(PATIENCE_MS)
        if roles:
            name, value = session_cookie(stack, *roles, person=person, tenant=tenant)
            context.add_cookies([{"name": name, "value": value, "url": review_url}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", note)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
