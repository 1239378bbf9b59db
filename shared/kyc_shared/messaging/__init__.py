"""The one mechanism: a batch of events is one transaction, with an inbox and an outbox."""
