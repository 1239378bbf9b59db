"""The names of the customers whom this worker holds, in memory only."""

from collections import defaultdict
from collections.abc import Sequence

from kyc_screening import Entry, SubjectIndex
from kyc_shared.parties import Party

# A customer's first subject is under their ID, and each further one under the ID and its number.
Key = str | tuple[str, int]


class BookIndex:
    def __init__(self) -> None:
        self._by_tenant: dict[str, SubjectIndex[Key]] = defaultdict(SubjectIndex)
        # By shard and tenant: how many subjects each customer has.
        self._members: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)

    def __len__(self) -> int:
        return sum(map(len, self._members.values()))

    def tenants(self) -> list[str]:
        return list(self._by_tenant)

    def shards(self) -> set[int]:
        return {shard for shard, _ in self._members}

    def put(self, shard: int, tenant: str, customer_id: str, parties: Sequence[Party]) -> None:
        """Replace a customer's subjects. With none, the customer is forgotten."""
        members, index = self._members[shard, tenant], self._by_tenant[tenant]
        for number in range(members.pop(customer_id, 0)):
            index.remove((customer_id, number) if number else customer_id)
        for number, party in enumerate(parties):
            index.add((customer_id, number) if number else customer_id, party.subject)
        if parties:
            members[customer_id] = len(parties)

    def drop(self, shard: int) -> None:
        for _, tenant in [key for key in self._members if key[0] == shard]:
            for customer_id in list(self._members[shard, tenant]):
                self.put(shard, tenant, customer_id, ())
            del self._members[shard, tenant]

    def matching(self, tenant: str, entries: Sequence[Entry], threshold: float) -> set[str]:
        keys = self._by_tenant[tenant].candidates(entries, threshold)
        return {key if isinstance(key, str) else key[0] for key in keys}
