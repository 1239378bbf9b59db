global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules/alerts.yml]

# A service's name resolves to each of its replicas.
scrape_configs:
  - {job_name: intake, dns_sd_configs: [{names: [intake], type: A, port: 9400}]}
  - {job_name: orchestrator, dns_sd_configs: [{names: [orchestrator], type: A, port: 9400}]}
  - {job_name: identity, dns_sd_configs: [{names: [identity], type: A, port: 9400}]}
  - {job_name: address, dns_sd_configs: [{names: [address], type: A, port: 9400}]}
  - {job_name: sanctions, dns_sd_configs: [{names: [sanctions], type: A, port: 9400}]}
  - {job_name: shadow, dns_sd_configs: [{names: [shadow], type: A, port: 9400}]}
  - {job_name: review, dns_sd_configs: [{names: [review], type: A, port: 9400}]}
  - {job_name: monitoring, dns_sd_configs: [{names: [monitoring], type: A, port: 9400}]}
  - {job_name: signals, dns_sd_configs: [{names: [signals], type: A, port: 9400}]}
  - {job_name: briefing, dns_sd_configs: [{names: [briefing], type: A, port: 9400}]}
  - {job_name: webhooks, dns_sd_configs: [{names: [webhooks], type: A, port: 9400}]}
  - {job_name: accounts, dns_sd_configs: [{names: [accounts], type: A, port: 9400}]}
  - {job_name: sandbox-bank, dns_sd_configs: [{names: [sandbox-bank], type: A, port: 9400}]}
