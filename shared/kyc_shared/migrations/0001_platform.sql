-- The tables that kyc_shared owns. Tenant '*' owns what all tenants share.

CREATE TABLE install (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    environment text NOT NULL,
    hash_key_check text NOT NULL
);

-- Each master key that may have wrapped something. A process that lacks one does not start.
CREATE TABLE master_keys (id text PRIMARY KEY);

-- An event stays here until each of its consumers has it in the inbox. A timer is a row whose
-- due time is in the future.
CREATE TABLE outbox (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    topic text NOT NULL,
    subject text NOT NULL,
    body bytea NOT NULL,
    consumers text[] NOT NULL,
    due_at timestamptz NOT NULL,
    sent_at timestamptz
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX outbox_due ON outbox (due_at);

CREATE TABLE inbox (
    event_id text COLLATE "C" NOT NULL,
    consumer text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    handled_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (event_id, consumer)
);
CREATE INDEX inbox_age ON inbox USING brin (handled_at);

-- Slow work in progress outside any transaction.
CREATE TABLE leases (
    event_id text COLLATE "C" NOT NULL,
    consumer text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    holder text NOT NULL,
    starts integer NOT NULL DEFAULT 1,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (event_id, consumer)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- What waits for a member of the operations staff.
CREATE TABLE operations (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    detail jsonb NOT NULL,
    occurrences integer NOT NULL DEFAULT 1,
    opened_at timestamptz NOT NULL DEFAULT now(),
    resolved_at timestamptz,
    resolved_by text,
    resolution text
);
CREATE INDEX operations_open ON operations (tenant, opened_at) WHERE resolved_at IS NULL;
CREATE INDEX operations_subject ON operations (subject);

-- Outside systems that may publish on an inbound topic.
CREATE TABLE senders (
    name text PRIMARY KEY,
    tenant text NOT NULL,
    topic text NOT NULL,
    public_key bytea NOT NULL,
    revoked_at timestamptz
);

CREATE TABLE api_keys (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    name text NOT NULL,
    person text NOT NULL,
    role text NOT NULL,
    secret_hash bytea NOT NULL UNIQUE,
    seen_by text[] NOT NULL DEFAULT '{}',  -- whoever was shown the secret in the console
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

-- One key for each application, customer or report. Deleting it erases all that it sealed.
CREATE TABLE vault_keys (
    owner text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    master_id text NOT NULL,
    wrapped bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE vault_records (
    owner text COLLATE "C" NOT NULL,
    ref text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    sealed bytea NOT NULL,
    PRIMARY KEY (owner, ref)
);
ALTER TABLE vault_records ALTER COLUMN sealed SET STORAGE EXTERNAL;

-- Keyed hashes of personal data, for finding owners who share a value. Erased with the owner.
CREATE TABLE vault_lookups (
    hash text COLLATE "C" NOT NULL,
    owner text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    kind text NOT NULL,
    PRIMARY KEY (hash, owner)
);
CREATE INDEX vault_lookups_owner ON vault_lookups (owner);

-- Audit records wait here, so that writers never queue for the chain; the sealer moves them on.
CREATE TABLE audit_unsealed (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    at timestamptz NOT NULL,
    subject text COLLATE "C" NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    detail json NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE audit_chain (
    position bigint PRIMARY KEY,
    id bigint NOT NULL,
    tenant text NOT NULL,
    at timestamptz NOT NULL,
    subject text COLLATE "C" NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    detail json NOT NULL,
    hash bytea NOT NULL
);
CREATE INDEX audit_chain_subject ON audit_chain (subject);

CREATE VIEW audit_trail AS
SELECT id, tenant, at, subject, actor, action, detail::jsonb, position FROM audit_chain
UNION ALL
SELECT id, tenant, at, subject, actor, action, detail::jsonb, NULL FROM audit_unsealed;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_chain
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON audit_unsealed
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE policy_versions (
    version text NOT NULL,
    tenant text NOT NULL,
    body jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (version, tenant)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON policy_versions
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE policies_in_force (
    tenant text PRIMARY KEY,
    version text NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (version, tenant) REFERENCES policy_versions
);

-- A list version's entries are an immutable object in the object store.
CREATE TABLE list_versions (
    tenant text NOT NULL,
    list text NOT NULL,
    version text NOT NULL,
    entries integer NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, list, version)
);

CREATE TABLE lists_in_force (
    tenant text NOT NULL,
    list text NOT NULL,
    version text NOT NULL,
    refreshed_at timestamptz NOT NULL,
    PRIMARY KEY (tenant, list),
    FOREIGN KEY (tenant, list, version) REFERENCES list_versions
);

-- One gapless sequence of everything that makes a past screening out of date.
CREATE TABLE list_changes (
    seq bigint PRIMARY KEY,
    tenant text NOT NULL,
    list text NOT NULL,
    version text,
    previous_version text,
    changed_at timestamptz NOT NULL DEFAULT now()
);

-- No query filters on these, and sampling them is most of what ANALYZE would cost.
ALTER TABLE checkpoints ALTER checkpoint SET STATISTICS 0, ALTER metadata SET STATISTICS 0,
    ALTER parent_checkpoint_id SET STATISTICS 0;
ALTER TABLE checkpoint_blobs ALTER blob SET STATISTICS 0;
ALTER TABLE checkpoint_writes ALTER blob SET STATISTICS 0;
ALTER TABLE outbox ALTER body SET STATISTICS 0;
ALTER TABLE vault_records ALTER sealed SET STATISTICS 0;
ALTER TABLE audit_chain ALTER hash SET STATISTICS 0;
