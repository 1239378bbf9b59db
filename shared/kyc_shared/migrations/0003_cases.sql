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
    types text[] NOT NULL DEFAULT '{}',  -- its kind, and `sanction`, `pep` or `company`
    reason_codes text[] NOT NULL DEFAULT '{}',  -- of its latest round in the queue
    submitted_by text,
    supplied_by text[] NOT NULL DEFAULT '{}',  -- as in applications
    opened_at timestamptz NOT NULL,
    due_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,  -- the last news from the thread, or decision
    claimed_by text,
    claim_expires_at timestamptz,
    escalated_at timestamptz,
    assigned_to text,
    first_approval jsonb
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02);
-- Rows are wide, so the queue is filtered and counted from this index alone.
CREATE INDEX cases_queue ON cases (tenant, priority, due_at, id)
    INCLUDE (status, kind, types, reason_codes, supplied_by, opened_at, claimed_by,
             claim_expires_at, escalated_at, assigned_to)
    WHERE status <> 'closed';
CREATE INDEX cases_closed ON cases (tenant, updated_at, id)
    INCLUDE (status, kind, types, reason_codes, opened_at) WHERE status = 'closed';
CREATE INDEX cases_reference ON cases (tenant, lower(reference));
CREATE INDEX cases_subject ON cases (subject);
CREATE INDEX cases_claimed ON cases (tenant, claimed_by) WHERE claimed_by IS NOT NULL;
CREATE INDEX cases_assigned ON cases (tenant, assigned_to) WHERE assigned_to IS NOT NULL;
CREATE INDEX cases_to_escalate ON cases (due_at)
    WHERE status IN ('open', 'awaiting_second_approval', 'waiting_for_applicant')
      AND escalated_at IS NULL;
CREATE INDEX cases_to_expire ON cases (tenant, updated_at)
    WHERE status IN ('open', 'waiting_for_applicant') AND kind = 'onboarding' AND priority = 2;

-- What each review round showed, so that an examiner sees the evidence behind every decision.
CREATE TABLE case_rounds (
    case_id text COLLATE "C" NOT NULL REFERENCES cases ON DELETE CASCADE,
    round integer NOT NULL,
    evidence_digest text NOT NULL,
    tenant text NOT NULL,
    snapshot jsonb NOT NULL,
    PRIMARY KEY (case_id, round, evidence_digest)
);
