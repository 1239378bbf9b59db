"""The console's menu. It only hides links: each page checks roles for itself."""

from dataclasses import dataclass

from kyc_shared.auth import Role
from kyc_shared.web.sessions import STAFF


@dataclass(frozen=True)
class Link:
    label: str
    path: str
    icon: str
    key: str  # pressed after `g`
    roles: tuple[Role, ...] = STAFF
    service: str = "review"


MENU = {
    "Review": (
        Link("Queue", "/cases", "queue", "q"),
        Link("Overview", "/overview", "chart", "o"),
        Link("Operations", "/operations", "wrench", "x", ("senior", "admin")),
        Link("Briefs", "/briefs", "document", "b", service="briefing"),
        Link("Playbook", "/playbook", "book", "p"),
    ),
    "Monitor": (
        Link("Customers", "/customers", "people", "c"),
        Link("Lists", "/lists", "list", "l"),
        Link("Coverage", "/coverage", "shield", "v"),
        Link("Alerts", "/alerts", "alert", "t"),
    ),
    "Govern": (
        Link("Audit trail", "/audit", "clock", "a", ("auditor", "admin")),
        Link("Staff", "/staff", "person", "s", ("admin",)),
        Link("API keys", "/keys", "key", "k", ("admin",)),
    ),
}
