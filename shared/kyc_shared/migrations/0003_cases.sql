-- depends: 0002_onboarding

-- Written by review. `snapshot` is the latest kyc_shared.events.cases.CaseSnapshot from the
-- thread that owns the case; the other columns are the queue's own.
CREATE TABLE cases (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    kind text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    reference text COLLATE "C" NOT NULL,
    status text NOT NULL,
    version integer NOT NULL,
    snapshot jsonb NOT NULL,
    priority smallint NOT NULL,
    opened_at timestamptz NOT NULL,
    due_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    claimed_by text,
    claim_expires_at timestamptz,
    first_approval jsonb
);
CREATE INDEX cases_queue ON cases (tenant, priority, due_at, id) WHERE status <> 'closed';
CREATE INDEX cases_reference ON cases (tenant, reference);
CREATE INDEX cases_subject ON cases (subject);
