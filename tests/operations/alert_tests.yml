# Each alert stays quiet on a healthy series, and fires on a faulty one.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: KycServiceDown quiet
    interval: 1m
    input_series:
      - {series: 'up{job="intake"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycServiceDown", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycServiceDown fires
    interval: 1m
    input_series:
      - {series: 'up{job="intake"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycServiceDown", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycEventsNotHandled quiet
    interval: 1m
    input_series:
      - {series: 'kyc_outbox_age_seconds', values: 2x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycEventsNotHandled", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycEventsNotHandled fires
    interval: 1m
    input_series:
      - {series: 'kyc_outbox_age_seconds', values: 400x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycEventsNotHandled", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycDeadLetters quiet
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="dead_letter"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycDeadLetters", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycDeadLetters fires
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="dead_letter"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycDeadLetters", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycBankUnclear quiet
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="account_opening"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycBankUnclear", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycBankUnclear fires
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="account_opening"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycBankUnclear", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycEventsRejected quiet
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="rejected_event"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycEventsRejected", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycEventsRejected fires
    interval: 1m
    input_series:
      - {series: 'kyc_operations_open{kind="rejected_event"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycEventsRejected", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycThreadsStuck quiet
    interval: 1m
    input_series:
      - {series: 'kyc_threads_stuck', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycThreadsStuck", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycThreadsStuck fires
    interval: 1m
    input_series:
      - {series: 'kyc_threads_stuck', values: 3x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycThreadsStuck", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycChecksParked quiet
    interval: 1m
    input_series:
      - {series: 'kyc_threads_parked{check="identity"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycChecksParked", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycChecksParked fires
    interval: 1m
    input_series:
      - {series: 'kyc_threads_parked{check="identity"}', values: 9x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycChecksParked", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycProviderFailing quiet
    interval: 1m
    input_series:
      - {series: 'kyc_provider_faults_total{check="identity",provider="onfido"}', values: 0+1x200}
      - {series: 'kyc_provider_seconds_count{check="identity",provider="onfido"}', values: 0+100x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycProviderFailing", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycProviderFailing fires
    interval: 1m
    input_series:
      - {series: 'kyc_provider_faults_total{check="identity",provider="onfido"}', values: 0+50x200}
      - {series: 'kyc_provider_seconds_count{check="identity",provider="onfido"}', values: 0+100x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycProviderFailing", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycListGoingStale quiet
    interval: 1m
    input_series:
      - {series: 'kyc_list_age_seconds{list="ofac_sdn"}', values: 3600x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycListGoingStale", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycListGoingStale fires
    interval: 1m
    input_series:
      - {series: 'kyc_list_age_seconds{list="ofac_sdn"}', values: 140000x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycListGoingStale", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycRescreenBehind quiet
    interval: 1m
    input_series:
      - {series: 'kyc_rescreen_lag_seconds{work="changes"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycRescreenBehind", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycRescreenBehind fires
    interval: 1m
    input_series:
      - {series: 'kyc_rescreen_lag_seconds{work="changes"}', values: 4000x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycRescreenBehind", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycMonitoringAlert quiet
    interval: 1m
    input_series:
      - {series: 'kyc_open_alerts{kind="surge"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycMonitoringAlert", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycMonitoringAlert fires
    interval: 1m
    input_series:
      - {series: 'kyc_open_alerts{kind="surge"}', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycMonitoringAlert", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycQueueOverdue quiet
    interval: 1m
    input_series:
      - {series: 'kyc_queue_overdue{priority="sanction"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycQueueOverdue", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycQueueOverdue fires
    interval: 1m
    input_series:
      - {series: 'kyc_queue_overdue{priority="sanction"}', values: 2x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycQueueOverdue", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycAuditNotSealed quiet
    interval: 1m
    input_series:
      - {series: 'kyc_unsealed_age_seconds', values: 1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycAuditNotSealed", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycAuditNotSealed fires
    interval: 1m
    input_series:
      - {series: 'kyc_unsealed_age_seconds', values: 500x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycAuditNotSealed", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
  - name: KycBriefsFailing quiet
    interval: 1m
    input_series:
      - {series: 'kyc_brief_runs_total{outcome="failed"}', values: 0x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycBriefsFailing", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 0}]}
  - name: KycBriefsFailing fires
    interval: 1m
    input_series:
      - {series: 'kyc_brief_runs_total{outcome="failed"}', values: 0+1x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="KycBriefsFailing", alertstate="firing"}) or vector(0)', eval_time: 1h, exp_samples: [{labels: '{}', value: 1}]}
