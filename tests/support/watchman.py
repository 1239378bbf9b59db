"""A pretend Watchman, which enforces the two operations that the provider uses."""

from datetime import UTC, datetime

from rapidfuzz import fuzz, utils

from tests.support.loopback import TEXT, Loopback, Operation, only
from tests.support.specifications import specification

SEARCH = only(
    {
        "name": TEXT,
        "type": {"enum": ["person", "business", "organization"]},
        "minMatch": {"pattern": r"^(0\.\d+|1\.0)$"},
        "limit": {"pattern": r"^([1-9]\d?|100)$"},
    },
    {"birthDate": {"format": "date"}, "gov_passport": {"pattern": "^[A-Z]{2}:.+"}},
)


class Watchman(Loopback):
    operations = {
        "GET /v2/listinfo": Operation("_list_info"),
        "GET /v2/search": Operation("_search", query=SEARCH),
    }

    def __init__(self):
        super().__init__()
        self.specification = specification("watchman-api.yaml")
        self.lists = {"us_ofac": 18_000}
        self.refreshed_at = None  # None is always just now
        self.entities = []

    def environment(self):
        return {"KYC_WATCHMAN_URL": self.url}

    def add(self, name, source_id, kind="person", born=None, source="us_ofac"):
        details = {"name": name} | ({"birthDate": f"{born}T00:00:00Z"} if born else {})
        self.entities.append(
            {"name": name, "entityType": kind, "sourceList": source, "sourceID": source_id}
            | {kind: details, "sanctionsInfo": {"programs": ["FICTION"]}}
        )

    def _list_info(self, call):
        at = (self.refreshed_at or datetime.now(UTC)).isoformat()
        hashes = dict.fromkeys(self.lists, "0123456789abcdef" * 4)
        return 200, {"lists": self.lists, "listHashes": hashes, "startedAt": at, "endedAt": at}

    def _search(self, call):
        query, found = call.query, []
        for entity in self.entities:
            if details := entity.get(query["type"]):
                names = query["name"], entity["name"]
                score = fuzz.token_sort_ratio(*names, processor=utils.default_process) / 100
                if "birthDate" in query and "birthDate" in details:
                    score *= 1 if details["birthDate"].startswith(query["birthDate"]) else 0.7
                if score >= float(query["minMatch"]):
                    found.append(entity | {"match": score})
        return 200, {"entities": found[: int(query["limit"])]}
