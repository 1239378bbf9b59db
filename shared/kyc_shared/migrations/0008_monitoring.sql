-- depends: 0003_cases

-- Written by kyc_shared.alerts: what staff should look at, until it is resolved.
CREATE TABLE alerts (
    id text PRIMARY KEY,
    tenant text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    detail jsonb NOT NULL,
    opened_at timestamptz NOT NULL DEFAULT now(),
    resolved_at timestamptz
);
CREATE INDEX alerts_open ON alerts (tenant, opened_at) WHERE resolved_at IS NULL;

CREATE VIEW open_alerts AS
SELECT id, tenant, kind, subject, detail, opened_at FROM alerts WHERE resolved_at IS NULL;

-- The rest is monitoring's. Commands and the console reach it through kyc_shared.monitoring.

-- Each new or faulty list that arrived, and what became of it. An unreadable one has no version.
CREATE TABLE list_deliveries (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    list text NOT NULL,
    version text,
    status text NOT NULL,
    causes jsonb NOT NULL,
    entries integer NOT NULL,
    added integer NOT NULL,
    changed integer NOT NULL,
    removed integer NOT NULL,
    published date,
    revision bigint,
    source text NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    decided_by text
);
CREATE INDEX list_deliveries_list ON list_deliveries (tenant, list, id);

-- What each feed last answered, for the next conditional request.
CREATE TABLE list_fetches (
    list text PRIMARY KEY,
    tenant text NOT NULL DEFAULT '*',
    tried_at timestamptz NOT NULL,
    address_digest text,
    etag text,
    last_modified text,
    version text
);

-- The book. `inputs` is a kyc_shared.events.applications.Inputs, of vault references only.
CREATE TABLE customers (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    reference text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    inputs jsonb,  -- an imported customer has no application
    subjects text NOT NULL,  -- the vault record of everyone who is screened for this customer
    account_number text,
    risk_tier text NOT NULL,
    verified_on date NOT NULL,
    document_expires_on date,
    renewal integer NOT NULL DEFAULT 0,  -- how many invitations have been asked for
    renewing boolean NOT NULL DEFAULT false,
    renewed boolean NOT NULL DEFAULT false,  -- has been verified here since joining the book
    restricted boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    offboarded_at timestamptz,
    erased boolean NOT NULL DEFAULT false
);
-- Not unique: an application may be approved under the reference of an imported customer.
CREATE INDEX customers_reference ON customers (tenant, reference);
CREATE INDEX customers_verified ON customers (tenant, risk_tier, verified_on)
    WHERE offboarded_at IS NULL AND NOT renewing;
CREATE INDEX customers_expiring ON customers (tenant, document_expires_on)
    WHERE offboarded_at IS NULL AND NOT renewing AND document_expires_on IS NOT NULL;
CREATE INDEX customers_restricted ON customers (tenant, reference) WHERE restricted;
CREATE INDEX customers_offboarded ON customers (tenant, reference) WHERE offboarded_at IS NOT NULL;

CREATE VIEW customer_statuses AS
SELECT id, tenant, reference,
       CASE WHEN erased THEN 'erased' WHEN offboarded_at IS NOT NULL THEN 'offboarded'
            WHEN restricted THEN 'restricted' ELSE 'active' END AS status,
       offboarded_at, risk_tier, account_number, kind,
       CASE WHEN inputs IS NULL THEN 'import' ELSE 'application' END AS source,
       restricted, verified_on, document_expires_on, renewing, subjects, created_at
FROM customers;

-- Each customer's last screening in full. Run 0 asks the shard's worker to look at the customer:
-- to screen them or, if `subjects` is null, to forget them.
CREATE TABLE customer_screenings (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    shard smallint NOT NULL GENERATED ALWAYS AS (hashtext(id) & 31) STORED,
    subjects text,
    run bigint NOT NULL DEFAULT 0,
    screened_through bigint,
    screened_at timestamptz NOT NULL DEFAULT now(),  -- with run 0: since when it has waited
    held boolean NOT NULL DEFAULT false  -- has new hits, whose case waits for the run's release
);
CREATE INDEX customer_screenings_due ON customer_screenings (shard, tenant, run);
CREATE INDEX customer_screenings_waiting ON customer_screenings (shard) WHERE run = 0;
CREATE INDEX customer_screenings_held ON customer_screenings (tenant) WHERE held;

-- However a key comes to be deleted, its owner leaves the book and the workers' memory.
CREATE FUNCTION forget_erased_customers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE customers SET erased = true, offboarded_at = coalesce(offboarded_at, now()),
        document_expires_on = NULL
    WHERE id IN (SELECT owner FROM gone);
    UPDATE customer_screenings SET subjects = NULL, run = 0, screened_through = NULL, held = false
    WHERE id IN (SELECT owner FROM gone);
    DELETE FROM customer_hits WHERE customer_id IN (SELECT owner FROM gone);
    RETURN NULL;
END
$$;
CREATE TRIGGER forget_erased_customers AFTER DELETE ON vault_keys REFERENCING OLD TABLE AS gone
    FOR EACH STATEMENT EXECUTE FUNCTION forget_erased_customers();

CREATE TABLE book_workers (
    id text PRIMARY KEY,
    tenant text NOT NULL DEFAULT '*',
    seen_at timestamptz NOT NULL
);

-- `epoch` rises with each change of holder, so that a worker who lost a shard cannot write to it.
CREATE TABLE book_shards (
    shard smallint PRIMARY KEY,
    tenant text NOT NULL DEFAULT '*',
    holder text,
    epoch bigint NOT NULL DEFAULT 0,
    screened_through bigint NOT NULL DEFAULT 0
);
INSERT INTO book_shards (shard) SELECT generate_series(0, 31);

-- When each shard's customers were screened against each list change.
CREATE TABLE shard_passes (
    seq bigint NOT NULL,
    shard smallint NOT NULL,
    tenant text NOT NULL DEFAULT '*',
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (seq, shard)
);

-- A screening of a tenant's whole book, under one set of lists and one matching policy.
CREATE TABLE rescreen_runs (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text NOT NULL,
    cause text NOT NULL,
    lists_seq bigint NOT NULL,  -- the last change that added or withdrew a list
    matching text NOT NULL,
    policy_version text NOT NULL,
    status text NOT NULL,
    latest boolean NOT NULL DEFAULT true,
    needs_release boolean NOT NULL DEFAULT false,
    customers_with_hits integer,
    new_cases integer,
    started_by text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    screened_at timestamptz,
    released_by text
);
CREATE UNIQUE INDEX rescreen_runs_latest ON rescreen_runs (tenant) WHERE latest;

-- What is known of each hit. Who and what matched is in the vault, in `record`.
CREATE TABLE customer_hits (
    customer_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    delisted boolean NOT NULL,
    record text,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (customer_id, id)
);

CREATE VIEW cleared_hits AS
SELECT customer_id, id AS hit_id, tenant FROM customer_hits WHERE status = 'cleared';

-- One thread for each case. A subject has at most one open case for each concern.
CREATE TABLE monitoring_cases (
    id text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    concern text NOT NULL,
    interrupt_id text,  -- null once the thread has ended
    evidence jsonb NOT NULL,
    changed_at timestamptz DEFAULT now()  -- null once the thread's checkpoints are pruned
);
CREATE INDEX monitoring_cases_subject ON monitoring_cases (subject);
CREATE INDEX monitoring_cases_ended ON monitoring_cases (tenant, changed_at)
    WHERE interrupt_id IS NULL AND changed_at IS NOT NULL;

-- Each restriction and release sent to the bank.
CREATE TABLE restrictions (
    idempotency_key text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    customer_id text COLLATE "C" NOT NULL,
    sequence integer NOT NULL,
    action text NOT NULL,
    request_id text COLLATE "C" NOT NULL,
    requested_at timestamptz NOT NULL DEFAULT now(),
    reply_due_at timestamptz,
    applied_at timestamptz,
    UNIQUE (customer_id, sequence)
);
CREATE INDEX restrictions_due ON restrictions (reply_due_at) WHERE reply_due_at IS NOT NULL;
