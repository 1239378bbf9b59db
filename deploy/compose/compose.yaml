# kycflow on one host. Run ./make-secrets.sh first, and put KYC_* settings in settings.env.
name: kycflow

x-kyc: &kyc
  image: kycflow:local
  pull_policy: never  # the migrate service builds it
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file: [{path: settings.env, required: false}]
  environment:
    KYC_KAFKA_BOOTSTRAP: kafka:9092
    KYC_KAFKA_SECURITY_PROTOCOL: PLAINTEXT  # the broker publishes no port, and events are signed
    KYC_OBJECT_STORE_URL: s3://kycflow
    AWS_ENDPOINT: http://s3:8333
    AWS_ALLOW_HTTP: "true"
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  secrets:
    - kyc_database_url
    - kyc_master_key
    - kyc_previous_master_keys
    - kyc_hash_key
    - kyc_signing_key
    - kyc_object_store_access_key
    - kyc_object_store_secret_key

services:
  migrate:
    <<: *kyc
    build: ../..
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}
      s3: {condition: service_healthy}

  orchestrator:
    <<: *kyc
    command: [serve, orchestrator]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:9400/readyz", timeout=4)
      interval: 15s
      start_period: 60s

  # The other services are the orchestrator with another command, and only the secrets they need.
  intake:
    extends: orchestrator
    command: [serve, intake]
    ports: ["127.0.0.1:8400:8400"]
    secrets: [kyc_onfido_webhook_token]
  review:
    extends: orchestrator
    command: [serve, review]
    ports: ["127.0.0.1:8401:8401"]
    secrets: [kyc_oidc_client_secret, kyc_model_key]
  briefing:
    extends: orchestrator
    command: [serve, briefing]
    ports: ["127.0.0.1:8402:8402"]
    secrets: [kyc_model_key]
  identity:
    extends: orchestrator
    command: [serve, identity]
    secrets: [kyc_onfido_token]
  address:
    extends: orchestrator
    command: [serve, address]
    secrets: [kyc_onfido_token]
  sanctions:
    extends: orchestrator
    command: [serve, sanctions]
    secrets: [kyc_watchman_token]
  shadow:
    extends: orchestrator
    command: [serve, shadow]
    secrets: [kyc_onfido_token, kyc_watchman_token]
  monitoring:
    extends: orchestrator
    command: [serve, monitoring]
  signals:
    extends: orchestrator
    command: [serve, signals]
  webhooks:
    extends: orchestrator
    command: [serve, webhooks]
  accounts:
    extends: orchestrator
    profiles: [bridge]  # needs KYC_BANK_URL
    command: [serve, accounts]
    secrets: [kyc_bank_token]
  sandbox-bank:
    extends: orchestrator
    profiles: [sandbox]  # needs KYC_ENVIRONMENT=sandbox
    command: [serve, sandbox-bank]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=300, -c, log_error_verbosity=terse]
    shm_size: 256mb
    environment:
      POSTGRES_USER: kyc
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres_password]
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kyc]
      interval: 5s
      start_period: 60s

  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server=kafka:9092, --list]
      interval: 30s
      start_period: 90s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so only it listens beyond the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.config=/run/secrets/s3_identities
    secrets: [s3_identities]
    volumes: [s3:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    secrets: [grafana_password]
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

  jaeger:
    image: jaegertracing/jaeger:2.10.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  postgres:
  kafka:
  s3:
  prometheus:
  grafana:

secrets:
  postgres_password: {file: secrets/postgres_password}
  grafana_password: {file: secrets/grafana_password}
  s3_identities: {file: secrets/s3_identities}
  kyc_database_url: {file: secrets/kyc_database_url}
  kyc_master_key: {file: secrets/kyc_master_key}
  kyc_previous_master_keys: {file: secrets/kyc_previous_master_keys}
  kyc_hash_key: {file: secrets/kyc_hash_key}
  kyc_signing_key: {file: secrets/kyc_signing_key}
  kyc_object_store_access_key: {file: secrets/kyc_object_store_access_key}
  kyc_object_store_secret_key: {file: secrets/kyc_object_store_secret_key}
  kyc_onfido_token: {file: secrets/kyc_onfido_token}
  kyc_onfido_webhook_token: {file: secrets/kyc_onfido_webhook_token}
  kyc_watchman_token: {file: secrets/kyc_watchman_token}
  kyc_bank_token: {file: secrets/kyc_bank_token}
  kyc_oidc_client_secret: {file: secrets/kyc_oidc_client_secret}
  kyc_model_key: {file: secrets/kyc_model_key}
