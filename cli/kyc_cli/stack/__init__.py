"""The local stack: real Kafka, real Postgres and each service, as child processes."""
