"""The page shell that every service's pages share: layout, sessions, CSRF and headers."""

from kyc_shared.web.access import STAFF, session_of, signed_in
from kyc_shared.web.app import install, mount_static, page_router
from kyc_shared.web.pages import Pages, redirect

__all__ = [
    "STAFF",
    "Pages",
    "install",
    "mount_static",
    "page_router",
    "redirect",
    "session_of",
    "signed_in",
]
