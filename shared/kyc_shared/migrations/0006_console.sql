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

-- The rest is written by review.

-- Whoever has signed in, or has been given case types. Null `case_types` means all of them.
CREATE TABLE staff (
    tenant text NOT NULL,
    person text NOT NULL,
    roles text[] NOT NULL DEFAULT '{}',  -- at the last sign-in
    signed_in_at timestamptz,
    case_types text[],
    PRIMARY KEY (tenant, person)
);

-- The applicants and customers whom a member of staff knows, and so may not decide on.
CREATE TABLE staff_links (
    tenant text NOT NULL,
    person text NOT NULL,
    owner text COLLATE "C" NOT NULL,
    reference text NOT NULL,
    PRIMARY KEY (tenant, person, owner)
);

-- One drafted brief for each state of a case's evidence. `points` are vault references.
CREATE TABLE case_briefs (
    case_id text COLLATE "C" NOT NULL REFERENCES cases ON DELETE CASCADE,
    evidence_digest text NOT NULL,
    tenant text NOT NULL,
    status text NOT NULL,
    tries integer NOT NULL DEFAULT 1,
    model text NOT NULL,
    prompt_version text NOT NULL,
    points text[] NOT NULL DEFAULT '{}',
    retry_at timestamptz NOT NULL,
    PRIMARY KEY (case_id, evidence_digest)
);

-- The deepest and oldest that the queue was seen to be on each day.
CREATE TABLE queue_days (
    tenant text NOT NULL,
    day date NOT NULL,
    depth integer NOT NULL,
    oldest_s double precision NOT NULL,
    PRIMARY KEY (tenant, day)
);

CREATE INDEX applications_submitted ON applications (tenant, submitted_at) INCLUDE (id);
