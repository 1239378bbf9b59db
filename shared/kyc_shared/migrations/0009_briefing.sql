-- depends: 0003_cases

-- Written by briefing. A report and a brief are each a vault owner, and all text is in the vault.
CREATE TABLE brief_reports (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    uploaded_by text NOT NULL,
    about_ref text NOT NULL,  -- a record: the file's name, reference and keyed hash
    ledger_ref text,  -- a file, once the report has been read
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The ID is also the thread's. `team` starts with the person who began the brief.
CREATE TABLE briefs (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    team text[] NOT NULL,
    case_id text,
    case_owner text,
    request_hash text NOT NULL,
    reports text[] NOT NULL,
    granted text[] NOT NULL DEFAULT '{}',  -- the reports that a run was allowed to read
    status text NOT NULL DEFAULT 'working',
    run integer NOT NULL DEFAULT 1,
    requested_by text NOT NULL,
    requested_at timestamptz NOT NULL DEFAULT now(),
    progress jsonb NOT NULL DEFAULT '{"stage": "waiting"}',
    version integer NOT NULL DEFAULT 0,
    title_ref text NOT NULL,
    has_thread boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX briefs_newest ON briefs (tenant, created_at DESC, id DESC);
CREATE INDEX briefs_granted ON briefs USING gin (granted);

-- Nothing here is changed or replaced: a draft, an edit and an approval are each a new row.
CREATE TABLE brief_versions (
    brief_id text COLLATE "C" NOT NULL REFERENCES briefs ON DELETE CASCADE,
    number integer NOT NULL,
    tenant text NOT NULL,
    kind text NOT NULL,
    author text NOT NULL,
    ref text NOT NULL,
    reports text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (brief_id, number)
);

CREATE TABLE brief_tokens (
    brief_id text COLLATE "C" NOT NULL REFERENCES briefs ON DELETE CASCADE,
    step text NOT NULL,
    tenant text NOT NULL,
    calls integer NOT NULL,
    input bigint NOT NULL,
    output bigint NOT NULL,
    PRIMARY KEY (brief_id, step)
);

-- When each model's allowance, which all workers and tenants share, is next free.
CREATE TABLE brief_model_turns (
    model text PRIMARY KEY,
    tenant text NOT NULL DEFAULT '*',
    free_at timestamptz NOT NULL
);

-- One row for each brief, and for each report and brief that was granted it. `case_owner` is the
-- applicant or customer, if that brief was started from a case.
CREATE VIEW brief_retention AS
SELECT id AS owner, id AS brief, tenant, updated_at AS ended_at, 'brief' AS retention_class,
       created_at, case_owner
FROM briefs
UNION ALL
SELECT r.id, b.id, r.tenant, coalesce(b.updated_at, r.created_at), 'report', r.created_at,
       b.case_owner
FROM brief_reports r
LEFT JOIN (SELECT id, updated_at, case_owner, unnest(granted) AS report FROM briefs) b
    ON b.report = r.id;
