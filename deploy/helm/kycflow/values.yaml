image:
  repository: ""  # required: where you pushed the image that the Dockerfile builds
  tag: ""  # the chart's appVersion
  pullSecrets: []

# Variables for every service. Never put a secret here.
settings:
  KYC_KAFKA_BOOTSTRAP: ""  # required
  KYC_OBJECT_STORE_URL: ""  # required: s3://BUCKET
  # KYC_LIST_FEEDS: ofac_sdn un  # applications wait until a sanctions list is loaded
  # KYC_KAFKA_SECURITY_PROTOCOL: SASL_SSL
  # KYC_KAFKA_CA_FILE: /secrets/kafka-ca.pem
  # OTEL_EXPORTER_OTLP_ENDPOINT: http://collector.monitoring:4318

# Secrets that you made, mounted together as files. A key is a setting's name, such as
# kyc_database_url, kyc_master_key, kyc_hash_key and kyc_signing_key.
secrets: [kycflow]

serviceAccountName: ""  # one that you made, such as for S3 by workload identity
extraVolumes: []  # for a secret manager's CSI driver, or the face models
extraVolumeMounts: []

migration:
  policy: ""  # a new install's first policy: --set-file migration.policy=policy.toml

# Each service may replace any of these.
defaults:
  enabled: true
  replicas: 2
  # Above `replicas`, this turns on autoscaling by CPU. Keep it below KYC_KAFKA_PARTITIONS (12).
  maxReplicas: 0
  targetCpuPercent: 70
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  settings: {}
  secrets: []  # further Secrets, for this service alone
  nodeSelector: {}
  tolerations: []
  # For intake and review: the host name of its Ingress, and so its KYC_*_URL. Review's host serves
  # briefing too.
  host: ""

services:
  intake: {port: 8400}
  orchestrator: {}
  identity:
    resources: &decoders
      requests: {cpu: "1", memory: 1Gi}
      limits: {memory: 4Gi}
  address: {resources: *decoders}
  sanctions:
    resources: &lists
      requests: {cpu: 250m, memory: 512Mi}
      limits: {memory: 4Gi}
  shadow: {replicas: 1, resources: *lists}
  review: {port: 8401}
  monitoring: {replicas: 1, resources: *lists}  # its memory grows with the customer book
  signals: {replicas: 1}
  briefing: {port: 8402, replicas: 1, resources: *lists}
  webhooks: {}
  accounts: {enabled: false}  # the HTTP bridge; needs KYC_BANK_URL
  sandbox-bank: {enabled: false, replicas: 1}  # needs KYC_ENVIRONMENT=sandbox

ingress:
  className: ""
  annotations: {}  # let intake's requests be as large as its uploads
  tlsSecret: ""

# For the Prometheus Operator.
monitoring:
  podMonitor: false
  labels: {}
  alerts: ""  # --set-file monitoring.alerts=deploy/prometheus/alerts.yml
