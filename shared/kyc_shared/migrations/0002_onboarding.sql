-- depends: 0001_platform

-- Written by intake. `inputs` holds vault references only.
CREATE TABLE applications (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    reference text COLLATE "C" NOT NULL,
    content_hash text NOT NULL,
    amendment_hash text,
    inputs jsonb NOT NULL,
    submitted_by text NOT NULL,
    supplied_by text[] NOT NULL DEFAULT '{}',  -- all who could have submitted or amended it
    submitted_at timestamptz NOT NULL,
    UNIQUE (tenant, reference)
);

-- Written by the orchestrator: what each thread waits for, and what has arrived towards it.
CREATE TABLE onboardings (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    status text NOT NULL,
    revision integer NOT NULL,
    waiting jsonb,
    outcome jsonb,
    started_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    pruned boolean NOT NULL DEFAULT false
);
CREATE INDEX onboardings_unpruned ON onboardings (status, updated_at) WHERE NOT pruned;

-- Written by the orchestrator: the unique intent, committed before the bank hears of it.
CREATE TABLE account_openings (
    application_id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    request_id text COLLATE "C" NOT NULL,
    requested_at timestamptz NOT NULL,
    reply_due_at timestamptz
);
CREATE INDEX account_openings_due ON account_openings (reply_due_at) WHERE reply_due_at IS NOT NULL;

-- Published for every service. `outcome` is a kyc_shared.events.accounts.Outcome.
CREATE VIEW application_statuses AS
SELECT a.id, a.tenant, a.reference, a.inputs, a.submitted_by, a.supplied_by, a.submitted_at,
       CASE WHEN o.outcome IS NOT NULL OR o.revision = (a.inputs ->> 'revision')::int
            THEN o.status ELSE 'checking' END AS status,
       o.outcome ->> 'account_number' AS account_number,
       o.outcome,
       o.waiting -> 'question' ->> 'kind' AS waiting_for,
       coalesce(o.waiting -> 'question' -> 'replaceable', '{}') AS replaceable,
       coalesce(o.updated_at, a.submitted_at) AS updated_at
FROM applications a LEFT JOIN onboardings o USING (id);

-- Written by the sandbox bank.
CREATE TABLE sandbox_accounts (
    idempotency_key text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    application_id text NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    requests integer NOT NULL DEFAULT 1,
    opened_at timestamptz NOT NULL DEFAULT now()
);
