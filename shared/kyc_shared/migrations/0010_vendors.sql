-- depends: 0003_cases

-- Written by the checks: each step of one run of a check at a vendor. A paid step's row is
-- committed before the call, and has no `reference` until the call is known to have arrived.
CREATE TABLE vendor_calls (
    application_id text COLLATE "C" NOT NULL,
    check_name text NOT NULL,
    attempt integer NOT NULL,
    provider text NOT NULL,
    step text NOT NULL,
    tenant text NOT NULL,
    paid boolean NOT NULL,
    claim text,  -- names the one worker that may send it
    settles_at timestamptz,  -- a call that the vendor has not seen by then never arrived
    reference text COLLATE "C",  -- the vendor's ID for what the call made
    reply text,  -- a vault reference
    started_at timestamptz NOT NULL DEFAULT now(),
    timer_id text,  -- the outbox row that will ask again
    notices_seen integer NOT NULL DEFAULT 0,
    PRIMARY KEY (application_id, check_name, attempt, provider, step)
);
CREATE INDEX vendor_calls_reference ON vendor_calls (provider, reference) WHERE paid;

-- Published for intake. `due_at` is set while the check waits for the vendor.
CREATE VIEW vendor_waits AS
SELECT c.provider, c.reference, c.tenant, c.application_id, c.check_name, c.started_at,
       c.timer_id, o.due_at
FROM vendor_calls c LEFT JOIN outbox o ON o.id = c.timer_id
WHERE c.paid;

-- Written by intake: how many webhooks each piece of vendor work has had.
CREATE TABLE vendor_notices (
    provider text NOT NULL,
    reference text COLLATE "C" NOT NULL,
    tenant text NOT NULL,
    notices integer NOT NULL DEFAULT 1,
    PRIMARY KEY (provider, reference)
);

-- Written by the shadow service. `live` and `shadow` are kyc_shared.events.checks.Finding.
CREATE TABLE shadow_results (
    application_id text COLLATE "C" NOT NULL,
    check_name text NOT NULL,
    attempt integer NOT NULL,
    tenant text NOT NULL,
    live_provider text NOT NULL,
    shadow_provider text NOT NULL,
    comparison text NOT NULL,
    live jsonb NOT NULL,
    shadow jsonb NOT NULL,
    compared_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (application_id, check_name, attempt)
);
CREATE INDEX shadow_results_age ON shadow_results (tenant, compared_at);

-- Written by the bridge: the unique intent behind each call to core banking.
CREATE TABLE bank_instructions (
    idempotency_key text COLLATE "C" PRIMARY KEY,
    tenant text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    type text NOT NULL,
    data jsonb NOT NULL,
    traceparent text,
    received_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz,  -- when to work on it next; null once it has an outcome
    tries integer NOT NULL DEFAULT 0,
    settles_at timestamptz,  -- set before the bank is called
    outcome text
);
CREATE INDEX bank_instructions_due ON bank_instructions (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX bank_instructions_subject ON bank_instructions (subject);
