"""Renders templates inside the shell."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import jinja2
from fastapi import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from kyc_shared.http import platform_of
from kyc_shared.web.filters import FILTERS
from kyc_shared.web.navigation import MENU

TEMPLATES = Path(__file__).parent / "templates"
STATIC = Path(__file__).parent / "static"
NOTICE_COOKIE = "kyc_notice"

_ASSETS = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[:10]


class Pages:
    """A service's templates, which may extend `staff.html` or `public.html` and use `ui`."""

    def __init__(self, *folders: Path) -> None:
        self.env = jinja2.Environment(
            loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.env.filters.update(FILTERS)
        self.env.globals.update(menu=MENU, assets=_ASSETS, csrf_field=_csrf_field)
        self.env.globals["ui"] = self.env.get_template("ui.html").module

    def render(
        self, request: Request, template: str, /, status_code: int = 200, **context: Any
    ) -> Response:
        settings = platform_of(request).settings
        # A page that refreshes itself must leave the notice for the page that it was meant for.
        notice = "x-background" not in request.headers and request.cookies.get(NOTICE_COOKIE)
        shell = {
            "request": request,
            "session": getattr(request.state, "session", None),
            "csrf": getattr(request.state, "csrf", ""),
            "notice": unquote(notice or ""),
            "sandbox": settings.environment == "sandbox",
            "urls": {"review": settings.review_url, "briefing": settings.briefing_url},
        }
        html = self.env.get_template(template).render(shell | context)
        response = HTMLResponse(html, status_code)
        if notice:
            response.delete_cookie(NOTICE_COOKIE)
        return response


@jinja2.pass_context
def _csrf_field(context: jinja2.runtime.Context) -> Any:
    ui: Any = context["ui"]
    return ui.hidden("csrf", context["csrf"])


def redirect(url: str, notice: str = "") -> Response:
    """Go to a page after a form. The notice travels in a cookie: put no personal data in it."""
    response = RedirectResponse(url, 303)
    if notice:
        response.set_cookie(NOTICE_COOKIE, quote(notice, safe=""), max_age=30, httponly=True)
    return response
