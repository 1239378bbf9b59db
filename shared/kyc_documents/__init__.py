"""Reads PDFs, images and identity documents. No Kafka or SQL."""
