global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules/alerts.yml]

scrape_configs:
  - {job_name: intake, static_configs: [{targets: ["intake:9400"]}]}
  - {job_name: orchestrator, static_configs: [{targets: ["orchestrator:9400"]}]}
  - {job_name: identity, static_configs: [{targets: ["identity:9400"]}]}
  - {job_name: address, static_configs: [{targets: ["address:9400"]}]}
  - {job_name: sanctions, static_configs: [{targets: ["sanctions:9400"]}]}
  - {job_name: shadow, static_configs: [{targets: ["shadow:9400"]}]}
  - {job_name: review, static_configs: [{targets: ["review:9400"]}]}
  - {job_name: monitoring, static_configs: [{targets: ["monitoring:9400"]}]}
  - {job_name: signals, static_configs: [{targets: ["signals:9400"]}]}
  - {job_name: briefing, static_configs: [{targets: ["briefing:9400"]}]}
  - {job_name: webhooks, static_configs: [{targets: ["webhooks:9400"]}]}
  # These two may not be running at all, so they are scraped only while their names resolve.
  - {job_name: accounts, dns_sd_configs: [{names: [accounts], type: A, port: 9400}]}
  - {job_name: sandbox-bank, dns_sd_configs: [{names: [sandbox-bank], type: A, port: 9400}]}
