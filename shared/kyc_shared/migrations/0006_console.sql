-- depends: 0003_cases

-- Written through kyc_shared.web.sessions. Secrets are stored only as hashes.
CREATE TABLE sessions (
    secret_hash bytea PRIMARY KEY,
    tenant text NOT NULL,
    person text NOT NULL,
    roles text[] NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sign_in_links (
    secret_hash bytea PRIMARY KEY,
    tenant text NOT NULL,
    person text NOT NULL,
    roles text[] NOT NULL,
    expires_at timestamptz NOT NULL
);
