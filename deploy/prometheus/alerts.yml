groups:
  - name: kycflow
    rules:
      - alert: KycServiceDown
        expr: sum by (job) (up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No worker of {{ $labels.job }} answers."
          runbook: "Read the service's log. Nothing is lost meanwhile: its events wait in Kafka and the outbox."

      - alert: KycEventsNotHandled
        expr: max(kyc_outbox_age_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An event has waited over five minutes for its consumer."
          runbook: "Check Kafka, then each service's /readyz. If all are up, it is a backlog: add workers where kyc_consumer_lag is high."

      - alert: KycDeadLetters
        expr: max(kyc_operations_open{kind="dead_letter"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A consumer kept failing on an event."
          runbook: "Run `kyc dead-letters list`, fix the cause, then `kyc dead-letters redrive ID`."

      - alert: KycBankUnclear
        expr: max by (kind) (kyc_operations_open{kind!~"dead_letter|rejected_event"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The bank left something unclear: {{ $labels.kind }}."
          runbook: "Open Operations in the console. Ask the bank what it did, then record that or resend under the same key."

      - alert: KycEventsRejected
        expr: max(kyc_operations_open{kind="rejected_event"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Records with a bad signature or body reached a topic."
          runbook: "Operations in the console names the topic and cause. On an inbound topic check `kyc senders list`. On any other, find out who can write to Kafka."

      - alert: KycThreadsStuck
        expr: max(kyc_threads_stuck) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing is on the way to move some applications."
          runbook: "Run `kyc threads stuck`, then `kyc threads show ID`. Look for a dismissed dead letter in `kyc audit search --subject ID`."

      - alert: KycChecksParked
        expr: max by (check) (kyc_threads_parked) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Applications are parked on the {{ $labels.check }} check."
          runbook: "The check.parked audit record gives the cause. Restore the provider, model or list; they then go on by themselves."

      - alert: KycProviderFailing
        expr: sum by (check, provider) (rate(kyc_provider_faults_total[10m])) / sum by (check, provider) (rate(kyc_provider_seconds_count[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of calls to {{ $labels.provider }} fail."
          runbook: "The fault label says how. Check the vendor's status and your credentials and quota."

      - alert: KycListGoingStale
        expr: max by (list) (kyc_list_age_seconds) > 36 * 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.list }} was last refreshed over 36 hours ago."
          runbook: "Run `kyc lists update`, and look for a quarantined version. At the policy's limit, 48 hours by default, onboarding parks."

      - alert: KycRescreenBehind
        expr: max by (work) (kyc_rescreen_lag_seconds) > 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Customers have waited over an hour for a screening."
          runbook: "Check that monitoring workers run and hold all 32 shards between them. Coverage in the console shows who is waiting."

      - alert: KycMonitoringAlert
        expr: max by (kind) (kyc_open_alerts) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Monitoring raised an alert: {{ $labels.kind }}."
          runbook: "Open Lists in the console. Accept or discard a quarantined version; for a surge, review the latest policy change and approvals."

      - alert: KycQueueOverdue
        expr: sum(max by (priority) (kyc_queue_overdue)) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Cases are past their due time."
          runbook: "Add analysts to the queue, sanctions first. Review reasons on the dashboard show whether one cause is flooding it."

      - alert: KycAuditNotSealed
        expr: max(kyc_unsealed_age_seconds) > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Audit records are not being chained."
          runbook: "Read the orchestrator's log for chore_failed. Records are safe in audit_unsealed, but are not yet tamper-evident."

      - alert: KycBriefsFailing
        expr: sum(increase(kyc_brief_runs_total{outcome="failed"}[1h])) > 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Several briefs failed in the last hour."
          runbook: "Open a failed brief for its reason, and check the model server and its rate limits."
