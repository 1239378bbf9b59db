"""Fills a stack with finished applications, by copying the rows of one that really ran.

The copies are as a finished application is kept for years: with its checkpoints pruned and its
inbox rows expired. Their vault keys do not open and their audit hashes do not chain; nothing that
onboarding does reads either.
"""

from tests.support.stack import Stack

PAGE = 50_000
NEW_ID = "'app_' || md5(n::text)"

# For each table: the column that names the application, and other columns that must be unique.
COPIED = {
    "applications": ("id", {"reference": "'stored-' || n"}),
    "onboardings": ("id", {"pruned": "true"}),
    "account_openings": ("application_id", {}),
    "vault_keys": ("owner", {}),
    "vault_records": ("owner", {}),
    "customers": ("id", {"reference": "'stored-' || n"}),
    # Below the real chain, so that the sealer goes on from where it was.
    "audit_chain": ("subject", {"position": "-(n::bigint * 16 + position % 16)"}),
}

COLUMNS = """
SELECT column_name FROM information_schema.columns
WHERE table_schema = 'public' AND table_name = %s AND is_generated = 'NEVER'
"""


def fill(stack: Stack, total: int) -> None:
    model = stack.submit()
    stack.reaches(model, "approved")
    stack.kyc("audit", "verify")  # by the time that this has run, its records are sealed
    stored = stack.sql("SELECT count(*) AS n FROM applications")[0]["n"]
    for table, (key, unique) in COPIED.items():
        names = [row["column_name"] for row in stack.sql(COLUMNS, table)]
        values = ", ".join(({key: NEW_ID} | unique).get(name, f'"{name}"') for name in names)
        for start in range(stored, total, PAGE):
            stack.sql(
                f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM {table}, "
                f"generate_series({start}, {min(start + PAGE, total) - 1}) n "
                f"WHERE {key} = '{model}' ON CONFLICT DO NOTHING"
            )
    stack.sql("VACUUM ANALYZE")
    stack.sql("CHECKPOINT")
