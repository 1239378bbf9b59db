-- depends: 0008_monitoring 0009_briefing

CREATE VIEW case_queue_depths AS
SELECT tenant, priority, count(*) AS cases, min(updated_at) AS waiting_since,
       count(*) FILTER (WHERE due_at < now()) AS overdue
FROM cases WHERE status IN ('open', 'awaiting_second_approval') GROUP BY tenant, priority;

-- Threads that wait for a service or the bank, and why. `nothing` means that no event, timer or
-- person is on the way to move them.
CREATE VIEW waiting_threads AS
SELECT id, tenant, updated_at, waiting -> 'question' ->> 'kind' AS waiting_for,
       CASE WHEN id IN (SELECT subject FROM operations WHERE resolved_at IS NULL) THEN 'operations'
            WHEN id IN (SELECT subject FROM outbox WHERE due_at > now()) THEN 'parked'
            WHEN id IN (SELECT subject FROM outbox) THEN 'queued'
            WHEN id IN (SELECT application_id FROM account_openings WHERE reply_due_at IS NOT NULL)
            THEN 'bank'
            ELSE 'nothing' END AS held_by
FROM onboardings WHERE status = 'checking' AND NOT pruned;

-- A proposed policy comes into force only when a second person approves it.
CREATE TABLE policy_proposals (
    tenant text NOT NULL,
    version text NOT NULL,
    replaces text NOT NULL,
    proposed_by text NOT NULL,
    proposed_at timestamptz NOT NULL DEFAULT now(),
    backtest jsonb NOT NULL,
    approved_by text,
    approved_at timestamptz,
    PRIMARY KEY (tenant, version),
    FOREIGN KEY (version, tenant) REFERENCES policy_versions
);

-- What is known about the end of a vault owner's data.
CREATE TABLE record_states (
    owner text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    held_for text,  -- the reference of a legal hold
    erasure_requested_at timestamptz,
    instructed_at timestamptz,  -- when either of those last changed
    documents_deleted_at timestamptz,
    erased_at timestamptz
);

CREATE INDEX applications_renewals ON applications ((inputs ->> 'renews'))
    WHERE inputs ->> 'renews' IS NOT NULL;

-- The vault owners whose retention periods have begun. A renewal's follow its customer, who is
-- then the `holder` on whom holds and erasure requests are recorded.
CREATE VIEW ended_applicants AS
SELECT id AS owner, id AS holder, tenant, offboarded_at AS ended_at
FROM customer_statuses WHERE offboarded_at IS NOT NULL
UNION ALL
SELECT a.id, c.id, c.tenant, c.offboarded_at
FROM customer_statuses c JOIN applications a ON a.inputs ->> 'renews' = c.id
WHERE c.offboarded_at IS NOT NULL
UNION ALL
SELECT id, id, tenant, updated_at FROM onboardings
WHERE status IN ('rejected', 'expired') AND outcome -> 'inputs' ->> 'renews' IS NULL;

-- Every period that keeps an owner's data: a report has one for each of its briefs. A brief made
-- from a case follows that case's applicant, so `ended_at` is null while their relationship lasts.
-- A hold or an erasure request counts whether it names the owner, the brief or the holder.
CREATE VIEW retention_periods AS
SELECT p.*, own.erased_at, own.documents_deleted_at,
       coalesce(own.held_for, brief.held_for, holder.held_for) AS held_for,
       least(own.erasure_requested_at, brief.erasure_requested_at, holder.erasure_requested_at)
           AS erasure_requested_at
FROM (
    SELECT owner, NULL AS brief, holder, tenant, ended_at FROM ended_applicants
    UNION ALL
    SELECT owner, brief, owner, tenant, ended_at FROM brief_retention WHERE case_owner IS NULL
    UNION ALL
    SELECT b.owner, b.brief, coalesce(a.inputs ->> 'renews', b.case_owner), b.tenant, e.ended_at
    FROM brief_retention b
    LEFT JOIN applications a ON a.id = b.case_owner
    LEFT JOIN ended_applicants e ON e.owner = b.case_owner
    WHERE b.case_owner IS NOT NULL
) p
LEFT JOIN record_states own ON own.owner = p.owner
LEFT JOIN record_states brief ON brief.owner = p.brief
LEFT JOIN record_states holder ON holder.owner = p.holder;

CREATE VIEW open_case_owners AS
SELECT snapshot ->> 'owner' AS owner, tenant FROM cases WHERE status <> 'closed';
