"""Wraps every key again under the current master key. The data itself is not touched."""

from collections import Counter

from kyc_shared.ids import ALL_TENANTS
from kyc_shared.platform import Platform

PAGE = 2000
# Each table of wrapped keys, with the column that, after the tenant, forms a key's context.
WRAPPED = {"vault_keys": "owner", "webhook_secrets": "id"}
IN_USE = " UNION ALL ".join(f"SELECT master_id FROM {table}" for table in WRAPPED)


async def rewrap(platform: Platform, actor: str) -> int:
    """Returns how many keys were wrapped again. Safe to interrupt, and while serving."""
    keyring, done = platform.keyring, Counter[str]()
    for table, column in WRAPPED.items():
        after = ""
        update = (
            f"UPDATE {table} t SET wrapped = n.wrapped, master_id = n.master_id "
            "FROM unnest($1::text[], $2::bytea[], $3::text[]) AS n(id, wrapped, master_id) "
            f"WHERE t.{column} = n.id"
        )
        while True:
            async with platform.transaction() as tx:
                rows = await tx.db.fetch(
                    f"SELECT {column}, tenant, master_id, wrapped FROM {table} "
                    f"WHERE {column} > $1 AND master_id <> $2 ORDER BY 1 LIMIT {PAGE} FOR UPDATE",
                    *(after, keyring.master_id),
                )
                for id_, tenant, master_id, wrapped in rows:
                    context = f"{tenant}/{id_}"
                    key = keyring.unwrap(wrapped, master_id, context)
                    tx.write(update, id_, keyring.wrap(key, context), keyring.master_id)
            if not rows:
                break
            done[table] += len(rows)
            after = rows[-1][0]
    async with platform.transaction() as tx:
        await tx.db.execute(
            f"DELETE FROM master_keys WHERE id <> $1 AND id NOT IN ({IN_USE})", keyring.master_id
        )
        tx.audit(ALL_TENANTS, "vault", actor, "vault.rotated", master_id=keyring.master_id, **done)
    return done.total()
