-- depends: 0003_cases

-- Written by intake: what an application consisted of before each amendment.
CREATE TABLE superseded_inputs (
    application_id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    tenant text NOT NULL,
    inputs jsonb NOT NULL,
    PRIMARY KEY (application_id, revision)
);

-- Published for the bank's side: applications that are approved, or whose account is requested.
-- `inputs` are those that were checked, even if an amendment arrived too late to count.
CREATE VIEW cleared_applications AS
SELECT a.id, a.tenant, a.reference, coalesce(s.inputs, a.inputs) AS inputs, o.status,
       o.outcome ->> 'account_number' AS account_number
FROM applications a JOIN onboardings o USING (id)
LEFT JOIN superseded_inputs s ON s.application_id = a.id AND s.revision = o.revision
WHERE o.status = 'approved' OR o.waiting -> 'question' ->> 'kind' = 'bank';

-- Written by intake. A link's token is derived from `id` and the hash key, and is not stored.
CREATE TABLE invitations (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    reference text COLLATE "C" NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    renews text,  -- a customer's reference
    issued_by text NOT NULL,
    seen_by text[] NOT NULL DEFAULT '{}',  -- whoever was given the link through the API
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    revoked_at timestamptz
);
CREATE INDEX invitations_reference ON invitations (tenant, reference);
CREATE INDEX invitations_newest ON invitations (tenant, id);

-- The events that clients see: a few audit actions, under public names. The chain's positions
-- are committed in order and without gaps, so a reader that tails this view misses nothing.
CREATE VIEW public_events AS
SELECT c.position, c.tenant, c.at, c.subject,
       'evt_' || c.position || '_' || encode(substr(c.hash, 1, 6), 'hex') AS id,
       CASE c.action WHEN 'case.opened' THEN 'application.in_review'
                     WHEN 'document.requested' THEN 'application.action_needed'
                     WHEN 'renewal.invited' THEN 'customer.renewal_due'
                     ELSE c.action END AS type,
       coalesce(c.detail ->> 'reference', a.reference) AS reference,
       c.detail ->> 'account_number' AS account_number,
       c.detail ->> 'invitation' AS invitation_id
FROM audit_chain c LEFT JOIN applications a ON a.id = c.subject
WHERE c.action IN ('application.submitted', 'case.opened', 'document.requested',
                   'application.amended', 'application.approved', 'application.rejected',
                   'application.expired', 'account.restricted', 'account.released',
                   'renewal.invited')
  -- A monitoring case is a suspicion that nobody has confirmed, and stays with the analysts.
  AND (c.action <> 'case.opened' OR c.actor = 'orchestrator');

CREATE INDEX audit_chain_public ON audit_chain (tenant, position)
WHERE action IN ('application.submitted', 'case.opened', 'document.requested',
                 'application.amended', 'application.approved', 'application.rejected',
                 'application.expired', 'account.restricted', 'account.released',
                 'renewal.invited');

-- The rest is written by kyc_intake.webhooks.
CREATE TABLE webhook_endpoints (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    url text NOT NULL,
    event_types text[] NOT NULL,  -- empty for all
    enabled boolean NOT NULL DEFAULT true,
    queued_through bigint NOT NULL,  -- a position in public_events
    created_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 20);

-- `wrapped` is under the master key, with the context TENANT/ID.
CREATE TABLE webhook_secrets (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    endpoint_id text NOT NULL REFERENCES webhook_endpoints ON DELETE CASCADE,
    master_id text NOT NULL,
    wrapped bytea NOT NULL,
    expires_at timestamptz  -- set once a newer secret exists
);
CREATE INDEX webhook_secrets_endpoint ON webhook_secrets (endpoint_id);

CREATE TABLE webhook_deliveries (
    endpoint_id text NOT NULL REFERENCES webhook_endpoints ON DELETE CASCADE,
    position bigint NOT NULL,
    tenant text NOT NULL,
    status text NOT NULL DEFAULT 'pending',
    due_at timestamptz DEFAULT now(),  -- null unless pending
    failures integer NOT NULL DEFAULT 0,  -- since it was queued or resent
    attempts jsonb NOT NULL DEFAULT '[]',
    queued_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (endpoint_id, position)
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (endpoint_id, due_at)
    WHERE due_at IS NOT NULL;
CREATE INDEX webhook_deliveries_failed ON webhook_deliveries (endpoint_id, position)
    WHERE status = 'failed';
