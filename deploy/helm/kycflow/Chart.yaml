apiVersion: v2
name: kycflow
description: Self-hosted KYC. Bring your own Kafka, Postgres and S3.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
